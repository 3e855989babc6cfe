// SPDX-License-Identifier: MIT
/* gpuprintf log: turns the options into a query, and a chain of stages (line.h) for its lines. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-id128.h>

#include <gpuprintf/dump.h>

#include "base/bulk.h"
#include "cli/log/files.h"
#include "cli/log/journal.h"

#define FOLLOW_TAIL 10

static const char help[] =
	"[OPTION]... [FILE]...\n"
	"Shows the lines in the files of a json: output, or in dumps of drivers' logs, merged by\n"
	"time. The FILE - is stdin.\n"
	"With no FILE, it shows the lines that programs have sent to the journal.\n"
	"\n"
	"Whose:\n"
	"  -p, --pid PID           -u, --unit UNIT         -r, --rank LIST\n"
	"  -c, --command NAME      -j, --job JOB               --gpu LIST\n"
	"      --user USER             --host NAME             --api API\n"
	"      --device NAME       a GPU's whole name, or a driver's device, such as 0000:03:00.0\n"
	"  -b, --boot              since this machine started\n"
	"  -D, --directory DIR     from the journal files there, such as a fleet's\n"
	"      --drivers           from the drivers' live logs, with no daemon; needs root\n"
	"Which:\n"
	"  -k, --kernel NAME       a part of the kernel's name, in which * is any text\n"
	"      --stage STAGE       a Vulkan shader's, such as vertex or fragment\n"
	"  -B, --block X[,Y[,Z]]   each a number, a range such as 0-31, or *\n"
	"  -T, --thread X[,Y[,Z]]\n"
	"      --launch LIST\n"
	"      --cpu LIST          a driver's calls on those CPUs\n"
	"      --task NAME         a driver's calls in that task, or in softirq, hardirq or nmi\n"
	"  -l, --level LEVEL       debug, info, warn or error, and those above it\n"
	"  -s, --site FILE[:LINES]\n"
	"  -S, --since TIME        such as 14:05, today or \"10 min ago\"\n"
	"  -U, --until TIME\n"
	"  -g, --grep PATTERN      an extended regular expression\n"
	"  -i, --ignore-case\n"
	"  -n, --tail N            only the last N\n"
	"How:\n"
	"  -f, --follow            go on with new lines as they come\n"
	"      --json              one object a line\n"
	"      --bare              the text alone\n"
	"      --collapse          fold neighbouring threads that printed the same text\n"
	"      --last              each thread's last line, by call site\n"
	"      --sort ORDER        time, rank or thread\n"
	"      --trace FILE        write a timeline for Perfetto\n";

/* Options that have no letter. */
enum {
	USER = 256,
	HOST,
	API,
	DEVICE,
	GPU,
	CPU,
	TASK,
	STAGE,
	LAUNCH,
	DRIVERS,
	JSON,
	BARE,
	COLLAPSE,
	LAST,
	SORT,
	TRACE
};

static const struct option options[] = {
	{ "pid", required_argument, NULL, 'p' },     { "command", required_argument, NULL, 'c' },
	{ "user", required_argument, NULL, USER },   { "unit", required_argument, NULL, 'u' },
	{ "job", required_argument, NULL, 'j' },     { "host", required_argument, NULL, HOST },
	{ "api", required_argument, NULL, API },     { "device", required_argument, NULL, DEVICE },
	{ "rank", required_argument, NULL, 'r' },    { "gpu", required_argument, NULL, GPU },
	{ "boot", no_argument, NULL, 'b' },	     { "directory", required_argument, NULL, 'D' },
	{ "drivers", no_argument, NULL, DRIVERS },   { "kernel", required_argument, NULL, 'k' },
	{ "stage", required_argument, NULL, STAGE }, { "block", required_argument, NULL, 'B' },
	{ "thread", required_argument, NULL, 'T' },  { "launch", required_argument, NULL, LAUNCH },
	{ "cpu", required_argument, NULL, CPU },     { "task", required_argument, NULL, TASK },
	{ "level", required_argument, NULL, 'l' },   { "site", required_argument, NULL, 's' },
	{ "since", required_argument, NULL, 'S' },   { "until", required_argument, NULL, 'U' },
	{ "grep", required_argument, NULL, 'g' },    { "ignore-case", no_argument, NULL, 'i' },
	{ "tail", required_argument, NULL, 'n' },    { "follow", no_argument, NULL, 'f' },
	{ "json", no_argument, NULL, JSON },	     { "bare", no_argument, NULL, BARE },
	{ "collapse", no_argument, NULL, COLLAPSE }, { "last", no_argument, NULL, LAST },
	{ "sort", required_argument, NULL, SORT },   { "trace", required_argument, NULL, TRACE },
	{ "help", no_argument, NULL, 'h' },	     { 0 },
};

struct request {
	struct gpf_query query;
	struct gpf_names patterns;
	bool ignore_case, has_tail, drivers, json, bare, collapse, last;
	enum gpf_order order;
	const char *trace;
};

