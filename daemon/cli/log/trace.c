// SPDX-License-Identifier: MIT
/*
 * A timeline in the Trace Event Format, which Perfetto opens. Each ring poses
 * as a process, each block or host thread as one of its threads, and each line
 * is an instant event there.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "cli/json.h"
#include "cli/log/line.h"

struct track {
	struct gpf_log_line line; /* only its ring and coordinates count */
	uint64_t id;
};

struct trace {
	struct gpf_stage stage;
	FILE *out;
	void *tracks; /* a tsearch() tree */
	uint64_t ntracks, nevents;
	/* Times count from the first line, as a double would not hold the nanoseconds. */
	uint64_t start;
	const struct gpf_log_ring *named; /* the last ring to be given its name */
	uint64_t rank;
};

static int compare_tracks(const void *a, const void *b)
{
	return gpf_compare_threads(a, b);
}

static void print_event(struct trace *trace, const struct track *track, const char *phase,
			const char *name, struct json_object *event, struct json_object *args)
{
	gpf_json_text(event, "ph", phase);
	gpf_json_add(event, "name", json_object_new_string(name));
	gpf_json_number(event, "pid", track->line.ring->index + 1);
	/* Apart from the pids: a thread with its process's number is shown as the main one. */
	gpf_json_number(event, "tid", track->id + (1u << 24));
	gpf_json_add(event, "args", args);
	if (trace->nevents++)
		fputc(',', trace->out);
	gpf_json_print(trace->out, event);
}

static const struct track *find_track(struct trace *trace, const struct gpf_log_line *line)
{
	struct track key = { .line.ring = line->ring, .id = trace->ntracks }, **slot;

	memcpy(key.line.first, line->first,
	       (line->ring->on_host ? GPF_AXES : GPF_THREAD) * sizeof(*line->first));
	slot = gpf_must(tsearch(&key, &trace->tracks, compare_tracks));
	if (*slot == &key) {
		*slot = memcpy(gpf_must(malloc(sizeof(key))), &key, sizeof(key));
		trace->ntracks++;
	}
	return *slot;
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct json_object *event = gpf_json_new(), *args = gpf_json_new();
	struct trace *trace = (struct trace *)stage;
	char micros[32];
	uint64_t ns;

	if (!trace->nevents)
		trace->start = line->time;
	ns = line->time - trace->start;
	snprintf(micros, sizeof(micros), "%ju.%03u", (uintmax_t)(ns / 1000),
		 (unsigned int)(ns % 1000));
	gpf_json_add(event, "ts", json_object_new_double_s((double)ns / 1000, micros));
	/* A fault is drawn across the whole ring. */
	gpf_json_text(event, "s", gpf_is_fault(line) ? "p" : "t");
	gpf_json_origin(args, line);
	print_event(trace, find_track(trace, line), "i", line->text, event, args);
}

static void describe(struct trace *trace, const struct track *track, const char *what,
		     const char *key, struct json_object *value)
{
	struct json_object *args = gpf_json_new();

	gpf_json_add(args, key, value);
	print_event(trace, track, "M", what, gpf_json_new(), args);
}

static void name_ring(struct trace *trace, const struct track *track)
{
	gpf_scoped char *name = NULL;
	size_t size;
	FILE *text = gpf_must(open_memstream(&name, &size));

	trace->named = track->line.ring;
	gpf_print_ring(text, trace->named, true);
	fclose(text);
	describe(trace, track, "process_name", "name", json_object_new_string(gpf_must(name)));
}

static void name_track(const void *node, VISIT visit, void *data)
{
	const struct track *track = *(struct track *const *)node;
	const uint32_t *at = track->line.first;
	struct trace *trace = data;
	char name[64];

	if (visit != postorder && visit != leaf)
		return;
	if (track->line.ring != trace->named)
		name_ring(trace, track);
	if (trace->named->on_host)
		snprintf(name, sizeof(name), "host thread %u", at[GPF_THREAD]);
	else
		snprintf(name, sizeof(name), "block %u,%u,%u", at[0], at[1], at[2]);
	describe(trace, track, "thread_name", "name", json_object_new_string(name));
	describe(trace, track, "thread_sort_index", "sort_index",
		 json_object_new_uint64(trace->rank++));
}

static void flush(struct gpf_stage *stage)
{
	struct trace *trace = (struct trace *)stage;

	twalk_r(trace->tracks, name_track, trace);
	fprintf(trace->out, "],\"otherData\":{\"start_ns\":\"%ju\"}}\n", (uintmax_t)trace->start);
}

struct gpf_stage *gpf_trace_stage(FILE *out)
{
	struct trace *trace =
		gpf_stage_new(sizeof(*trace), (struct gpf_stage){ put, flush, NULL, NULL });

	trace->out = out;
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", out);
	return &trace->stage;
}
