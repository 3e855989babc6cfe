// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The life of a driver's log. Its ring owns it, so that unread lines outlive the driver. */
#include "log.h"

#include <linux/device.h>
#include <linux/sizes.h>
#include <linux/slab.h>

/* Records only pass through the rings, so the largest needs no more than this. */
#define GPF_LOG_MAX_RING (2 * GPF_MAX_RECORD_SLOTS(GPF_MAX_SLOTS))

static DEFINE_MUTEX(gpf_histories_lock);
LIST_HEAD(gpf_histories);
struct workqueue_struct *gpf_log_workers;

static int gpf_log_alloc_lanes(struct gpf_log *log, size_t size)
{
	u64 bytes = gpf_lane_bytes(size) * 2ULL + gpf_lane_bytes(GPF_ECHO_SIZE);
	struct gpf_account *account;
	u32 limit;
	int i;

	account = gpf_quota_charge(GLOBAL_ROOT_UID, bytes, &limit);
	if (IS_ERR(account))
		return PTR_ERR(account);
	log->account = account;
	log->charged = bytes;
	for (i = 0; i < GPF_LANES; i++) {
		if (gpf_lane_init(&log->history.lanes[i], i == GPF_LANE_REST ? size : size / 2))
			return -ENOMEM;
	}
	return gpf_lane_init(&log->echo.lane, GPF_ECHO_SIZE);
}

/* Fills in the headers of the ring and of dumps. */
static void gpf_log_describe(struct gpf_log *log)
{
	struct gpf_ring *shared = gpf_kring_at(log->ring, 0);
	struct gpf_dump *header = &log->history.header;
	struct gpf_owner *owner = &log->ring->owner;
	struct gpf_ring_info *info = &shared->info;

	info->magic = GPF_RING_MAGIC;
	info->version = GPF_RING_VERSION;
	info->slots = log->ring->slots;
	info->readers = log->ring->readers;
	info->api = GPF_API_KERNEL;
	info->gpu = -1;
	info->rank = -1;
	if (log->dev) {
		strscpy(info->device, dev_name(log->dev), sizeof(info->device));
		gpf_owner_name_device(owner, log->dev);
	}
	/* Records carry CLOCK_REALTIME as it is. */
	shared->clock_scale = 1ULL << 32;

	log->history.version = GPF_HISTORY_VERSION;
	memcpy(header->magic, GPF_DUMP_MAGIC, sizeof(header->magic));
	header->version = GPF_DUMP_VERSION;
	header->header_size = sizeof(*header);
	strscpy_pad(header->name, owner->comm, sizeof(header->name));
	strscpy_pad(header->kernel_subsystem, owner->kernel_subsystem,
		    sizeof(header->kernel_subsystem));
	strscpy_pad(header->kernel_device, owner->kernel_device, sizeof(header->kernel_device));
	strscpy_pad(header->device, info->device, sizeof(header->device));
}

static int gpf_log_list(struct gpf_log *log)
{
	int err;

	mutex_lock(&gpf_histories_lock);
	err = gpf_proc_add(log);
	if (!err)
		list_add_tail(&log->history.all, &gpf_histories);
	mutex_unlock(&gpf_histories_lock);
	return err;
}

