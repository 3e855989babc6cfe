// SPDX-License-Identifier: MIT
/* For pool.c and drain.c: copies records and sites out of the ring, checks them, and formats them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader/reader.h"

/* Lone calls from one site are formatted together, as a warp's are: this many, of one slot each. */
#define GATHER_LANES 32u
#define GATHER_ARGS ((GPF_SLOT_SIZE - sizeof(struct gpf_record)) / 8)

/* Notes a failed allocation. The record is not at fault, so it stays in the ring for a later try. */
static bool allocated(struct gpf_batch *batch, bool got)
{
	batch->starved |= !got;
	return got;
}

/* Noted here, while this CPU has the text in its cache, as another one may deliver it. */
static void note_text(struct gpf_batch *batch, struct gpf_item *item,
		      const struct gpf_format *format, const uint32_t *ends)
{
	uint32_t end = ends[item->lanes - 1];

	item->has_text = true;
	item->adds_newline = GPF_SITE_STAGE(item->site.flags) && gpf_format_adds_newline(format);
	item->ends[GPF_STYLE_PLAIN] = end;
	item->ends_line = end && batch->text.data[end - 1] == '\n';
	if (batch->renders)
		gpf_render(batch, item, ends == batch->ends ? 0 : ends[-1], ends);
}

/* For JSON. The calls are those of one item, or one for each of @count items. */
static bool add_values(struct gpf_batch *batch, struct gpf_item *items, unsigned int count,
		       const struct gpf_format *format, const char *body, size_t size,
		       const uint32_t *ends)
{
	uint32_t *value_ends = batch->value_ends + (ends - batch->ends);
	uint32_t start = (uint32_t)batch->values.length, end;

	if (!batch->has_values)
		return true;
	if (gpf_format_values(format, body, size, count > 1 ? count : items->lanes, &batch->values,
			      &end, value_ends))
		return false;
	for (unsigned int i = 0; i < count; i++) {
		items[i].format_at = start;
		items[i].format_end = end;
		items[i].args_at = i ? value_ends[i - 1] : end;
	}
	return true;
}

/* The size of the site at @bytes, or 0 if it is not one that fits in @room. Copies its header. */
static size_t check_site(const char *bytes, size_t room, struct gpf_site *header)
{
	size_t size;

	if (room < sizeof(*header))
		return 0;
	memcpy(header, bytes, sizeof(*header));
	if (header->nargs > GPF_MAX_ARGS || header->file_length > GPF_MAX_FILE ||
	    header->format_length > GPF_MAX_TEXT || header->kernel_length > GPF_MAX_KERNEL ||
	    GPF_SITE_STAGE(header->flags) >= GPF_STAGES)
		return 0;
	size = GPF_SITE_SIZE(header->nargs, header->file_length,
			     header->format_length + header->kernel_length);
	return size <= room ? size : 0;
}

static size_t names_size(const struct gpf_site *header)
{
	return header->file_length + 1u + header->kernel_length + 1u;
}

/* Copies the names of the site at @bytes, each with a NUL. Returns its format's text. */
static const char *split_site(const struct gpf_site *header, const char *bytes, char *names)
{
	const char *file = bytes + sizeof(*header) + header->nargs;
	const char *format = file + header->file_length;

	names = mempcpy(names, file, header->file_length);
	*names++ = '\0';
	*(char *)mempcpy(names, format + header->format_length, header->kernel_length) = '\0';
	return format;
}

/* @bytes is a private copy of the site. Returns NULL without memory. */
static struct gpf_known_site *compile_site(const struct gpf_site *header, const char *bytes)
{
	struct gpf_known_site *site = calloc(1, sizeof(*site) + names_size(header));
	const char *types = bytes + sizeof(*header);

	if (!site)
		return NULL;
	site->header = *header;
	memcpy(site->types, types, header->nargs);
	site->is_scalar = header->nargs <= GATHER_ARGS;
	for (unsigned int i = 0; i < header->nargs; i++)
		site->is_scalar &= site->types[i] <= GPF_ARG_PTR;
	site->format =
		gpf_format_compile(split_site(header, bytes, site->names), header->format_length,
				   (const uint8_t *)types, header->nargs, header->flags);
	if (site->format)
		return site;
	free(site);
	return NULL;
}

static void free_site(struct gpf_known_site *site)
{
	if (site)
		gpf_format_free(site->format);
	free(site);
}

