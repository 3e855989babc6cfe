/* SPDX-License-Identifier: MIT */
/*
 * The record of what "gpuprintf enable" has made, by which it is undone exactly.
 *
 * The caller says all that it wants, and then sweeps away the rest. So enabling twice changes
 * nothing, and to disable is to want nothing. Each thing is recorded before it is made, so a
 * command that is killed leaves nothing unknown. After a failure, further wants are ignored.
 */
#ifndef GPF_CLI_ENABLE_LEDGER_H
#define GPF_CLI_ENABLE_LEDGER_H

#include "cli/cli.h"

/* Waits for any other command that has it. Returns false if there is none, or on a failure. */
bool gpf_ledger_open(const char *manifest, bool create);
/* Was nothing enabled before? */
bool gpf_ledger_is_new(void);
/* Says what went wrong, with errno's text unless @path is NULL. */
void gpf_ledger_fail(const char *path);
bool gpf_ledger_failed(void);

/* These make the folders above too, and refuse to replace what is not ours. */
void gpf_want_file(const char *path, struct gpf_span contents);
void gpf_want_text(const char *path, const char *text);
void gpf_want_link(const char *path, const char *target);
/* A folder whose contents others will make, and which goes with all of them. */
void gpf_want_tree(const char *path);
/* A line at the end of another's script, or with @first at its start. */
void gpf_want_line(const char *path, const char *line, bool first);

/* These two act on the paths that contain @part. */
void gpf_unwant(const char *part);
void gpf_sweep(const char *part);
/* Sweeps, and removes the record too if nothing is wanted. Returns false after any failure. */
bool gpf_ledger_close(void);

/* files.c */
bool gpf_file_holds(const char *path, struct gpf_span contents);
/* These return false with errno set, and change nothing needlessly. */
bool gpf_replace_file(const char *path, struct gpf_span contents);
bool gpf_replace_link(const char *path, const char *target);
bool gpf_remove_file(const char *path);
bool gpf_remove_tree(const char *path);
/* Takes our lines out of a script, and puts @line in unless it is NULL. */
bool gpf_edit_script(const char *path, const char *line, bool first);

#endif
