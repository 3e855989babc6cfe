// SPDX-License-Identifier: MIT
/* Starts a kernel's waves as the hardware does, and takes turns among them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "amdsim/isa/wave.h"

#define RESIDENT_GROUPS 4
#define MAX_WAVES 32 /* in a group */
/* Turns vary in length up to this, so that waves meet each other at every point of the code. */
#define LONGEST_TURN 400
#define NAP_US 50
/* In all that a kernel has not written, so that using it gives wrong results. */
#define JUNK 0xa5
/* Code that loads the arguments itself, for hardware that cannot preload them. */
#define PRELOAD_PROLOGUE 256

/* From "Kernel Descriptor" in LLVM's guide to AMDGPU. */
struct descriptor {
	uint32_t shared_size, private_size, arguments_size, unused;
	int64_t entry_offset;
	uint32_t reserved[6];
	uint32_t vgpr_blocks : 6, : 26;
	uint32_t : 1, user_sgprs : 5, : 1, group_ids : 3, : 22;
	uint16_t private_buffer : 1, packet : 1, queue : 1, arguments : 1, index : 1;
	uint16_t flat_scratch : 1, wants_private_size : 1, : 3, wave32 : 1, : 5;
	uint16_t preloaded : 7, preload_offset : 9;
	uint32_t padding;
};
_Static_assert(sizeof(struct descriptor) == 64, "AMDHSA");

struct group {
	struct wave *waves[MAX_WAVES];
	int count; /* 0 if its place is free */
	struct memory shared;
};

struct grid {
	struct dispatch *dispatch;
	struct descriptor kernel;
	uint32_t threads[3], group_size[3], groups[3];
	unsigned int seed;
};

static void *junk(size_t size)
{
	return memset(must_allocate(size), JUNK, size);
}

static uint32_t *push_address(uint32_t *next, bool wanted, uint64_t address)
{
	return wanted ? mempcpy(next, &address, sizeof(address)) : next;
}

static void set_scalars(struct wave *wave, const struct grid *grid, const uint32_t id[3])
{
	const struct descriptor *kernel = &grid->kernel;
	const struct dispatch *dispatch = grid->dispatch;
	uint64_t arguments = (uintptr_t)dispatch->packet.kernarg_address;
	uint32_t *next = wave->s;

	memset(wave->s, JUNK, sizeof(wave->s));
	next = push_address(next, kernel->private_buffer, 0);
	next = push_address(next, kernel->private_buffer, (uint64_t)BUFFER_PER_LANE << 32);
	next = push_address(next, kernel->packet, dispatch->packet_address);
	next = push_address(next, kernel->queue, dispatch->queue_address);
	next = push_address(next, kernel->arguments, arguments);
	next = push_address(next, kernel->index, dispatch->index);
	next = push_address(next, kernel->flat_scratch, 0);
	if (kernel->wants_private_size)
		*next++ = wave->private.size;
	if (kernel->preloaded) {
		size_t size = 4 * kernel->preloaded;

		memcpy(next,
		       must_translate(dispatch->gpu, arguments + 4 * kernel->preload_offset, size),
		       size);
		wave->pc += PRELOAD_PROLOGUE;
	}
	next = wave->s + kernel->user_sgprs;
	for (int axis = 0; axis < 3; axis++)
		if (kernel->group_ids >> axis & 1)
			*next++ = id[axis];
	/* Compilers count on this in a wave of 32 lanes. */
	wave->s[EXEC + 1] = 0;
	/* Where gfx12 looks for them. */
	wave->s[TTMP + 9] = id[0];
	wave->s[TTMP + 7] = id[1] | id[2] << 16;
}

