// SPDX-License-Identifier: MIT
/* gpuprintf run: options become the environment that the library and the plug-ins read. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/run/run.h"
#include "core/settings.h"

static const char help[] =
	"[OPTION]... [--] PROGRAM [ARGUMENT]...\n"
	"Runs a program and its children, capturing the printf and assert of their GPU kernels.\n"
	"\n"
	"  -o, --output LIST     stdout, stderr, journal, file:PATH, json:PATH, with commas\n"
	"  -l, --lines           join each thread's pieces into whole lines\n"
	"  -p, --prefix          start each line with time, pid or rank, block and thread\n"
	"      --filter FILTER   keep only some calls, such as block=0 or '!format=overflow'\n"
	"      --full WHAT       when the ring is full, a call will wait, drop or overwrite\n"
	"      --ring-size SIZE  from 64K to 1G\n"
	"      --exec            become the program, and do not wait for its last lines\n";

/* For an option that may be repeated: adds @item to *@list, and sets the variable to that. */
static void add_to_list(const char *variable, char **list, const char *item)
{
	gpf_scoped char *earlier = *list;

	*list = gpf_sprintf("%s%s%s", earlier ?: "", earlier ? "," : "", item);
	gpf_set_variable(variable, *list);
}

/* Returns whether --exec is among them. */
static bool read_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "lines", no_argument, NULL, 'l' },
		{ "prefix", no_argument, NULL, 'p' },
		{ "filter", required_argument, NULL, 'F' },
		{ "full", required_argument, NULL, 'W' },
		{ "ring-size", required_argument, NULL, 'S' },
		{ "exec", no_argument, NULL, 'E' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	gpf_scoped char *outputs = NULL, *filter = NULL;
	bool exec = false;
	int option;

	while ((option = gpf_next_option(argc, argv, "+o:lph", options)) >= 0) {
		if (option == 'o') {
			add_to_list("GPUPRINTF_OUTPUT", &outputs, optarg);
		} else if (option == 'l') {
			gpf_set_variable("GPUPRINTF_LINES", "1");
		} else if (option == 'p') {
			gpf_set_variable("GPUPRINTF_PREFIX", "1");
		} else if (option == 'F') {
			add_to_list("GPUPRINTF_FILTER", &filter, optarg);
		} else if (option == 'W') {
			gpf_set_variable("GPUPRINTF_FULL", optarg);
		} else if (option == 'S') {
			gpf_set_variable("GPUPRINTF_RING_SIZE", optarg);
		} else {
			exec = true;
		}
	}
	return exec;
}

static int run(int argc, char **argv)
{
	bool exec = read_options(argc, argv);

	if (optind == argc)
		gpf_usage_error("no program is named");
	if (!gpf_check_filter(getenv("GPUPRINTF_FILTER") ?: "") || !gpf_settings_valid() ||
	    !gpf_anchor_outputs())
		return GPF_EXIT_USAGE;
	gpf_add_plugins(argv[optind]);
	if (exec)
		gpf_exec(argv + optind);
	gpf_journal_watch();
	return gpf_supervise(argv + optind);
}

const struct gpf_command gpf_run_command = { "run", "Run a program, capturing its kernels' printf",
					     help, run };
