/* SPDX-License-Identifier: MIT */
/* Lets a program have the stand-in driver's kernels really run. The driver then says nothing. */
#ifndef GPF_SELFTESTS_CUBIN_GPU_H
#define GPF_SELFTESTS_CUBIN_GPU_H

#include <stdbool.h>

struct driver_gpu {
	/* @state is what the kernel's module has been given as its writers' state. */
	void (*launch)(void *stream, void *state, void **parameters);
	unsigned int (*launched)(void *stream);
	/* Have the stream's first @count launches ended? */
	bool (*has_ended)(void *stream, unsigned int count);
};

void driver_use_gpu(const struct driver_gpu *gpu);

#endif