static void start_group(struct group *group, const struct grid *grid, uint64_t number)
{
	const hsa_kernel_dispatch_packet_t *packet = &grid->dispatch->packet;
	uint32_t lanes = grid->dispatch->gpu->generation > 9 && grid->kernel.wave32 ? 32 : 64;
	uint32_t vgprs = gpf_clamp(8 * (grid->kernel.vgpr_blocks + 1), 0, ACCUMULATORS);
	uint32_t id[3], size[3], threads = 1;

	for (int axis = 0; axis < 3; number /= grid->groups[axis++]) {
		id[axis] = number % grid->groups[axis];
		size[axis] = gpf_clamp(grid->threads[axis] - id[axis] * grid->group_size[axis], 0,
				       grid->group_size[axis]);
		threads *= size[axis];
	}
	if (threads > MAX_WAVES * lanes)
		halt("a group of %u threads is too large", threads);
	group->shared =
		(struct memory){ junk(packet->group_segment_size), packet->group_segment_size };
	for (uint32_t first = 0; first < threads; first += lanes) {
		struct wave *wave = group->waves[group->count] ?: must_allocate(sizeof(*wave));

		group->waves[group->count++] = wave;
		wave->dispatch = grid->dispatch;
		wave->state = READY;
		wave->indexed = 0;
		wave->lanes = (int)lanes;
		wave->pc = packet->kernel_object + grid->kernel.entry_offset;
		wave->shared = group->shared;
		wave->private = (struct memory){ junk((size_t)packet->private_segment_size * lanes),
						 packet->private_segment_size };
		set_scalars(wave, grid, id);
		set_active_lanes(wave, low_bits(~0ull, threads - first));
		memset(wave->v, JUNK, vgprs * sizeof(wave->v[0]));
		for (uint32_t lane = 0, i = first; lane < lanes; lane++, i++)
			wave->v[0][lane] = i % size[0] | i / size[0] % size[1] << 10 |
					   i / size[0] / size[1] << 20;
	}
}

/* Its waves' registers are kept for the next group. */
static void end_group(struct group *group)
{
	for (; group->count; group->count--)
		free(group->waves[group->count - 1]->private.at);
	free(group->shared.at);
	group->shared.at = NULL;
}

/* Gives each wave a turn. False if all that can run have gone to sleep. */
static bool run_group(struct group *group, struct grid *grid)
{
	int states[ENDED + 1] = {};

	for (int i = 0; i < group->count; i++) {
		struct wave *wave = group->waves[i];

		if (wave->state == SLEEPING)
			wave->state = READY;
		for (int turn = 1 + rand_r(&grid->seed) % LONGEST_TURN;
		     turn && wave->state == READY && !grid->dispatch->trapped; turn--)
			step(wave);
		states[wave->state]++;
	}
	if (states[ENDED] == group->count)
		end_group(group);
	else if (!states[READY] && !states[SLEEPING])
		for (int i = 0; i < group->count; i++)
			if (group->waves[i]->state == AT_BARRIER)
				group->waves[i]->state = READY;
	return states[READY] || !states[SLEEPING];
}

void run_dispatch(struct dispatch *dispatch)
{
	const hsa_kernel_dispatch_packet_t *packet = &dispatch->packet;
	struct grid grid = {
		.dispatch = dispatch,
		.threads = { packet->grid_size_x, packet->grid_size_y, packet->grid_size_z },
		.group_size = { packet->workgroup_size_x, packet->workgroup_size_y,
				packet->workgroup_size_z },
	};
	struct group groups[RESIDENT_GROUPS] = {};
	uint64_t total = 1, started = 0;
	bool resident = true;

	code_refresh(dispatch->code);
	memcpy(&grid.kernel,
	       must_translate(dispatch->gpu, packet->kernel_object, sizeof(grid.kernel)),
	       sizeof(grid.kernel));
	for (int axis = 0; axis < 3; axis++) {
		grid.groups[axis] = ((uint64_t)grid.threads[axis] + grid.group_size[axis] - 1) /
				    grid.group_size[axis];
		total *= grid.groups[axis];
	}
	while (resident && !dispatch->trapped && !gpf_acquire(dispatch->cancelled)) {
		bool busy = false;

		resident = false;
		for (struct group *group = groups; group < groups + RESIDENT_GROUPS; group++) {
			if (!group->count && started < total)
				start_group(group, &grid, started++);
			resident |= group->count > 0;
			busy |= group->count && run_group(group, &grid);
		}
		if (resident && !busy)
			usleep(NAP_US);
	}
	for (struct group *group = groups; group < groups + RESIDENT_GROUPS; group++) {
		end_group(group);
		for (int i = 0; i < MAX_WAVES; i++)
			free(group->waves[i]);
	}
}
