// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Wake-ups. A GPU's store raises no interrupt, so while the producer says that
 * it is busy, a timer watches the commit word that each reader is waiting for.
 * Otherwise the timer is parked, and only a kick starts it.
 *
 * No wake-up is lost to parking: the producer kicks after each change of
 * gpf_ring.busy, and a kick rings every doorbell, armed or not.
 *
 * A tick reads at most three words, and ticks are at least GPF_WATCH_MIN_NS
 * apart, or GPF_KICK_COST_NS in a storm of kicks, whatever shared memory holds.
 */
#include "internal.h"

#include <linux/file.h>

#include "trace.h"

#define GPF_WATCH_MIN_NS (100 * NSEC_PER_USEC)
#define GPF_WATCH_MAX_NS (16 * NSEC_PER_MSEC)
/* A few kicks in a row are served at once, as a launch and its flush need. */
#define GPF_KICK_COST_NS (25 * NSEC_PER_USEC)
#define GPF_KICK_BURST_NS (8 * GPF_KICK_COST_NS)

#define GPF_ALL_READERS (BIT(GPF_READERS) - 1)

static bool gpf_is_committed(const struct gpf_kring *ring, u64 position)
{
	/* Only a hint: the reader loads the tag again, with acquire. */
	u64 tag = READ_ONCE(*(u64 *)gpf_kring_at(ring, gpf_tag_offset(ring, position)));

	return GPF_TAG_NAMES(tag, position);
}

static bool gpf_may_park(const struct gpf_kring *ring)
{
	const struct gpf_ring *shared = gpf_kring_at(ring, 0);

	return !ring->doorbell.armed || ring->doorbell.gone || !READ_ONCE(shared->busy);
}

/* Disarms and returns the readers whose record has come; watches on for the rest. */
static unsigned int gpf_watch(struct gpf_kring *ring, ktime_t now)
{
	struct gpf_doorbell *doorbell = &ring->doorbell;
	unsigned int cursor, ready = 0;
	s64 delay;

	lockdep_assert_held(&doorbell->lock);

	for (cursor = 0; cursor < GPF_READERS; cursor++) {
		if (doorbell->armed & BIT(cursor) &&
		    gpf_is_committed(ring, doorbell->position[cursor]))
			ready |= BIT(cursor);
	}
	doorbell->armed &= ~ready;
	if (ready)
		doorbell->last_news = now;

	/* A pending kick has set the timer already, and sooner. */
	if (doorbell->kicked || gpf_may_park(ring))
		return ready;

	/* A line is late by at most an eighth of the silence before it, plus slack. */
	delay = clamp_t(s64, ktime_sub(now, doorbell->last_news) >> 3, GPF_WATCH_MIN_NS,
			GPF_WATCH_MAX_NS);
	hrtimer_start_range_ns(&doorbell->timer, ktime_add_ns(now, delay), delay >> 2,
			       HRTIMER_MODE_ABS_SOFT);
	return ready;
}

static void gpf_ring_bells(struct gpf_doorbell *doorbell, unsigned int cursors)
{
	unsigned int cursor;

	lockdep_assert_held(&doorbell->bell_lock);

	for (cursor = 0; cursor < GPF_READERS; cursor++) {
		struct gpf_reader *reader = doorbell->reader[cursor];

		if (cursors & BIT(cursor) && reader && reader->bell)
			eventfd_signal(reader->bell);
	}
}

static enum hrtimer_restart gpf_tick(struct hrtimer *timer)
{
	struct gpf_kring *ring = container_of(timer, struct gpf_kring, doorbell.timer);
	struct gpf_doorbell *doorbell = &ring->doorbell;
	ktime_t now = ktime_get();
	unsigned int cursors = 0;
	unsigned long flags;
	bool kicked;

	spin_lock_irqsave(&doorbell->lock, flags);
	doorbell->ticks++;
	kicked = doorbell->kicked;
	if (kicked) {
		doorbell->kicked = false;
		doorbell->kick_debt = ktime_add_ns(max(doorbell->kick_debt, now), GPF_KICK_COST_NS);
		doorbell->last_news = now;
		cursors = GPF_ALL_READERS;
	}
	cursors |= gpf_watch(ring, now);
	spin_unlock_irqrestore(&doorbell->lock, flags);

