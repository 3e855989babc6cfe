// SPDX-License-Identifier: MIT
/* The last stage of "gpuprintf log --json": the json: output's keys, and those of the journal. */
#include "cli/log/line.h"

struct json {
	struct gpf_stage stage;
	FILE *out;
	size_t group_threads;

	/* The last line's ring, and its members. */
	const struct gpf_log_ring *ring;
	unsigned int revision;
	struct gpf_text labels;
};

void gpf_json_log_origin(struct gpf_json *json, const struct gpf_log_line *line, unsigned int skip)
{
	gpf_json_origin(json, &line->origin, skip);
	if (!line->origin.event)
		gpf_json_text(json, "event", line->event);
	if (memcmp(line->origin.axes, line->last, sizeof(line->last)) != 0) {
		gpf_json_triple(json, "last_block", &line->last[GPF_BLOCK]);
		gpf_json_triple(json, "last_thread", &line->last[GPF_THREAD]);
	}
}

static void add_labels(struct json *self, struct gpf_json *json, const struct gpf_log_ring *ring)
{
	size_t start = json->text->length;

	if (ring == self->ring && ring->revision == self->revision) {
		gpf_json_members(json, self->labels.data, self->labels.length);
		return;
	}
	for (size_t i = 0; i < GPF_RING_FIELDS; i++) {
		const struct gpf_ring_field *field = &gpf_log_ring_fields[i];
		const void *member = (const char *)ring + field->offset;

		if (field->is_number)
			gpf_json_known(json, field->key, *(const int64_t *)member);
		else
			gpf_json_text(json, field->key, *(char *const *)member);
	}
	self->ring = ring;
	self->revision = ring->revision;
	self->labels.length = 0;
	if (gpf_text_append(&self->labels, json->text->data + start, json->text->length - start))
		gpf_must(NULL);
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct json *self = (struct json *)stage;
	struct gpf_json json = gpf_json_start();

	if (line->exact)
		gpf_json_literal(&json, "message", line->exact);
	else
		gpf_json_message(&json, line->text, strlen(line->text));
	add_labels(self, &json, line->ring);
	if (*line->loss) {
		gpf_json_number(&json, "time", line->origin.time);
		gpf_json_text(&json, "loss", line->loss);
		gpf_json_number(&json, "count", line->count);
	} else {
		gpf_json_log_origin(&json, line, 0);
	}
	if (line->call)
		gpf_json_members(&json, line->call, strlen(line->call));
	if (self->group_threads)
		gpf_json_number(&json, "threads_at_site", self->group_threads);
	gpf_json_print(self->out, &json);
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
