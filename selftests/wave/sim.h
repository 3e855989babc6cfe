/* SPDX-License-Identifier: MIT */
/*
 * Runs a kernel on the CPU, with a coroutine for each lane, switching between
 * them at random. What a GPU would leave undefined aborts the program.
 */
#ifndef WAVE_SIM_H
#define WAVE_SIM_H

#include <gpuprintf/state.h>

#ifdef __cplusplus
extern "C" {
#endif

struct wave_launch {
	unsigned int width;
	unsigned int grid[3];
	unsigned int block[3];
	/*
	 * As on AMD, a lane that waits holds up its whole wave. Otherwise, as on
	 * NVIDIA, lanes overtake each other and a wave splits where it likes.
	 */
	int lockstep;
	unsigned int seed;
	const struct gpf_writer *writer; /* if given, its commits are checked against its fences */
	void (*kernel)(void *arg);
	void *arg;
};

void wave_run(const struct wave_launch *launch);
/* Declares memory to be across the bus, where only gpf_host_load() and stores work. */
void wave_host_memory(const void *start, unsigned long size);

#ifdef __cplusplus
}
#endif

/* The records that have been committed with GPF_TAG_SEALED. */
extern unsigned long wave_sealed;

#endif
