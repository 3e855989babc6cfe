/* SPDX-License-Identifier: MIT */
/*
 * A door is the code that a module calls in place of vprintf() or __assertfail(). It goes on to
 * the context's writer once the library has connected the module, and to the driver's own
 * function until then. It is the same in every context, and never changes: the GPU would not see.
 */
#ifndef GPF_CUDA_IMAGE_DOOR_H
#define GPF_CUDA_IMAGE_DOOR_H

#include <stdbool.h>

#include "cuda/device/entries.h"
#include "cuda/image/sass.h"

/* A __constant__ variable that each module with doors is given. All zeroes keeps them native. */
#define GPF_DOORS_SYMBOL "gpuprintf_doors"

struct gpf_doors {
	uint64_t first; /* the one of these at which a printf starts */
	uint64_t entries[GPF_ENTRIES]; /* of the writer */
	uint64_t state; /* the struct gpf_writer */
	uint64_t names; /* as in struct gpf_kernels */
	/* By is_assert. */
	struct {
		uint32_t highest_top; /* of a kernel's stack that leaves the writer room above */
		uint32_t depth; /* how much of a kernel's stack in use leaves too little below */
	} stack[2];
};

/* Where a door finds things: offsets in their banks. */
struct gpf_door_plan {
	unsigned int arch;
	bool is_assert;
	uint32_t doors; /* the struct gpf_doors */
	uint32_t native; /* the address of the driver's function */
	uint32_t resume; /* the address of the door's own second half */
	int32_t number; /* the kernel's number, or -1 if kernels have none */
};

struct gpf_door {
	struct gpf_sass code[48];
	unsigned int count;
	unsigned int resume; /* the first instruction of the second half */
};

void gpf_door_build(struct gpf_door *door, const struct gpf_door_plan *plan);
/* For a writer that takes @need bytes of stack, in a context whose kernels have @limit. */
void gpf_doors_set_stack(struct gpf_doors *doors, uint32_t need, uint32_t limit);

#endif
