/* SPDX-License-Identifier: MIT */
/*
 * Today's libc on glibc 2.28 and the headers of Linux 4.18. The Makefile includes this ahead of
 * every file. Distributions backport, so libc's own declarations come first and macros then take
 * their names, which holds whether libc has the function or not.
 */
#ifndef GPF_BASE_COMPAT_H
#define GPF_BASE_COMPAT_H

#include <features.h>

#if !__GLIBC_PREREQ(2, 35)
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE (1U << 1)
#endif

/* For SCMP_SYS(), as libseccomp has it from 2.5.3 on. */
#define __SNR_epoll_pwait2 __NR_epoll_pwait2
#endif

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))

/* <search.h> would claim the name "entry" in every file, so its VISIT is an unsigned int here. */
struct gpf_tree_walk {
	void (*visit)(const void *node, unsigned int when, void *data);
	void *data;
};

static __thread struct gpf_tree_walk gpf_tree_walk __attribute__((unused));

static inline void gpf_visit_node(const void *node, unsigned int when, int depth)
{
	(void)depth;
	gpf_tree_walk.visit(node, when, gpf_tree_walk.data);
}

/* A visitor may walk another tree. */
#define twalk_r(root, visit, data)                                     \
	do {                                                           \
		struct gpf_tree_walk gpf_outer_walk = gpf_tree_walk;   \
		gpf_tree_walk = (struct gpf_tree_walk){ visit, data }; \
		twalk(root, gpf_visit_node);                           \
		gpf_tree_walk = gpf_outer_walk;                        \
	} while (0)
#endif

#if !__GLIBC_PREREQ(2, 34)
#define close_range(first, last, flags) ((int)syscall(SYS_close_range, first, last, flags))

/* It makes only system calls, as its callers may share their memory with another process. */
#define closefrom gpf_closefrom
static inline void closefrom(int first)
{
	char list[1024] __attribute__((aligned(8)));
	const struct dirent64 *entry;
	long folder, size;

	if (!close_range(first, UINT_MAX, 0))
		return;
	/* This leaves room for the folder in a table that is full. */
	syscall(SYS_close, first);
	folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_CLOEXEC);
	while ((size = syscall(SYS_getdents64, folder, list, sizeof(list))) > 0) {
		for (long at = 0; at < size; at += entry->d_reclen) {
			long fd = 0;

			entry = (const struct dirent64 *)(list + at);
			for (const char *digit = entry->d_name; *digit >= '0'; digit++)
				fd = fd * 10 + *digit - '0';
			if (*entry->d_name != '.' && fd >= first && fd != folder)
				syscall(SYS_close, fd);
		}
	}
	syscall(SYS_close, folder);
}
#endif

/* For weak references, by which a build for an old glibc still uses a new one's function. */
#if !__GLIBC_PREREQ(2, 35) && !defined(DLFO_STRUCT_HAS_EH_DBASE)
struct dl_find_object {
	unsigned long long dlfo_flags;
	void *dlfo_map_start, *dlfo_map_end;
	struct link_map *dlfo_link_map;
	unsigned long long dlfo_rest[8];
};

int _dl_find_object(void *address, struct dl_find_object *found);
#endif

#endif
