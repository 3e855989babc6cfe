/* SPDX-License-Identifier: MIT */
/* "gpuprintf log FILE...": merges the lines of JSON files. */
#ifndef GPF_CLI_LOG_FILES_H
#define GPF_CLI_LOG_FILES_H

#include <sys/stat.h>

#include "cli/log/query.h"

struct gpf_files;

/* "-" is stdin. Returns NULL, having said why, if one cannot be read. */
struct gpf_files *gpf_files_open(const struct gpf_query *query, char *const *paths, size_t count);
bool gpf_files_include(const struct gpf_files *files, const struct stat *file);
/* Sends the lines to the stages, and flushes those. Returns false if it has named a bad line. */
bool gpf_files_run(struct gpf_files *files);

#endif
