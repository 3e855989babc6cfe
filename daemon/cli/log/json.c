// SPDX-License-Identifier: MIT
/* Lines for programs: the keys of the json: output, and what only the journal knows. */
#include <string.h>

#include "cli/json.h"
#include "cli/log/line.h"

struct json {
	struct gpf_stage stage;
	FILE *out;
	size_t group_threads;
};

static void add_xyz(struct json_object *object, const char *key, const uint32_t *xyz)
{
	struct json_object *array = gpf_must(json_object_new_array_ext(3));

	for (const uint32_t *end = xyz + 3; xyz < end; xyz++)
		json_object_array_add(array, gpf_must(json_object_new_uint64(*xyz)));
	gpf_json_add(object, key, array);
}

void gpf_json_origin(struct json_object *object, const struct gpf_log_line *line)
{
	gpf_json_number(object, "priority", line->level);
	gpf_json_text(object, "event", line->event);
	gpf_json_text(object, "kernel", line->kernel);
	if (!gpf_is_fault(line)) {
		add_xyz(object, "block", &line->first[GPF_BLOCK]);
		add_xyz(object, "thread", &line->first[GPF_THREAD]);
	}
	if (memcmp(line->first, line->last, sizeof(line->last)) != 0) {
		add_xyz(object, "last_block", &line->last[GPF_BLOCK]);
		add_xyz(object, "last_thread", &line->last[GPF_THREAD]);
	}
	gpf_json_number(object, "launch", line->launch);
	gpf_json_text(object, "file", line->file);
	gpf_json_known(object, "line", line->line ? (int64_t)line->line : -1);
}

static void add_ring(struct json_object *object, const struct gpf_log_ring *ring)
{
	gpf_json_text(object, "host", ring->host);
	gpf_json_text(object, "boot", ring->boot);
	gpf_json_text(object, "ring", ring->id);
	gpf_json_number(object, "uid", ring->uid);
	gpf_json_known(object, "pid", ring->pid);
	gpf_json_known(object, "inner_pid", ring->inner_pid);
	gpf_json_text(object, "command", ring->command);
	gpf_json_text(object, "unit", ring->unit);
	gpf_json_text(object, "user_unit", ring->user_unit);
	gpf_json_text(object, "api", ring->api);
	gpf_json_known(object, "gpu", ring->gpu);
	gpf_json_text(object, "device", ring->device);
	gpf_json_text(object, "job", ring->job);
	gpf_json_known(object, "rank", ring->rank);
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct json_object *object = gpf_json_new();
	const struct json *json = (struct json *)stage;

	gpf_json_add(object, "message", json_object_new_string(line->text));
	gpf_json_number(object, "time", line->time);
	add_ring(object, line->ring);
	if (*line->loss) {
		gpf_json_text(object, "loss", line->loss);
		gpf_json_number(object, "count", line->count);
	} else {
		gpf_json_origin(object, line);
		gpf_json_number(object, "position", line->pos);
		gpf_json_number(object, "lane", line->lane);
		gpf_json_number(object, "part", line->part);
	}
	if (line->unfinished)
		gpf_json_add(object, "unfinished", json_object_new_boolean(1));
	if (json->group_threads)
		gpf_json_number(object, "threads_at_site", json->group_threads);
	gpf_json_print(json->out, object);
}

static void start_group(struct gpf_stage *stage, const struct gpf_log_group *group)
{
	((struct json *)stage)->group_threads = group->threads;
}

static void flush(struct gpf_stage *stage)
{
	fflush(((struct json *)stage)->out);
}

struct gpf_stage *gpf_json_stage(FILE *out)
{
	struct json *json =
		gpf_stage_new(sizeof(*json), (struct gpf_stage){ put, flush, start_group, NULL });

	json->out = out;
	return &json->stage;
}