	trace_gpuprintf_tick(ring, kicked, cursors);
	if (cursors) {
		spin_lock(&doorbell->bell_lock);
		gpf_ring_bells(doorbell, cursors);
		spin_unlock(&doorbell->bell_lock);
	}
	return HRTIMER_NORESTART;
}

/* The timer rings the bells, since one eventfd's wake-up may not signal another. */
void gpf_doorbell_kick(struct gpf_kring *ring)
{
	struct gpf_doorbell *doorbell = &ring->doorbell;
	unsigned long flags;

	spin_lock_irqsave(&doorbell->lock, flags);
	doorbell->kicks++;
	if (!doorbell->kicked) {
		ktime_t due = ktime_sub_ns(doorbell->kick_debt, GPF_KICK_BURST_NS);

		doorbell->kicked = true;
		hrtimer_start(&doorbell->timer, max(due, ktime_get()), HRTIMER_MODE_ABS_SOFT);
	}
	spin_unlock_irqrestore(&doorbell->lock, flags);
}

static int gpf_kick_written(wait_queue_entry_t *wait, unsigned int mode, int sync, void *key)
{
	/*
	 * Only a process may kick. A doorbell wired to a kick would otherwise
	 * keep the timer going for ever, at no cost to its owner.
	 */
	if (key_to_poll(key) & EPOLLIN && in_task())
		gpf_doorbell_kick(container_of(wait, struct gpf_kring, doorbell.kick_wait));
	return 0;
}

struct gpf_kick_hook {
	poll_table table;
	struct gpf_doorbell *doorbell;
};

static void gpf_kick_hook(struct file *file, wait_queue_head_t *queue, poll_table *table)
{
	struct gpf_doorbell *doorbell = container_of(table, struct gpf_kick_hook, table)->doorbell;

	doorbell->kick_queue = queue;
	add_wait_queue(queue, &doorbell->kick_wait);
}

