/* SPDX-License-Identifier: MIT */
/*
 * The layout of a ring: one shared mapping, the same in every mode.
 *
 *	struct gpf_ring		control words
 *	drops[GPF_DROP_CELLS]	writers: their sum is the calls dropped so far
 *	table			one side only: struct gpf_site entries, append-only
 *	tags[slots]		writers: commit words
 *	data[slots]		writers: records, see record.h
 *	done[2][slots]		each reader: records that it delivered early
 *
 * Positions count slots and only grow; position p lives in slot p % slots.
 * "Writers" are GPU or host threads, "the producer" is their process's host
 * code. No device does a read-modify-write here, since PCIe may not carry one.
 * Readers and the module trust none of it. docs/architecture.md has the protocol.
 *
 * Reserved fields are zero. They may gain a meaning without a new version.
 */
#ifndef GPUPRINTF_RING_H
#define GPUPRINTF_RING_H

#include <gpuprintf/types.h>

#define GPF_RING_MAGIC 0x46525047u /* "GPRF" */
#define GPF_RING_VERSION 1u

#define GPF_SLOT_SIZE 128u
/* The number of slots is a power of two: 64 KiB to 1 GiB of records. */
#define GPF_MIN_SLOTS (1u << 9)
#define GPF_MAX_SLOTS (1u << 23)
#define GPF_DROP_CELLS 1024u
#define GPF_TABLE_SIZE (244u << 10)

#define GPF_DROPS_OFFSET 4096u
#define GPF_TABLE_OFFSET (GPF_DROPS_OFFSET + GPF_DROP_CELLS * 8u)
#define GPF_TAGS_OFFSET (GPF_TABLE_OFFSET + GPF_TABLE_SIZE)
#define GPF_DATA_OFFSET(slots) (GPF_TAGS_OFFSET + (__u64)(slots)*8u)
#define GPF_DONE_OFFSET(slots) (GPF_DATA_OFFSET(slots) + (__u64)(slots)*GPF_SLOT_SIZE)
/* Rounded up to the largest page size. */
#define GPF_MAP_SIZE(slots) \
	((GPF_DONE_OFFSET(slots) + (__u64)(slots)*4u * GPF_READERS + 0xffffu) & ~(__u64)0xffffu)

/*
 * A commit word: the low 48 bits of a record's position, and its length in
 * slots. It is stored last, with system-scope release. It lives apart from the
 * payload so that an old argument can never pose as one.
 *
 * With GPF_TAG_SEALED in the length there was no release, so the word may arrive before
 * its record. That one has a struct gpf_seal, and is committed once it matches that.
 */
#define GPF_TAG_SEALED 0x8000u
#define GPF_TAG(pos, n) ((__u64)(pos) << 16 | (n))
#define GPF_TAG_SLOTS(tag) ((__u32)((tag)&0x7fffu))
#define GPF_TAG_NAMES(tag, pos) (((tag) ^ GPF_TAG(pos, 0)) - 1u < 0xffffu)
/* A record takes at most half of its ring, and at most 1 MiB. */
#define GPF_MAX_RECORD_SLOTS(slots) ((slots) / 2u < 8192u ? (slots) / 2u : 8192u)

/* Indices of gpf_ring.cursor. The first one in use leads: it frees space. */
#define GPF_READER_LOCAL 0u
#define GPF_READER_JOURNAL 1u
#define GPF_READERS 2u

/* gpf_ring_info.api */
#define GPF_API_HOST 0u
#define GPF_API_CUDA 1u
#define GPF_API_OPENCL 2u
#define GPF_API_HIP 3u
#define GPF_API_AMDGPU 4u
#define GPF_API_INTEL 5u
#define GPF_API_KERNEL 6u
#define GPF_API_OPENMP 7u
#define GPF_API_SYCL 8u
#define GPF_API_LEVEL_ZERO 9u
#define GPF_API_VULKAN 10u
#define GPF_APIS 11u

/* gpf_ring_info.flags: host threads pass on text whose block, thread and launch are not known */
#define GPF_INFO_ANONYMOUS (1u << 0)
/*
 * A flight recorder. Writers go round without looking at tail, and seal every record. Readers do
 * nothing until a flush or the producer's end.
 */
#define GPF_INFO_RECORDER (1u << 1)

