/* SPDX-License-Identifier: MIT */
/*
 * The code that is added to a module. Each entry point that prints first calls a prologue, which
 * notes where the invocation is. Each call then becomes a call of a writer, so none of the module's
 * own blocks is split. There is a writer for each list of types, and they share their helpers.
 */
#ifndef GPF_VULKAN_SPIRV_WRITER_H
#define GPF_VULKAN_SPIRV_WRITER_H

#include "vulkan/spirv/build.h"

/*
 * The private variables that a prologue sets. Each call passes their values to its writer, since a
 * variable that a separate function reads would have to be in memory.
 */
enum gpf_spv_private {
	GPF_SPV_SILENT, /* the filter mutes this invocation, or it is a helper */
	GPF_SPV_GATES, /* the entry point's first gate; a writer gets the call's own */
	GPF_SPV_PLACE, /* as in record.h. From here on each is a u64 */
	GPF_SPV_HEADER, /* the last three words of a record's header, from its block on */
	GPF_SPV_PRIVATES = GPF_SPV_HEADER + 3,
};

_Static_assert(GPF_SPV_PRIVATES + GPF_SPV_MAX_PIECES == GPF_SPV_MAX_PARAMS, "a writer takes both");

struct gpf_spv_job {
	struct spv_builder b;
	const struct gpf_spv_target *target;
	uint32_t first_gate;
	bool has_subgroups, has_calls; /* in all of its entry points that print */
	spv_id privates[GPF_SPV_PRIVATES];
	/* The helpers, once they have been made. The index is gpf_spv_record.alone. */
	spv_id filter, reserve[2], header[2];
};

/* Starts a writer or a helper. Where it can be, it is compiled once and not at each call. */
static inline spv_id gpf_spv_function(struct gpf_spv_job *job, spv_id type, spv_id *params,
				      size_t count)
{
	return spv_function(&job->b, type,
			    job->has_calls ? SpvFunctionControlDontInlineMask :
					     SpvFunctionControlMaskNone,
			    params, count);
}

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
/* Makes "filter(gate, silent)". It returns the call's site, or has GPF_VK_GATE_MUTED set. */
spv_id gpf_spv_filter(struct gpf_spv_job *job);

/* reserve.c */

/* These take the place of a position. */
#define GPF_SPV_DROPPED (UINT64_MAX - 1)
#define GPF_SPV_AGAIN UINT64_MAX

/*
 * Makes "reserve(slots, lanes, time)", which a record's leader calls. Where it would wait, one that
 * is for lanes that are @alone returns GPF_SPV_AGAIN.
 */
spv_id gpf_spv_reserve(struct gpf_spv_job *job, bool alone);
/* The device's clock, or 0. */
spv_id gpf_spv_now(struct gpf_spv_job *job);

/* store.c */

/* A record, as each of the lanes that share it sees it. */
struct gpf_spv_record {
	struct gpf_spv_job *job;
	bool alone; /* each lane has a record of its own, so the next five are constants */
	spv_id mask, lanes, rank, leads;
	spv_id even; /* the lanes, rounded up to an even number */
	spv_id slots, body, size; /* the last two are the bytes of its body and its header */
	spv_id origin; /* its offset in the data area, before wrapping */
	spv_id sum; /* a variable with this lane's share of the seal; 0 if there is no seal */
};

static inline bool gpf_spv_seals(const struct gpf_spv_job *job)
{
	return job->target->seals || job->target->full == GPF_SPV_OVERWRITE;
}

/* Stores a u32 or a u64, @at bytes into the record, and adds it to the seal if there is one. */
void gpf_spv_put(struct gpf_spv_record *record, spv_id at, spv_id value);
/* Makes the helper that the next one calls. */
spv_id gpf_spv_header(struct gpf_spv_job *job, bool alone);
/* @privates are the values of those. */
void gpf_spv_put_header(struct gpf_spv_record *record, spv_id site, spv_id time,
			const spv_id *privates);
/* Seals the record at @pos if it needs that, and commits it. Only the leader knows @pos. */
void gpf_spv_commit(struct gpf_spv_record *record, spv_id pos);

/* carry.c */

/* The sites that a call's records carry: one for each entry point that reaches the call. */
struct gpf_spv_carried {
	struct gpf_text bytes; /* of them all */
	struct gpf_text sites; /* where each is among those */
	uint32_t longest;
};

/* Finds none unless the target has pack_site(). */
struct gpf_spv_carried gpf_spv_carry(struct gpf_spv_job *job, const struct gpf_spv_call *call);
/* The bytes of the one that belongs to @gate. */
spv_id gpf_spv_carried_size(struct gpf_spv_job *job, const struct gpf_spv_carried *carried,
			    spv_id gate);
void gpf_spv_put_carried(struct gpf_spv_record *record, const struct gpf_spv_carried *carried,
			 spv_id gate);

/* args.c */

/* Gives the gpf_spv_pieces() of @value, which is one of the module's and has that GPF_ARG_* @type. */
void gpf_spv_split(struct spv_builder *b, uint8_t type, spv_id value, spv_id *pieces);

/* writer.c */

/* Its parameters are the values of the private variables, and then the pieces of its cells. */
spv_id gpf_spv_writer(struct gpf_spv_job *job, const struct gpf_spv_call *from);

#endif
