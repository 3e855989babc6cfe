// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/status/rings.h"
#include "cli/status/totals.h"

enum unit {
	COUNT,
	BYTES,
	NANOSECONDS,
};

struct column {
	size_t offset;
	enum unit unit;
	const char *key; /* in JSON */
	const char *heading;
	const char *metric; /* after "gpuprintf_"; a counter's ends in "_total" */
	const char *help;
};

#define AT(member, unit) offsetof(struct gpf_user_totals, member), unit, #member

/* Scripts and dashboards rely on the keys and the metrics' names. */
static const struct column columns[] = {
	{ AT(rings, COUNT), "RINGS", "rings", "Rings that the daemon has open." },
	{ AT(lines, COUNT), "LINES", "lines_total", "Lines sent to the journal." },
	{ AT(bytes, BYTES), "BYTES", "bytes_total", "Text in those lines, without newlines." },
	{ AT(entries, COUNT), "ENTRIES", "entries_total", "Entries sent to the journal." },
	{ AT(dropped, COUNT), "DROPPED", "dropped_calls_total", "Calls that found a ring full." },
	{ AT(missed, COUNT), "MISSED", "missed_calls_total",
	  "Calls that the journal missed while it was down or too slow." },
	{ AT(suppressed, COUNT), "SUPPRESSED", "suppressed_lines_total",
	  "Lines past the journal budget." },
	{ AT(waited, NANOSECONDS), "WAITED", "wait_seconds_total",
	  "Time that writers waited for room in a ring." },
	{ AT(budget, BYTES), "BUDGET", "budget_bytes", "The user's journal budget." },
	{ AT(budget_left, BYTES), "LEFT", "budget_left_bytes", "What is left of that budget." },
};

#define COLUMNS_END (columns + GPF_ARRAY_SIZE(columns))

static uint64_t value_of(const struct gpf_user_totals *user, const struct column *column)
{
	return *(const __u64 *)((const char *)user + column->offset);
}

static char *spell(uint64_t value, enum unit unit)
{
	const char *letter = "KMGTPE";
	double size = (double)value / 1024;

	if (unit == NANOSECONDS)
		return gpf_sprintf("%.1fs", (double)value / GPF_SECOND);
	if (unit == COUNT || value < 1024)
		return gpf_sprintf("%ju", (uintmax_t)value);
	for (; size >= 1024; letter++)
		size /= 1024;
	return gpf_sprintf("%.1f%c", size, *letter);
}

static int width_of(const struct column *column)
{
	return column->unit != COUNT || column == columns ? 7 : 10;
}

static void print_text(const struct gpf_totals *totals)
{
	printf("%-10s", "USER");
	for (const struct column *column = columns; column < COLUMNS_END; column++)
		printf(" %*s", width_of(column), column->heading);
	putchar('\n');
	for (size_t i = 0; i < totals->count; i++) {
		gpf_scoped char *name = gpf_user_name(totals->items[i].uid);

		printf("%-10s", name);
		for (const struct column *column = columns; column < COLUMNS_END; column++) {
			gpf_scoped char *text =
				spell(value_of(&totals->items[i], column), column->unit);

			printf(" %*s", width_of(column), text);
		}
		putchar('\n');
	}
}

static void print_json(const struct gpf_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		gpf_scoped char *name = gpf_user_name(totals->items[i].uid);
		struct gpf_json json = gpf_json_start();

		gpf_json_number(&json, "uid", totals->items[i].uid);
		gpf_json_text(&json, "user", name);
		for (const struct column *column = columns; column < COLUMNS_END; column++)
			gpf_json_number(&json, column->key, value_of(&totals->items[i], column));
		gpf_json_print(stdout, &json);
	}
}

static void describe_metric(const char *metric, const char *help)
{
	printf("# HELP gpuprintf_%s %s\n# TYPE gpuprintf_%s %s\n", metric, help, metric,
	       strstr(metric, "_total") ? "counter" : "gauge");
}

/* @name is valid UTF-8 with no newline. Prometheus refuses JSON's other escapes, such as \t. */
static void print_sample(const struct column *column, const struct gpf_user_totals *user,
			 const char *name)
{
	unsigned long long value = value_of(user, column);

	printf("gpuprintf_%s{uid=\"%u\",user=\"", column->metric, user->uid);
	for (; *name; name++)
		printf("%s%c", strchr("\"\\", *name) ? "\\" : "", *name);
	if (column->unit == NANOSECONDS)
		printf("\"} %llu.%09llu\n", value / GPF_SECOND, value % GPF_SECOND);
	else
		printf("\"} %llu\n", value);
}

static void print_prometheus(const struct gpf_totals *totals, bool up)
{
	char **names = gpf_must(calloc(totals->count + 1, sizeof(*names)));

	describe_metric("up", "Whether gpuprintfd answered.");
	printf("gpuprintf_up %d\n", up);
	for (size_t i = 0; i < totals->count; i++)
		names[i] = gpf_user_name(totals->items[i].uid);
	for (const struct column *column = columns; column < COLUMNS_END; column++) {
		if (up)
			describe_metric(column->metric, column->help);
		for (size_t i = 0; i < totals->count; i++)
			print_sample(column, &totals->items[i], names[i]);
	}
	for (size_t i = 0; i < totals->count; i++)
		free(names[i]);
	free(names);
}

int gpf_print_totals(enum gpf_totals_form form)
{
	struct gpf_totals totals = { 0 };
	int err = gpf_daemon_totals(&totals);

	if (err == -EOPNOTSUPP)
		gpf_warn("the running gpuprintfd is too old to keep totals: restart it");
	else if (err)
		gpf_warn("gpuprintfd, which keeps the totals, did not answer at %s: %s",
			 gpf_daemon_socket(), strerror(-err));
	if (err)
		totals.count = 0;
	if (form == GPF_TOTALS_PROMETHEUS)
		print_prometheus(&totals, !err);
	else if (!err)
		(form == GPF_TOTALS_JSON ? print_json : print_text)(&totals);
	free(totals.items);
	/* For Prometheus that is a sample. A job that kept its last good file would hide it. */
	return err && form != GPF_TOTALS_PROMETHEUS ? EXIT_FAILURE : EXIT_SUCCESS;
}
