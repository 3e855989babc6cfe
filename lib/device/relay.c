// SPDX-License-Identifier: MIT
/*
 * The relay, for devices that cannot write the ring's pages. Their kernels write a second ring in
 * the driver's memory, and the relay moves its records to the real one: on a thread of its own,
 * and after each wait. A faulty kernel can write anything, so sizes are checked.
 */
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "device/private.h"

/* Nothing waits between reserve and commit, so this covers a kernel that is switched out. */
#define GAP_PATIENCE_NS GPF_SECOND
#define IDLE_POLL_US 200

struct gpf_relay {
	struct gpf_device *device;
	struct gpf_producer *to;
	pthread_t thread;
	pthread_cond_t launched; /* with the device's lock, which guards stopping too */
	bool stopping;

	pthread_mutex_t lock; /* one thread at a time relays */
	bool mapped;
	uint8_t *ring; /* the mapping, or the host's copy */
	uint64_t address; /* of the ring on the device */
	uint32_t slots;
	uint64_t tail;
	uint64_t dropped; /* the count that has been passed on */
	bool known[GPF_TABLE_SIZE / 8]; /* sites that have been passed on */
	_Alignas(8) uint8_t whole[]; /* room for a record that wraps */
};

/* What to do at a slot that is reserved but not committed. */
enum gaps {
	GAPS_STOP, /* nothing behind it is due yet */
	GAPS_WAIT, /* an ended kernel's records may lie behind it */
	GAPS_DEAD, /* its kernel may have crashed */
};

static void fetch_bytes(struct gpf_relay *relay, uint64_t offset, uint64_t size)
{
	if (size)
		relay->device->backend->fetch(relay->device, relay->ring + offset,
					      relay->address + offset, size);
}

/* Fetches the entries of @count slots from the tail on, in the array at @offset. */
static void fetch_slots(struct gpf_relay *relay, uint64_t offset, size_t each, uint64_t count)
{
	uint64_t first = relay->tail & (relay->slots - 1);
	uint64_t before_end = gpf_clamp(count, 0, relay->slots - first);

	fetch_bytes(relay, offset + first * each, before_end * each);
	fetch_bytes(relay, offset, (count - before_end) * each);
}

/* Brings the host's copy up to date. Returns the position up to which slots are reserved. */
static uint64_t fetch(struct gpf_relay *relay)
{
	uint64_t head = gpf_fetch_head(relay->device);

	if (head <= relay->tail || head - relay->tail > relay->slots)
		return relay->tail;
	/* Tags first: another queue's kernel may be running, and it stores a record's tag last. */
	fetch_slots(relay, GPF_TAGS_OFFSET, sizeof(uint64_t), head - relay->tail);
	fetch_slots(relay, GPF_DATA_OFFSET(relay->slots), GPF_SLOT_SIZE, head - relay->tail);
	fetch_bytes(relay, GPF_DROPS_OFFSET, GPF_TAGS_OFFSET - GPF_DROPS_OFFSET);
	return head;
}

/* Gives the slots before the tail back to the kernels. */
static void free_slots(struct gpf_relay *relay)
{
	struct gpf_device *device = relay->device;

	/* Pairs with the acquire in gpf_poll(). */
	if (relay->mapped)
		gpf_release(&((struct gpf_ring *)relay->ring)->tail, relay->tail);
	else
		device->backend->copy(device, device->state + offsetof(struct gpf_writer, tail),
				      &relay->tail, sizeof(relay->tail));
}

/* Returns the slots of the record that is committed at @pos, or 0. */
static uint32_t committed(const struct gpf_relay *relay, uint64_t pos)
{
	/* Pairs with the fence before gpf_commit(). */
	uint64_t tag = gpf_acquire(gpf_tag_at((struct gpf_ring *)relay->ring, relay->slots, pos));

	if (!GPF_TAG_NAMES(tag, pos) || GPF_TAG_SLOTS(tag) > GPF_MAX_RECORD_SLOTS(relay->slots))
		return 0;
	return GPF_TAG_SLOTS(tag);
}

