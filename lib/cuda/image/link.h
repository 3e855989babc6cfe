/* SPDX-License-Identifier: MIT */
/*
 * Lays the writer's functions out at an address. The driver could load them as a module, but
 * debuggers and sanitizers would then show them, and change them to need more than they have.
 */
#ifndef GPF_CUDA_IMAGE_LINK_H
#define GPF_CUDA_IMAGE_LINK_H

#include "cuda/device/entries.h"
#include "cuda/image/cubin.h"

/* The fewest that a caller of vprintf() has. */
#define GPF_WRITER_REGISTERS 24

struct gpf_linked {
	struct gpf_bytes code; /* never larger than the cubin, and GPF_CODE_OVERRUN */
	uint64_t entries[GPF_ENTRIES];
	uint32_t stack; /* the most that a call takes */
};

/* Returns false unless all of @cubin can run inside another module's kernel. */
bool gpf_link_writer(struct gpf_linked *linked, const struct gpf_cubin *cubin, uint64_t address);

#endif