static struct gpf_known_site *load_site(struct gpf_batch *batch, uint32_t id)
{
	struct gpf_reader *reader = batch->reader;
	const char *shared = (const char *)reader->map + GPF_TABLE_OFFSET + id;
	struct gpf_known_site *site;
	struct gpf_site header;
	size_t size = check_site(shared, GPF_TABLE_SIZE - id, &header);
	char *copy;

	/* Sites that overlap could otherwise take a thousand times the table's size. */
	if (!size || reader->sites_size + size > GPF_TABLE_SIZE)
		return NULL;
	copy = malloc(size);
	site = copy ? compile_site(&header, memcpy(copy, shared, size)) : NULL;
	free(copy);
	if (allocated(batch, site))
		reader->sites_size += size;
	return site;
}

static const struct gpf_known_site *table_site(struct gpf_batch *batch, uint32_t id)
{
	struct gpf_reader *reader = batch->reader;
	struct gpf_known_site **slot, *site;

	if (id >= GPF_TABLE_SIZE)
		return NULL;
	slot = &reader->sites[id / sizeof(struct gpf_site)];
	site = gpf_acquire(slot);
	if (site)
		return site;
	pthread_mutex_lock(&reader->sites_lock);
	site = *slot ? *slot : load_site(batch, id);
	gpf_release(slot, site);
	pthread_mutex_unlock(&reader->sites_lock);
	return site;
}

void gpf_sites_free(struct gpf_reader *reader)
{
	for (size_t i = 0; reader->sites_size && i < GPF_MAX_SITES; i++)
		free_site(reader->sites[i]);
}

/* Notes the item's site, and moves *@at past it if it is in the record, which ends at @end. */
static const struct gpf_format *take_site(struct gpf_batch *batch, struct gpf_item *item,
					  size_t *at, size_t end)
{
	const char *bytes = batch->record.data + *at, *text;
	struct gpf_site *header = &item->site;
	const struct gpf_known_site *site;
	const struct gpf_format *format;
	size_t size;

	if (item->header.site != GPF_SITE_INLINE) {
		site = table_site(batch, item->header.site);
		if (!site)
			return NULL;
		*header = site->header;
		item->names = site->names;
		return site->format;
	}
	size = check_site(bytes, end - *at, header);
	if (!size || !allocated(batch, !gpf_text_reserve(&batch->names, names_size(header))))
		return NULL;
	*at += size;
	item->names = NULL;
	item->names_at = (uint32_t)batch->names.length;
	batch->names.length += names_size(header);
	text = split_site(header, bytes, batch->names.data + item->names_at);
	format = gpf_format_find(&batch->inline_formats, text, header->format_length,
				 (const uint8_t *)bytes + sizeof(*header), header->nargs,
				 header->flags);
	allocated(batch, format);
	return format;
}

static bool is_driver_ring(const struct gpf_reader *reader)
{
	return reader->stream.info.api == GPF_API_KERNEL;
}

/* Notes the CPU and the task. Returns false if the record has no room for them, or memory ran out. */
static bool take_caller(struct gpf_batch *batch, struct gpf_item *item)
{
	static const char *const contexts[] = { [GPF_CONTEXT_TASK] = "unnamed",
						[GPF_CONTEXT_SOFTIRQ] = "softirq",
						[GPF_CONTEXT_HARDIRQ] = "hardirq",
						[GPF_CONTEXT_NMI] = "nmi" };
	struct gpf_caller caller;
	const char *task;

	if (item->header.size < sizeof(item->header) + sizeof(caller) || item->names)
		return false;
	memcpy(&caller, batch->record.data + sizeof(item->header), sizeof(caller));
	if (caller.context >= GPF_ARRAY_SIZE(contexts) || caller.cpu > UINT16_MAX)
		return false;
	caller.comm[GPF_MAX_TASK] = '\0';
	task = caller.context || !*caller.comm ? contexts[caller.context] : caller.comm;
	item->cpu = (uint16_t)caller.cpu;
	item->task_at = (uint32_t)batch->names.length;
	return allocated(batch, !gpf_text_append(&batch->names, task, strlen(task) + 1));
}

/* A shader's record gives the bits of each place's x and y. */
static bool has_sound_places(const struct gpf_record *header)
{
	return header->dim[0] <= 32 && header->dim[1] <= 32;
}