/* The two tables are kept alike, so that a record's site needs no change. */
static void pass_site(struct gpf_relay *relay, uint32_t id)
{
	uint8_t *table = (uint8_t *)gpf_ring_map(relay->to) + GPF_TABLE_OFFSET;
	const uint8_t *from = relay->ring + GPF_TABLE_OFFSET;
	struct gpf_site site;
	uint32_t size;

	if (id > GPF_TABLE_SIZE - sizeof(site) || relay->known[id / 8])
		return;
	memcpy(&site, from + id, sizeof(site));
	size = GPF_SITE_SIZE(site.nargs, site.file_length, site.format_length + site.kernel_length);
	if (size <= GPF_TABLE_SIZE - id)
		memcpy(table + id, from + id, size);
	relay->known[id / 8] = true;
}

static void pass_record(struct gpf_relay *relay, uint32_t slots)
{
	const uint8_t *data = relay->ring + GPF_DATA_OFFSET(relay->slots);
	size_t start = (relay->tail & (relay->slots - 1)) * GPF_SLOT_SIZE;
	size_t before_end = (size_t)relay->slots * GPF_SLOT_SIZE - start;
	size_t size = (size_t)slots * GPF_SLOT_SIZE;
	const struct gpf_record *record = (const struct gpf_record *)(data + start);

	if (size > before_end) {
		memcpy(mempcpy(relay->whole, record, before_end), data, size - before_end);
		record = (const struct gpf_record *)relay->whole;
	}
	if (!relay->device->backend->adds_sites)
		pass_site(relay, record->site);
	gpf_ring_relay(relay->to, record, size);
}

static void pass_drops(struct gpf_relay *relay)
{
	uint64_t total = gpf_dropped((struct gpf_ring *)relay->ring);

	if (total > relay->dropped) {
		gpf_ring_count_drops(relay->to, total - relay->dropped);
		relay->dropped = total;
	}
}

/* The position of the last committed record, or the tail. */
static uint64_t last_committed(const struct gpf_relay *relay)
{
	uint64_t pos = relay->tail + relay->slots - 1;

	/* Such a back end asks at every wait, so the search must be short. */
	if (relay->device->backend->unordered)
		pos = gpf_clamp(gpf_fetch_head(relay->device), relay->tail, pos);
	while (pos > relay->tail && !committed(relay, pos))
		pos--;
	return pos;
}

/* Returns whether there were any records. */
static bool pass_records(struct gpf_relay *relay, enum gaps gaps)
{
	bool mapped = relay->mapped;
	uint64_t start = relay->tail, deadline = 0;
	/* Whatever is due lies within one lap, however fast other kernels write. */
	uint64_t end = mapped ? start + relay->slots : fetch(relay);
	uint64_t due = gaps == GAPS_STOP ? start : last_committed(relay);

	while (relay->tail < end) {
		uint32_t slots = committed(relay, relay->tail);

		if (slots) {
			pass_record(relay, slots);
			relay->tail += slots;
			if (mapped)
				free_slots(relay);
			/* After a crash, one wait does for all the gaps. */
			if (gaps != GAPS_DEAD)
				deadline = 0;
			continue;
		}
		if (relay->tail >= due)
			break;
		if (!deadline)
			deadline = gpf_now(CLOCK_MONOTONIC) + GAP_PATIENCE_NS;
		if (gpf_now(CLOCK_MONOTONIC) < deadline) {
			usleep(50);
			if (!mapped)
				fetch(relay);
		} else if (gaps == GAPS_DEAD) {
			relay->tail++;
		} else {
			break;
		}
	}
	pass_drops(relay);
	if (relay->tail == start)
		return false;
	free_slots(relay);
	return true;
}

