// SPDX-License-Identifier: MIT
/* gpuprintf status: lists the open rings. Each is sampled twice, to give its rate of calls. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/status/rings.h"
#include "cli/status/totals.h"

#define INTERVAL (250 * GPF_MS)

static const char help[] =
	"[--totals] [--json | --prometheus]\n"
	"Lists your open rings; for root, everyone's.\n"
	"\n"
	"      --totals      instead, each user's totals since gpuprintfd started\n"
	"      --json        one object a line\n"
	"      --prometheus  the totals in Prometheus's text format\n";

struct row {
	const struct gpf_ring_status *status;
	const struct gpf_ring_info *info; /* NULL if the ring could not be read */
	const char *state;
	char *user, *command;
	uint64_t bytes, calls, rate;
};

static int sample(struct gpf_rings *rings)
{
	int err = gpf_daemon_rings(rings);
	struct gpf_process process;
	DIR *walk = NULL;

	while (gpf_process_next(&walk, &process))
		gpf_add_own_rings(rings, &process);
	return err;
}

/* The calls that the ring's local reader has delivered, or without one the journal's reader. */
static uint64_t calls_of(const struct gpf_ring_status *status)
{
	bool local = status->identity.readers & 1u << GPF_READER_LOCAL;

	return gpf_mark_load(&status->ring.cursor[local ? GPF_READER_LOCAL : GPF_READER_JOURNAL].at)
		       .calls +
	       status->ring.direct_calls;
}

static const char *state_of(const struct gpf_ring_status *status)
{
	const struct gpf_ring *ring = &status->ring;

	if (status->identity.flags & GPF_IDENTITY_GONE || ring->closed)
		return "ended";
	if (ring->info.magic != GPF_RING_MAGIC)
		return "unknown";
	if (ring->info.flags & GPF_INFO_RECORDER)
		return "record";
	return ring->wanted > ring->tail ? "full" : ring->busy ? "busy" : "idle";
}

static struct row make_row(const struct gpf_ring_status *status, const struct gpf_rings *before)
{
	size_t index = gpf_find_ring(before, status);
	struct row row = {
		.status = status,
		.info = status->ring.info.magic == GPF_RING_MAGIC ? &status->ring.info : NULL,
		.state = state_of(status),
		.user = gpf_user_name(status->identity.uid),
		.command = gpf_printable(status->identity.comm, sizeof(status->identity.comm)),
		.bytes = (uint64_t)status->identity.slots * GPF_SLOT_SIZE,
		.calls = calls_of(status),
	};

	if (index < before->count) {
		const struct gpf_ring_status *earlier = &before->items[index];

		if (row.calls > calls_of(earlier) && status->time > earlier->time)
			row.rate = (uint64_t)((unsigned __int128)(row.calls - calls_of(earlier)) *
					      GPF_SECOND / (status->time - earlier->time));
	}
	return row;
}

static void print_json(const struct row *row)
{
	const struct gpf_ring_status *status = row->status;
	const struct gpf_ring_info *info = row->info;
	struct gpf_json json = gpf_json_start();

	gpf_json_known(&json, "pid", status->identity.pid ? (int64_t)status->identity.pid : -1);
	gpf_json_number(&json, "uid", status->identity.uid);
	gpf_json_text(&json, "user", row->user);
	gpf_json_text(&json, "command", row->command);
	gpf_json_text(&json, "mode", gpf_mode_name(status->mode));
	gpf_json_text(&json, "state", row->state);
	gpf_json_number(&json, "size", row->bytes);
	if (info) {
		gpf_scoped char *device = gpf_printable(info->device, sizeof(info->device));
		gpf_scoped char *job = gpf_printable(info->job, sizeof(info->job));

		gpf_json_text(&json, "api", gpf_api_name(info->api));
		gpf_json_known(&json, "gpu", info->gpu);
		gpf_json_text(&json, "device", device);
		gpf_json_text(&json, "job", job);
		gpf_json_known(&json, "rank", info->rank);
		gpf_json_number(&json, "used", status->used * GPF_SLOT_SIZE);
		gpf_json_number(&json, "calls", row->calls);
		gpf_json_number(&json, "rate", row->rate);
		gpf_json_number(&json, "waited", status->ring.waited);
		gpf_json_number(&json, "dropped", status->dropped);
		gpf_json_number(&json, "journal_lines", status->lines);
		gpf_json_number(&json, "journal_suppressed", status->suppressed);
	}
	gpf_json_print(stdout, &json);
}