/* Copies the column of places, which follows those of the arguments. */
static bool take_places(struct gpf_batch *batch, struct gpf_item *item,
			const struct gpf_format *format, const char *body, size_t size)
{
	size_t at = gpf_format_columns_size(format, item->lanes), length = 8 * (size_t)item->lanes;

	item->places_at = (uint32_t)batch->places.length;
	return has_sound_places(&item->header) && at + length <= size &&
	       allocated(batch, !gpf_text_append(&batch->places, body + at, length));
}

static void copy_record(struct gpf_batch *batch, const struct gpf_item *item, size_t size)
{
	const struct gpf_reader *reader = batch->reader;
	uint32_t slots = reader->slots, slot = item->pos & (slots - 1);
	const char *data = (const char *)reader->records + GPF_DATA_OFFSET(slots);
	size_t first = gpf_clamp(size, 0, (size_t)(slots - slot) * GPF_SLOT_SIZE);

	memcpy(batch->record.data, data + (size_t)slot * GPF_SLOT_SIZE, first);
	if (first < size)
		memcpy(batch->record.data + first, data, size - first);
}

static int format_item(struct gpf_batch *batch, struct gpf_item *item, uint32_t *ends)
{
	size_t size = (size_t)item->slots * GPF_SLOT_SIZE, at;
	struct gpf_reader *reader = batch->reader;
	const struct gpf_format *format;
	const char *body;
	int err;

	if (batch->record.capacity < size &&
	    !allocated(batch, !gpf_text_reserve(&batch->record, size)))
		return -ENOMEM;
	copy_record(batch, item, size);
	memcpy(&item->header, batch->record.data, sizeof(item->header));
	if (item->header.type == GPF_RECORD_OVERWRITTEN && is_driver_ring(reader))
		item->overwritten = ((const struct gpf_overwritten *)batch->record.data)->calls;
	if (item->header.type > GPF_RECORD_CALL)
		return 0;
	at = item->header.size;
	if (!item->header.type || !item->header.lanes || at < sizeof(item->header) || at > size ||
	    at % 8)
		return -EBADMSG;
	item->lanes =
		item->header.lanes == 1 ? 1 : (uint32_t)__builtin_popcountll(item->header.lanes);
	item->done = gpf_done_calls(reader, item->pos);
	if (item->done || !reader->sinks)
		return 0;

	format = take_site(batch, item, &at, size);
	if (!format)
		return -EBADMSG;
	if (item->site.flags & GPF_SITE_CALLER && is_driver_ring(reader) &&
	    !take_caller(batch, item))
		return -EBADMSG;
	body = batch->record.data + at;
	if (GPF_SITE_STAGE(item->site.flags) && !take_places(batch, item, format, body, size - at))
		return -EBADMSG;
	err = gpf_format_run(format, body, size - at, item->lanes, &batch->text, ends);
	if (!err && !add_values(batch, item, 1, format, body, size - at, ends))
		err = -ENOMEM;
	allocated(batch, err != -ENOMEM);
	if (!err)
		note_text(batch, item, format, ends);
	return err;
}

static const char *slot_at(const struct gpf_reader *reader, uint64_t pos)
{
	return gpf_slot_at(reader->records, reader->slots, pos);
}

/* Copies the item's header. Is it a lone call from the site of @first, and not yet delivered? */
static bool can_gather(const struct gpf_reader *reader, struct gpf_item *item,
		       const struct gpf_item *first)
{
	const struct gpf_record *header = &item->header;

	memcpy(&item->header, slot_at(reader, item->pos), sizeof(*header));
	return item->slots == 1 && !item->corrupt && header->type == GPF_RECORD_CALL &&
	       header->size == first->header.size && header->site == first->header.site &&
	       header->lanes && !(header->lanes & (header->lanes - 1)) &&
	       !gpf_acquire(gpf_done_at(reader, item->pos));
}

/* As take_places(), for GATHER_LANES lone calls, each with its place @at bytes into its slot. */
static bool gather_places(struct gpf_batch *batch, struct gpf_item *items, size_t at)
{
	struct gpf_text *places = &batch->places;

	if (at + 8 > GPF_SLOT_SIZE || gpf_text_reserve(places, 8 * (size_t)GATHER_LANES))
		return false;
	for (struct gpf_item *item = items; item < items + GATHER_LANES; item++) {
		if (!has_sound_places(&item->header))
			return false;
		item->places_at = (uint32_t)places->length;
		memcpy(places->data + places->length, slot_at(batch->reader, item->pos) + at, 8);
		places->length += 8;
	}
	return true;
}

