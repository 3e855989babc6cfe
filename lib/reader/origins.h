/* SPDX-License-Identifier: MIT */
/* For deliver.c and render.c: works out the origins of a record's lines. */
#ifndef GPF_READER_ORIGINS_H
#define GPF_READER_ORIGINS_H

#include "reader/reader.h"

static inline uint8_t gpf_event_of(const struct gpf_site *site)
{
	if (site->flags & GPF_SITE_FAULT)
		return GPF_EVENT_FAULT;
	return site->flags & GPF_SITE_ASSERT ? GPF_EVENT_ASSERT : GPF_EVENT_NONE;
}

static inline uint64_t gpf_host_time(const struct gpf_batch *batch, uint64_t time)
{
	/* Without a clock, or without its epoch, a line is dated when it is read. */
	if (!time || !batch->clock_scale)
		return batch->read_at;
	return (uint64_t)((unsigned __int128)time * batch->clock_scale >> 32) + batch->clock_offset;
}

/* What all of the record's lanes share. */
static inline void gpf_record_origin(struct gpf_origin *origin, const struct gpf_batch *batch,
				     const struct gpf_item *item)
{
	const struct gpf_record *header = &item->header;
	const char *names = item->names ? item->names : batch->names.data + item->names_at;
	uint8_t event = gpf_event_of(&item->site);

	*origin = (struct gpf_origin){
		.pos = item->pos,
		.time = gpf_host_time(batch, header->time),
		.block = { header->block[0], header->block[1], header->block[2] },
		.launch = item->task_at ? 0 : header->launch,
		.line = item->site.line,
		.file = names,
		.kernel = names + item->site.file_length + 1,
		.task = item->task_at ? batch->names.data + item->task_at : "",
		.cpu = item->task_at ? item->cpu : 0,
		.level = event ? GPF_LEVEL_ERROR : item->site.level & 7,
		.event = event,
		.stage = GPF_SITE_STAGE(item->site.flags),
		.anonymous = batch->reader->stream.info.flags & GPF_INFO_ANONYMOUS,
		.to_stderr = !event && item->site.flags & GPF_SITE_STDERR,
		.names_last = item->names != NULL,
	};
}

/* decode.c has checked that x and y take no more than 32 bits each. */
static inline void gpf_set_place(struct gpf_origin *origin, const struct gpf_record *header,
				 const char *cell)
{
	uint64_t place;

	memcpy(&place, cell, sizeof(place));
	for (int axis = 0; axis < 2; axis++) {
		origin->thread[axis] = (uint32_t)(place & ((UINT64_C(1) << header->dim[axis]) - 1));
		place >>= header->dim[axis];
	}
	origin->thread[2] = (uint32_t)place;
}

/* Makes @origin that of the lowest of @lanes, which made the item's call number @call. */
static inline void gpf_set_lane(struct gpf_origin *origin, const struct gpf_batch *batch,
				const struct gpf_item *item, uint64_t lanes, size_t call)
{
	const struct gpf_record *header = &item->header;
	uint32_t x = header->dim[0], y = header->dim[1], lane = (uint32_t)__builtin_ctzll(lanes);
	uint32_t thread = header->thread + lane;

	origin->lane = lane;
	if (origin->stage) {
		gpf_set_place(origin, header, batch->places.data + item->places_at + 8 * call);
		return;
	}
	origin->thread[0] = thread;
	origin->thread[1] = origin->thread[2] = 0;
	/* Most blocks have one dimension, and need no division. */
	if (!x || thread < x)
		return;
	origin->thread[0] = thread % x;
	if (y) {
		origin->thread[1] = thread / x % y;
		origin->thread[2] = thread / x / y;
	}
}

/* The values of the item's call that ends at *@end; @first says that it is the item's first. */
static inline struct gpf_json_call gpf_call_values(const struct gpf_batch *batch,
						   const struct gpf_item *item, const uint32_t *end,
						   bool first)
{
	const uint32_t *args_end = batch->value_ends + (end - batch->ends);
	uint32_t args_at;

	if (!batch->has_values || gpf_event_of(&item->site))
		return (struct gpf_json_call){ 0 };
	args_at = first ? item->args_at : args_end[-1];
	return (struct gpf_json_call){ batch->values.data + item->format_at,
				       batch->values.data + args_at,
				       item->format_end - item->format_at, *args_end - args_at };
}

/* A host thread's id, in "launch" on a CPU or in an anonymous "thread", only joins pieces. */
static inline void gpf_hide_joins(struct gpf_origin *origin, const struct gpf_reader *reader)
{
	if (gpf_is_cpu_device(reader) || origin->anonymous)
		origin->launch = 0;
	if (origin->anonymous)
		memset(origin->axes, 0, sizeof(origin->axes));
}

#endif
