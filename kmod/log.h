/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A driver's log. <linux/gpuprintf.h> has the manual.
 *
 *	the driver's calls (text.c) ---+                     +--> the daemon's ring (feed.c)
 *	                               +--> the history -----+
 *	the device's slots (claim.c) --+    (history.h)      +--> dumps (dump.c, proc.c)
 *
 * Writers may be in any context, so they take no lock and wake others only through irq_work.
 */
#ifndef GPF_LOG_H
#define GPF_LOG_H

#include "internal.h"

#include <linux/gpuprintf.h>
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "history.h"

/* Where the device writes. It is a ring only so that it is made, charged and mapped like one. */
struct gpf_claims {
	struct gpf_kring *ring; /* NULL unless the log is mapped */
	struct sg_table *table;
	dma_addr_t *page_addresses;
	unsigned long *held; /* a bit for each slot of an open claim */
	atomic64_t *states; /* for the first slot of each; see claim.c */
	atomic64_t count; /* claims so far */
	u32 next; /* claims go round the slots, so that their places give their order */
};

/* Lines that wait for a moment at which printk() is safe. */
struct gpf_echo {
	int level;
	struct gpf_lane lane;
	struct irq_work first;
	struct work_struct rest;
	atomic_t requests; /* not 0 while a CPU is printing them */
	char text[GPUPRINTF_LOG_MAX_TEXT];
};

struct gpf_feed {
	struct irq_work wake;
	struct delayed_work work;
	bool asleep; /* the worker will not look again unless it is woken */

	struct mutex lock; /* covers the rest, each lane's next, and our words in the ring */
	u64 head;
	u64 reported; /* of the lanes' overwritten records */
	u64 dropped;
	unsigned long last_news; /* jiffies */
	bool ending; /* the driver has destroyed the log */
	bool closed;
};

struct gpf_log {
	struct gpuprintf_log public;
	struct gpf_kring *ring; /* owns the log */
	struct device *dev;
	struct proc_dir_entry *folder;
	char folder_name[96];
	u64 charged; /* bytes of the quota, apart from the rings' */
	struct gpf_account *account;
	struct gpf_claims claims;
	struct gpf_feed feed;
	struct gpf_echo echo;
	/* Apart from what every call only reads. */
	struct gpf_history history ____cacheline_aligned;
};

static inline struct gpf_log *gpf_log_of(const struct gpuprintf_log *public)
{
	return container_of(public, struct gpf_log, public);
}

/* Take it before the record's place in a lane: feed.c relies on that to merge the lanes. */
static inline u64 gpf_log_number(struct gpf_log *log)
{
	return atomic64_fetch_inc(&log->history.calls);
}

static inline void *gpf_kring_slot(const struct gpf_kring *ring, u64 position)
{
	return gpf_kring_at(ring, gpf_slot_offset(ring, position));
}

static inline u64 *gpf_kring_tag(const struct gpf_kring *ring, u64 position)
{
	return gpf_kring_at(ring, gpf_tag_offset(ring, position));
}

/* In a real interrupt on PREEMPT_RT too, so that synchronize_rcu() waits for @function. */
static inline void gpf_init_irq_work(struct irq_work *work, void (*function)(struct irq_work *))
{
	init_irq_work(work, function);
	atomic_or(IRQ_WORK_HARD_IRQ, &work->node.a_flags);
}

/* driver.c */
extern struct workqueue_struct *gpf_log_workers;

/* text.c */
int gpf_text_init(void);
void gpf_text_exit(void);

/* echo.c */
#define GPF_ECHO_SIZE (16u << 10)
void gpf_echo_init(struct gpf_log *log);
void gpf_echo(struct gpf_log *log, int level, const char *text, u32 length);

/* claim.c */
int gpf_claims_init(struct gpf_log *log);
void gpf_claims_release(struct gpf_log *log);
u32 gpf_claims_collect(struct gpf_log *log);

/* feed.c */
void gpf_feed_init(struct gpf_log *log);
void gpf_feed_wake(struct gpf_log *log);
void gpf_feed_written(struct gpf_log *log, const struct gpf_lane *lane, u64 position, u32 size);
void gpf_feed_end(struct gpf_log *log);

static inline void gpf_log_drop(struct gpf_log *log)
{
	atomic64_inc(&log->history.dropped);
	gpf_feed_wake(log);
}

/* proc.c */
int gpf_proc_init(void);
void gpf_proc_exit(void);
int gpf_proc_add(struct gpf_log *log);
void gpf_proc_remove(struct gpf_log *log);

#endif
