/* SPDX-License-Identifier: MIT */
/*
 * What a device's shaders share, in memory that the host maps too. Shaders are rewritten in each
 * run, so this layout may change freely.
 *
 * A running shader may never see the host's stores to the ring, and may have no clock. So it reads
 * nothing from the ring, and the host does its polling. It uses these words of the gpf_writer:
 *
 *	used, head	as every writer does
 *	tail		the host keeps it equal to the ring's
 *	polling		a shader that finds no room stores its tail + 1: gpf_ring.wanted
 *	silent		while it is not 0, such a shader drops its call and does not wait. The host
 *			sets and clears it. So does a shader whose own patience is over
 *	drops[0]	the calls dropped. A shader also stores each total in the ring's first cell,
 *			where an older one may land last; so the host stores it again after a wait
 */
#ifndef GPF_VULKAN_STATE_H
#define GPF_VULKAN_STATE_H

#include <stdint.h>

#include <gpuprintf/record.h>
#include <gpuprintf/state.h>

/* Each call has a gate for each entry point that reaches it: its site's id, plus one of these. */
#define GPF_VK_GATES (1u << 17)
#define GPF_VK_GATE_MUTED 1u
#define GPF_VK_GATE_COUNTED 2u /* the filter has terms that count */

/* Keeps an invocation whose coordinate on one axis is in a range, or else outside it. */
struct gpf_vk_range {
	uint32_t axis; /* the block's x, y and z, and then the thread's */
	uint32_t low, high;
	uint32_t inside;
};

/* The terms that the host cannot settle, as the fewest tests. A call must pass them all. */
struct gpf_vk_filter {
	uint32_t nranges;
	struct gpf_vk_range ranges[6 + GPF_MAX_RULES];
	uint64_t first, last; /* the numbers of the calls that are kept */
	/*
	 * 2^64 / N, rounded up: for "every=N", and then for each "!every=N". A number is a multiple
	 * of N if its product with that, which wraps, is the smaller. A factor of 0 keeps all calls.
	 */
	uint64_t factors[1 + GPF_MAX_RULES];
};

struct gpf_vk_state {
	struct gpf_writer writer;
	struct gpf_vk_filter filter;
	uint32_t gates[GPF_VK_GATES];
	uint64_t calls[GPF_TABLE_SIZE / sizeof(struct gpf_site)]; /* by site, for counting terms */
};

#endif
