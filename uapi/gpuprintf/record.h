/* SPDX-License-Identifier: MIT */
/*
 * Records, and the call sites that they name. Writers write all of it, in
 * little-endian order. The active lanes of a warp share one record:
 *
 *	struct gpf_record
 *	struct gpf_seal, if its commit word has GPF_TAG_SEALED
 *	struct gpf_caller, if its site has GPF_SITE_CALLER; such a record has no seal
 *	struct gpf_site, at gpf_record.size, if the site is GPF_SITE_INLINE
 *	one column per argument: a cell per active lane, lowest lane first,
 *		the whole padded to 8 bytes
 *	a column of places, if its site has a stage
 *	the bytes of string arguments
 *
 * A record starts on a slot and may wrap around the end of the data area.
 */
#ifndef GPUPRINTF_RECORD_H
#define GPUPRINTF_RECORD_H

#include <gpuprintf/types.h>

#define GPF_MAX_ARGS 64u
#define GPF_MAX_LANES 64u
#define GPF_MAX_TEXT 65536u /* per call */
#define GPF_MAX_FILE 1024u
#define GPF_MAX_KERNEL 2048u

#define GPF_ALIGN8(n) (((n) + 7u) & ~7u)

/* gpf_record.type. Readers skip types that they do not know. */
#define GPF_RECORD_CALL 1u
#define GPF_RECORD_OVERWRITTEN 2u /* a struct gpf_overwritten; only in a driver's ring */

#define GPF_SITE_INLINE 0xffffffffu

struct gpf_record {
	__u16 type;
	__u16 size; /* where the body starts: a multiple of 8, at least this header */
	__u32 site; /* byte offset into the ring's table, or GPF_SITE_INLINE */
	__u64 time; /* on the writer's clock (see gpf_ring.clock_scale); 0 if it has none */
	__u64 lanes; /* a bit per lane that made this call */
	__u32 block[3];
	__u32 thread; /* lane 0's linear index in its block; a host thread's id */
	__u16 dim[2]; /* the block's size in x and y; 0 if thread has one dimension */
	__u32 launch; /* tells apart the threads of concurrent kernels */
};
GPF_PIN_SIZE(gpf_record, 48);

/* Stands where a driver's log lost lines. Its header has only a type, a size and a time. */
struct gpf_overwritten {
	struct gpf_record header;
	__u64 calls; /* overwritten before the daemon had them, since the last such record */
};
GPF_PIN_SIZE(gpf_overwritten, 56);

/* gpf_caller.context */
#define GPF_CONTEXT_TASK 0u
#define GPF_CONTEXT_SOFTIRQ 1u
#define GPF_CONTEXT_HARDIRQ 2u
#define GPF_CONTEXT_NMI 3u

/*
 * Where a driver's own code made a call. It counts in gpf_record.size. In a task, gpf_record.thread
 * is the task's id; in any other context that is 0, and comm is empty.
 *
 * Such a call always ends its line: the module joins the pieces of a continued line before it
 * writes the record. A device's record has no caller, and ends a line only with a newline.
 */
struct gpf_caller {
	__u32 cpu;
	__u32 context;
	char comm[16]; /* the task's name, up to the first NUL */
};
GPF_PIN_SIZE(gpf_caller, 24);

/* gpf_record.launch with a caller, so that it never ends a line that a device has begun. */
#define GPF_CALLER_LAUNCH 0xffffffffu

/* Shows that all of a record has arrived. It counts in gpf_record.size. */
struct gpf_seal {
	__u32 length; /* of the body, every byte of which is written; a multiple of 8 */
	/* Of its position, and of each word of the struct gpf_record and the body, once mixed. */
	__u32 sum;
};

#define GPF_SEAL_STEP 0x9e3779b1u
#define GPF_SEAL_FIRST_FACTOR 0x85ebca6bu
#define GPF_SEAL_SECOND_FACTOR 0xc2b2ae35u

/*
 * Mixes the word @x, which is @at bytes into its record, in place. Words that differ stay
 * different, so one wrong word always changes the sum. It takes vectors of words too.
 */
#define GPF_SEAL_MIX(x, at)                                                         \
	((x) += (at)*GPF_SEAL_STEP, (x) ^= (x) >> 16, (x) *= GPF_SEAL_FIRST_FACTOR, \
	 (x) ^= (x) >> 13, (x) *= GPF_SEAL_SECOND_FACTOR, (x) ^= (x) >> 16)

/*
 * On an OpenCL CPU device, gpf_record.launch names the host thread that ran the work-item, and its
 * low bits number the launch. Launches with different numbers other than 0 never run at once.
 */
#define GPF_CPU_LAUNCH_MASK 31u

