// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A worker copies a log's history into an ordinary ring, as fast as the daemon makes room there.
 * With no daemon it copies nothing, so that one which starts later gets the newest lines.
 * The daemon can write to the ring's pages too, so every position is kept here.
 */
#include "log.h"

#include <linux/timekeeping.h>

/* The longest pause between looks at a claim or a full ring. */
#define GPF_FEED_MAX_DELAY (HZ / 50)

/* What stopped a turn */
enum gpf_stop {
	GPF_CAUGHT_UP,
	GPF_MORE_SOON,
	GPF_RING_FULL
};

static struct gpf_ring *gpf_shared(const struct gpf_log *log)
{
	return gpf_kring_at(log->ring, 0);
}

static bool gpf_has_reader(const struct gpf_log *log)
{
	return READ_ONCE(log->ring->doorbell.reader[GPF_READER_JOURNAL]);
}

static bool gpf_has_room(struct gpf_log *log, u32 slots)
{
	struct gpf_ring *shared = gpf_shared(log);
	/* Pairs with the reader's release: it has copied the slots before the tail. */
	u64 tail = smp_load_acquire(&shared->tail);

	if (log->feed.head + slots - tail <= log->ring->slots)
		return true;
	/* The reader then lets go of unfinished lines, and wakes us once it has made room. */
	WRITE_ONCE(shared->wanted, tail + 1);
	return false;
}

static void gpf_commit(struct gpf_log *log, u32 slots)
{
	u64 position = log->feed.head;

	/* Pairs with the reader's acquire load of the tag. */
	smp_wmb();
	WRITE_ONCE(*gpf_kring_tag(log->ring, position), GPF_TAG(position, slots));
	log->feed.head += slots;
}

/* Returns false if the ring has no room for the count. */
static bool gpf_report_overwritten(struct gpf_log *log)
{
	struct gpf_overwritten *record = gpf_kring_slot(log->ring, log->feed.head);
	u64 total = 0;
	int i;

	for (i = 0; i < GPF_LANES; i++)
		total += atomic64_read(&log->history.lanes[i].overwritten);
	if (total == log->feed.reported)
		return true;
	if (!gpf_has_room(log, 1))
		return false;
	*record = (struct gpf_overwritten){
		.header = { .type = GPF_RECORD_OVERWRITTEN,
			    .size = sizeof(record->header),
			    .time = ktime_get_real_ns() },
		.calls = total - log->feed.reported,
	};
	gpf_commit(log, 1);
	log->feed.reported = total;
	return true;
}

/* Returns false if the ring has no room for the record. */
static bool gpf_pass_on(struct gpf_log *log, struct gpf_lane *lane, const struct gpf_find *find)
{
	u32 slots = gpf_slots_for(find->size), i;

	if (!gpf_has_room(log, slots))
		return false;
	for (i = 0; i < slots; i++)
		memcpy(gpf_kring_slot(log->ring, log->feed.head + i),
		       gpf_lane_slot(lane, find->position + i), GPF_SLOT_SIZE);
	if (gpf_lane_take(lane, find))
		gpf_commit(log, slots);
	return true;
}

/*
 * Merges the lanes by number. A caller's earlier line was in its lane before the later one got a
 * number, and so was all that precedes it there. So each caller's lines stay in order, as long as
 * only numbers from before the search are taken, and no lane has a record half written in front.
 */
static enum gpf_stop gpf_merge(struct gpf_log *log)
{
	u64 limit = atomic64_read_acquire(&log->history.calls);

	if (!gpf_report_overwritten(log))
		return GPF_RING_FULL;
	for (;;) {
		struct gpf_lane *lane, *best = NULL;
		struct gpf_find find, oldest;

		for (lane = log->history.lanes; lane < log->history.lanes + GPF_LANES; lane++) {
			enum gpf_look look = gpf_lane_peek(lane, &find);

			if (look == GPF_NOT_YET)
				return GPF_MORE_SOON;
			if (look == GPF_FOUND && (!best || find.number < oldest.number)) {
				best = lane;
				oldest = find;
			}
		}
		if (!best)
			return gpf_report_overwritten(log) ? GPF_CAUGHT_UP : GPF_RING_FULL;
		if (oldest.number >= limit)
			return GPF_MORE_SOON;
		if (!gpf_pass_on(log, best, &oldest))
			return GPF_RING_FULL;
		cond_resched();
	}
}