void gpf_doorbell_init(struct gpf_kring *ring)
{
	struct gpf_doorbell *doorbell = &ring->doorbell;

	spin_lock_init(&doorbell->bell_lock);
	spin_lock_init(&doorbell->lock);
	init_waitqueue_head(&doorbell->hangup);
	init_waitqueue_func_entry(&doorbell->kick_wait, gpf_kick_written);
	hrtimer_setup(&doorbell->timer, gpf_tick, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	doorbell->last_news = ktime_get();
}

/* gpf_doorbell_release() undoes as much as succeeded. */
int gpf_doorbell_connect(struct gpf_kring *ring, int kick_fd, int wake_fd)
{
	struct gpf_doorbell *doorbell = &ring->doorbell;
	struct gpf_kick_hook hook = { .doorbell = doorbell };
	struct eventfd_ctx *ctx;
	struct file *file;

	ctx = eventfd_ctx_fdget(wake_fd);
	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	doorbell->wake = ctx;

	/* Look the number up once: another thread could swap the file behind it. */
	file = fget(kick_fd);
	if (!file)
		return -EBADF;
	ctx = eventfd_ctx_fileget(file);
	if (!IS_ERR(ctx)) {
		doorbell->kick = ctx;
		init_poll_funcptr(&hook.table, gpf_kick_hook);
		vfs_poll(file, &hook.table);
	}
	fput(file);
	return PTR_ERR_OR_ZERO(ctx);
}

/* After this nothing starts the timer. */
static void gpf_doorbell_stop(struct gpf_doorbell *doorbell)
{
	if (doorbell->kick) {
		remove_wait_queue(doorbell->kick_queue, &doorbell->kick_wait);
		eventfd_ctx_put(doorbell->kick);
		doorbell->kick = NULL;
	}
	spin_lock_irq(&doorbell->lock);
	WRITE_ONCE(doorbell->gone, true);
	spin_unlock_irq(&doorbell->lock);
	hrtimer_cancel(&doorbell->timer);
}

/* The producer is gone. */
void gpf_doorbell_hang_up(struct gpf_kring *ring)
{
	struct gpf_doorbell *doorbell = &ring->doorbell;

	gpf_doorbell_stop(doorbell);
	wake_up_poll(&doorbell->hangup, EPOLLHUP);
	spin_lock_bh(&doorbell->bell_lock);
	gpf_ring_bells(doorbell, GPF_ALL_READERS);
	spin_unlock_bh(&doorbell->bell_lock);
}

void gpf_doorbell_release(struct gpf_kring *ring)
{
	gpf_doorbell_stop(&ring->doorbell);
	if (ring->doorbell.wake)
		eventfd_ctx_put(ring->doorbell.wake);
}

static bool gpf_is_replaced(const struct gpf_reader *reader)
{
	return READ_ONCE(reader->ring->doorbell.reader[reader->cursor]) != reader;
}

static void gpf_seat(struct gpf_doorbell *doorbell, unsigned int cursor, struct gpf_reader *reader)
{
	lockdep_assert_held(&doorbell->bell_lock);

	WRITE_ONCE(doorbell->reader[cursor], reader);
	spin_lock_irq(&doorbell->lock);
	doorbell->armed &= ~BIT(cursor);
	spin_unlock_irq(&doorbell->lock);
}

/* @reader takes the place of any other on its cursor. */
void gpf_doorbell_attach(struct gpf_reader *reader)
{
	struct gpf_doorbell *doorbell = &reader->ring->doorbell;

	spin_lock_bh(&doorbell->bell_lock);
	gpf_seat(doorbell, reader->cursor, reader);
	spin_unlock_bh(&doorbell->bell_lock);
	wake_up_poll(&doorbell->hangup, EPOLLERR);
	if (reader->ring->log)
		gpf_feed_soon(reader->ring->log);
}

void gpf_doorbell_detach(struct gpf_reader *reader)
{
	struct gpf_doorbell *doorbell = &reader->ring->doorbell;

	spin_lock_bh(&doorbell->bell_lock);
	if (!gpf_is_replaced(reader))
		gpf_seat(doorbell, reader->cursor, NULL);
	spin_unlock_bh(&doorbell->bell_lock);
	if (reader->bell)
		eventfd_ctx_put(reader->bell);
}

int gpf_doorbell_set(struct gpf_reader *reader, int fd)
{
	struct gpf_doorbell *doorbell = &reader->ring->doorbell;
	struct eventfd_ctx *bell;

	if (gpf_is_replaced(reader))
		return -ESTALE;
	bell = eventfd_ctx_fdget(fd);
	if (IS_ERR(bell))
		return PTR_ERR(bell);

	spin_lock_bh(&doorbell->bell_lock);
	swap(reader->bell, bell);
	spin_unlock_bh(&doorbell->bell_lock);
	if (bell)
		eventfd_ctx_put(bell);
	return 0;
}

int gpf_doorbell_arm(struct gpf_reader *reader, u64 position)
{
	struct gpf_doorbell *doorbell = &reader->ring->doorbell;
	unsigned int cursor = reader->cursor, ready;
	ktime_t now = ktime_get();
	int err = 0;

	spin_lock_bh(&doorbell->bell_lock);
	if (gpf_is_replaced(reader))
		err = -ESTALE;
	else if (!reader->bell)
		err = -ENOTCONN;
	if (err)
		goto out_unlock;

	spin_lock_irq(&doorbell->lock);
	/* A reader that has moved found records without our help. */
	if (doorbell->position[cursor] != position)
		doorbell->last_news = now;
	doorbell->position[cursor] = position;
	doorbell->armed |= BIT(cursor);
	ready = gpf_watch(reader->ring, now);
	spin_unlock_irq(&doorbell->lock);

	gpf_ring_bells(doorbell, ready);
out_unlock:
	spin_unlock_bh(&doorbell->bell_lock);
	return err;
}

__poll_t gpf_doorbell_poll(struct gpf_reader *reader, struct file *file, poll_table *wait)
{
	struct gpf_doorbell *doorbell = &reader->ring->doorbell;
	__poll_t events = 0;

	poll_wait(file, &doorbell->hangup, wait);
	if (READ_ONCE(doorbell->gone))
		events |= EPOLLHUP;
	if (gpf_is_replaced(reader))
		events |= EPOLLERR;
	return events;
}
