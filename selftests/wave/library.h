/* SPDX-License-Identifier: MIT */
/* CUDA's printf in the simulator, leading to the library's own writer. */
#ifndef WAVE_LIBRARY_H
#define WAVE_LIBRARY_H

#include <gpuprintf/state.h>

#ifdef __cplusplus
extern "C" {
#endif

void library_connect(struct gpf_writer *writer);
int library_vprintf(const char *format, const void *block);

#ifdef __cplusplus
}

/* Lays the arguments out as nvcc does: each at a multiple of its size. */
template <class... Args> static int library_printf(const char *format, Args... args)
{
	alignas(8) char block[8 * sizeof...(args)];
	size_t at = 0;
	int each[] = { (at = (at + sizeof(args) - 1) & -sizeof(args),
			memcpy(block + at, &args, sizeof(args)), at += sizeof(args), 0)... };

	(void)each;
	return library_vprintf(format, block);
}
#define GPF_PRINTF library_printf
#endif

#endif