static struct gpuprintf_log *gpf_log_new(const char *name, struct device *dev, size_t size,
					 bool mapped)
{
	size_t slots = size / GPF_SLOT_SIZE;
	struct gpf_kring *ring;
	struct gpf_log *log;
	u32 limit;
	int err;

	if (!name || !is_power_of_2(size) || slots > GPF_MAX_SLOTS)
		return ERR_PTR(-EINVAL);
	ring = gpf_kring_new(min_t(u32, slots, GPF_LOG_MAX_RING), BIT(GPF_READER_JOURNAL), name,
			     &limit);
	if (IS_ERR(ring))
		return ERR_CAST(ring);
	log = kzalloc(sizeof(*log), GFP_KERNEL);
	if (!log) {
		gpf_kring_put(ring);
		return ERR_PTR(-ENOMEM);
	}
	ring->log = log;
	log->ring = ring;
	log->dev = get_device(dev);
	log->public.level = LOGLEVEL_DEBUG;
	INIT_LIST_HEAD(&log->history.all);
	gpf_feed_init(log);
	gpf_echo_init(log);
	gpf_log_describe(log);

	err = gpf_log_alloc_lanes(log, size);
	if (!err && mapped)
		err = gpf_claims_init(log);
	if (!err)
		err = gpf_log_list(log);
	if (err) {
		gpf_claims_release(log);
		put_device(dev);
		gpf_kring_put(ring);
		return ERR_PTR(err);
	}
	gpf_kring_publish(ring);
	log->history.header.id = ring->id;
	return &log->public;
}

struct gpuprintf_log *gpuprintf_log_create(const char *name, struct device *dev, size_t size)
{
	return gpf_log_new(name, dev, size, dev);
}
EXPORT_SYMBOL_GPL(gpuprintf_log_create);

struct gpuprintf_log *gpuprintf_log_create_unmapped(const char *name, struct device *dev,
						    size_t size)
{
	return gpf_log_new(name, dev, size, false);
}
EXPORT_SYMBOL_GPL(gpuprintf_log_create_unmapped);

void gpuprintf_log_destroy(struct gpuprintf_log *public)
{
	struct gpf_log *log = gpf_log_of(public);

	mutex_lock(&gpf_histories_lock);
	gpf_proc_remove(log);
	mutex_unlock(&gpf_histories_lock);
	gpf_feed_end(log);

	irq_work_sync(&log->feed.wake);
	irq_work_sync(&log->echo.first);
	/* An irq_work can run on two CPUs at once, and those calls wait for only one of them. */
	synchronize_rcu();
	flush_work(&log->echo.rest);

	put_device(log->dev);
	log->dev = NULL;
	gpf_kring_leave(log->ring);
}
EXPORT_SYMBOL_GPL(gpuprintf_log_destroy);

/* The ring's last reference has gone. */
void gpf_log_free(struct gpf_log *log)
{
	int i;

	cancel_delayed_work_sync(&log->feed.work);
	mutex_lock(&gpf_histories_lock);
	list_del(&log->history.all);
	mutex_unlock(&gpf_histories_lock);

	for (i = 0; i < GPF_LANES; i++)
		gpf_lane_release(&log->history.lanes[i]);
	gpf_lane_release(&log->echo.lane);
	if (log->account)
		gpf_quota_uncharge(log->account, log->charged);
	kfree(log);
}

void gpuprintf_log_set_level(struct gpuprintf_log *public, int level)
{
	WRITE_ONCE(public->level, clamp(level, GPUPRINTF_LEVEL_OFF, LOGLEVEL_DEBUG));
}
EXPORT_SYMBOL_GPL(gpuprintf_log_set_level);

void gpuprintf_log_set_kernel_level(struct gpuprintf_log *public, int level)
{
	WRITE_ONCE(gpf_log_of(public)->echo.level,
		   clamp(level, GPUPRINTF_LEVEL_OFF, LOGLEVEL_DEBUG));
}
EXPORT_SYMBOL_GPL(gpuprintf_log_set_kernel_level);

int __init gpf_logs_init(void)
{
	int err;

	gpf_log_workers = alloc_workqueue("gpuprintf", WQ_UNBOUND, 0);
	if (!gpf_log_workers)
		return -ENOMEM;
	err = gpf_text_init() ?: gpf_proc_init();
	if (err)
		gpf_logs_exit();
	return err;
}

/* No log is left. It also undoes a part of gpf_logs_init(). */
void gpf_logs_exit(void)
{
	gpf_proc_exit();
	gpf_text_exit();
	destroy_workqueue(gpf_log_workers);
}
