// SPDX-License-Identifier: MIT
/* Records written by host threads. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/reserve.h>

#include "core/producer.h"

/* A slot passes from one writer to the next through a reader, where ThreadSanitizer cannot see. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_acquire(address) ((void)0)
#define __tsan_release(address) ((void)0)
#endif

/* How many slots ahead of its record a writer starts taking cache lines back from the reader. */
#define PREFETCH_SLOTS 16

static __thread uint32_t thread_id __attribute__((tls_model("initial-exec")));

/* Writes to the data area or the table, wrapping at its end. */
struct pen {
	char *base;
	uint32_t wrap; /* the area's size, less 1 */
	uint32_t at;
};

static inline void put(struct pen *pen, const void *bytes, size_t length)
{
	size_t at = pen->at & pen->wrap, room = (size_t)pen->wrap + 1 - at;

	if (length <= room) {
		memcpy(pen->base + at, bytes, length);
	} else {
		memcpy(pen->base + at, bytes, room);
		memcpy(pen->base, (const char *)bytes + room, length - room);
	}
	pen->at += (uint32_t)length;
}

static inline void pad(struct pen *pen)
{
	pen->at = GPF_ALIGN8(pen->at);
}

static inline void ensure_ready(struct gpf_producer *ring)
{
	if (!__atomic_load_n(&ring->ready, __ATOMIC_SEQ_CST))
		gpf_activate(ring);
}

void gpf_pause(struct gpf_writer *w, int full)
{
	struct gpf_producer *ring = (struct gpf_producer *)w;
	uint64_t wanted = gpf_acquire(&ring->map->wanted);
	int saved = errno;

	/* A parked reader would neither free the space that the journal holds, nor beat. */
	ensure_ready(ring);
	if (wanted <= gpf_acquire(&ring->map->tail))
		return;
	if (__atomic_exchange_n(&ring->kicked, wanted, __ATOMIC_RELAXED) != wanted)
		gpf_kick(ring);
	if (full)
		gpf_await_reader(ring, GPF_MAX_POLL_GAP / 2);
	else
		sched_yield();
	errno = saved;
}

static uint32_t record_limit(const struct gpf_producer *ring)
{
	return GPF_MAX_RECORD_SLOTS(ring->slots) * GPF_SLOT_SIZE;
}

/* The site's header, with everything cut to what the ring carries. */
static struct gpf_site measure_site(const struct gpf_producer *ring,
				    const struct gpf_site_desc *desc)
{
	struct gpf_site site = {
		.format_length = (uint32_t)gpf_clamp(
			desc->format_length, 0, gpf_clamp(record_limit(ring) / 2, 0, GPF_MAX_TEXT)),
		.line = desc->line,
		.file_length = desc->file ? (uint16_t)strnlen(desc->file, GPF_MAX_FILE) : 0,
		.nargs = (uint8_t)gpf_clamp(desc->nargs, 0, GPF_MAX_ARGS),
		.level = desc->level,
		.flags = (uint16_t)desc->flags,
		.kernel_length = desc->kernel ? (uint16_t)strnlen(desc->kernel, GPF_MAX_KERNEL) : 0,
	};

	if (site.format_length < desc->format_length)
		site.flags |= GPF_SITE_CUT;
	if (site.nargs < desc->nargs)
		site.flags |= GPF_SITE_EXCESS;
	return site;
}

static uint32_t site_size(const struct gpf_site *site)
{
	return GPF_SITE_SIZE(site->nargs, site->file_length,
			     site->format_length + site->kernel_length);
}

static void put_site(struct pen *pen, const struct gpf_site *site, const struct gpf_site_desc *desc)
{
	put(pen, site, sizeof(*site));
	if (site->nargs)
		put(pen, desc->types, site->nargs);
	if (site->file_length)
		put(pen, desc->file, site->file_length);
	put(pen, desc->format, site->format_length);
	if (site->kernel_length)
		put(pen, desc->kernel, site->kernel_length);
	pad(pen);
}

