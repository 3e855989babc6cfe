/* SPDX-License-Identifier: MIT */
/* Finds the dumps of drivers' logs in a stream of bytes, and takes them apart, for dumps.c. */
#ifndef GPF_CLI_LOG_DUMPSCAN_H
#define GPF_CLI_LOG_DUMPSCAN_H

#include <gpuprintf/dump.h>
#include <gpuprintf/ring.h>

#include "cli/cli.h"

#define GPF_DUMP_MAX_RECORD (GPF_MAX_RECORD_SLOTS(GPF_MAX_SLOTS) * GPF_SLOT_SIZE)

enum gpf_scan_status {
	GPF_SCAN_MORE, /* add bytes, or set "ended" */
	GPF_SCAN_END,
	GPF_SCAN_HEADER, /* a dump begins */
	GPF_SCAN_RECORD,
	GPF_SCAN_DONE, /* the dump has ended, and "problem" says if it was not whole */
	GPF_SCAN_REFUSED, /* nothing of a dump can be read, and "problem" says why */
};

/* Bytes that wait to be taken. */
struct gpf_scan_queue {
	struct gpf_text text;
	size_t at;
};

/* It starts as zeroes. */
struct gpf_dump_scanner {
	bool ended; /* no more bytes will be added */
	struct gpf_dump header; /* with its strings terminated */
	struct gpf_dump_entry entry;
	const char *record; /* valid until the next call */
	char problem[160];

	/* The rest is private. */
	enum {
		GPF_SCAN_OUTSIDE,
		GPF_SCAN_AT_HEADER,
		GPF_SCAN_INSIDE
	} place;
	bool is_hex;
	bool had_hex; /* a line of this dump has been decoded */
	bool starved; /* the input has no more of this dump */
	bool astray; /* it is looking for an entry, after damage */
	struct gpf_scan_queue input, decoded;
	uint64_t offset; /* in the dump */
	uint64_t damaged; /* bytes that were passed over */
};

void gpf_dumpscan_feed(struct gpf_dump_scanner *scanner, const void *bytes, size_t size);
/* Passes over what is no dump. Returns true if that has led to one. */
bool gpf_dumpscan_finds_dump(struct gpf_dump_scanner *scanner);
enum gpf_scan_status gpf_dumpscan_next(struct gpf_dump_scanner *scanner);
/* Leaves @scanner as new. */
void gpf_dumpscan_clear(struct gpf_dump_scanner *scanner);

/* Decodes pairs of hexadecimal digits, up to @most bytes. Returns how many bytes that made. */
size_t gpf_from_hex(char *out, const char *text, size_t most);

#endif