/*
 * In a recorder, the struct gpf_seal is followed by a __u64, which the seal covers too. Its low
 * bits count the calls that were made before the record's.
 */
#define GPF_RECORDER_HEADER 64u
#define GPF_RECORDER_CALLS(word) ((word) & (((__u64)1 << 62) - 1))

/* gpf_ring.flags */
#define GPF_RING_COVERED (1u << 0) /* the journal may count lines that it cannot take */
#define GPF_RING_STDOUT_JOURNAL (1u << 1) /* the process's stdout is its own journal stream */
#define GPF_RING_UNNAMED (1u << 2) /* nobody asked for the journal, so no failure ends COVERED */

/* gpf_ring.flush rises in steps. Its low bits name what the request can do without. */
#define GPF_FLUSH_STEP 4u
#define GPF_OMIT_SEARCH (1u << 0) /* no writer is in mid-record, so nothing lies behind a gap */
#define GPF_OMIT_UNFINISHED (1u << 1) /* threads are running, and may yet end their lines */

/* The producer writes this before any record, and never again. */
struct gpf_ring_info {
	__u32 magic;
	__u32 version;
	__u32 slots;
	__u32 readers; /* 1 << GPF_READER_* for each cursor in use */
	__u32 api;
	__s32 gpu; /* the API's device number, or -1 */
	__s32 rank; /* the process's own claim, or -1 */
	__u32 flags;
	__u32 reserved[24];
	char device[64]; /* the GPU's name, NUL-padded */
	char job[64]; /* the process's own claim, NUL-padded */
};
GPF_PIN_SIZE(gpf_ring_info, 256);

/* How far a reader has come. */
struct gpf_mark {
	__u64 pos; /* its sinks have everything before this position */
	__u64 calls; /* calls in the records before pos */
	__u64 read; /* and everything before this one, but for unfinished lines */
	__u64 dropped; /* dropped calls that it has reported */
};

/* mark[seq & 1] is current, so a reader killed in mid-update leaves a whole one. */
struct gpf_marks {
	__u64 seq;
	struct gpf_mark mark[2];
};

/* Its reader alone writes a cursor. */
struct gpf_cursor {
	struct gpf_marks at;
	__u64 beat; /* changes while the reader makes progress or is blocked in a sink */
	__u64 flushed; /* the last gpf_ring.flush that it has served */
	__u64 loose; /* unfinished lines that it holds, and that began before at */
	__u64 failed; /* not 0 once a sink has failed to write: GPF_RING_COVERED no longer holds */
	__u64 reserved[3];
};
GPF_PIN_SIZE(gpf_cursor, 128);

struct gpf_ring {
	struct gpf_ring_info info;

	/* The producer writes these, and kicks after changing busy, closed or flush. */
	__u32 busy; /* writers may be running: keep looking for commit words */
	__u32 closed; /* no writer can ever run again */
	__u32 flags;
	__u32 unrelayed; /* a kernel is running, and its records go to a driver's memory first */
	__u64 flush; /* raised to ask for all that is committed; see GPF_FLUSH_STEP */
	/* CLOCK_REALTIME in ns = (gpf_record.time * clock_scale >> 32) + clock_offset */
	__u64 clock_scale;
	__s64 clock_offset;
	__u64 direct_calls; /* host calls that only stdout or stderr wanted, and so have no record */
	__u64 reserved1[10];

	/* The leading reader writes these; writers read them when out of credit. */
	__u64 tail; /* slots before this position are free */
	__u64 beat; /* changes while space is on its way */
	__u64 reserved2[14];

	/* Writers store these. Stores may race: they are hints. */
	__u64 wanted; /* above tail while a writer waits for tail to move */
	__u64 waited; /* ns for which writers have waited in all */
	__u64 clock_sample; /* the writers' clock, when the producer has asked for it */
	__u64 reserved3[13];

	/*
	 * The local reader writes this when it frees records that the journal has not read. In a
	 * recorder the producer does, to say that every call before it has ended.
	 */
	struct gpf_marks passed;

	/* The daemon's main process writes these: losses that it has yet to tell the journal of. */
	__u64 unreported[7];

	struct gpf_cursor cursor[GPF_READERS];
};
GPF_PIN_SIZE(gpf_ring, 1024);

#endif
