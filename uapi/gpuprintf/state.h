/* SPDX-License-Identifier: MIT */
/*
 * What the writers of one ring share. It lives in their own memory (a GPU's,
 * for a GPU), where atomics work and are fast. Readers never see it. The library
 * fills it in, and its layout is compiled into users' kernels.
 */
#ifndef GPUPRINTF_STATE_H
#define GPUPRINTF_STATE_H

#include <gpuprintf/ring.h>

/* Raise it when kernels built before would misread the state, the ring or a record. At most 9. */
#define GPF_STATE_VERSION 1

/*
 * A kernel finds the state through a variable, which the library looks up by name and sets. The
 * name holds the version, so no library sets that of another. In C++ it is
 * gpuprintf_writer<GPF_STATE_TAG>.
 */
#define GPF_STATE_PREFIX "_Z16gpuprintf_writerI"
#define GPF_FIRST_STATE_SYMBOL GPF_STATE_PREFIX "vE"
#define GPF_LATER_STATE_SYMBOL(version) GPF_STATE_PREFIX "A" GPF_SPELL(version) "_cE"

#if GPF_STATE_VERSION == 1
#define GPF_STATE_TAG void
#define GPF_STATE_SYMBOL GPF_FIRST_STATE_SYMBOL
#else
#define GPF_STATE_TAG char[GPF_STATE_VERSION]
#define GPF_STATE_SYMBOL GPF_LATER_STATE_SYMBOL(GPF_STATE_VERSION)
#endif

/* That variable in HIP. In code that was built with 0.1.0 it ends after writer. */
struct gpf_hip_code {
	__u64 writer; /* the address of the struct gpf_writer */
	__u64 first; /* the lowest address of a kernel descriptor in this code object */
	/*
	 * The address of count words, one for each descriptor's place from first on. A word is the
	 * distance from itself to that kernel's name. Other names never have the same address.
	 */
	__u64 names;
	__u64 count;
};
GPF_PIN_SIZE(gpf_hip_code, 32);

#define GPF_HIP_DESCRIPTOR_SIZE 64u

#define GPF_FILTER_PLACES 8u

/* gpf_filter.active: the terms to test, above a bit for each level that is off */
#define GPF_FILTER_LEVEL(level) (1u << (level))
#define GPF_FILTER_PLACE (1u << 8)
#define GPF_FILTER_THREADS (1u << 9)
#define GPF_FILTER_COUNT (1u << 10)
/* These say which kinds of struct gpf_rule there are. A writer that does not know one keeps more. */
#define GPF_FILTER_SITE_RULES (1u << 11) /* on kernels, formats or files */
#define GPF_FILTER_THREAD_RULES (1u << 12)
#define GPF_FILTER_COUNT_RULES (1u << 13) /* only with GPF_FILTER_COUNT */
/* With GPF_FILTER_SITE_RULES, the top half has the low half of gpf_rules.serial. */
#define GPF_FILTER_SERIAL_SHIFT 16
#define GPF_FILTER_RULES (GPF_FILTER_SITE_RULES | GPF_FILTER_THREAD_RULES | GPF_FILTER_COUNT_RULES)

/* Both ends are included. */
struct gpf_range {
	__u32 low;
	__u32 high;
};

struct gpf_place {
	__u32 file; /* gpf_file_hash() of its name */
	struct gpf_range lines;
};

/* A call is kept if it passes every active term. All zeroes keeps everything. */
struct gpf_filter {
	__u32 active;
	__u32 first; /* calls kept per site, or 0 for all */
	__u32 every; /* keep one call in this many, per site; at least 1 */
	__u32 nplaces;
	struct gpf_range block[3];
	struct gpf_range thread[3];
	struct gpf_place places[GPF_FILTER_PLACES]; /* any one may match */
};

