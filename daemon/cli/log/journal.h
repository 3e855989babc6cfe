/* SPDX-License-Identifier: MIT */
#ifndef GPF_CLI_LOG_JOURNAL_H
#define GPF_CLI_LOG_JOURNAL_H

#include "cli/log/query.h"

#define GPF_JOURNALD_SOCKET "/run/systemd/journal/socket"

/* Sends the journal's lines to the stages, and flushes those. Returns false having said why not. */
bool gpf_query_run(const struct gpf_query *query);

#endif
