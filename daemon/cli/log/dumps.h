/* SPDX-License-Identifier: MIT */
/* Turns the dumps of drivers' logs in one file into JSON lines, which source.c reads as any others. */
#ifndef GPF_CLI_LOG_DUMPS_H
#define GPF_CLI_LOG_DUMPS_H

#include "cli/log/dumpscan.h"
#include "cli/log/store.h"

enum gpf_dumps_status {
	GPF_DUMPS_LINES, /* "json" has the next ones, if any */
	GPF_DUMPS_MORE, /* feed the scanner, or set its "ended" */
	GPF_DUMPS_PROBLEM, /* the scanner's "problem" is about the dump whose lines came last */
	GPF_DUMPS_END,
};

/* It starts as zeroes. */
struct gpf_dumps {
	struct gpf_dump_scanner scanner;
	struct gpf_text json;
	/* The dumps are of one live log, one after another, and each gives only what is new. */
	bool is_live;

	/* The rest is private. */
	struct gpf_dump_decoder *decoder;
	struct gpf_store
		store; /* a line here is a record: its number, and its bytes in hexadecimal */
	const struct gpf_log_line *stored; /* the next to be decoded */
	struct gpf_text hex;
	enum {
		GPF_DUMPS_SCANNING,
		GPF_DUMPS_DECODING,
		GPF_DUMPS_DECODED
	} step;
	uint64_t id;
	uint64_t number; /* of the first call that is neither shown nor counted as lost */
	uint64_t earlier_calls; /* in a live log's dump before this one */
	uint64_t dropped; /* as last reported */
};

enum gpf_dumps_status gpf_dumps_next(struct gpf_dumps *dumps);
/* Leaves @dumps as new. */
void gpf_dumps_clear(struct gpf_dumps *dumps);

#endif
