/* SPDX-License-Identifier: MIT */
/*
 * A dump: a copy of a driver's log, in little-endian order. Users keep these files, so what a
 * version means never changes.
 *
 *	struct gpf_dump
 *	from gpf_dump.header_size up to gpf_dump.size, any number of:
 *		struct gpf_dump_entry
 *		a record with its site inline (record.h), padded to 8 bytes
 *
 * Entries come in no particular order: sort them by number. Each number below gpf_dump.calls that
 * has no entry is a call that was overwritten, or that was still being written. A record's time is
 * CLOCK_REALTIME in ns. A device wrote some of the records, so any of them may be corrupt.
 *
 * A driver may put dumps inside a file of its own, in either of two ways:
 *
 *	as they are, at any offset; GPF_DUMP_MAGIC finds them
 *	as lines of text, each with GPF_DUMP_TEXT and then up to GPF_DUMP_TEXT_BYTES bytes in
 *	hexadecimal; a line may have a prefix, and each dump starts on a new line
 */
#ifndef GPUPRINTF_DUMP_H
#define GPUPRINTF_DUMP_H

#include <gpuprintf/record.h>

#define GPF_DUMP_MAGIC "\211GPFLOG\n" /* 8 bytes, with no NUL */
#define GPF_DUMP_VERSION 1u

#define GPF_DUMP_TEXT "gpuprintf-dump: "
#define GPF_DUMP_TEXT_BYTES 64u

/*
 * Each live log has a folder here, named NAME or NAME-DEVICE, with ".2" and so on added if that is
 * taken. Opening GPF_LOG_DUMP in it makes a dump, and takes no line from the daemon. It needs root,
 * with CAP_SYSLOG. The file's size shows as 0 and it cannot be mapped, so read it to its end.
 */
#define GPF_LOGS_PATH "/proc/driver/gpuprintf"
#define GPF_LOG_DUMP "dump"

/* It may grow at the end within a version. Strings are NUL-padded, and empty if unknown. */
struct gpf_dump {
	char magic[8];
	__u32 version; /* a reader refuses one that it does not know */
	__u32 header_size; /* a multiple of 8 */
	__u64 size; /* of the whole dump, with this header */
	__u64 id; /* the log's ring, as in gpf_identity.id */
	__u64 time; /* when the dump was made; 0 if unknown */
	__u64 calls; /* how many the log had numbered by then */
	__u64 dropped; /* calls that got no number, such as a device's record that never landed */
	__u64 reserved;
	char name[16]; /* the log's */
	char kernel_subsystem[16]; /* these two as in struct gpf_identity */
	char kernel_device[48];
	char device[64]; /* as in gpf_ring_info.device, such as "0000:00:02.0" */
};
GPF_PIN_SIZE(gpf_dump, 208);

struct gpf_dump_entry {
	__u64 number; /* a log numbers its calls from 0, in the order in which they were made */
	__u32 size; /* of the record, without the padding */
	__u32 reserved;
};
GPF_PIN_SIZE(gpf_dump_entry, 16);

#endif