uint32_t gpf_ring_add_site(struct gpf_producer *ring, const struct gpf_site_desc *desc)
{
	struct gpf_site site = measure_site(ring, desc);
	uint64_t id = gpf_add(&ring->writer.table_used, site_size(&site));
	struct pen pen = { .wrap = UINT32_MAX, .at = (uint32_t)id };

	if (!ring->map || id + site_size(&site) > GPF_TABLE_SIZE)
		return GPF_SITE_INLINE;
	pen.base = (char *)ring->map + GPF_TABLE_OFFSET;
	put_site(&pen, &site, desc);
	return (uint32_t)id;
}

/* Returns the position of @n slots, with @pen at their start; or GPF_NO_ROOM. */
static inline uint64_t reserve(struct gpf_producer *ring, uint32_t n, struct pen *pen)
{
	uint64_t pos;

	if (!ring->map)
		return GPF_NO_ROOM;
	ensure_ready(ring);
	pos = gpf_reserve(&ring->writer, n);
	__tsan_acquire(ring->map);
	pen->base = (char *)ring->map + GPF_DATA_OFFSET(ring->slots);
	pen->wrap = ring->slots * GPF_SLOT_SIZE - 1;
	pen->at = (uint32_t)pos * GPF_SLOT_SIZE;
	return pos;
}

static inline void commit(struct gpf_producer *ring, uint64_t pos, uint32_t n)
{
	__tsan_release(ring->map);
	gpf_fence();
	gpf_commit(&ring->writer, pos, n);
	/* Again, as the readers may have been parked before the reservation: see gpf_deactivate(). */
	ensure_ready(ring);
	if (gpf_acquire(&gpf_exiting))
		gpf_drain(ring, GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED);
}

void gpf_ring_count_drops(struct gpf_producer *ring, uint64_t calls)
{
	if (!ring->map || !calls)
		return;
	gpf_drop(&ring->writer, calls, 0);
	/* Counted as activity, so that the readers look before they are parked. */
	__atomic_fetch_add(&ring->launches, 1, __ATOMIC_SEQ_CST);
	ensure_ready(ring);
}

/* Gives each string its place after @size bytes of columns, within @room. Returns the new size. */
static uint32_t place_strings(const struct gpf_site_desc *desc, unsigned int nargs,
			      const struct gpf_value *values, struct gpf_string *cells,
			      uint32_t size, uint32_t room)
{
	for (unsigned int i = 0; i < nargs; i++) {
		uint32_t length;

		if (desc->types[i] != GPF_ARG_STR)
			continue;
		cells[i] = (struct gpf_string){ size, GPF_STRING_NULL };
		if (!values[i].data)
			continue;
		length = (uint32_t)gpf_clamp(values[i].length, 0,
					     gpf_clamp(room - size, 0, GPF_MAX_TEXT));
		cells[i].length = length | (length < values[i].length ? GPF_STRING_CUT : 0);
		size += length;
	}
	return size;
}

