/* SPDX-License-Identifier: MIT */
/*
 * The module meets a real GPU, on a machine that cannot load it: the module runs
 * in a guest whose RAM is a file, and the GPU writes to the ring's pages in that
 * file. See "pack" for how to run it.
 */
#ifndef GPF_BRIDGE_H
#define GPF_BRIDGE_H

#include <gpuprintf/state.h>

#define BRIDGE_PAGE 4096
/* The smallest ring, so that the writer laps it and must wait for the guest's reader. */
#define BRIDGE_SLOTS GPF_MIN_SLOTS
#define BRIDGE_BLOCKS 64
#define BRIDGE_THREADS 256
#define BRIDGE_FORMAT "thread %u of block %u on the %s\n"

#ifdef __cplusplus
extern "C" {
#endif

/* Each prints a line for every thread of every block, and returns 0 if none was dropped. */
int write_on_gpu(struct gpf_writer *writer);
int write_on_cpu(struct gpf_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
