// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/mix.h"
#include "cli/log/convert.h"

#define AT(member) offsetof(struct gpf_jsonl_line, member)

/* In the order of gpf_log_ring_fields[]. */
static const size_t labels[GPF_RING_FIELDS] = {
	AT(host),	   AT(boot),	AT(ring), AT(uid),	 AT(pid),
	AT(inner_pid),	   AT(command), AT(unit), AT(user_unit), AT(api),
	AT(gpu),	   AT(device),	AT(job),  AT(rank),	 AT(kernel_subsystem),
	AT(kernel_device),
};

static const struct gpf_span *text_label(const struct gpf_jsonl_line *json, size_t i)
{
	return (const struct gpf_span *)((const char *)json + labels[i]);
}

static int64_t number_label(const struct gpf_jsonl_line *json, size_t i)
{
	return *(const int64_t *)((const char *)json + labels[i]);
}

static bool has_labels(const struct gpf_log_ring *ring, const struct gpf_jsonl_line *json)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < GPF_RING_FIELDS; i++) {
		const void *member = (const char *)ring + gpf_log_ring_fields[i].offset;
		const char *text;

		if (gpf_log_ring_fields[i].is_number) {
			if (*(const int64_t *)member != number_label(json, i))
				return false;
			continue;
		}
		text = text_label(json, i)->data;
		if (text ? strcmp(*(char *const *)member, text) != 0 : **(char *const *)member)
			return false;
	}
	return true;
}

/* One escaped copy serves all lines. */
static const char *lasting(struct gpf_converter *converter, const char *text)
{
	gpf_scoped char *escaped = NULL;
	const char **cached;

	if (!text || !*text)
		return "";
	cached = &converter->name_cache[gpf_mix_bytes(0, text, strlen(text)) >>
					(64 - GPF_CACHE_BITS)];
	if (*cached && !strcmp(*cached, text))
		return *cached;
	escaped = gpf_printable(text, SIZE_MAX);
	*cached = gpf_intern(&converter->names, escaped, strlen(escaped) + 1, gpf_compare_strings);
	return *cached;
}

/* A file does not name a line's ring, so all of its labels together stand for that. */
static int compare_rings(const void *left, const void *right)
{
	int order = 0;

	/* Equal strings are one string, so each label is just a word. */
	for (size_t i = 0; !order && i < GPF_RING_FIELDS; i++)
		order = memcmp((const char *)left + gpf_log_ring_fields[i].offset,
			       (const char *)right + gpf_log_ring_fields[i].offset,
			       gpf_log_ring_fields[i].is_number ? sizeof(int64_t) : sizeof(char *));
	return order;
}

static void show_host(const void *node, VISIT visit, int depth)
{
	(void)visit;
	(void)depth;
	(*(struct gpf_log_ring *const *)node)->shows_host = true;
}

/* One machine's name on every line would only be in the way. */
static void note_host(struct gpf_converter *converter, struct gpf_log_ring *ring)
{
	ring->shows_host = converter->many_hosts;
	if (converter->many_hosts || !*ring->host)
		return;
	converter->host = converter->host ?: ring->host;
	converter->many_hosts = converter->host != ring->host;
	if (converter->many_hosts)
		twalk(converter->rings, show_host);
}

static struct gpf_log_ring *find_ring(struct gpf_converter *converter,
				      const struct gpf_jsonl_line *json)
{
	struct gpf_log_ring key = { .index = converter->nrings }, *ring;

	for (size_t i = 0; i < GPF_RING_FIELDS; i++) {
		void *member = (char *)&key + gpf_log_ring_fields[i].offset;

		if (gpf_log_ring_fields[i].is_number)
			*(int64_t *)member = number_label(json, i);
		else
			*(const char **)member = lasting(converter, text_label(json, i)->data);
	}
	ring = gpf_intern(&converter->rings, &key, sizeof(key), compare_rings);
	if (ring->index == converter->nrings) {
		converter->nrings++;
		gpf_classify_ring(ring);
		ring->has_names = gpf_has_names(&converter->query->selection, ring);
		note_host(converter, ring);
	}
	return ring;
}

const struct gpf_log_ring *gpf_convert_ring(struct gpf_converter *converter,
					    const struct gpf_jsonl_line *json)
{
	uint64_t hash = gpf_mix(gpf_mix(gpf_mix(0, json->pid), json->gpu), json->rank);
	struct gpf_log_ring **cached =
		&converter->ring_cache[gpf_mix(hash, json->api.size) >> (64 - GPF_CACHE_BITS)];

	if (!*cached || !has_labels(*cached, json))
		*cached = find_ring(converter, json);
	return *cached;
}

static char *put_quoted(char *out, struct gpf_span text)
{
	*out = '"';
	return stpcpy(gpf_escape_json(out + 1, text.data, text.size), "\"");
}

/* The values are passed on byte for byte, but for the line ends that jq may have put among them. */
static char *put_args(char *out, struct gpf_span args)
{
	for (size_t i = 0; i < args.size; i++) {
		*out = args.data[i];
		out += *out != '\n' && *out != '\r';
	}
	*out = '\0';
	return out;
}

static void convert_strings(const struct gpf_jsonl_line *json, bool keeps_json,
			    struct gpf_converted *converted)
{
	size_t room = json->message.size * (GPF_ESCAPE_FACTOR + GPF_ESCAPE_JSON_FACTOR) +
		      json->format.size * GPF_ESCAPE_JSON_FACTOR + json->args.size;
	char *out = gpf_make_room(&converted->strings,
				  room + sizeof(",\"format\":\"\",\"args\":\"\"  "));
	struct gpf_log_line *line = &converted->line;

	line->text = out;
	out = gpf_escape(out, json->message.data, json->message.size);
	*out++ = '\0';
	line->exact = line->call = NULL;
	if (!keeps_json)
		return;
	if (out != line->text + json->message.size + 1) {
		line->exact = out;
		out = put_quoted(out, json->message) + 1;
	}
	if (json->format.data || json->args.data)
		line->call = out;
	if (json->format.data)
		out = put_quoted(stpcpy(out, ",\"format\":"), json->format);
	if (json->args.data)
		put_args(stpcpy(out, ",\"args\":"), json->args);
}

void gpf_convert_line(struct gpf_converter *converter, const struct gpf_jsonl_line *json,
		      struct gpf_converted *out)
{
	struct gpf_log_line *line = &out->line;

	line->origin = json->origin;
	gpf_for_each_name(field)
		*gpf_origin_name(&line->origin, field) =
			lasting(converter, *gpf_origin_name(&json->origin, field));
	line->event = lasting(converter, json->event.data);
	line->loss = lasting(converter, json->loss.data);
	line->count = json->count < 0 ? 0 : (uint64_t)json->count;
	if (*line->loss)
		line->origin.level = GPF_LEVEL_WARN;
	for (int axis = 0; axis < GPF_AXES; axis++)
		line->last[axis] =
			(uint32_t)gpf_clamp(json->last[axis], json->origin.axes[axis], UINT32_MAX);
	convert_strings(json, converter->query->keeps_json, out);
}
