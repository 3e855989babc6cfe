// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static const struct gpf_command *const commands[] = {
	&gpf_run_command,    &gpf_enable_command, &gpf_disable_command, &gpf_env_command,
	&gpf_log_command,    &gpf_status_command, &gpf_filter_command,	&gpf_dump_command,
	&gpf_doctor_command, &gpf_decode_command,
};

static const struct gpf_command *command;
static char title[32] = "gpuprintf";

/* Output that did not arrive is a failure, as on a full disk. */
static int finish(int status)
{
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	gpf_warn("cannot write the output: %s", strerror(errno));
	return EXIT_FAILURE;
}

static _Noreturn void point_to_help(void)
{
	fprintf(stderr, "Try \"%s --help\".\n", title);
	exit(GPF_EXIT_USAGE);
}

void gpf_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "%s: ", title);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	point_to_help();
}

int gpf_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int option = getopt_long(argc, argv, letters, options, NULL);

	if (option == '?')
		point_to_help();
	if (option == 'h') {
		printf("Usage: %s %s", title, command->help);
		exit(finish(EXIT_SUCCESS));
	}
	return option;
}

void gpf_refuse_the_rest(int argc, char **argv)
{
	if (optind < argc)
		gpf_usage_error("\"%s\" is one argument too many", argv[optind]);
}

static void list_commands(FILE *out)
{
	fputs("Usage: gpuprintf COMMAND [ARGUMENT]...\n\n", out);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n\"gpuprintf COMMAND --help\" lists its options. The manual is gpuprintf(1).\n"
	      "\"gpuprintf --install-dir\" prints the folder that has include/ and lib/.\n",
	      out);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		list_commands(stderr);
		return GPF_EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		list_commands(stdout);
		return finish(EXIT_SUCCESS);
	}
	if (!strcmp(argv[1], "--version")) {
		puts("gpuprintf " GPF_VERSION);
		return finish(EXIT_SUCCESS);
	}
	if (!strcmp(argv[1], "--install-dir")) {
		puts(gpf_install_dir());
		return finish(EXIT_SUCCESS);
	}
	for (size_t i = 0; i < GPF_ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i]->name))
			command = commands[i];
	if (!command)
		gpf_usage_error("\"%s\" is not a command", argv[1]);
	snprintf(title, sizeof(title), "gpuprintf %s", command->name);
	argv[1] = title;
	return finish(command->run(argc - 1, argv + 1));
}