/* Returns false if @option is not a selector that is a name or a range. */
static bool take_selector(struct gpf_selection *selection, int option)
{
	static const int names[] = {
		[GPF_PID] = 'p', [GPF_COMMAND] = 'c', [GPF_USER] = USER, [GPF_UNIT] = 'u',
		[GPF_JOB] = 'j', [GPF_HOST] = HOST,   [GPF_API] = API,	 [GPF_DEVICE] = DEVICE,
	};
	static const int places[] = {
		[GPF_AT_RANK] = 'r',  [GPF_AT_GPU] = GPU,    [GPF_AT_LAUNCH] = LAUNCH,
		[GPF_AT_BLOCK] = 'B', [GPF_AT_THREAD] = 'T', [GPF_AT_SITE] = 's',
		[GPF_AT_CPU] = CPU,
	};
	const struct option *known = options;

	while (known->val != option)
		known++;
	for (enum gpf_name name = 0; name < GPF_ARRAY_SIZE(names); name++) {
		if (option == names[name]) {
			gpf_select_name(selection, name, optarg);
			return true;
		}
	}
	for (enum gpf_where place = 0; place < GPF_ARRAY_SIZE(places); place++) {
		if (option == places[place]) {
			gpf_select_place(selection, place, known->name, optarg);
			return true;
		}
	}
	return false;
}

static void select_boot(struct gpf_selection *selection)
{
	char text[SD_ID128_STRING_MAX];
	sd_id128_t boot;

	if (sd_id128_get_boot(&boot) < 0)
		gpf_usage_error("--boot: this machine has no boot id");
	gpf_select_name(selection, GPF_BOOT, sd_id128_to_string(boot, text));
}

static uint64_t parse_tail(const char *text)
{
	const char *at = text;
	uint64_t count;

	if (!strcasecmp(text, "all"))
		return GPF_ALL_LINES;
	if (!gpf_take_number(&at, INT64_MAX, &count) || *at)
		gpf_usage_error("--tail: \"%s\" is not a number of lines, or \"all\"", text);
	return count;
}

static enum gpf_order parse_order(const char *text)
{
	if (!strcasecmp(text, "time"))
		return GPF_BY_TIME;
	if (!strcasecmp(text, "rank"))
		return GPF_BY_RANK;
	if (!strcasecmp(text, "thread"))
		return GPF_BY_THREAD;
	gpf_usage_error("--sort: \"%s\" is not time, rank or thread", text);
}

static void take_option(struct request *request, int option)
{
	struct gpf_selection *selection = &request->query.selection;
	struct gpf_names *patterns = &request->patterns;

	switch (option) {
	case 'b':
		select_boot(selection);
		break;
	case 'D':
		if (request->query.directory)
			gpf_usage_error("--directory can be given only once");
		request->query.directory = optarg;
		break;
	case 'k':
		gpf_select_kernel(selection, optarg);
		break;
	case STAGE:
		gpf_select_stage(selection, optarg);
		break;
	case TASK:
		gpf_select_task(selection, optarg);
		break;
	case 'l':
		gpf_select_level(selection, optarg);
		break;
	case 'S':
		selection->since = gpf_parse_time("since", optarg);
		break;
	case 'U':
		selection->until = gpf_parse_time("until", optarg);
		break;
	case 'g':
		gpf_grow(&patterns->items, patterns->count, sizeof(*patterns->items));
		patterns->items[patterns->count++] = optarg;
		break;
	case 'n':
		request->query.tail = parse_tail(optarg);
		request->has_tail = true;
		break;
	case SORT:
		request->order = parse_order(optarg);
		break;
	case TRACE:
		request->trace = optarg;
		break;
	default:
		request->ignore_case |= option == 'i';
		request->query.follow |= option == 'f';
		request->drivers |= option == DRIVERS;
		request->json |= option == JSON;
		request->bare |= option == BARE;
		request->collapse |= option == COLLAPSE;
		request->last |= option == LAST;
	}
}

static void read_options(struct request *request, int argc, char **argv)
{
	struct gpf_selection *selection = &request->query.selection;
	int option;

	while ((option = gpf_next_option(argc, argv, "p:c:u:j:r:bD:k:B:T:l:s:S:U:g:in:fh",
					 options)) >= 0)
		if (!take_selector(selection, option))
			take_option(request, option);
	if (optind < argc && request->query.directory)
		gpf_usage_error("give either files or --directory");
	if (request->drivers && (optind < argc || request->query.directory))
		gpf_usage_error("--drivers cannot be given with files or --directory");
	if (request->query.follow + request->last + !!request->order + !!request->trace > 1)
		gpf_usage_error("give only one of --follow, --last, --sort and --trace");
	if (request->json + request->bare + !!request->trace > 1)
		gpf_usage_error("give only one of --json, --bare and --trace");
	if (request->bare && request->collapse)
		gpf_usage_error("--bare would hide which threads --collapse has folded");
	if (selection->since > selection->until)
		gpf_usage_error("--since is later than --until");
	for (size_t i = 0; i < request->patterns.count; i++)
		gpf_select_pattern(selection, request->patterns.items[i], request->ignore_case);
	if (request->query.follow && !request->has_tail && !selection->since &&
	    !selection->names[GPF_PID].count && !selection->names[GPF_JOB].count)
		request->query.tail = FOLLOW_TAIL;
}

