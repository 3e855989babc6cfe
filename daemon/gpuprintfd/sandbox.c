// SPDX-License-Identifier: MIT
#include "sandbox.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <seccomp.h>

#include <gpuprintf/ioctl.h>

#include "base/util.h"

/* A small ring can make a lot of unfinished text, and it is charged to the daemon's cgroup. */
#define WORKER_HEAP (UINT64_C(1) << 30)

static int set_capabilities(const char *text)
{
	cap_t caps = cap_from_text(text);
	int r = caps && !cap_set_proc(caps) ? 0 : -errno;

	cap_free(caps);
	return r;
}

static int set_ids(uid_t uid, gid_t gid)
{
	if (uid == getuid() && gid == getgid())
		return 0;
	return setgroups(0, NULL) || setresgid(gid, gid, gid) || setresuid(uid, uid, uid) ? -errno :
											    0;
}

int gpfd_leave_root(const char *name)
{
	static const cap_value_t kept[] = { CAP_SETUID, CAP_SETGID, CAP_KILL };
	/* The package makes the first; the second is for running from a copied tree. */
	const struct passwd *user = name		  ? getpwnam(name) :
				    getpwnam("gpuprintf") ?:
							    getpwnam("nobody");
	int r;

	if (!user)
		return -ENOENT;
	if (prctl(PR_SET_KEEPCAPS, 1) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return -errno;
	r = set_ids(user->pw_uid, user->pw_gid) ?:
		    set_capabilities("cap_setuid,cap_setgid,cap_kill=eip");
	/* A worker needs them after its exec, to become its user. */
	for (size_t i = 0; i < GPF_ARRAY_SIZE(kept) && !r; i++)
		r = cap_set_ambient(kept[i], CAP_SET) ? -errno : 0;
	return r;
}

bool gpfd_can_impersonate(void)
{
	return cap_get_ambient(CAP_SETUID) > 0 && cap_get_ambient(CAP_SETGID) > 0 &&
	       cap_get_ambient(CAP_KILL) > 0;
}

int gpfd_limit_memory(void)
{
	FILE *file = fopen("/proc/self/oom_score_adj", "we");
	struct rlimit heap = { 0 };
	char line[128];

	/* If the unit has set a higher score this is refused, and no harm done. */
	if (file) {
		fputs("100", file);
		fclose(file);
	}

	/* On top of what is mapped already, which under a sanitizer is terabytes. */
	file = fopen("/proc/self/status", "re");
	if (!file)
		return -errno;
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, "VmData:", 7))
			heap.rlim_cur = strtoull(line + 7, NULL, 10) * 1024;
	fclose(file);
	heap.rlim_max = heap.rlim_cur += WORKER_HEAP;
	/* EPERM: the limit is lower already. */
	return setrlimit(RLIMIT_DATA, &heap) && errno != EPERM ? -errno : 0;
}

int gpfd_become(uid_t uid, gid_t gid)
{
	int r = set_ids(uid, gid) ?: set_capabilities("=");

	/* Its user may signal it, but not trace it, read its memory or take its descriptors. */
	if (!r && prctl(PR_SET_DUMPABLE, 0))
		r = -errno;
	return r;
}

static int add_rules(scmp_filter_ctx filter)
{
	static const int calls[] = {
		SCMP_SYS(read),
		SCMP_SYS(write),
		SCMP_SYS(writev),
		SCMP_SYS(recvmsg),
		SCMP_SYS(close),
		SCMP_SYS(poll),
		SCMP_SYS(ppoll),
		SCMP_SYS(epoll_ctl),
		SCMP_SYS(epoll_wait),
		SCMP_SYS(epoll_pwait),
		SCMP_SYS(epoll_pwait2),
		SCMP_SYS(eventfd2),
		SCMP_SYS(brk),
		SCMP_SYS(munmap),
		SCMP_SYS(mremap),
		SCMP_SYS(madvise),
		SCMP_SYS(futex),
		SCMP_SYS(sched_yield),
		SCMP_SYS(clock_gettime),
		SCMP_SYS(clock_nanosleep),
		SCMP_SYS(restart_syscall),
		SCMP_SYS(rt_sigprocmask),
		SCMP_SYS(rt_sigreturn),
		SCMP_SYS(exit),
		SCMP_SYS(exit_group),
		/* The heartbeat's thread may still be starting, and glibc or a sanitizer needs these. */
		SCMP_SYS(rseq),
		SCMP_SYS(set_robust_list),
		SCMP_SYS(sigaltstack),
		SCMP_SYS(sched_getaffinity),
		SCMP_SYS(gettid),
		SCMP_SYS(getpid),
	};
	static const uint32_t ioctls[] = {
		GPF_IOC_SET_DOORBELL, GPF_IOC_ARM, GPF_IOC_WAKE, GPF_IOC_RETIRE, GPF_IOC_IDENTITY,
	};
	const struct scmp_arg_cmp not_code = SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0);
	int r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1, not_code) ?:
			seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mprotect), 1, not_code);

	for (size_t i = 0; i < GPF_ARRAY_SIZE(calls) && !r; i++)
		r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(ioctls) && !r; i++)
		r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1,
				     SCMP_A1(SCMP_CMP_EQ, ioctls[i], 0));
	return r;
}

int gpfd_confine(void)
{
	/* Not a kill: a later libc may try a new call, and falls back if that fails. */
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int r;

	if (!filter)
		return -ENOMEM;
	r = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) ?:
		    add_rules(filter)			       ?:
								 seccomp_load(filter);
	seccomp_release(filter);
	return r;
}
