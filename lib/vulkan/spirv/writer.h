/* SPDX-License-Identifier: MIT */
/*
 * The code that is added to a module. Each entry point that prints first calls a prologue, which
 * notes where the invocation is. Each call then becomes a call of a writer, of which there is one
 * for each list of types. So none of the module's own blocks is split.
 */
#ifndef GPF_VULKAN_SPIRV_WRITER_H
#define GPF_VULKAN_SPIRV_WRITER_H

#include "vulkan/spirv/build.h"

/* The private variables that a prologue sets for the writers. */
enum gpf_spv_private {
	GPF_SPV_SILENT, /* the filter mutes this invocation, or it is a helper */
	GPF_SPV_GATES, /* the entry point's first gate */
	GPF_SPV_PLACE, /* these three are as in record.h */
	GPF_SPV_DIM,
	GPF_SPV_BLOCK,
	GPF_SPV_PRIVATES = GPF_SPV_BLOCK + 3,
};

struct gpf_spv_job {
	struct spv_builder b;
	const struct gpf_spv_target *target;
	bool has_subgroups; /* in all of its entry points that print */
	spv_id privates[GPF_SPV_PRIVATES];
};

#define GPF_SPV_STATE(job, member) ((job)->target->state + offsetof(struct gpf_vk_state, member))
/* The address of one of the writers' words. */
#define GPF_SPV_WORD(job, member) spv_u64(&(job)->b, GPF_SPV_STATE(job, writer.member))

/* prologue.c */

#define GPF_SPV_MAX_INPUTS 2

struct gpf_spv_prologue {
	spv_id function;
	spv_id inputs[GPF_SPV_MAX_INPUTS]; /* the built-ins that its entry point must now list */
	uint32_t ninputs;
};

struct gpf_spv_prologue gpf_spv_prologue(struct gpf_spv_job *job, const struct gpf_spv_entry *entry,
					 uint32_t first_gate);

/* terms.c */

/* Makes the invocation silent if the filter mutes these coordinates. */
void gpf_spv_test_ranges(struct gpf_spv_job *job, const spv_id *axes);
/* Does the filter keep this call? @gate is the word that its gate holds. */
spv_id gpf_spv_keeps(struct gpf_spv_job *job, spv_id gate);

/* reserve.c */

/* The lanes that share a record, as each of them sees it. */
struct gpf_spv_group {
	bool alone; /* each lane has a record of its own, so these are constants */
	spv_id mask, lanes, rank, leads;
	spv_id slots;
};

/* What gpf_spv_reserve() gives in place of a position. */
#define GPF_SPV_DROPPED (UINT64_MAX - 1)
#define GPF_SPV_AGAIN UINT64_MAX

/* For the leader: tries once to reserve the group's slots. @start is the call's time. */
spv_id gpf_spv_reserve(struct gpf_spv_job *job, const struct gpf_spv_group *group, spv_id start);
/* The device's clock, or 0. */
spv_id gpf_spv_now(struct gpf_spv_job *job);

/* args.c */

/* Gives the gpf_spv_pieces() of @value, which is one of the module's and has that GPF_ARG_* @type. */
void gpf_spv_split(struct spv_builder *b, uint8_t type, spv_id value, spv_id *pieces);

/* writer.c */

/* Its parameters are the call's number in the module, and then the pieces of its cells. */
spv_id gpf_spv_writer(struct gpf_spv_job *job, const struct gpf_spv_call *call);

#endif
