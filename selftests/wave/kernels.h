/* SPDX-License-Identifier: MIT */
#ifndef WAVE_KERNELS_H
#define WAVE_KERNELS_H

#include <stdio.h>

#include <gpuprintf/state.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kernel {
	const char *name;
	void (*run)(void *unused);
};

/* Ends with a null name. */
extern const struct kernel kernels[];
extern const unsigned int kernel_width;
/* Gets what glibc makes of each call that was not dropped. */
extern FILE *kernel_expected;
extern unsigned long kernel_drops;
/* The calls that have reached the library's writer. */
extern unsigned long kernel_printfs;

void kernel_set_writer(struct gpf_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
