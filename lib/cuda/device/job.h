/* SPDX-License-Identifier: MIT */
/*
 * One call, on its way through the writer of captured code.
 *
 * That writer has the 24 registers that every caller has, and the 240 bytes of stack that
 * the driver keeps for vprintf(). The one in warp.h would need far more. So here the call
 * stays in memory, and goes through steps that call nothing: the stack holds the job and
 * one step. There are no arrays, as each pass over arguments with strings reads the format again.
 */
#ifndef GPF_CUDA_DEVICE_JOB_H
#define GPF_CUDA_DEVICE_JOB_H

#include <gpuprintf/arch/nvptx.h>
#include <gpuprintf/kernels.h>

#define GPF_CALL_FIELDS __u64 name; /* the address of this kernel's entry among the names */
#define GPF_KERNEL_NAME(w, call) ((void)(w), gpf_kernel_name((call)->name, 0))
#define GPF_KERNEL_KEY(w, call) ((call)->name)

#include <gpuprintf/varargs.h>

#define STEP static __attribute__((noinline, convergent))

/* The arguments of __assertfail(), as image/door.c leaves them on the stack. */
struct assertion {
	const char *condition;
	const char *file;
	__u32 line;
	const char *function;
};

struct job {
	const char *text; /* the format, or an assert's condition */
	union {
		const void *block; /* of arguments */
		const struct assertion __attribute__((address_space(5))) * assertion;
	};
	struct gpf_writer *const *names; /* the writers' state comes just before them */
	union {
		__u64 key;
		struct gpf_site_slot *slot; /* while this lane copies the site to the table */
		struct gpf_spot spot;
	};
	struct gpf_plan plan;
	union {
		__u32 mine; /* unless plain: the bytes of this lane's strings */
		__u32 wide_ones; /* if plain: a bit for each argument that takes 8 bytes */
	};
	__u16 number; /* of the kernel */
	__u8 count; /* of arguments */
	__u8 wide; /* those of them that take 8 bytes */
	__u8 plain; /* there are at most 32, and no string */
	__u8 flags; /* GPF_SITE_* */
};

GPF_FN struct gpf_writer *writer_of(const struct job *job)
{
	return job->names[-1];
}

GPF_FN int is_assert(const struct job *job)
{
	return job->flags & GPF_SITE_ASSERT;
}

GPF_FN struct gpf_call call_of(const struct job *job)
{
	/* A format in local or shared memory was made at run time. */
	__u32 flags = job->flags | (gpf_is_global(job->text) ? 0 : GPF_CALL_INLINE);

	return (struct gpf_call){ .format = job->text,
				  .file = is_assert(job) ? job->assertion->file : 0,
				  .key = job->key,
				  .line = is_assert(job) ? job->assertion->line : 0,
				  .level = is_assert(job) ? GPF_LEVEL_ERROR : GPF_LEVEL_INFO,
				  .flags = flags,
				  .name = (__u64)(job->names + job->number) };
}

/* Stops after @most, which it counts down. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_argument(walk, job, most)                                     \
	GPF_NO_UNROLL                                                          \
	for (struct gpf_walk walk = gpf_walk_start((job)->text, (job)->block); \
	     (most)-- && gpf_walk_type(&walk);)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
