// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Slots that a device writes by DMA. They are apart from the history, which gets a copy of each
 * record once it has landed. So a claim that never ends costs only its own slots, and a device
 * that goes astray can damage no line that is already logged.
 */
#include "log.h"

#include <linux/bitmap.h>
#include <linux/dma-mapping.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

/*
 * An open claim's state is its tag. gpuprintf_log_finish() may race with one who collects the
 * record, and neither can wait. They add these flags, which a tag's length never reaches.
 */
#define GPF_CLAIM_TAKEN 0x4000 /* whoever sets this copies the record */
#define GPF_CLAIM_LEFT 0x8000 /* one of the two is done, so the other frees the slots */
#define GPF_CLAIM_FLAGS (GPF_CLAIM_TAKEN | GPF_CLAIM_LEFT)

/* gpf_claims_release() undoes as much as succeeded. */
int gpf_claims_init(struct gpf_log *log)
{
	struct gpf_claims *claims = &log->claims;
	u32 slots = log->ring->slots, limit;
	struct sg_dma_page_iter iter;
	struct sg_table *table;
	struct gpf_kring *ring;
	unsigned long i = 0;

	ring = gpf_kring_new(slots, log->ring->readers, log->ring->owner.comm, &limit);
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	claims->ring = ring;
	claims->page_addresses = kvcalloc(ring->nr_pages, sizeof(dma_addr_t), GFP_KERNEL);
	claims->states = kvcalloc(slots, sizeof(*claims->states), GFP_KERNEL);
	claims->held = bitmap_zalloc(slots, GFP_KERNEL);
	if (!claims->page_addresses || !claims->states || !claims->held)
		return -ENOMEM;

	table = gpf_kring_map_dma(ring, log->dev, DMA_BIDIRECTIONAL);
	if (IS_ERR(table))
		return PTR_ERR(table);
	claims->table = table;
	for_each_sgtable_dma_page(table, &iter, 0) claims->page_addresses[i++] =
		sg_page_iter_dma_address(&iter);
	return 0;
}

void gpf_claims_release(struct gpf_log *log)
{
	struct gpf_claims *claims = &log->claims;

	if (claims->table)
		gpf_kring_unmap_dma(log->dev, claims->table, DMA_BIDIRECTIONAL);
	if (claims->ring)
		gpf_kring_put(claims->ring);
	kvfree(claims->page_addresses);
	kvfree(claims->states);
	bitmap_free(claims->held);
	memset(claims, 0, sizeof(*claims));
}

