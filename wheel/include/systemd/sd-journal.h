/* SPDX-License-Identifier: MIT */
/* What the command uses of systemd's header of this name, which PyPI does not have. */
#ifndef GPF_WHEEL_SD_JOURNAL_H
#define GPF_WHEEL_SD_JOURNAL_H

#include <stddef.h>
#include <stdint.h>

#include "base/lazy.h"
#include "cli/systemd.h"

#define SD_ID128_STRING_MAX 33
#define SD_JOURNAL_LOCAL_ONLY 1

typedef struct sd_journal sd_journal;
typedef struct {
	uint64_t halves[2];
} sd_id128_t;

GPF_SYSTEMD_CALLS(GPF_LAZY_DECLARE)
void sd_journal_close(sd_journal *j);

#endif
