/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The module owns a ring's pages, knows who made it, and carries wake-ups
 * between its producer and its readers. It never parses a process's record. Of the
 * shared memory it reads gpf_ring.busy, commit words and drop cells, and trusts none.
 * log.h describes the logs of drivers.
 *
 * Lock order:
 *	the queue's mutex
 *	  gpf_doorbell.bell_lock
 *	    any eventfd's wait queue
 *	      gpf_doorbell.lock
 */
#ifndef GPF_INTERNAL_H
#define GPF_INTERNAL_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/dma-direction.h>
#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/poll.h>
#include <linux/scatterlist.h>
#include <linux/sched.h>
#include <linux/uidgid.h>

#include <gpuprintf/ioctl.h>
#include <gpuprintf/ring.h>

#include "compat.h"

struct gpf_account;
struct gpf_kring;
struct gpf_log;

/* Who made a ring: taken at once, since a short program is gone before anyone asks. */
struct gpf_owner {
	struct pid *pid; /* NULL for a driver */
	kuid_t uid;
	kgid_t gid;
	u64 start_time;
	char comm[sizeof_field(struct gpf_identity, comm)];
	char cgroup[sizeof_field(struct gpf_identity, cgroup)];
	char kernel_subsystem[sizeof_field(struct gpf_identity, kernel_subsystem)];
	char kernel_device[sizeof_field(struct gpf_identity, kernel_device)];
};

/* An open reader descriptor. */
struct gpf_reader {
	struct gpf_kring *ring;
	unsigned int cursor;
	struct eventfd_ctx *bell; /* under bell_lock */
};

struct gpf_doorbell {
	/* Fixed while the producer lives; NULL for a driver. */
	struct eventfd_ctx *kick;
	wait_queue_head_t *kick_queue;
	wait_queue_entry_t kick_wait;
	struct eventfd_ctx *wake; /* lives as long as the ring */

	spinlock_t bell_lock;
	struct gpf_reader *reader[GPF_READERS]; /* not the ones that these replaced */
	wait_queue_head_t hangup;

	spinlock_t lock; /* covers the rest, and starting the timer */
	struct hrtimer timer;
	u64 position[GPF_READERS];
	unsigned int armed; /* a bit for each cursor */
	bool kicked;
	bool gone;
	ktime_t last_news;
	ktime_t kick_debt; /* when the kicks so far are paid for */
	u64 kicks;
	u64 ticks;
};

struct gpf_kring {
	struct kref ref;
	u64 id;
	u32 slots;
	u32 readers;
	unsigned long nr_pages;
	struct page **pages;
	struct gpf_account *account;
	struct gpf_owner owner;
	struct gpf_doorbell doorbell;
	struct list_head all; /* ring.c */
	struct gpf_log *log; /* the driver's log that feeds it, and is freed with it; or NULL */

	/* Under the queue's mutex. */
	struct list_head queued; /* empty unless on offer to the daemon */
	unsigned long abandoned_at; /* jiffies: when it was last left with nobody */
	bool abandoned; /* its producer is gone, and left something to read */
	bool retired;
};

/* ring.c */
struct gpf_kring *gpf_kring_new(u32 slots, u32 readers, const char *driver, u32 *limit);
void gpf_kring_publish(struct gpf_kring *ring);
void gpf_kring_leave(struct gpf_kring *ring);
void gpf_kring_put(struct gpf_kring *ring);
extern const struct vm_operations_struct gpf_kring_vm_ops;
int gpf_kring_mmap(struct gpf_kring *ring, struct vm_area_struct *vma);
bool gpf_kring_is_blank(const struct gpf_kring *ring);
int gpf_rings_show(struct seq_file *seq, void *unused);

static inline struct gpf_kring *gpf_kring_get(struct gpf_kring *ring)
{
	kref_get(&ring->ref);
	return ring;
}

static inline size_t gpf_kring_size(const struct gpf_kring *ring)
{
	return ring->nr_pages << PAGE_SHIFT;
}

/* Valid up to the end of the page. */
static inline void *gpf_kring_at(const struct gpf_kring *ring, size_t offset)
{
	return page_address(ring->pages[offset >> PAGE_SHIFT]) + offset_in_page(offset);
}

static inline size_t gpf_tag_offset(const struct gpf_kring *ring, u64 position)
{
	return GPF_TAGS_OFFSET + (position & (ring->slots - 1)) * sizeof(u64);
}

static inline size_t gpf_slot_offset(const struct gpf_kring *ring, u64 position)
{
	return GPF_DATA_OFFSET(ring->slots) + (position & (ring->slots - 1)) * GPF_SLOT_SIZE;
}

/* quota.c */
void gpf_quota_init(void);
kuid_t gpf_quota_payer(void);
struct gpf_account *gpf_quota_charge(kuid_t uid, u64 bytes, u32 *limit);
void gpf_quota_uncharge(struct gpf_account *account, u64 bytes);
kuid_t gpf_account_uid(const struct gpf_account *account);

/* identity.c */
void gpf_owner_init(struct gpf_owner *owner, const char *driver);
void gpf_owner_name_device(struct gpf_owner *owner, const struct device *dev);
void gpf_owner_release(struct gpf_owner *owner);
void gpf_identify(const struct gpf_kring *ring, struct gpf_identity *identity);

/* doorbell.c */
void gpf_doorbell_init(struct gpf_kring *ring);
int gpf_doorbell_connect(struct gpf_kring *ring, int kick_fd, int wake_fd);
void gpf_doorbell_hang_up(struct gpf_kring *ring);
void gpf_doorbell_release(struct gpf_kring *ring);
void gpf_doorbell_kick(struct gpf_kring *ring);
void gpf_doorbell_attach(struct gpf_reader *reader);
void gpf_doorbell_detach(struct gpf_reader *reader);
int gpf_doorbell_set(struct gpf_reader *reader, int fd);
int gpf_doorbell_arm(struct gpf_reader *reader, u64 position);
__poll_t gpf_doorbell_poll(struct gpf_reader *reader, struct file *file, poll_table *wait);

/* producer.c */
extern const struct file_operations gpf_producer_fops;

/* reader.c */
int gpf_reader_open(struct gpf_kring *ring, unsigned int cursor);

/* queue.c */
extern const struct file_operations gpf_control_fops;
void gpf_queue_offer(struct gpf_kring *ring);
void gpf_queue_abandon(struct gpf_kring *ring);
void gpf_queue_retire(struct gpf_kring *ring);
bool gpf_queue_make_room(kuid_t uid);
void gpf_queue_exit(void);

/* dmabuf.c */
int gpf_dmabuf_export(struct gpf_kring *ring);
struct sg_table *gpf_kring_map_dma(struct gpf_kring *ring, struct device *dev,
				   enum dma_data_direction direction);
void gpf_kring_unmap_dma(struct device *dev, struct sg_table *table,
			 enum dma_data_direction direction);

/* driver.c */
int gpf_logs_init(void);
void gpf_logs_exit(void);
void gpf_log_free(struct gpf_log *log);

/* feed.c */
void gpf_feed_soon(struct gpf_log *log);

/* Structures grow, so an ioctl that takes one is known by all but its size. */
#define GPF_IOC_ANY_SIZE(cmd) ((cmd) & ~IOCSIZE_MASK)

#endif
