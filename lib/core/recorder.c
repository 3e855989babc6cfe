// SPDX-License-Identifier: MIT
/*
 * The producer's side of flight recorders: what they owe their readers, and the thread that delivers
 * them for "gpuprintf dump" and after a fault. That thread sleeps at all other times.
 */
#include <sys/mman.h>

#include "base/fd.h"
#include "core/dump.h"
#include "core/producer.h"

#define JOURNAL_POLL (5 * GPF_MS)

static struct gpf_dump_page unshared;
static struct gpf_dump_page *page; /* NULL until the thread runs */

bool gpf_wants_recorder(void)
{
	return gpf_settings()->overwrite;
}

uint64_t gpf_ring_launches(const struct gpf_producer *ring)
{
	return __atomic_load_n(&ring->launches, __ATOMIC_SEQ_CST);
}

void gpf_ring_settle(struct gpf_producer *ring, uint64_t head, uint64_t used)
{
	const struct gpf_mark mark = { .pos = head, .calls = GPF_RECORDER_CALLS(used) };

	if (gpf_is_ours(ring))
		gpf_mark_store(&ring->map->passed, &mark);
}

bool gpf_recorder_is_delivered(const struct gpf_producer *ring, unsigned int reader)
{
	/* The first record of all takes the first slot, whose commit word is never 0 again. */
	if (!gpf_acquire(gpf_tag_at(ring->map, ring->slots, 0)) && !gpf_dropped(ring->map))
		return true;
	return gpf_acquire(&ring->dumped) == gpf_activity(ring) &&
	       gpf_acquire(&ring->map->cursor[reader].flushed) >= gpf_acquire(&ring->map->flush);
}

void gpf_recorder_may_grow(struct gpf_producer *ring)
{
	__atomic_store_n(&ring->dumped, UINT64_MAX, __ATOMIC_SEQ_CST);
}

void gpf_recorder_before_flush(struct gpf_producer *ring)
{
	/* A launch is counted before it makes the ring busy, so that undoes this too. */
	__atomic_store_n(&ring->dumped, gpf_activity(ring), __ATOMIC_SEQ_CST);
	if (gpf_is_busy(ring))
		gpf_recorder_may_grow(ring);
	if (ring->ops.is_running && gpf_dropped(ring->map))
		gpf_warn_once(
			"some GPU code was built with the headers of gpuprintf 0.1.0, so under "
			"GPUPRINTF_FULL=overwrite its calls are dropped. Rebuild it with those of " GPF_VERSION);
}

/* Has the daemon yet to serve a flush? Adds its signs of life to *@beats. */
static bool journal_is_behind(uint64_t *beats)
{
	const struct gpf_producer *ring;
	bool behind = false;

	pthread_rwlock_rdlock(&gpf_rings_lock);
	gpf_for_each_ring(ring) {
		const struct gpf_cursor *cursor = &ring->map->cursor[GPF_READER_JOURNAL];

		if (!ring->recorder || !gpf_has_reader(ring, GPF_READER_JOURNAL))
			continue;
		behind |= gpf_acquire(&cursor->flushed) < gpf_acquire(&ring->map->flush);
		*beats += gpf_acquire(&cursor->beat);
	}
	pthread_rwlock_unlock(&gpf_rings_lock);
	return behind;
}

/*
 * So that the lines can be looked up once the command returns. The program is not held up, and nor
 * is a request that comes after @asked. Returns whether the journal has the lines.
 */
static bool await_journal(const struct gpf_dump_page *shared, uint32_t asked)
{
	const struct timespec pause = gpf_timespec(JOURNAL_POLL);
	uint64_t seen = 0;

	for (uint64_t silent = 0;; silent += JOURNAL_POLL) {
		uint64_t beats = 0;

		if (!journal_is_behind(&beats))
			return true;
		if (silent >= GPF_PATIENCE || gpf_acquire(&shared->asked) != asked)
			return false;
		if (beats != seen)
			silent = 0;
		seen = beats;
		nanosleep(&pause, NULL);
	}
}

static void *serve(void *data)
{
	struct gpf_dump_page *shared = data;

	for (uint32_t begun = 0, asked;; begun = asked) {
		bool in_journal;

		asked = gpf_acquire(&shared->asked);
		if (asked == begun) {
			gpf_shared_futex_wait(&shared->asked, asked, GPF_FOREVER);
			continue;
		}
		shared->error = -(gpf_drain_without_drivers() ?: gpf_outputs_error(UINT32_MAX));
		in_journal = await_journal(shared, asked);
		/* The next round answers both requests. */
		if (!in_journal && gpf_acquire(&shared->asked) != asked)
			continue;
		shared->journal_lags = !in_journal;
		gpf_release(&shared->served, asked);
		gpf_shared_futex_wake(&shared->served);
	}
	return NULL;
}

/* A job. Without the page, all works but the command. */
static int share_page(void *result)
{
	int fd = gpf_sealed_memfd(GPF_DUMP_MEMFD, sizeof(*page));
	void *map = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED) {
		gpf_close(&fd);
		return 0;
	}
	madvise(map, sizeof(*page), MADV_DONTFORK);
	*(void **)result = map;
	return 0;
}

int gpf_recorder_start(void)
{
	void *map = &unshared;
	int err;

	if (page)
		return 0;
	gpf_with_descriptors(share_page, &map);
	err = gpf_thread_start(NULL, "dump", serve, map);
	if (!err)
		gpf_release(&page, map);
	return err;
}

void gpf_recorders_dump(void)
{
	if (gpf_acquire(&page))
		gpf_drain_all();
}

void gpf_recorders_dump_soon(void)
{
	struct gpf_dump_page *shared = gpf_acquire(&page);

	if (!shared)
		return;
	__atomic_fetch_add(&shared->asked, 1, __ATOMIC_SEQ_CST);
	gpf_shared_futex_wake(&shared->asked);
}

void gpf_recorder_forget(void)
{
	unshared = (struct gpf_dump_page){ 0 };
	page = NULL;
}
