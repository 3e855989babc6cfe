/* SPDX-License-Identifier: MIT */
/* The gpuprintf command: what its subcommands share. */
#ifndef GPF_CLI_CLI_H
#define GPF_CLI_CLI_H

#include <getopt.h>
#include <stdio.h>

#include "base/json.h"
#include "base/parse.h"
#include "base/span.h"
#include "base/util.h"

#define GPF_EXIT_USAGE 2

struct gpf_command {
	const char *name;
	const char *summary;
	const char *help; /* what follows "Usage: gpuprintf NAME " */
	/* argv[0] is "gpuprintf NAME". Returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* Each is listed in main.c, and in gpuprintf.bash and gpuprintf(1). */
extern const struct gpf_command gpf_run_command;
extern const struct gpf_command gpf_enable_command;
extern const struct gpf_command gpf_disable_command;
extern const struct gpf_command gpf_env_command;
extern const struct gpf_command gpf_log_command;
extern const struct gpf_command gpf_decode_command;
extern const struct gpf_command gpf_status_command;
extern const struct gpf_command gpf_filter_command;
extern const struct gpf_command gpf_dump_command;
extern const struct gpf_command gpf_doctor_command;

/* main.c */
/* getopt_long(), but -h and a bad option end the program. @letters and @options must have 'h'. */
int gpf_next_option(int argc, char **argv, const char *letters, const struct option *options);
/* A usage error, if any argument is left after the options. */
void gpf_refuse_the_rest(int argc, char **argv);
/* Says what is wrong and where help is, and exits with GPF_EXIT_USAGE. */
_Noreturn void gpf_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* common.c */
/* Returns @pointer, or exits with "out of memory" if that is NULL. */
void *gpf_must(void *pointer);
/* The text in new memory. */
char *gpf_sprintf(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Up to @size bytes of @text, or to its NUL, in new memory and safe for a terminal or JSON. */
char *gpf_printable(const char *text, size_t size);
/* Makes room for one more in *@array, which has @count items of @size bytes and may be NULL. */
void gpf_grow(void *array, size_t count, size_t size);
/* A regular file's contents. They are empty if it cannot be read. */
struct gpf_span gpf_map_file(const char *path);
void gpf_unmap_file(struct gpf_span file);
/* Runs a program and waits for it. Returns whether it succeeded, having said why not. */
bool gpf_call(const char *const *argv);
/* Starts a JSON object, one at a time, which gpf_json_print() ends and writes on a line. */
struct gpf_json gpf_json_start(void);
void gpf_json_print(FILE *out, struct gpf_json *json);
/* Is stdout a terminal whose user wants colour? */
bool gpf_wants_colour(void);
/* The folder that has this executable's bin/, lib/ and include/. */
const char *gpf_install_dir(void);
/* The folder of the private programs and plug-ins that belong with this executable. */
const char *gpf_private_dir(void);
/* Parses a filter. If it is invalid, shows the user where and returns false. */
bool gpf_check_filter(const char *text);

#endif
