// SPDX-License-Identifier: MIT
/* Moves records to the real ring. A faulty kernel can write anything, so sizes are checked. */
#include <string.h>
#include <unistd.h>

#include "opencl/relay.h"

/* Nothing waits between reserve and commit, so this covers a kernel that is switched out. */
#define GAP_PATIENCE_NS GPF_SECOND

/* Returns the slots of the record that is committed at @pos, or 0. */
static uint32_t committed(const struct gpf_cl_relay *relay, uint64_t pos)
{
	/* Pairs with the fence before gpf_commit(). */
	uint64_t tag = gpf_acquire(gpf_tag_at((struct gpf_ring *)relay->ring, relay->slots, pos));

	if (!GPF_TAG_NAMES(tag, pos) || GPF_TAG_SLOTS(tag) > GPF_MAX_RECORD_SLOTS(relay->slots))
		return 0;
	return GPF_TAG_SLOTS(tag);
}

/* The two tables are kept alike, so that a record's site needs no change. */
static void pass_site(struct gpf_cl_relay *relay, uint32_t id)
{
	uint8_t *table = (uint8_t *)gpf_ring_map(relay->target->ring) + GPF_TABLE_OFFSET;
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

static void pass_record(struct gpf_cl_relay *relay, uint32_t slots)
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
	pass_site(relay, record->site);
	gpf_ring_relay(relay->target->ring, record, size);
}

static void pass_drops(struct gpf_cl_relay *relay)
{
	uint64_t total = gpf_dropped((struct gpf_ring *)relay->ring);

	if (total > relay->dropped) {
		gpf_ring_count_drops(relay->target->ring, total - relay->dropped);
		relay->dropped = total;
	}
}

/* The position of the last committed record, or the tail. */
static uint64_t last_committed(const struct gpf_cl_relay *relay)
{
	uint64_t pos = relay->tail + relay->slots - 1;

	while (pos > relay->tail && !committed(relay, pos))
		pos--;
	return pos;
}

bool gpf_cl_relay_run(struct gpf_cl_relay *relay, enum gpf_cl_gaps gaps)
{
	bool mapped = relay->buffer;
	uint64_t start = relay->tail, deadline = 0;
	/* Whatever is due lies within one lap, however fast other kernels write. */
	uint64_t end = mapped ? start + relay->slots : gpf_cl_relay_fetch(relay);
	uint64_t due = gaps == GPF_CL_GAPS_STOP ? start : last_committed(relay);

	while (relay->tail < end) {
		uint32_t slots = committed(relay, relay->tail);

		if (slots) {
			pass_record(relay, slots);
			relay->tail += slots;
			if (mapped)
				gpf_cl_relay_free_slots(relay);
			/* After a crash, one wait does for all the gaps. */
			if (gaps != GPF_CL_GAPS_DEAD)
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
				gpf_cl_relay_fetch(relay);
		} else if (gaps == GPF_CL_GAPS_DEAD) {
			relay->tail++;
		} else {
			break;
		}
	}
	pass_drops(relay);
	if (relay->tail == start)
		return false;
	gpf_cl_relay_free_slots(relay);
	return true;
}