static void print_heading(void)
{
	printf("%7s %-10s %-7s %-7s %5s %-6s %3s %4s %10s %9s %8s %8s %s\n", "PID", "USER", "MODE",
	       "STATE", "SIZE", "API", "GPU", "FILL", "CALLS", "CALLS/S", "WAITED", "DROPPED",
	       "COMMAND");
}

static void print_row(const struct row *row)
{
	const struct gpf_ring_status *status = row->status;
	const struct gpf_ring_info *info = row->info;
	char gpu[16] = "-", size[GPF_SIZE_ROOM];

	printf("%7u %-10s %-7s %-7s %5s ", status->identity.pid, row->user,
	       gpf_mode_name(status->mode), row->state, gpf_spell_size(size, row->bytes));
	if (info && info->gpu >= 0)
		snprintf(gpu, sizeof(gpu), "%d", info->gpu);
	if (info)
		printf("%-6s %3s %3.0f%% %10ju %9ju %7.1fs %8ju ", gpf_api_name(info->api), gpu,
		       100.0 * (double)status->used / status->identity.slots, (uintmax_t)row->calls,
		       (uintmax_t)row->rate, (double)status->ring.waited / GPF_SECOND,
		       (uintmax_t)status->dropped);
	else
		printf("%-6s %3s %4s %10s %9s %8s %8s ", "-", "-", "-", "-", "-", "-", "-");
	puts(row->command);
}

static int compare(const void *left, const void *right)
{
	const struct gpf_ring_status *a = left, *b = right;

	return gpf_compare(a->identity.pid, b->identity.pid) ?:
		       gpf_compare(a->ring.info.gpu, b->ring.info.gpu);
}

static void print_rings(struct gpf_rings *rings, const struct gpf_rings *before, bool json)
{
	if (!json)
		print_heading();
	if (rings->count)
		qsort(rings->items, rings->count, sizeof(*rings->items), compare);
	for (size_t i = 0; i < rings->count; i++) {
		struct row row = make_row(&rings->items[i], before);

		(json ? print_json : print_row)(&row);
		free(row.user);
		free(row.command);
	}
}

static int list_rings(bool json)
{
	struct gpf_rings before = { 0 }, rings = { 0 };
	struct timespec interval = gpf_timespec(INTERVAL);
	int err = sample(&before);

	if (before.count) {
		nanosleep(&interval, NULL);
		err = sample(&rings);
	}
	print_rings(&rings, &before, json);
	free(before.items);
	free(rings.items);
	/* Having no daemon is not a fault. */
	if (!err || err == -ENOENT || err == -ECONNREFUSED)
		return EXIT_SUCCESS;
	gpf_warn("gpuprintfd did not answer (%s); rings of ended programs and drivers are missing",
		 strerror(-err));
	return EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "totals", no_argument, NULL, 't' },
		{ "json", no_argument, NULL, 'j' },
		{ "prometheus", no_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool totals = false, json = false, prometheus = false;

	for (int option; (option = gpf_next_option(argc, argv, "h", options)) >= 0;) {
		totals |= option == 't';
		json |= option == 'j';
		prometheus |= option == 'p';
	}
	if (optind < argc)
		gpf_usage_error("\"%s\" is not an option", argv[optind]);
	if (json && prometheus)
		gpf_usage_error("--json and --prometheus cannot be used together");
	if (prometheus)
		return gpf_print_totals(GPF_TOTALS_PROMETHEUS);
	if (totals)
		return gpf_print_totals(json ? GPF_TOTALS_JSON : GPF_TOTALS_TEXT);
	return list_rings(json);
}

const struct gpf_command gpf_status_command = { "status", "List the open rings, or users' totals",
						help, run };