/*
 * The formatter is over twice as fast on columns. Turns the next GATHER_LANES
 * items into columns and formats them, if they are alike. Returns true if it did.
 */
static bool format_gathered(struct gpf_batch *batch, uint32_t *ends)
{
	struct gpf_item *items = &batch->items[batch->formatted];
	char body[GATHER_ARGS * 8 * GATHER_LANES], *cell = body;
	const struct gpf_reader *reader = batch->reader;
	const struct gpf_known_site *site;
	size_t size;

	if (!reader->sinks || batch->count - batch->formatted < GATHER_LANES ||
	    !can_gather(reader, items, items))
		return false;
	site = table_site(batch, items->header.site);
	if (!site || !site->is_scalar || items->header.size < sizeof(struct gpf_record) ||
	    items->header.size % 8 || items->header.size + 8u * site->header.nargs > GPF_SLOT_SIZE)
		return false;
	for (unsigned int lane = 1; lane < GATHER_LANES; lane++)
		if (!can_gather(reader, &items[lane], items))
			return false;
	if (GPF_SITE_STAGE(site->header.flags) &&
	    !gather_places(batch, items, items->header.size + 8u * site->header.nargs))
		return false;
	for (size_t arg = 0; arg < site->header.nargs; arg++) {
		size_t at = items->header.size + 8 * arg;

		for (unsigned int lane = 0; lane < GATHER_LANES; lane++) {
			/* The next cell covers what a narrow one does not need. */
			memcpy(cell, slot_at(reader, items[lane].pos) + at, 8);
			cell += GPF_CELL_SIZE(site->types[arg]);
		}
	}
	size = (size_t)(cell - body);
	if (!add_values(batch, items, GATHER_LANES, site->format, body, size, ends) ||
	    gpf_format_run(site->format, body, size, GATHER_LANES, &batch->text, ends))
		return false;
	for (struct gpf_item *item = items; item < items + GATHER_LANES; item++) {
		item->lanes = 1;
		item->done = false;
		item->overwritten = item->task_at = 0;
		item->site = site->header;
		item->names = site->names;
		note_text(batch, item, site->format, ends++);
	}
	return true;
}

/* Ends the batch before a record that has not all arrived. Nothing of one is believed till then. */
static void check_seals(struct gpf_batch *batch)
{
	unsigned int whole = 0;

	for (const struct gpf_item *item = batch->items; whole < batch->count; item++, whole++)
		if (item->sealed && !gpf_seal_holds(batch->reader, item->pos, item->slots))
			break;
	batch->cut = whole < batch->count;
	batch->count = whole;
}

void gpf_batch_format(struct gpf_batch *batch)
{
	uint32_t *ends = batch->ends;

	if (!batch->formatted)
		check_seals(batch);
	batch->first = batch->formatted;
	batch->text.length = batch->names.length = batch->places.length = batch->values.length = 0;
	gpf_render_begin(batch);
	while (batch->formatted < batch->count && gpf_batch_bytes(batch) < GPF_BATCH_BYTES) {
		struct gpf_item *item = &batch->items[batch->formatted];

		/* Only now and then, so that a mixed stream pays little for the attempts. */
		if (batch->formatted % GATHER_LANES == 0 && format_gathered(batch, ends)) {
			batch->formatted += GATHER_LANES;
			ends += GATHER_LANES;
			continue;
		}
		batch->formatted++;
		item->overwritten = item->task_at = item->lanes = 0;
		item->has_text = item->done = false;
		item->corrupt = item->corrupt || format_item(batch, item, ends);
		if (batch->starved)
			batch->count = --batch->formatted;
		else if (item->has_text)
			ends += item->lanes;
	}
}

void gpf_batch_free(struct gpf_batch *batch)
{
	for (enum gpf_style style = 0; style < GPF_PAGES; style++)
		free(batch->pages[style].text.data);
	free(batch->text.data);
	free(batch->names.data);
	free(batch->places.data);
	free(batch->values.data);
	free(batch->record.data);
	gpf_format_cache_free(&batch->inline_formats);
}
