// SPDX-License-Identifier: MIT
/*
 * The last stage of "gpuprintf log --trace": a timeline in the Trace Event Format,
 * which Perfetto opens. Each ring is shown as a process, each block, host thread or
 * driver's CPU as one of its threads, and each line as an instant event there.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "cli/log/line.h"

/* Far more than Perfetto can show. Past it tracks are forgotten, and a block may get a second. */
#define MAX_TRACKS (1u << 19)

struct track {
	const struct gpf_log_ring *ring;
	uint32_t at[3]; /* a block, a host thread or a CPU */
	bool anonymous, is_cpu;
	uint8_t stage;
	uint64_t id;
};

struct trace {
	struct gpf_stage stage;
	FILE *out;
	void *tracks; /* a tsearch() tree */
	const struct track *recent;
	uint64_t ntracks, nended, nevents;
	/* Times count from the first line, as a double would not hold the nanoseconds. */
	uint64_t start;
	const struct gpf_log_ring *named; /* the last ring to be given its name */
	uint64_t rank;
};

/* Adds what all events have, and opens "args". */
static void begin_event(struct gpf_json *json, const struct track *track, const char *phase,
			const char *name)
{
	gpf_json_text(json, "ph", phase);
	gpf_json_string(json, "name", name, strlen(name));
	gpf_json_number(json, "pid", track->ring->index + 1);
	/* Offset, since Perfetto shows a thread whose tid equals its pid as the main thread. */
	gpf_json_number(json, "tid", track->id + (1u << 24));
	gpf_json_open(json, "args");
}

static void end_event(struct trace *trace, struct gpf_json *json)
{
	gpf_json_close(json);
	if (trace->nevents++)
		fputc(',', trace->out);
	gpf_json_print(trace->out, json);
}

/* Writes a metadata event: @name, or without one the track's place in the order. */
static void describe(struct trace *trace, const struct track *track, const char *what,
		     const char *name)
{
	struct gpf_json json = gpf_json_start();

	begin_event(&json, track, "M", what);
	if (name)
		gpf_json_text(&json, "name", name);
	else
		gpf_json_number(&json, "sort_index", trace->rank++);
	end_event(trace, &json);
}

static void name_ring(struct trace *trace, const struct track *track)
{
	struct gpf_text name = {};

	trace->named = track->ring;
	gpf_add_ring(&name, trace->named, true);
	describe(trace, track, "process_name",
		 gpf_must(gpf_text_append(&name, "", 1) ? NULL : name.data));
	free(name.data);
}

static void name_track(const void *node, VISIT visit, void *data)
{
	const struct track *track = *(struct track *const *)node;
	const uint32_t *at = track->at;
	struct trace *trace = data;
	char name[64];

	if (visit != postorder && visit != leaf)
		return;
	if (track->ring != trace->named)
		name_ring(trace, track);
	if (track->anonymous)
		snprintf(name, sizeof(name), "all threads");
	else if (track->is_cpu)
		snprintf(name, sizeof(name), "cpu %u", at[0]);
	else if (trace->named->on_host)
		snprintf(name, sizeof(name), "host thread %u", at[0]);
	else if (!gpf_stage_has_blocks(track->stage))
		snprintf(name, sizeof(name), "%s", gpf_stage_name(track->stage));
	else
		snprintf(name, sizeof(name), "%s%sblock %u,%u,%u", gpf_stage_name(track->stage),
			 track->stage ? " " : "", at[0], at[1], at[2]);
	describe(trace, track, "thread_name", name);
	describe(trace, track, "thread_sort_index", NULL);
}

static void end_tracks(struct trace *trace)
{
	twalk_r(trace->tracks, name_track, trace);
	tdestroy(trace->tracks, free);
	trace->tracks = NULL;
	trace->recent = NULL;
	trace->nended = trace->ntracks;
}

static int compare_tracks(const void *left, const void *right)
{
	const struct track *a = left, *b = right;
	int order = gpf_compare(a->ring->index, b->ring->index) ?:
			    gpf_compare(b->is_cpu, a->is_cpu)	?:
								  gpf_compare(a->stage, b->stage);

	for (int axis = 2; !order && axis >= 0; axis--)
		order = gpf_compare(a->at[axis], b->at[axis]);
	return order;
}

static const struct track *find_track(struct trace *trace, const struct gpf_log_line *line)
{
	struct track key = { .ring = line->ring,
			     .anonymous = line->origin.anonymous,
			     .is_cpu = gpf_is_from_driver(&line->origin),
			     .stage = line->origin.stage,
			     .id = trace->ntracks };

	if (key.is_cpu)
		key.at[0] = line->origin.cpu;
	else
		memcpy(key.at, line->ring->on_host ? line->origin.thread : line->origin.block,
		       sizeof(key.at));
	if (trace->recent && !compare_tracks(trace->recent, &key))
		return trace->recent;
	if (trace->ntracks - trace->nended == MAX_TRACKS)
		end_tracks(trace);
	trace->recent = gpf_intern(&trace->tracks, &key, sizeof(key), compare_tracks);
	trace->ntracks += trace->recent->id == key.id;
	return trace->recent;
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct trace *trace = (struct trace *)stage;
	const struct track *track;
	struct gpf_json json;
	char micros[GPF_UNSIGNED_ROOM + 16], *at;
	uint64_t ns;

	if (!trace->nevents)
		trace->start = line->origin.time;
	/* This may write events of its own. */
	track = find_track(trace, line);
	json = gpf_json_start();
	ns = line->origin.time - trace->start;
	at = gpf_put_unsigned(micros, ns / 1000);
	*at = '.';
	*gpf_put_digits(at + 1, gpf_digits8(ns % 1000), 3) = '\0';
	gpf_json_literal(&json, "ts", micros);
	/* A fault is drawn across the whole ring. */
	gpf_json_text(&json, "s", gpf_is_fault(line) ? "p" : "t");
	begin_event(&json, track, "i", line->text);
	gpf_json_log_origin(&json, line, GPF_ORIGIN_NO_TRACE);
	end_event(trace, &json);
}

static void flush(struct gpf_stage *stage)
{
	struct trace *trace = (struct trace *)stage;

	end_tracks(trace);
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