int gpf_ring_write(struct gpf_producer *ring, const struct gpf_record *header,
		   const struct gpf_site_desc *desc, const struct gpf_value *values)
{
	unsigned int nargs = (unsigned int)gpf_clamp(desc->nargs, 0, GPF_MAX_ARGS);
	uint32_t start = sizeof(*header), size = 0, n;
	struct gpf_string strings[GPF_MAX_ARGS];
	struct gpf_record record = *header;
	struct gpf_site site = { 0 };
	bool has_strings = false;
	struct pen pen;
	uint64_t pos;

	if (header->site == GPF_SITE_INLINE) {
		site = measure_site(ring, desc);
		start += site_size(&site);
	}
	for (unsigned int i = 0; i < nargs; i++) {
		size += GPF_COLUMN_SIZE(desc->types[i], 1);
		has_strings |= desc->types[i] == GPF_ARG_STR;
	}
	if (has_strings)
		size = place_strings(desc, nargs, values, strings, size,
				     record_limit(ring) - start);
	n = (start + size + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE;
	pos = reserve(ring, n, &pen);
	if (pos == GPF_NO_ROOM) {
		gpf_ring_count_drops(ring, 1);
		return -1;
	}

	record.type = GPF_RECORD_CALL;
	record.size = sizeof(record);
	record.lanes = 1;
	put(&pen, &record, sizeof(record));
	if (header->site == GPF_SITE_INLINE)
		put_site(&pen, &site, desc);
	for (unsigned int i = 0; i < nargs; i++) {
		unsigned int cell = GPF_CELL_SIZE(desc->types[i]);
		const void *data = desc->types[i] == GPF_ARG_STR ? &strings[i] : values[i].data;

		/* The common sizes are spelled out so that they become single moves. */
		if (cell == 8)
			put(&pen, data, 8);
		else if (cell == 4)
			put(&pen, data, 4);
		else
			put(&pen, data, cell);
		pad(&pen);
	}
	for (unsigned int i = 0; has_strings && i < nargs; i++)
		if (desc->types[i] == GPF_ARG_STR && values[i].data)
			put(&pen, values[i].data, strings[i].length & ~GPF_STRING_CUT);
	commit(ring, pos, n);
	return 0;
}

void gpf_stamp(const struct gpf_producer *ring, struct gpf_record *header)
{
	if (!thread_id)
		thread_id = (uint32_t)gettid();
	header->thread = thread_id;
	/* Reading the clock costs as much as all the rest of a call. */
	header->time = ring->timed ? gpf_now(CLOCK_REALTIME) : 0;
}

void gpf_write_forget(void)
{
	thread_id = 0;
}

static inline void prefetch_for_write(const void *address)
{
#ifdef __x86_64__
	/* The builtin fetches only for reading, unless the build is for a newer CPU. */
	__asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
	__builtin_prefetch(address, 1);
#endif
}

int gpf_write_scalars(struct gpf_producer *ring, uint32_t site, const uint8_t *types,
		      unsigned int nargs, va_list args)
{
	struct gpf_record *record;
	struct pen pen;
	uint64_t pos = reserve(ring, 1, &pen), *cells;

	if (pos == GPF_NO_ROOM) {
		gpf_ring_count_drops(ring, 1);
		return -1;
	}
	/* The next reservation is an atomic operation, which waits for these stores to land. */
	if (pos + PREFETCH_SLOTS < gpf_load(&ring->writer.tail) + ring->slots) {
		const char *ahead =
			pen.base + ((pen.at + PREFETCH_SLOTS * GPF_SLOT_SIZE) & pen.wrap);

		prefetch_for_write(ahead);
		prefetch_for_write(ahead + GPF_SLOT_SIZE / 2);
		prefetch_for_write(gpf_tag_at(ring->map, ring->slots, pos + PREFETCH_SLOTS));
	}
	record = (struct gpf_record *)(pen.base + (pen.at & pen.wrap));
	*record = (struct gpf_record){
		.type = GPF_RECORD_CALL, .size = sizeof(*record), .site = site, .lanes = 1
	};
	gpf_stamp(ring, record);
	cells = (uint64_t *)(record + 1);
	for (unsigned int i = 0; i < nargs; i++) {
		if (types[i] == GPF_ARG_F64)
			memcpy(&cells[i], &(double){ va_arg(args, double) }, sizeof(double));
		else
			cells[i] =
				types[i] & 1 ? va_arg(args, uint64_t) : va_arg(args, unsigned int);
	}
	commit(ring, pos, 1);
	return 0;
}

int gpf_ring_relay(struct gpf_producer *ring, const struct gpf_record *record, size_t size)
{
	uint32_t n = (uint32_t)((size + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE);
	uint64_t pos = GPF_NO_ROOM;
	struct pen pen;

	if (size <= record_limit(ring))
		pos = reserve(ring, n, &pen);
	if (pos == GPF_NO_ROOM) {
		gpf_ring_count_drops(ring, (uint64_t)__builtin_popcountll(record->lanes));
		return -1;
	}
	put(&pen, record, size);
	commit(ring, pos, n);
	return 0;
}
