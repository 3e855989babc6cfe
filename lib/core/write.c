// SPDX-License-Identifier: MIT
/* Writes records from host threads: for print.c, the relay, the vendor drain and the RPC server. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/reserve.h>

#include "base/seal.h"
#include "core/printed.h"
#include "core/producer.h"

/* How many slots ahead of its record a writer starts taking cache lines back from the reader. */
#define PREFETCH_SLOTS 16
#define DAEMON_POLL (250 * GPF_US)
/* A longer record for a recorder is not put together on the stack. */
#define DRAFT_SIZE 1024u

static __thread uint32_t thread_id __attribute__((tls_model("initial-exec")));

/* A place to write in the data area or the table. It wraps at the end of that area. */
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

static inline void ensure_busy(struct gpf_producer *ring)
{
	if (!gpf_is_busy(ring))
		gpf_activate(ring);
}

/* Returns false if the space that writers want has been freed already. */
static bool urge_reader(struct gpf_producer *ring)
{
	uint64_t wanted = gpf_acquire(&ring->map->wanted);

	/* An idle reader would neither free the space that the journal holds, nor show a heartbeat. */
	ensure_busy(ring);
	gpf_local_heartbeat(ring);
	if (wanted <= gpf_acquire(&ring->map->tail))
		return false;
	if (__atomic_exchange_n(&ring->kicked, wanted, __ATOMIC_RELAXED) != wanted)
		gpf_kick_lead(ring);
	return true;
}

void gpf_ring_ask_for_room(struct gpf_producer *ring, uint64_t tail)
{
	gpf_release(&ring->map->wanted, tail + 1);
	urge_reader(ring);
}

void gpf_pause(struct gpf_writer *w, int full)
{
	struct gpf_producer *ring = (struct gpf_producer *)w;
	uint32_t seen = gpf_acquire(&ring->woken);

	/* A signal's handler has forked during this wait, and the child has no reader. */
	if (!gpf_is_ours(ring)) {
		w->patience = 0;
		return;
	}
	if (!urge_reader(ring))
		return;
	/* Only the local reader can end the sleep early. */
	if (full)
		gpf_futex_wait(&ring->woken, seen,
			       gpf_has_reader(ring, GPF_READER_LOCAL) ? GPF_MAX_POLL_GAP / 2 :
									DAEMON_POLL);
	else
		sched_yield();
}

/* One thread polls for space and the others sleep, so that waiting costs no more with many. */
__attribute__((noinline)) static uint64_t wait_for_room(struct gpf_producer *ring, uint32_t n)
{
	/* The lock fails in a signal's handler that has interrupted its holder. */
	bool locked =
		!(ring->writer.flags & GPF_WRITER_DROP) && !pthread_mutex_lock(&ring->room_lock);
	uint64_t pos = gpf_reserve_slowly(&ring->writer, n);

	if (locked)
		pthread_mutex_unlock(&ring->room_lock);
	return pos;
}

static uint32_t record_limit(uint32_t slots)
{
	return GPF_MAX_RECORD_SLOTS(slots) * GPF_SLOT_SIZE;
}

/* The site's header, with everything cut to what the ring carries. */
static struct gpf_site measure_site(uint32_t slots, const struct gpf_site_desc *desc)
{
	struct gpf_site site = {
		.format_length =
			(uint32_t)gpf_clamp(desc->format_length, 0,
					    gpf_clamp(record_limit(slots) / 2, 0, GPF_MAX_TEXT)),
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
	struct gpf_site site = measure_site(ring->slots, desc);
	uint64_t id = gpf_add(&ring->writer.table_used, site_size(&site));
	struct pen pen = { .wrap = UINT32_MAX, .at = (uint32_t)id };

