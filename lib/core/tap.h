/* SPDX-License-Identifier: MIT */
/*
 * A tap gives kernels' lines to the program itself, as Python's capture() and a notebook need.
 * It passes between copies of the library, so members are only ever added, at the end.
 */
#ifndef GPF_CORE_TAP_H
#define GPF_CORE_TAP_H

#include <stddef.h>

#define GPF_TAP_JSON (1u << 0) /* json() gets the lines and losses */
#define GPF_TAP_QUIET (1u << 1) /* stdout and stderr do not get them */
#define GPF_TAP_TEXT (1u << 2) /* the file text_fd gets what stdout and stderr would, if it fits */

struct gpf_tap {
	unsigned int flags;
	int text_fd;
	/* Returns 0 or a negative errno. Kernels wait for it, so it must not wait for the program. */
	int (*json)(const char *lines, size_t length);
};

/*
 * Replaces the tap, once the old one has all that the rings hold. Returns 0, or -ETIMEDOUT if
 * it did so without waiting for a stalled reader. It changes nothing and returns -ENOTSUP if @tap
 * wants JSON and GPUPRINTF_OUTPUT names only the journal, so that this process reads no line.
 */
int gpf_tap_set(const struct gpf_tap *tap);

#endif
