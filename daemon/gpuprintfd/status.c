// SPDX-License-Identifier: MIT
/*
 * Samples a ring for gpuprintf status. The main process looks no further into
 * one than this: it copies counters and compares commit words, and reads no record.
 * A worker could not do it, for it is blocked just when status matters most.
 */
#include "daemon.h"

#include <string.h>
#include <sys/mman.h>

#include "base/util.h"

struct gpfd_ring *gpfd_status_next(struct gpfd *daemon, uid_t uid, uint64_t after)
{
	struct gpfd_ring *ring, *next = NULL;
	struct gpfd_user *user;

	LIST_FOREACH(user, &daemon->users, link) {
		TAILQ_FOREACH(ring, &user->rings, link) {
			if (ring->duplicate || (uid && uid != ring->author.owner.identity.uid))
				continue;
			if (ring->token > after && (!next || ring->token < next->token))
				next = ring;
		}
	}
	return next;
}

/* The end of the first record that starts from @tail + @offset on, as an offset; or 0. */
static uint64_t next_end(const volatile uint64_t *tags, uint32_t slots, uint64_t tail,
			 uint64_t offset, uint32_t flags)
{
	uint64_t limit = offset + GPF_MAX_RECORD_SLOTS(slots);

	for (; offset < limit && offset < slots; offset++) {
		uint64_t tag = tags[(tail + offset) & (slots - 1)];

		if (gpf_tag_is_unread(tag, tail + offset, flags))
			return offset + GPF_TAG_SLOTS(tag);
	}
	return 0;
}

/* The head is in the device's memory, so search for where the commit words end. */
static uint64_t used_slots(const volatile uint64_t *tags, uint32_t slots, uint64_t tail,
			   uint32_t flags)
{
	uint64_t low = 0, high = slots;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		uint64_t end = next_end(tags, slots, tail, middle, flags);

		if (end)
			low = end;
		else
			high = middle;
	}
	return low < slots ? low : slots;
}

/* An idle program moves no tail, though the journal may have caught up since it went idle. */
static uint64_t read_to(const struct gpf_ring *ring)
{
	uint64_t slowest = gpf_mark_load(&ring->cursor[GPF_READER_JOURNAL].at).pos;

	if (ring->info.readers & 1u << GPF_READER_LOCAL)
		slowest = gpf_clamp(gpf_mark_load(&ring->cursor[GPF_READER_LOCAL].at).pos, 0,
				    slowest);
	return gpf_clamp(slowest, ring->tail, UINT64_MAX);
}

_Static_assert(offsetof(struct gpf_status_identity, cgroup) ==
		       offsetof(struct gpf_identity, cgroup),
	       "one is the start of the other");
_Static_assert(offsetof(struct gpf_ring_status, ring) == 624,
	       "clients of other releases read this, so it may grow only at the end");

void gpfd_status_fill(const struct gpfd_ring *ring, struct gpf_ring_status *status)
{
	uint32_t slots = ring->author.owner.identity.slots;
	char *map;

	memset(status, 0, sizeof(*status));
	memcpy(&status->identity, &ring->author.owner.identity, sizeof(status->identity));
	if (gpfd_ring_is_orphan(ring))
		status->identity.flags |= GPF_IDENTITY_GONE;
	status->mode = ring->mode;
	status->worker = ring->user->worker.pid;
	status->time = gpfd_now() * 1000;
	status->lines = ring->lines;
	status->suppressed = ring->suppressed;

	map = mmap(NULL, GPF_MAP_SIZE(slots), PROT_READ, MAP_SHARED, ring->fds[GPFD_FD_RING], 0);
	if (map == MAP_FAILED)
		return;
	memcpy(&status->ring, map, sizeof(status->ring));
	if (ring->mode == GPF_MODE_SOCKET)
		status->identity.readers = status->ring.info.readers;
	status->dropped = gpf_dropped((const void *)map);
	status->used = used_slots((const void *)(map + GPF_TAGS_OFFSET), slots,
				  read_to(&status->ring), status->ring.info.flags);
	munmap(map, GPF_MAP_SIZE(slots));
}