	if (!gpf_is_ours(ring) || id + site_size(&site) > GPF_TABLE_SIZE)
		return GPF_SITE_INLINE;
	pen.base = (char *)ring->map + GPF_TABLE_OFFSET;
	put_site(&pen, &site, desc);
	return (uint32_t)id;
}

int gpf_pack_site(uint32_t slots, const struct gpf_site_desc *desc, struct gpf_text *to)
{
	struct gpf_site site = measure_site(slots, desc);
	struct pen pen = { .wrap = UINT32_MAX };

	if (gpf_text_reserve(to, site_size(&site)))
		return -ENOMEM;
	pen.base = memset(to->data + to->length, 0, site_size(&site));
	put_site(&pen, &site, desc);
	to->length += pen.at;
	return 0;
}

/* Returns the position of @n slots, with @pen at their start; or GPF_NO_ROOM. */
static inline uint64_t reserve(struct gpf_producer *ring, uint32_t n, struct pen *pen)
{
	uint64_t pos;

	if (!gpf_is_ours(ring))
		return GPF_NO_ROOM;
	ensure_busy(ring);
	pos = ring->recorder ? gpf_add(&ring->writer.head, n) : gpf_try_reserve(&ring->writer, n);
	if (pos == GPF_NO_ROOM)
		pos = wait_for_room(ring, n);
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
	/* Again, as the ring may have gone idle before the reservation: see gpf_deactivate(). */
	ensure_busy(ring);
	if (gpf_acquire(&gpf_exiting))
		gpf_drain(ring, GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED);
}

void gpf_ring_count_drops(struct gpf_producer *ring, uint64_t calls)
{
	if (!calls || !gpf_is_ours(ring))
		return;
	gpf_drop(&ring->writer, calls, 0);
	/* Counted as activity, so that the readers look before the ring goes idle. */
	__atomic_fetch_add(&ring->launches, 1, __ATOMIC_SEQ_CST);
	ensure_busy(ring);
}

/* A call's columns and strings, and where each string goes. */
struct body {
	const uint8_t *types;
	const struct gpf_value *values;
	unsigned int nargs;
	bool has_strings;
	struct gpf_string strings[GPF_MAX_ARGS];
};

/* Fills in @body, cutting its strings to fit in @room. Returns its size. */
static inline uint32_t measure_body(struct body *body, const struct gpf_site_desc *desc,
				    const struct gpf_value *values, uint32_t room)
{
	uint32_t size = 0;

	body->types = desc->types;
	body->values = values;
	body->nargs = (unsigned int)gpf_clamp(desc->nargs, 0, GPF_MAX_ARGS);
	body->has_strings = false;
	for (unsigned int i = 0; i < body->nargs; i++) {
		size += GPF_COLUMN_SIZE(desc->types[i], 1);
		body->has_strings |= desc->types[i] == GPF_ARG_STR;
	}
	for (unsigned int i = 0; body->has_strings && i < body->nargs; i++) {
		uint32_t length;

		if (desc->types[i] != GPF_ARG_STR)
			continue;
		body->strings[i] = (struct gpf_string){ size, GPF_STRING_NULL };
		if (!values[i].data)
			continue;
		length = (uint32_t)gpf_clamp(values[i].length, 0,
					     gpf_clamp(room - size, 0, GPF_MAX_TEXT));
		body->strings[i].length = length | (length < values[i].length ? GPF_STRING_CUT : 0);
		size += length;
	}
	return size;
}

static inline void put_body(struct pen *pen, const struct body *body)
{
	for (unsigned int i = 0; i < body->nargs; i++) {
		unsigned int cell = GPF_CELL_SIZE(body->types[i]);
		const void *data =
			body->types[i] == GPF_ARG_STR ? &body->strings[i] : body->values[i].data;

		/* The common sizes are spelled out so that they become single moves. */
		if (cell == 8)
			put(pen, data, 8);
		else if (cell == 4)
			put(pen, data, 4);
		else
			put(pen, data, cell);
		pad(pen);
	}
	for (unsigned int i = 0; body->has_strings && i < body->nargs; i++)
		if (body->types[i] == GPF_ARG_STR && body->values[i].data)
			put(pen, body->values[i].data, body->strings[i].length & ~GPF_STRING_CUT);
}

int gpf_pack_body(struct gpf_text *text, const struct gpf_site_desc *desc,
		  const struct gpf_value *values)
{
	struct body body;
	uint32_t size = measure_body(&body, desc, values, UINT32_MAX);

	text->length = 0;
	if (gpf_text_reserve(text, GPF_ALIGN8(size) + GPF_SLOT_SIZE))
		return -ENOMEM;
	put_body(&(struct pen){ text->data, UINT32_MAX, 0 }, &body);
	text->length = size;
	return 0;
}

/* A call that has been measured. */
struct call {
	struct gpf_record header;
	struct gpf_site site; /* if it is inline */
	const struct gpf_site_desc *desc;
	struct body body;
	uint32_t size;
};

/* All that follows its header. */
static inline void put_call(struct pen *pen, const struct call *call)
{
	if (call->header.site == GPF_SITE_INLINE)
		put_site(pen, &call->site, call->desc);
	put_body(pen, &call->body);
}

/*
 * Writes @header and a @body of whole words to a recorder. They are summed outside the ring, where
 * a writer that is a lap behind cannot change them. @sum is the body's.
 */
__attribute__((always_inline)) static inline int write_sealed(struct gpf_producer *ring,
							      const struct gpf_record *header,
							      const void *body, uint32_t size,
							      uint32_t sum)
{
	uint32_t n = (GPF_RECORDER_HEADER + size + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE;
	uint64_t words[GPF_RECORDER_HEADER / 8], *start, pos;
	const uint32_t seal = sizeof(*header) / 8;
	struct pen pen;

	memcpy(words, header, sizeof(*header));
	/*
	 * Here a record is one call, and mostly one slot. So calls are counted as the position less the
	 * extra slots, which spares most an atomic operation. Those go first, so it is never too high.
	 */
	if (n > 1)
		gpf_add(&ring->extra_slots, n - 1);
	pos = reserve(ring, n, &pen);
	if (pos == GPF_NO_ROOM)
		return -1;
	words[seal + 1] = pos + n - 1 - gpf_clamp(gpf_load(&ring->extra_slots), 0, pos + n - 1);
	start = (uint64_t *)(pen.base + (pen.at & pen.wrap));
#pragma GCC unroll 8
	for (uint32_t i = 0; i < GPF_ARRAY_SIZE(words); i++) {
		if (i == seal)
			continue;
		start[i] = words[i];
		sum += gpf_mixed_wide(words[i], 8 * i);
	}
	*(struct gpf_seal *)(start + seal) = (struct gpf_seal){ size, sum + (uint32_t)pos };
	pen.at += GPF_RECORDER_HEADER;
	for (uint32_t at = 0; at < size; at += 8, pen.at += 8)
		memcpy(pen.base + (pen.at & pen.wrap), (const char *)body + at, 8);
	commit(ring, pos, n | GPF_TAG_SEALED);
	return 0;
}

/* A signal's handler may come here, so a long record's draft is mapped and not allocated. */
__attribute__((noinline)) static int record_call(struct gpf_producer *ring, const struct call *call)
{
	uint32_t size = GPF_ALIGN8(call->size) - GPF_RECORDER_HEADER;
	__u64 small[DRAFT_SIZE / 8];
	void *draft = size <= DRAFT_SIZE ? memset(small, 0, size) :
					   mmap(NULL, size, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int result;

	if (draft == MAP_FAILED) {
		gpf_ring_count_drops(ring, 1);
		return -1;
	}
	put_call(&(struct pen){ draft, UINT32_MAX, 0 }, call);
	result = write_sealed(ring, &call->header, draft, size,
			      gpf_seal_sum(draft, GPF_RECORDER_HEADER, size));
	if (size > DRAFT_SIZE)
		munmap(draft, size);
	return result;
}

int gpf_ring_write(struct gpf_producer *ring, const struct gpf_record *header,
		   const struct gpf_site_desc *desc, const struct gpf_value *values)
{
	gpf_hide_accesses();
	struct call call;
	struct pen pen;
	uint64_t pos;
	uint32_t n;

	call.desc = desc;
	call.header = *header;
	call.header.type = GPF_RECORD_CALL;
	call.header.lanes = 1;
	call.size = call.header.size = ring->recorder ? GPF_RECORDER_HEADER : sizeof(*header);
	call.site = header->site == GPF_SITE_INLINE ? measure_site(ring->slots, desc) :
						      (struct gpf_site){ 0 };
	if (header->site == GPF_SITE_INLINE)
		call.size += site_size(&call.site);
	call.size += measure_body(&call.body, desc, values, record_limit(ring->slots) - call.size);
	if (ring->recorder)
		return record_call(ring, &call);
	n = (call.size + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE;
	pos = reserve(ring, n, &pen);
	if (pos == GPF_NO_ROOM) {
		gpf_ring_count_drops(ring, 1);
		return -1;
	}
	put(&pen, &call.header, sizeof(call.header));
	put_call(&pen, &call);
	commit(ring, pos, n);
	return 0;
}

int gpf_ring_write_text(struct gpf_producer *ring, const struct gpf_record *header,
			const struct gpf_site_desc *site, const char *text, size_t length)
{
	size_t room = gpf_clamp(record_limit(ring->slots) - GPF_SLOT_SIZE, 0, GPF_MAX_TEXT);
	struct gpf_site_desc one_string = *site;

	one_string.nargs = 1;
	for (size_t at = 0; at < length; at += room) {
		struct gpf_value value = { text + at, gpf_clamp(length - at, 0, room) };

		if (gpf_ring_write(ring, header, &one_string, &value))
			return -1;
	}
	return 0;
}

uint32_t gpf_thread_id(void)
{
	if (!thread_id)
		thread_id = (uint32_t)gettid();
	return thread_id;
}

void gpf_stamp(struct gpf_record *header, bool timed)
{
	header->thread = gpf_thread_id();
	/* Reading the clock costs as much as all the rest of a call. */
	header->time = timed ? gpf_now(CLOCK_REALTIME) : 0;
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

__attribute__((noinline)) static int record_scalars(struct gpf_producer *ring, uint32_t site,
						    const uint64_t *cells, unsigned int nargs)
{
	struct gpf_record header = {
		.type = GPF_RECORD_CALL, .size = GPF_RECORDER_HEADER, .site = site, .lanes = 1
	};
	uint32_t sum = 0;

	gpf_stamp(&header, ring->timed);
	for (unsigned int i = 0; i < nargs; i++)
		sum += gpf_mixed_wide(cells[i], GPF_RECORDER_HEADER + 8 * i);
	return write_sealed(ring, &header, cells, 8 * nargs, sum);
}

int gpf_write_scalars(struct gpf_producer *ring, uint32_t site, const uint64_t *cells,
		      unsigned int nargs)
{
	struct gpf_record *record;
	struct pen pen;
	uint64_t pos;

	if (ring->recorder)
		return record_scalars(ring, site, cells, nargs);
	pos = reserve(ring, 1, &pen);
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
	gpf_stamp(record, ring->timed);
	for (unsigned int i = 0; i < nargs; i++)
		((uint64_t *)(record + 1))[i] = cells[i];
	commit(ring, pos, 1);
	return 0;
}

int gpf_ring_relay(struct gpf_producer *ring, const struct gpf_record *record, size_t size)
{
	uint32_t n = (uint32_t)((size + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE);
	uint64_t pos = GPF_NO_ROOM;
	struct pen pen;

	if (size <= record_limit(ring->slots))
		pos = reserve(ring, n, &pen);
	if (pos == GPF_NO_ROOM) {
		gpf_ring_count_drops(ring, (uint64_t)__builtin_popcountll(record->lanes));
		return -1;
	}
	put(&pen, record, size);
	commit(ring, pos, n);
	return 0;
}