/* Passes on what it can, and tells the daemon. */
static enum gpf_stop gpf_feed_turn(struct gpf_log *log)
{
	u64 dropped = atomic64_read(&log->history.dropped), head = log->feed.head;
	struct gpf_feed *feed = &log->feed;
	enum gpf_stop stop = gpf_merge(log);
	bool news = feed->head != head || feed->dropped != dropped;

	lockdep_assert_held(&feed->lock);

	feed->dropped = dropped;
	WRITE_ONCE(*(u64 *)gpf_kring_at(log->ring, GPF_DROPS_OFFSET), dropped);
	if (news)
		feed->last_news = jiffies;

	if (feed->ending && stop == GPF_CAUGHT_UP) {
		feed->closed = true;
		/* Pairs with the reader's acquire: it then sees every record. */
		smp_store_release(&gpf_shared(log)->closed, 1);
		gpf_doorbell_hang_up(log->ring);
	} else if (news || stop == GPF_RING_FULL) {
		gpf_doorbell_kick(log->ring);
	}
	return stop;
}

static void gpf_feed_work(struct work_struct *work)
{
	struct gpf_log *log = container_of(work, struct gpf_log, feed.work.work);
	struct gpf_feed *feed = &log->feed;
	enum gpf_stop stop = GPF_CAUGHT_UP;
	unsigned long silence;
	bool lively, awaited;

	mutex_lock(&feed->lock);
	/* While lines keep coming, a look in each jiffy spares their writers the wake-ups. */
	lively = jiffies - feed->last_news <= 2;
	/* Pairs with the barriers before gpf_feed_rouse(): it sees this, or we see its news. */
	smp_store_mb(feed->asleep, !lively);

	awaited = gpf_claims_collect(log);
	if (!feed->closed && gpf_has_reader(log))
		stop = gpf_feed_turn(log);
	/* More lines are no reason to look at a full ring. */
	if (stop == GPF_RING_FULL)
		WRITE_ONCE(feed->asleep, false);

	silence = jiffies - feed->last_news;
	if (lively || awaited || stop != GPF_CAUGHT_UP)
		queue_delayed_work(gpf_log_workers, &feed->work,
				   clamp_t(unsigned long, silence / 8, 1, GPF_FEED_MAX_DELAY));
	mutex_unlock(&feed->lock);
}

/* Not for writers, whose context may not allow it. */
void gpf_feed_soon(struct gpf_log *log)
{
	mod_delayed_work(gpf_log_workers, &log->feed.work, 0);
}

static void gpf_feed_woken(struct irq_work *wake)
{
	gpf_feed_soon(container_of(wake, struct gpf_log, feed.wake));
}

static void gpf_feed_rouse(struct gpf_feed *feed)
{
	if (READ_ONCE(feed->asleep)) {
		WRITE_ONCE(feed->asleep, false);
		irq_work_queue(&feed->wake);
	}
}

/* There is a new claim, or a new drop. */
void gpf_feed_wake(struct gpf_log *log)
{
	/* Pairs with the barrier in gpf_feed_work(). */
	smp_mb();
	gpf_feed_rouse(&log->feed);
}

/* A writer has moved @lane's head, which was a full barrier. */
void gpf_feed_written(struct gpf_log *log, const struct gpf_lane *lane, u64 position, u32 size)
{
	if (!gpf_has_reader(log))
		return;
	/* A flood would lap the lane within a jiffy, so each quarter of it wakes the worker. */
	if ((position ^ (position + gpf_slots_for(size))) >= lane->slots / 4)
		irq_work_queue(&log->feed.wake);
	else
		gpf_feed_rouse(&log->feed);
}

void gpf_feed_init(struct gpf_log *log)
{
	struct gpf_feed *feed = &log->feed;

	mutex_init(&feed->lock);
	gpf_init_irq_work(&feed->wake, gpf_feed_woken);
	INIT_DELAYED_WORK(&feed->work, gpf_feed_work);
	feed->asleep = true;
	feed->last_news = jiffies;
}

/*
 * Nothing will be written again. The ring gets what it has room for, since a blank one would be
 * thrown away. The worker passes on the rest when a daemon comes, and then closes the ring.
 */
void gpf_feed_end(struct gpf_log *log)
{
	mutex_lock(&log->feed.lock);
	atomic64_add(gpf_claims_collect(log), &log->history.dropped);
	gpf_claims_release(log);
	log->feed.ending = true;
	if (gpf_feed_turn(log) != GPF_CAUGHT_UP)
		gpf_feed_soon(log);
	mutex_unlock(&log->feed.lock);
}
