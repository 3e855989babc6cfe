/* SPDX-License-Identifier: MIT */
/* Adds to base/compat.h what only the tests use, so that they too run on glibc 2.28. */
#ifndef GPF_SELFTESTS_COMPAT_H
#define GPF_SELFTESTS_COMPAT_H

#if !__GLIBC_PREREQ(2, 34)
#include <signal.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

#define _Fork() ((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
#endif

#if !__GLIBC_PREREQ(2, 32)
#include <errno.h>

/* Each knows the names that tests expect. */
#define GPF_NAME(prefix, name) number == prefix##name ? #name:

static inline const char *strerrorname_np(int number)
{
	return !number ? "0" :
			 GPF_NAME(, EBADF) GPF_NAME(, EINTR) GPF_NAME(, ENOSPC)
				 GPF_NAME(, EPIPE) "other";
}

static inline const char *sigabbrev_np(int number)
{
	return GPF_NAME(SIG, HUP) GPF_NAME(SIG, INT) GPF_NAME(SIG, QUIT) GPF_NAME(SIG, USR1)
		GPF_NAME(SIG, USR2) GPF_NAME(SIG, TERM) GPF_NAME(SIG, WINCH) NULL;
}
#endif

#endif
