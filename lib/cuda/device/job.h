/* SPDX-License-Identifier: MIT */
/*
 * One call, on its way through the library's own writer.
 *
 * That writer has the 24 registers that every caller has, and the 240 bytes of stack that
 * the driver keeps for vprintf(). The one in warp.h would need far more. So here the call
 * stays in memory, and goes through steps that call nothing: the stack holds the job and
 * one step. There are no arrays: each pass over the arguments finds their types again.
 */
#ifndef GPF_CUDA_DEVICE_JOB_H
#define GPF_CUDA_DEVICE_JOB_H

#include <gpuprintf/kernels.h>
#include <gpuprintf/typed.h>

#include "entries.h"
#include "ptx.h"

#define GPF_CALL_FIELDS __u64 name; /* the address of this kernel's entry among the names */
#define GPF_KERNEL_NAME(w, call) ((void)(w), gpf_kernel_name((call)->name, 0))
#define GPF_KERNEL_KEY(w, call) ((call)->name)

#include <gpuprintf/varargs.h>

/* What an entry returns. All the lanes that came together have the same @next. */
struct outcome {
	__u64 text; /* as it came; or the call's result, once it is done */
	__u64 block;
	__u32 next; /* 8 * (1 + an entry), as the door looks it up by that; 0 once it is done */
};

/*
 * @flags is GPF_SITE_ASSERT if @block is a struct assertion, or else 0. The result is that of CUDA's
 * vprintf(): the number of arguments, -1 for no format, -2 for a failure.
 */
#define MAY_BE_UNUSED __attribute__((unused))
#define ENTRY_POINT(name)                                                                      \
	struct outcome name(const char *marked, const void *block, __u32 number MAY_BE_UNUSED, \
			    __u32 flags MAY_BE_UNUSED, struct gpf_writer *const *names,        \
			    struct gpf_writer *w MAY_BE_UNUSED)
#define ENTRY(name)        \
	ENTRY_POINT(name); \
	ENTRY_POINT(name)

GPF_FN struct outcome done(int result)
{
	return (struct outcome){ (__u32)result, 0, 0 };
}

GPF_FN struct outcome pass_to(enum gpf_entry next, const char *marked, const void *block)
{
	return (struct outcome){ (__u64)marked, (__u64)block, 8 * (1 + next) };
}

/* The arguments of __assertfail(), as image/door.c leaves them on the stack. */
struct assertion {
	const char *condition;
	const char *file;
	__u32 line;
	const char *function;
};

/*
 * Reading a format takes longer than all the rest of a call, so what that finds is kept with the
 * site, in the word where calls would be counted. These calls are counted in another slot.
 */
union layout {
	struct {
		__u64 count : 7; /* of arguments */
		__u64 wide : 7; /* those of them whose cells take 8 bytes */
		__u64 no_strings : 1;
		/* The rest says all: the kinds fit, and no string has a precision. */
		__u64 is_whole : 1;
		/* An enum kind for each, lowest first. The last goes for any more, as in a wide row. */
		__u64 kinds : 48;
	};
	__u64 bits;
};
#define LAST_KIND 23u
#define EMPTY_LAYOUT ((union layout){ .no_strings = 1, .is_whole = 1 }.bits)

struct job {
	const char *text; /* the format, or an assert's condition */
	union {
		const void *block; /* of arguments */
		const struct assertion ON_STACK *assertion;
	};
	struct gpf_writer *const *names; /* the writers' state comes just before them */
	union {
		__u64 key;
		struct gpf_site_slot *slot; /* while this lane copies the site to the table */
		struct gpf_spot spot;
	};
	union layout layout;
	struct gpf_plan plan;
	__u32 mine; /* the bytes of this lane's strings */
	__u16 number; /* of the kernel */
	__u8 mark; /* the top byte of a typed call's format; else 0 */
	__u8 flags; /* GPF_SITE_* */
};

GPF_FN struct gpf_writer *writer_of(const struct job ON_STACK *job)
{
	return job->names[-1];
}

GPF_FN int is_assert(const struct job ON_STACK *job)
{
	return job->flags & GPF_SITE_ASSERT;
}

GPF_FN const struct gpf_plan *plan_of(const struct job ON_STACK *job)
{
	return (const struct gpf_plan *)&job->plan;
}

GPF_FN const struct gpf_spot *spot_of(const struct job ON_STACK *job)
{
	return (const struct gpf_spot *)&job->spot;
}

/* For the job's record, from @at bytes after its header. Give its sum back to job->spot. */
GPF_FN struct gpf_pen data_pen(const struct job ON_STACK *job, __u32 at)
{
	return gpf_data_pen(writer_of(job), spot_of(job), at, gpf_is_recorder(writer_of(job)));
}

GPF_FN __u32 mark_of(const char *text)
{
	return (__u32)((__u64)text >> GPF_TYPED_SHIFT);
}

GPF_FN const char *unmarked(const char *text)
{
	return (const char *)((__u64)text & ((1ul << GPF_TYPED_SHIFT) - 1));
}

GPF_FN const struct gpf_typed *typed_part(const void *block, __u32 mark)
{
	return (const struct gpf_typed *)((const __u64 *)block + mark - 1);
}

GPF_FN const struct gpf_typed *typed_of(const struct job ON_STACK *job)
{
	return typed_part(job->block, job->mark);
}

GPF_FN struct gpf_call call_of(const struct job ON_STACK *job)
{
	/* A format in local or shared memory was made at run time. */
	struct gpf_call call = { .format = job->text,
				 .key = job->key,
				 .level = GPF_LEVEL_INFO,
				 .flags = job->flags |
					  (gpf_is_global(job->text) ? 0 : GPF_CALL_INLINE),
				 .name = (__u64)(job->names + job->number) };

	if (is_assert(job)) {
		call.file = job->assertion->file;
		call.line = job->assertion->line;
		call.level = GPF_LEVEL_ERROR;
	} else if (job->mark) {
		call.file = (const char *)typed_of(job)->file;
		call.line = typed_of(job)->line;
		call.level = typed_of(job)->level;
	}
	return call;
}

/*
 * The lanes that are here with this one. Two parts of a warp can come to the writer apart and go
 * on together, each with its own mask. Given gpf_active() itself, ptxas takes it that they have
 * the same, and so sums or votes over both.
 */
GPF_FN gpf_mask own_lanes(void)
{
	return gpf_active() | 1u << gpf_lane();
}

GPF_FN int has_me(gpf_mask mask)
{
	return mask >> gpf_lane() & 1;
}

#endif