/* An argument's type is a byte: a kind, and for a vector its width. */
#define GPF_ARG_I8 0u
#define GPF_ARG_I16 1u
#define GPF_ARG_I32 2u
#define GPF_ARG_I64 3u
#define GPF_ARG_U8 4u
#define GPF_ARG_U16 5u
#define GPF_ARG_U32 6u
#define GPF_ARG_U64 7u
#define GPF_ARG_F16 9u
#define GPF_ARG_F32 10u
#define GPF_ARG_F64 11u
#define GPF_ARG_OTHER 14u /* nothing that printf can show, such as a struct; the cell is unused */
#define GPF_ARG_PTR 15u
#define GPF_ARG_STR 19u /* the cell is a struct gpf_string */
/* Only with a stage: an I32 that was widened from 8 or 16 bits, which are all that %u shows. */
#define GPF_ARG_WAS_I8 18u
#define GPF_ARG_WAS_I16 22u
#define GPF_ARG_KIND(type) ((type)&31u)

#define GPF_ARG_V2 (1u << 5)
#define GPF_ARG_V4 (2u << 5)
#define GPF_ARG_V8 (3u << 5)
#define GPF_ARG_V16 (4u << 5)
#define GPF_ARG_V3 (5u << 5) /* three elements, with no room for a fourth */
#define GPF_ARG_WIDTH(type) ((type) >> 5 == 5u ? 3u : 1u << ((type) >> 5))

/* The low two bits of a kind give its size. */
#define GPF_CELL_SIZE(type) (GPF_ARG_WIDTH(type) << ((type)&3u))
#define GPF_COLUMN_SIZE(type, lanes) GPF_ALIGN8(GPF_CELL_SIZE(type) * (lanes))

#define GPF_STRING_NULL 0xffffffffu
#define GPF_STRING_CUT 0x80000000u /* in length: the rest did not fit */

struct gpf_string {
	__u32 offset; /* from the first column */
	__u32 length; /* with no NUL; or GPF_STRING_NULL */
};

/* gpf_site.level: syslog's priorities */
#define GPF_LEVEL_ERROR 3u
#define GPF_LEVEL_WARN 4u
#define GPF_LEVEL_INFO 6u
#define GPF_LEVEL_DEBUG 7u

/* gpf_site.flags */
#define GPF_SITE_OPENCL (1u << 0) /* OpenCL C's grammar, not C's */
#define GPF_SITE_CUT (1u << 1) /* the format did not fit whole */
#define GPF_SITE_EXCESS (1u << 2) /* the call had more than GPF_MAX_ARGS arguments */
#define GPF_SITE_STDERR (1u << 3) /* goes to stderr where other calls go to stdout */
#define GPF_SITE_ASSERT (1u << 4) /* a failed assert, which the GPU's driver reports too */
#define GPF_SITE_FAULT (1u << 5) /* the death of a GPU context */
#define GPF_SITE_SHOWN (1u << 6) /* the calling thread has written it to stdout or stderr itself */
#define GPF_SITE_CALLER (1u << 7) /* see struct gpf_caller; only in a driver's ring or dump */

/*
 * The top four bits of gpf_site.flags are a shader's stage, or 0. A site with a stage has the
 * grammar of Vulkan's debug printf, and each of its calls ends a line.
 *
 * A shader's lanes need not be consecutive threads, so each has a place: a __u64 with its thread's
 * x in the lowest gpf_record.dim[0] bits, y in the next dim[1] bits, and z in the rest.
 * gpf_record.thread is 0.
 */
#define GPF_SITE_STAGE_SHIFT 12
#define GPF_SITE_STAGE(flags) ((flags) >> GPF_SITE_STAGE_SHIFT & 15u)
#define GPF_STAGE_VERTEX 1u
#define GPF_STAGE_TESS_CONTROL 2u
#define GPF_STAGE_TESS_EVALUATION 3u
#define GPF_STAGE_GEOMETRY 4u
#define GPF_STAGE_FRAGMENT 5u
#define GPF_STAGE_COMPUTE 6u
#define GPF_STAGE_TASK 7u
#define GPF_STAGE_MESH 8u
#define GPF_STAGE_RAY_GENERATION 9u
#define GPF_STAGE_INTERSECTION 10u
#define GPF_STAGE_ANY_HIT 11u
#define GPF_STAGE_CLOSEST_HIT 12u
#define GPF_STAGE_MISS 13u
#define GPF_STAGE_CALLABLE 14u
#define GPF_STAGES 15u

/*
 * Followed by the types, the file, the format and the kernel's name, with no NULs,
 * padded to 8 bytes. A call that several kernels reach has a site for each.
 */
struct gpf_site {
	__u32 format_length; /* at most GPF_MAX_TEXT */
	__u32 line; /* 0 if unknown */
	__u16 file_length; /* at most GPF_MAX_FILE */
	__u8 nargs; /* at most GPF_MAX_ARGS */
	__u8 level;
	__u16 flags;
	__u16 kernel_length; /* at most GPF_MAX_KERNEL; 0 if unknown */
};
GPF_PIN_SIZE(gpf_site, 16);

/* @text_length is that of the format and the kernel's name together. */
#define GPF_SITE_SIZE(nargs, file_length, text_length) \
	GPF_ALIGN8(16u + (nargs) + (file_length) + (text_length))

#endif
