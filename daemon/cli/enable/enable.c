// SPDX-License-Identifier: MIT
/* The commands enable, disable and env. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/enable/enable.h"
#include "cli/run/run.h"

/* More than the table of back ends names. */
#define MAX_VARIABLES 64

static const char enable_help[] =
	"[OPTION]\n"
	"Captures the printf of GPU kernels in every program that starts from now on.\n"
	"A program opts out with GPUPRINTF_CAPTURE=0.\n"
	"\n"
	"      --user     only yours; this needs no root\n"
	"      --refresh  follow a new driver or version, if the machine is enabled\n";

static const char disable_help[] = "[OPTION]\n"
				   "Undoes \"gpuprintf enable\".\n"
				   "\n"
				   "      --user  undo \"gpuprintf enable --user\"\n";

static const char env_help[] =
	"[OPTION]...\n"
	"Prints the variables that capture a program, as NAME=value lines.\n"
	"\n"
	"      --shell         as commands, for: eval \"$(gpuprintf env --shell)\"\n"
	"      --links FOLDER  keep the drivers' links there, and not in a cache\n"
	"      --user          only those that \"gpuprintf enable --user\" sets\n";

/* Returns the one option, or -1. */
static int read_option(int argc, char **argv, const struct option *options)
{
	int option = gpf_next_option(argc, argv, "h", options);

	gpf_refuse_the_rest(argc, argv);
	return option;
}

static int enable(int argc, char **argv)
{
	static const struct option options[] = {
		{ "user", no_argument, NULL, 'U' },
		{ "refresh", no_argument, NULL, 'R' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option = read_option(argc, argv, options);
	bool done = option == 'U' ? gpf_enable_user() : gpf_enable_system(option == 'R');

	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int disable(int argc, char **argv)
{
	static const struct option options[] = {
		{ "user", no_argument, NULL, 'U' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool user = read_option(argc, argv, options) == 'U';

	if (!(user ? gpf_disable_user() : gpf_disable_system()))
		return EXIT_FAILURE;
	if (user ? !access(GPF_MANIFEST, F_OK) : gpf_user_is_enabled())
		printf("Capture stays enabled for %s.\n", user ? "the machine" : "you, by --user");
	return EXIT_SUCCESS;
}

char *gpf_shell_word(const char *text)
{
	char *word = gpf_must(malloc(4 * strlen(text) + 3)), *end = stpcpy(word, "'");

	for (; *text; text++)
		end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
	stpcpy(end, "'");
	return word;
}

static bool print_variable(const char *name, bool for_shell)
{
	const char *value = getenv(name) ?: "";
	gpf_scoped char *word = gpf_shell_word(value);

	if (for_shell) {
		printf("export %s=%s\n", name, word);
	} else if (strpbrk(value, "\r\n")) {
		gpf_warn("%s has a newline, which a line cannot hold; use --shell", name);
		return false;
	} else {
		printf("%s=%s\n", name, value);
	}
	return true;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int env(int argc, char **argv)
{
	static const struct option options[] = {
		{ "shell", no_argument, NULL, 'S' },
		{ "user", no_argument, NULL, 'U' },
		{ "links", required_argument, NULL, 'L' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool for_shell = false, for_user = false, done = true;
	const char *names[MAX_VARIABLES];
	size_t count = 0;
	int option;

	while ((option = gpf_next_option(argc, argv, "h", options)) >= 0) {
		for_shell |= option == 'S';
		for_user |= option == 'U';
		if (option == 'L' && !gpf_use_links_dir(optarg))
			return GPF_EXIT_USAGE;
	}
	gpf_refuse_the_rest(argc, argv);
	/* Back ends may share a variable, so none is printed until all are set. */
	for (const struct gpf_cli_backend *backend = gpf_cli_backends; backend->name; backend++)
		if (backend->capture && !(for_user && backend->open_user_door) &&
		    backend->capture(NULL))
			for (const char *const *name = backend->variables; *name; name++)
				lsearch((const void *)name, (void *)names, &count, sizeof(*names),
					compare_names);
	for (size_t i = 0; i < count; i++)
		done &= !getenv(names[i]) || print_variable(names[i], for_shell);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct gpf_command gpf_enable_command = {
	"enable", "Capture every program on the machine, or all of yours", enable_help, enable
};
const struct gpf_command gpf_disable_command = { "disable", "Undo enable", disable_help, disable };
const struct gpf_command gpf_env_command = {
	"env", "Print the variables that capture a program, for an image, unit or job", env_help,
	env
};
