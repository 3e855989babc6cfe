/* SPDX-License-Identifier: MIT */
/* Each thread's last line, for last.c. A thread is a place in one launch of one kernel. */
#ifndef GPF_CLI_LOG_THREADS_H
#define GPF_CLI_LOG_THREADS_H

#include "cli/log/line.h"

struct gpf_threads;

struct gpf_threads *gpf_threads_new(void);
/* Returns by how much this line changes the count of its ring's launches that are left out. */
int gpf_threads_put(struct gpf_threads *threads, const struct gpf_log_line *line);
/* Puts each thread's last line to @stage. It can be called again, but no lines can be added. */
void gpf_threads_replay(struct gpf_threads *threads, struct gpf_stage *stage);

/* By call site and kernel. */
int gpf_compare_sites(const struct gpf_log_line *a, const struct gpf_log_line *b);

#endif