/* Returns whether there were any records. */
static bool collect(struct gpf_relay *relay, bool all)
{
	struct gpf_markers ended = TAILQ_HEAD_INITIALIZER(ended);
	struct gpf_device *device = relay->device;
	bool crashed = false, moved = false, unfinished;
	enum gaps gaps = GAPS_STOP;
	unsigned int count;

	pthread_mutex_lock(&relay->lock);
	pthread_mutex_lock(&device->lock);
	count = gpf_markers_poll(device, &ended, &crashed);
	unfinished = !TAILQ_EMPTY(&device->markers);
	pthread_mutex_unlock(&device->lock);
	if ((count || all) && gpf_acquire(&device->running) > count)
		gaps = GAPS_WAIT;
	if (count || relay->mapped)
		moved = pass_records(relay, crashed ? GAPS_DEAD : gaps);
	gpf_release(&gpf_ring_map(relay->to)->unrelayed, unfinished);
	__atomic_sub_fetch(&device->running, count, __ATOMIC_SEQ_CST);
	pthread_mutex_unlock(&relay->lock);
	gpf_markers_free(device, &ended);
	return moved;
}

void gpf_relay_collect(struct gpf_relay *relay, bool all)
{
	/* A fetch is a command, which a callback must not wait for. */
	if (relay && gpf_acquire(&relay->device->running) && (relay->mapped || !gpf_in_callback))
		collect(relay, all);
}

static void *run(void *data)
{
	struct gpf_relay *relay = data;
	struct gpf_device *device = relay->device;

	for (;;) {
		bool stopping;

		pthread_mutex_lock(&device->lock);
		while (!(stopping = relay->stopping) && TAILQ_EMPTY(&device->markers))
			pthread_cond_wait(&relay->launched, &device->lock);
		pthread_mutex_unlock(&device->lock);
		if (stopping)
			return NULL;
		/* Even in a flood, it leaves the lock for long enough to let a wait have it. */
		usleep(collect(relay, false) ? 1 : IDLE_POLL_US);
	}
}

void gpf_relay_wake(struct gpf_relay *relay)
{
	if (relay)
		pthread_cond_signal(&relay->launched);
}

void gpf_relay_stop(struct gpf_relay *relay)
{
	if (!relay || relay->stopping)
		return;
	gpf_relay_collect(relay, false);
	pthread_mutex_lock(&relay->device->lock);
	relay->stopping = true;
	pthread_mutex_unlock(&relay->device->lock);
	gpf_relay_wake(relay);
	pthread_join(relay->thread, NULL);
}

void gpf_relay_free(struct gpf_relay *relay)
{
	if (relay && !relay->mapped)
		free(relay->ring);
	free(relay);
}

bool gpf_device_relay(struct gpf_device *device, struct gpf_producer *ring,
		      struct gpf_writer *writer, void *mapping)
{
	size_t largest = (size_t)GPF_MAX_RECORD_SLOTS(writer->slots) * GPF_SLOT_SIZE;
	size_t header = GPF_DATA_OFFSET(writer->slots);
	struct gpf_relay *relay = calloc(1, sizeof(*relay) + largest);

	if (!relay)
		return false;
	relay->device = device;
	relay->to = ring;
	relay->mapped = mapping;
	relay->ring = mapping ?: calloc(1, GPF_DONE_OFFSET(writer->slots));
	relay->address = writer->ring;
	relay->slots = writer->slots;
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->launched, NULL);
	if (mapping) {
		memset(mapping, 0, header);
		/* The relay drops when the real reader is silent, so kernels need not time it. */
		writer->patience = UINT64_MAX;
		writer->flags |= GPF_WRITER_WATCHDOG;
	}
	if (!relay->ring ||
	    (!mapping && device->backend->copy(device, relay->address, relay->ring, header)) ||
	    gpf_thread_start(&relay->thread, "relay", run, relay)) {
		gpf_relay_free(relay);
		return false;
	}
	device->relay = relay;
	return true;
}