/* gpf_rule.kind, with what its value is. Only the first two come without GPF_RULE_NOT. */
#define GPF_RULE_KERNEL (1u << 0) /* an offset into gpf_rules.patterns */
#define GPF_RULE_FORMAT (1u << 1) /* likewise */
#define GPF_RULE_FILE (1u << 2) /* gpf_file_hash() of its name; the range is of lines */
#define GPF_RULE_BLOCK (1u << 3) /* the axis of the range */
#define GPF_RULE_THREAD (1u << 4) /* likewise */
#define GPF_RULE_FIRST (1u << 5) /* the count */
#define GPF_RULE_EVERY (1u << 6) /* likewise */
#define GPF_RULE_NOT (1u << 7)

struct gpf_rule {
	__u32 kind;
	__u32 value;
	struct gpf_range range;
};

#define GPF_MAX_RULES 64u
#define GPF_PATTERNS_SIZE 1024u

/* The terms that struct gpf_filter has no place for. Writers read them only if it says to. */
struct gpf_rules {
	__u64 edition; /* gpf_rules_edition() of the rest */
	__u32 serial; /* each change of filter has another */
	__u16 count;
	__u16 used; /* bytes of patterns */
	struct gpf_rule list[GPF_MAX_RULES];
	char patterns[GPF_PATTERNS_SIZE +
		      112]; /* each ends with a NUL, and the spare bytes are 0 */
};
GPF_PIN_SIZE(gpf_rules, 17 * 128);

#define GPF_VERDICT_BITS 12
#define GPF_SITE_SLOTS 4096u

/* An entry of the hash table through which a call site finds its id. */
struct gpf_site_slot {
	__u64 key; /* 0 while free */
	__u64 id; /* 0 until known; then 1 + gpf_record.site */
	__u64 calls; /* counted under GPF_FILTER_COUNT only */
	__u64 born; /* the tick in which it got its id; on AMD, which pointers are strings */
};

/* gpf_writer.flags */
#define GPF_WRITER_DROP (1u << 0) /* do not wait for the reader */
#define GPF_WRITER_WATCHDOG (1u << 1) /* a reader blocked in a sink counts as silent */
#define GPF_WRITER_RECORDER (1u << 2) /* see GPF_INFO_RECORDER */

/*
 * In a recorder, gpf_writer.used counts calls, starting from this. To a writer that does not know
 * of recorders the ring then looks full, so it counts its calls as dropped and harms no others.
 */
#define GPF_RECORDER_USED ((__u64)1 << 62)

/* Groups are 128 bytes apart, so that atomics on one do not slow loads of another. */
struct gpf_writer {
	/* The host writes these. */
	__u64 ring; /* the ring's address, as the writers see it */
	__u32 slots;
	__u32 flags;
	__u64 patience; /* ns of silence from the reader before calls are dropped */
	__u32 tick_shift; /* the host's tail is read once per 2^tick_shift of gpf_clock() */
	__u32 tick_ns; /* how long that is */
	struct gpf_filter filter;
	__u64 pad0[8];

	/* The writers own the rest, which starts as zeroes. */
	__u64 used; /* head, plus debits that may yet be refunded */
	__u64 tail; /* a copy of gpf_ring.tail */
	__u64 pad1[14];
	__u64 head; /* the next free position */
	__u64 pad2[15];
	__u64 polling; /* the last tick in which a writer began to read the host's tail */
	__u64 polled; /* and the last whose read is complete */
	__u64 beat; /* a copy of gpf_ring.beat */
	__u64 silent; /* ns spent waiting since it last changed */
	__u64 waited; /* ns spent waiting in all */
	__u64 table_used; /* bytes of the ring's table */
	__u64 pad3[10];
	__u64 drops[GPF_DROP_CELLS]; /* the ring's drop cells, each its own lock */
	struct gpf_site_slot sites[GPF_SITE_SLOTS];
	__u64 verdicts[1u << GPF_VERDICT_BITS]; /* see verdict.h; the host may clear them */

	/* The host writes these too. They come last so that version 1 keeps its layout. */
	struct gpf_rules rules;
};
#define GPF_FILTER_OFFSET 32u /* NVRTC has no offsetof() */
GPF_PIN_SIZE(gpf_writer, 640 + 8 * GPF_DROP_CELLS + 32 * GPF_SITE_SLOTS + (8 << GPF_VERDICT_BITS) +
				 sizeof(struct gpf_rules));

#endif