static dma_addr_t gpf_claims_address(const struct gpf_claims *claims, size_t offset)
{
	return claims->page_addresses[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

static void gpf_claims_free(struct gpf_claims *claims, u32 first, u32 slots)
{
	while (slots--)
		clear_bit_unlock(first + slots, claims->held);
}

/* Holds @slots free ones in a row, at @first or later. Returns where, or -ENOSPC. */
static long gpf_claims_hold(struct gpf_claims *claims, unsigned long first, u32 slots)
{
	unsigned long total = claims->ring->slots;
	u32 got;

	for (;; first += got + 1) {
		first = bitmap_find_next_zero_area(claims->held, total, first, slots, 0);
		if (first >= total)
			return -ENOSPC;
		for (got = 0; !test_and_set_bit_lock(first + got, claims->held);) {
			if (++got == slots)
				return first;
		}
		gpf_claims_free(claims, first, got);
	}
}

int gpuprintf_log_claim(struct gpuprintf_log *public, size_t size, struct gpuprintf_claim *claim)
{
	struct gpf_log *log = gpf_log_of(public);
	struct gpf_claims *claims = &log->claims;
	struct gpf_kring *ring = claims->ring;
	long first;

	if (!ring || size < sizeof(struct gpf_record) ||
	    size > GPF_MAX_RECORD_SLOTS(ring->slots) * GPF_SLOT_SIZE)
		return -EINVAL;
	claim->slots = gpf_slots_for(size);
	first = gpf_claims_hold(claims, READ_ONCE(claims->next), claim->slots);
	if (first < 0)
		first = gpf_claims_hold(claims, 0, claim->slots);
	if (first < 0) {
		gpf_log_drop(log);
		return first;
	}
	WRITE_ONCE(claims->next, (first + claim->slots) & (ring->slots - 1));

	/* A lap for each claim, so that no two have the same tag. */
	claim->position = atomic64_inc_return(&claims->count) * ring->slots + first;
	claim->tag = GPF_TAG(claim->position, claim->slots);
	claim->tag_address = gpf_claims_address(claims, gpf_tag_offset(ring, first));
	atomic64_set_release(&claims->states[first], claim->tag);
	gpf_feed_wake(log);
	return 0;
}
EXPORT_SYMBOL_GPL(gpuprintf_log_claim);

dma_addr_t gpuprintf_log_slot_address(const struct gpuprintf_log *public, u64 position)
{
	const struct gpf_claims *claims = &gpf_log_of(public)->claims;

	return gpf_claims_address(claims, gpf_slot_offset(claims->ring, position));
}
EXPORT_SYMBOL_GPL(gpuprintf_log_slot_address);

static bool gpf_has_landed(const struct gpf_claims *claims, u32 first, u64 tag)
{
	bool landed = READ_ONCE(*gpf_kring_tag(claims->ring, first)) == tag;

	/* The device wrote the record before the tag. */
	dma_rmb();
	return landed;
}

/* A record that is too damaged to have a level is left for the reader to count. */
static int gpf_device_level(const struct gpf_kring *ring, u32 first, u32 size)
{
	const struct gpf_record *record = gpf_kring_slot(ring, first);
	u32 at = READ_ONCE(record->size) + offsetof(struct gpf_site, level);
	const u8 *slot;

	if (at >= size)
		return GPF_LEVEL_INFO;
	slot = gpf_kring_slot(ring, first + at / GPF_SLOT_SIZE);
	return READ_ONCE(slot[at % GPF_SLOT_SIZE]);
}

static void gpf_copy_record(struct gpf_log *log, u32 first, u32 slots)
{
	const struct gpf_kring *ring = log->claims.ring;
	u32 size = slots * GPF_SLOT_SIZE, i;
	int level = gpf_device_level(ring, first, size);
	struct gpf_lane *lane = gpf_history_lane(&log->history, level);
	struct gpf_record *record;
	u64 number, position;

	if (!gpuprintf_log_enabled(&log->public, level))
		return;
	number = gpf_log_number(log);
	if (gpf_lane_begin(lane, size, &position)) {
		for (i = 0; i < slots; i++)
			memcpy(gpf_lane_slot(lane, position + i), gpf_kring_slot(ring, first + i),
			       GPF_SLOT_SIZE);
		record = gpf_lane_slot(lane, position);
		/* It may be read hours from now. */
		if (!record->time)
			record->time = ktime_get_real_fast_ns();
		/* Only the module counts losses, so make that a corrupt record. */
		if (record->type == GPF_RECORD_OVERWRITTEN)
			record->type = 0;
		gpf_lane_commit(lane, position, size, number);
	}
	gpf_feed_written(log, lane, position, size);
}

static bool gpf_claim_take(struct gpf_claims *claims, u32 first, s64 tag)
{
	return atomic64_try_cmpxchg(&claims->states[first], &tag, tag | GPF_CLAIM_TAKEN);
}

static void gpf_claim_leave(struct gpf_claims *claims, u32 first, u32 slots)
{
	if (atomic64_fetch_or(GPF_CLAIM_LEFT, &claims->states[first]) & GPF_CLAIM_LEFT)
		gpf_claims_free(claims, first, slots);
}

void gpuprintf_log_finish(struct gpuprintf_log *public, const struct gpuprintf_claim *claim)
{
	struct gpf_log *log = gpf_log_of(public);
	struct gpf_claims *claims = &log->claims;
	u32 first = claim->position & (claims->ring->slots - 1);

	preempt_disable();
	if (gpf_claim_take(claims, first, claim->tag)) {
		if (gpf_has_landed(claims, first, claim->tag))
			gpf_copy_record(log, first, claim->slots);
		else
			gpf_log_drop(log);
		gpf_claims_free(claims, first, claim->slots);
	} else {
		gpf_claim_leave(claims, first, claim->slots);
	}
	preempt_enable();
}
EXPORT_SYMBOL_GPL(gpuprintf_log_finish);

/* The tag of the open claim at @first whose record is not in the history yet, or 0. */
static u64 gpf_claim_awaited(const struct gpf_claims *claims, u32 first)
{
	u64 state = atomic64_read_acquire(&claims->states[first]);

	return state & GPF_CLAIM_FLAGS ? 0 : state;
}

/* The first held slot from @at on, or else @end. Both count on past the end of the slots. */
static u32 gpf_next_held(const struct gpf_claims *claims, u32 at, u32 end)
{
	u32 total = claims->ring->slots;

	if (at < total)
		at = find_next_bit(claims->held, total, at);
	if (at >= total)
		at = total + find_next_bit(claims->held, total, at - total);
	return min(at, end);
}

/* Copies the records that have landed, oldest claim first. Returns how many had not. */
u32 gpf_claims_collect(struct gpf_log *log)
{
	struct gpf_claims *claims = &log->claims;
	u32 oldest = READ_ONCE(claims->next), awaited = 0, end, newest = 0, mask, at;

	if (!claims->ring)
		return 0;
	end = oldest + claims->ring->slots;
	mask = claims->ring->slots - 1;

	/* In one pass, two records could land in mid-search, and only the second be found. */
	for (at = oldest; (at = gpf_next_held(claims, at, end)) < end; at++) {
		u64 tag = gpf_claim_awaited(claims, at & mask);

		if (tag && gpf_has_landed(claims, at & mask, tag))
			newest = at + 1;
		else if (tag)
			awaited++;
	}
	for (at = oldest; (at = gpf_next_held(claims, at, newest)) < newest; at++) {
		u32 first = at & mask;
		u64 tag = gpf_claim_awaited(claims, first);

		preempt_disable();
		if (tag && gpf_has_landed(claims, first, tag) &&
		    gpf_claim_take(claims, first, tag)) {
			gpf_copy_record(log, first, GPF_TAG_SLOTS(tag));
			gpf_claim_leave(claims, first, GPF_TAG_SLOTS(tag));
		}
		preempt_enable();
	}
	return awaited;
}
