// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * /dev/gpuprintf-control, and the queue of rings that the daemon has yet to
 * claim. The queue holds a reference, so a ring outlives its process.
 *
 * The daemon may never come. So a ring that nobody has open does not pin the
 * module, is discarded after keep_max_seconds, and after keep_min_seconds gives
 * way to a new ring of the same user. The kernel's log says so each time.
 */
#include "internal.h"

#include <linux/module.h>
#include <linux/workqueue.h>

#include "trace.h"

static unsigned int keep_min_seconds = 60;
module_param(keep_min_seconds, uint, 0644);
MODULE_PARM_DESC(keep_min_seconds,
		 "Keep an unread ring this long even if its user is out of quota (default: 60)");

static unsigned int keep_max_seconds = 3600;
module_param(keep_max_seconds, uint, 0644);
MODULE_PARM_DESC(keep_max_seconds, "Discard an unread ring after this long (default: 3600)");

static void gpf_queue_expire(struct work_struct *work);

static DEFINE_MUTEX(gpf_queue_lock);
static LIST_HEAD(gpf_queue); /* by id, so oldest first */
static DECLARE_WAIT_QUEUE_HEAD(gpf_queue_wait);
static DECLARE_DELAYED_WORK(gpf_expiry, gpf_queue_expire);

/* Jiffies until an abandoned ring has waited for @seconds. */
static unsigned long gpf_time_left(const struct gpf_kring *ring, unsigned int seconds)
{
	unsigned long keep = min_t(u64, (u64)seconds * HZ, MAX_JIFFY_OFFSET);

	return keep - min(keep, jiffies - ring->abandoned_at);
}

/* Frees the rings on a private list. Not under the mutex: a big ring takes a while. */
static void gpf_discard(struct list_head *rings, const char *why)
{
	struct gpf_kring *ring, *next;

	list_for_each_entry_safe(ring, next, rings, queued) {
		trace_gpuprintf_discard(ring);
		pr_warn_ratelimited("gpuprintfd never read the lines of %*pE[%d], uid %u: %s\n",
				    (int)strlen(ring->owner.comm), ring->owner.comm,
				    pid_nr(ring->owner.pid), __kuid_val(ring->owner.uid), why);
		list_del_init(&ring->queued);
		gpf_kring_put(ring);
	}
}

static void gpf_queue_expire(struct work_struct *work)
{
	unsigned long soonest = ULONG_MAX;
	struct gpf_kring *ring, *next;
	LIST_HEAD(expired);

	mutex_lock(&gpf_queue_lock);
	list_for_each_entry_safe(ring, next, &gpf_queue, queued) {
		unsigned long left;

		if (!ring->abandoned)
			continue;
		left = gpf_time_left(ring, READ_ONCE(keep_max_seconds));
		if (left)
			soonest = min(soonest, left);
		else
			list_move_tail(&ring->queued, &expired);
	}
	if (soonest != ULONG_MAX)
		mod_delayed_work(system_long_wq, &gpf_expiry, soonest);
	mutex_unlock(&gpf_queue_lock);

	gpf_discard(&expired, "discarded after keep_max_seconds");
}

static void gpf_start_waiting(struct gpf_kring *ring)
{
	lockdep_assert_held(&gpf_queue_lock);

	ring->abandoned_at = jiffies;
	mod_delayed_work(system_long_wq, &gpf_expiry, 0);
}

/* The ring is new, or its journal reader has closed it. */
void gpf_queue_offer(struct gpf_kring *ring)
{
	struct gpf_kring *older;

	mutex_lock(&gpf_queue_lock);
	if (!ring->retired) {
		list_for_each_entry_reverse(older, &gpf_queue, queued)
		{
			if (older->id < ring->id)
				break;
		}
		list_add(&gpf_kring_get(ring)->queued, &older->queued);
		if (ring->abandoned)
			gpf_start_waiting(ring);
		wake_up_poll(&gpf_queue_wait, EPOLLIN | EPOLLRDNORM);
	}
	mutex_unlock(&gpf_queue_lock);
}

/* The producer is gone. The caller still holds its reference. */
void gpf_queue_abandon(struct gpf_kring *ring)
{
	bool blank = gpf_kring_is_blank(ring);

	mutex_lock(&gpf_queue_lock);
	if (blank)
		WRITE_ONCE(ring->retired, true);
	else
		WRITE_ONCE(ring->abandoned, true);

	if (!list_empty(&ring->queued)) {
		if (blank) {
			list_del_init(&ring->queued);
			gpf_kring_put(ring);
		} else {
			gpf_start_waiting(ring);
		}
	}
	mutex_unlock(&gpf_queue_lock);
}

void gpf_queue_retire(struct gpf_kring *ring)
{
	trace_gpuprintf_retire(ring);
	mutex_lock(&gpf_queue_lock);
	WRITE_ONCE(ring->retired, true);
	mutex_unlock(&gpf_queue_lock);
}

/* Discards the oldest ring that @uid left behind, if one has waited long enough. */
bool gpf_queue_make_room(kuid_t uid)
{
	struct gpf_kring *ring;
	LIST_HEAD(oldest);

	mutex_lock(&gpf_queue_lock);
	list_for_each_entry(ring, &gpf_queue, queued) {
		/* If more than the queue holds it, discarding it would free nothing. */
		if (ring->abandoned && kref_read(&ring->ref) == 1 &&
		    uid_eq(gpf_account_uid(ring->account), uid) &&
		    !gpf_time_left(ring, READ_ONCE(keep_min_seconds))) {
			list_move(&ring->queued, &oldest);
			break;
		}
	}
	mutex_unlock(&gpf_queue_lock);

	if (list_empty(&oldest))
		return false;
	gpf_discard(&oldest, "discarded to make room for the user's next ring");
	return true;
}

/* No file is open, so only abandoned rings are left. */
void __exit gpf_queue_exit(void)
{
	cancel_delayed_work_sync(&gpf_expiry);
	gpf_discard(&gpf_queue, "discarded with the module");
}

static long gpf_control_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct gpf_kring *ring;
	int fd = -EAGAIN;

	if (cmd != GPF_IOC_CLAIM)
		return -ENOTTY;

	mutex_lock(&gpf_queue_lock);
	ring = list_first_entry_or_null(&gpf_queue, struct gpf_kring, queued);
	if (ring)
		fd = gpf_reader_open(ring, GPF_READER_JOURNAL);
	if (fd >= 0) {
		trace_gpuprintf_claim(ring);
		list_del_init(&ring->queued);
		/* Never the last: the reader cannot let go without this mutex. */
		gpf_kring_put(ring);
	}
	mutex_unlock(&gpf_queue_lock);
	return fd;
}

static __poll_t gpf_control_poll(struct file *file, poll_table *wait)
{
	bool empty;

	poll_wait(file, &gpf_queue_wait, wait);
	mutex_lock(&gpf_queue_lock);
	empty = list_empty(&gpf_queue);
	mutex_unlock(&gpf_queue_lock);
	return empty ? 0 : EPOLLIN | EPOLLRDNORM;
}

const struct file_operations gpf_control_fops = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.poll = gpf_control_poll,
	.unlocked_ioctl = gpf_control_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
