// SPDX-License-Identifier: MIT
/*
 * For decode.c: gives the whole lines of a batch their prefixes, or their JSON, in the thread that
 * formatted them. All that is then left to the reader is to write them.
 */
#include <errno.h>

#include "base/digits.h"
#include "base/escape.h"
#include "reader/origins.h"

/* A call of newlines alone grows ten thousand times. Past this, the sinks take its lines one by one. */
#define PAGE_LIMIT (2 * GPF_BATCH_BYTES)

typedef char block __attribute__((vector_size(16)));

#define STRIDE (2 * sizeof(block))

/* The first line of a record, as the model for the others. */
struct model {
	size_t start, end; /* in the page; end is 0 until it is written */
	struct gpf_stencil stencil;
};

/* It may read and write up to STRIDE bytes more. */
GPF_INLINE char *copy(char *out, const char *from, size_t length)
{
	size_t done = 0;

	do {
		block low, high;

		memcpy(&low, from + done, sizeof(low));
		memcpy(&high, from + done + sizeof(low), sizeof(high));
		memcpy(out + done, &low, sizeof(low));
		memcpy(out + done + sizeof(low), &high, sizeof(high));
		done += STRIDE;
	} while (done < length);
	return out + length;
}

GPF_INLINE char *fill(char *out, const struct gpf_hole *hole, const struct gpf_line *line)
{
	const uint32_t *member = (const void *)((const char *)&line->origin + hole->member);

	if (hole->kind == GPF_HOLE_NUMBER)
		return gpf_put_short(out, *member);
	if (hole->kind == GPF_HOLE_TRIPLE)
		return gpf_put_triple(out, member, ',');
	if (hole->kind == GPF_HOLE_JSON_TEXT)
		return gpf_escape_json(out, line->text, line->length);
	if (hole->kind == GPF_HOLE_ARGS)
		return mempcpy(out, line->values.args, line->values.args_length);
	return mempcpy(out, line->text, line->length);
}

GPF_INLINE int repeat(struct gpf_text *page, const struct model *model, const struct gpf_line *line)
{
	const struct gpf_hole *hole = model->stencil.holes, *last = hole + model->stencil.count;
	size_t at = model->start;
	char *data, *out;

	if (gpf_text_reserve(page, model->end - at + line->length * GPF_ESCAPE_JSON_FACTOR +
					   (size_t)(last - hole) * GPF_TRIPLE_ROOM +
					   line->values.args_length + STRIDE))
		return -ENOMEM;
	data = page->data;
	for (out = data + page->length; hole < last; at = hole++->end)
		out = fill(copy(out, data + at, hole->start - at), hole, line);
	page->length = (size_t)(copy(out, data + at, model->end - at) - data);
	return 0;
}

/* Returns false if it gave up, with part of the item on the page. */
static bool render_item(struct gpf_batch *batch, const struct gpf_item *item, uint32_t start,
			const uint32_t *ends, enum gpf_style style)
{
	const char *data = batch->text.data, *text = data + start,
		   *stop = data + item->ends[GPF_STYLE_PLAIN];
	const struct gpf_stream *stream = &batch->reader->stream;
	struct gpf_page *page = &batch->pages[style];
	struct gpf_line line;
	struct model model;

	gpf_record_origin(&line.origin, batch, item);
	model.start = page->text.length;
	model.end = model.stencil.count = 0;
	for (uint64_t lanes = item->header.lanes, i = 0; lanes; lanes &= lanes - 1, i++) {
		const char *end = data + *ends;

		line.values = gpf_call_values(batch, item, ends++, lanes == item->header.lanes);
		gpf_set_lane(&line.origin, batch, item, lanes, i);
		gpf_hide_joins(&line.origin, batch->reader);
		for (line.origin.part = 0; text < end; line.origin.part++) {
			line.text = text;
			text = (const char *)rawmemchr(text, '\n') + 1;
			line.length = (size_t)(text - 1 - line.text);
			if (page->text.length > PAGE_LIMIT ||
			    (line.origin.part && !gpf_values_repeat(&line.values)) ||
			    (model.end ?
				     repeat(&page->text, &model, &line) :
				     batch->renderers[style](page, stream, &line,
							     text < stop ? &model.stencil : NULL)))
				return false;
			model.end = model.end ?: page->text.length;
		}
	}
	return true;
}

static bool ends_every_line(const struct gpf_batch *batch, const struct gpf_item *item,
			    uint32_t start, const uint32_t *ends)
{
	for (const uint32_t *last = ends + item->lanes; ends < last; start = *ends++)
		if (*ends > start && batch->text.data[*ends - 1] != '\n')
			return false;
	return true;
}

void gpf_render_begin(struct gpf_batch *batch)
{
	bool any = false, all = true;

	for (enum gpf_style style = 0; style < GPF_PAGES; style++) {
		batch->pages[style].text.length = 0;
		batch->renderers[style] = NULL;
	}
	for (const struct gpf_sink *sink = batch->reader->sinks; sink; sink = sink->next) {
		any |= sink->line != NULL;
		all &= !sink->line || sink->lines;
		if (sink->render)
			batch->renderers[sink->style] = sink->render;
	}
	batch->renders = any && all;
	batch->has_values = batch->renderers[GPF_STYLE_JSON] &&
			    !(batch->reader->stream.info.flags & GPF_INFO_ANONYMOUS);
}

void gpf_render(struct gpf_batch *batch, struct gpf_item *item, uint32_t start,
		const uint32_t *ends)
{
	item->rendered = !gpf_event_of(&item->site) && ends_every_line(batch, item, start, ends);
	for (enum gpf_style style = 0; style < GPF_PAGES; style++) {
		if (item->rendered && batch->renderers[style])
			item->rendered = render_item(batch, item, start, ends, style);
		item->ends[style] = (uint32_t)batch->pages[style].text.length;
	}
}
