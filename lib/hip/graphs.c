// SPDX-License-Identifier: MIT
/*
 * A graph is launched on one device, but a node runs on the device for which it
 * was made. Which graph has which is not followed, through clones and children:
 * every launch counts as work on each device that has had a node.
 */
#include "hip/gpu.h"

static uint64_t have_nodes; /* a bit per device */

void gpf_hip_add_node(int device)
{
	if (device >= 0)
		__atomic_fetch_or(&have_nodes, 1ull << device, __ATOMIC_RELEASE);
}

void gpf_hip_forget_nodes(int device)
{
	__atomic_fetch_and(&have_nodes, ~(1ull << device), __ATOMIC_RELEASE);
}

struct gpf_hip_gpu *gpf_hip_graph_take_off(int device)
{
	uint64_t others = gpf_acquire(&have_nodes) & ~(1ull << device);
	struct gpf_hip_gpu *leader = gpf_hip_prepare(device, NULL);

	if (leader)
		gpf_hip_take_off(leader);
	for (; others; others &= others - 1) {
		struct gpf_hip_gpu *gpu = gpf_hip_prepare(__builtin_ctzll(others), NULL);

		if (!gpu)
			continue;
		/* Only the launch's own stream can tell when the graph ends. */
		if (!leader && (leader = gpf_hip_gpu(device)))
			gpf_hip_take_off(leader);
		__atomic_fetch_or(&gpu->leaders, 1ull << device, __ATOMIC_SEQ_CST);
		gpf_ring_begin(gpu->ring);
	}
	return leader;
}