static void build_stages(struct request *request, bool from_files, FILE *out)
{
	struct gpf_query *query = &request->query;
	unsigned int flags = query->directory ? GPF_TEXT_HOSTS : 0;
	bool collapse = request->collapse || (request->last && !request->json && !request->bare);
	struct gpf_stage *stage;

	if (request->trace)
		stage = gpf_sort_stage(GPF_BY_TIME, gpf_trace_stage(out));
	else if (request->json)
		stage = gpf_json_stage(out);
	else
		stage = gpf_text_stage(out, flags | (request->bare ? GPF_TEXT_BARE : 0) |
						    (gpf_wants_colour() ? GPF_TEXT_COLOUR : 0));
	if (collapse && !request->trace)
		stage = gpf_collapse_stage(true, stage);
	if (collapse)
		stage = gpf_collapse_stage(false, stage);
	if (request->order)
		stage = gpf_sort_stage(request->order, stage);
	/* The user picked the files, but the journal may hold several jobs that ran side by side. */
	if (request->last)
		stage = gpf_last_stage(from_files, stage);
	query->lines = query->losses = stage;
	/* A loss is always told, but not among lines that were picked for something else. */
	if (request->trace || request->last || request->bare ||
	    gpf_selects_lines(&query->selection))
		query->losses = gpf_text_stage(stderr, flags);
	/* A fault is no thread's last line. */
	query->faults_aside = request->last;
	query->keeps_json = request->json;
	query->orders_rings = request->last || request->trace || request->order == GPF_BY_THREAD;
}

/* A follower would read its own output for ever. */
static void check_stdout(const struct gpf_files *files)
{
	struct stat out;

	if (!fstat(STDOUT_FILENO, &out) && S_ISREG(out.st_mode) && gpf_files_include(files, &out))
		gpf_usage_error("the output goes to one of the files that are to be read");
}

/* "--trace *.json" is easily typed, and would write over the first rank's lines. */
static void check_trace(const struct gpf_files *files, const char *path)
{
	struct gpf_span old = gpf_map_file(path);
	bool has_lines = memmem(old.data, gpf_clamp(old.size, 0, 16), "{\"message\":", 11) ||
			 memmem(old.data, gpf_clamp(old.size, 0, 16), GPF_DUMP_MAGIC,
				strlen(GPF_DUMP_MAGIC));
	struct stat out;

	gpf_unmap_file(old);
	if (has_lines || (files && !stat(path, &out) && gpf_files_include(files, &out)))
		gpf_usage_error(
			"--trace would write over the lines in %s; name a new file after it", path);
}

/* Or a file would take the place of one that was closed. Reading and writing these still fails. */
static void fill_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_PATH | O_CLOEXEC);
}

/* Returns NULL, having said why, if there is no log to read. A follower waits for one. */
static struct gpf_files *open_drivers(const struct gpf_query *query)
{
	static char *const pattern = GPF_LOGS_PATH "/*/" GPF_LOG_DUMP;
	glob_t found;
	int err = glob(pattern, GLOB_ERR, NULL, &found);

	globfree(&found);
	if (geteuid())
		gpf_warn("only root can read drivers' logs; try sudo");
	else if (err && !query->follow)
		gpf_warn(access(GPF_LOGS_PATH, F_OK) ?
				 "no driver has a log, as the gpuprintf module is not loaded" :
				 "no driver has a log");
	else
		return gpf_files_open(query, &pattern, 1);
	return NULL;
}

static int run(int argc, char **argv)
{
	static struct request request = { .query = GPF_QUERY_INIT };
	struct gpf_files *files = NULL;
	FILE *out = stdout;
	bool done;

	/* The text is UTF-8, whatever the user's locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	fill_standard_fds();
	read_options(&request, argc, argv);
	if (optind < argc || request.drivers) {
		files = request.drivers ? open_drivers(&request.query) :
					  gpf_files_open(&request.query, argv + optind,
							 (size_t)(argc - optind));
		if (!files)
			return EXIT_FAILURE;
		check_stdout(files);
	}
	if (request.trace && strcmp(request.trace, "-") != 0) {
		check_trace(files, request.trace);
		out = fopen(request.trace, "we");
	}
	if (!out) {
		gpf_warn("cannot write %s: %s", request.trace, strerror(errno));
		return EXIT_FAILURE;
	}
	gpf_buffer_output(out);
	build_stages(&request, files, out);
	done = files ? gpf_files_run(files) : gpf_query_run(&request.query);
	if (out != stdout && ferror(out) | fclose(out)) {
		gpf_warn("cannot write %s: %s", request.trace, strerror(errno));
		return EXIT_FAILURE;
	}
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct gpf_command gpf_log_command = { "log",
					     "Show the lines in the journal or in JSON files", help,
					     run };
