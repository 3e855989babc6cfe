/* SPDX-License-Identifier: MIT */
#ifndef GPF_BASE_SELF_H
#define GPF_BASE_SELF_H

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* Finds the running program's file. Without /proc, there is the path that execve() was given. */
static inline bool gpf_own_path(char path[static PATH_MAX])
{
	return realpath("/proc/self/exe", path) || realpath((char *)getauxval(AT_EXECFN), path);
}

#endif
