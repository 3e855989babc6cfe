/* SPDX-License-Identifier: MIT */
/* How every output words a loss. */
#ifndef GPF_READER_LOSS_H
#define GPF_READER_LOSS_H

#include <inttypes.h>
#include <stdio.h>

#include "reader/sink.h"

/* The message is "COUNT UNITs WHAT". */
struct gpf_loss_words {
	const char *name, *unit, *what;
};

static inline const struct gpf_loss_words *gpf_loss_words(enum gpf_loss_kind kind)
{
	static const struct gpf_loss_words words[GPF_LOSS_KINDS] = {
		/* The ring, or a vendor's printf buffer that was drained into it. */
		[GPF_LOSS_DROPPED] = { "dropped", "call", "dropped: the buffer was full" },
		[GPF_LOSS_MISSED] = { "missed", "call",
				      "missed while the journal was down or too slow; see the program's other output" },
		[GPF_LOSS_UNFINISHED] = { "unfinished", "gap",
					  "left by writers that died in mid-call" },
		[GPF_LOSS_CORRUPT] = { "corrupt", "record", "skipped as corrupt" },
		[GPF_LOSS_CUT] = { "cut", "line", "cut short: the reader was killed in mid-line" },
		[GPF_LOSS_OVERWRITTEN] = { "overwritten", "call", "overwritten by newer ones" },
	};

	return &words[kind];
}

#define GPF_LOSS_MESSAGE 128

static inline void gpf_word_loss(char message[static GPF_LOSS_MESSAGE],
				 const struct gpf_loss_words *words, uint64_t count)
{
	snprintf(message, GPF_LOSS_MESSAGE, "%" PRIu64 " %s%s %s", count, words->unit,
		 count == 1 ? "" : "s", words->what);
}

#endif
