/* SPDX-License-Identifier: MIT */
/*
 * Where an OpenCL call gathers its arguments: an array of 64-bit words.
 *
 * On a GPU it is a private array. PoCL would give every work-item of a group its
 * own copy of each such array, on a stack that a few dozen calls overflow. So
 * there a call borrows one from a pool, which follows the kernels' names. The
 * values end where they would if the call had GPF_MAX_ARGS of them.
 */
#ifndef GPUPRINTF_SCRATCH_H
#define GPUPRINTF_SCRATCH_H

#include <gpuprintf/record.h>

#define GPF_SCRATCH_BUSY 0u /* in the pool: it is lent */
#define GPF_SCRATCH_USED 1u /* the first free word */
#define GPF_SCRATCH_LEFT 2u /* arguments still to come: the last comes first */
#define GPF_SCRATCH_TYPES 3u /* a byte for each argument */
#define GPF_SCRATCH_VALUES (GPF_SCRATCH_TYPES + GPF_MAX_ARGS / 8u) /* a word each; then vectors */

#define GPF_POOL_ENTRIES 512u
/* Room for any call, in whole cache lines. */
#define GPF_POOL_ENTRY_WORDS (16u + GPF_MAX_ARGS * 17u)
#define GPF_POOL_SIZE (8ul * GPF_POOL_ENTRIES * GPF_POOL_ENTRY_WORDS)

#endif
