// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Rings whose producer is another module. <linux/gpuprintf.h> has the manual.
 * The reader can write to these pages too, so every position is kept here.
 */
#include "internal.h"

#include <linux/device.h>
#include <linux/dma-mapping.h>
#include <linux/gpuprintf.h>
#include <linux/slab.h>

#define GPF_TEXT_FORMAT "%s"
#define GPF_FILE_MAX 128
#define GPF_TEXT_SITE_SIZE(file_length) GPF_SITE_SIZE(1, file_length, sizeof(GPF_TEXT_FORMAT) - 1)

struct gpuprintf_log {
	struct gpf_kring *ring;
	struct device *dev;
	struct sg_table *table;
	dma_addr_t *page_addresses;

	spinlock_t lock; /* covers the rest, and our words in the ring */
	u64 head;
	u64 dropped;
	unsigned int claims;
	/* One record, and vsnprintf()'s NUL. Too big for an interrupt's stack. */
	u8 scratch[sizeof(struct gpf_record) + GPF_TEXT_SITE_SIZE(GPF_FILE_MAX) +
		   sizeof(struct gpf_string) + GPUPRINTF_LOG_MAX_TEXT + 1] __aligned(8);
};

static struct gpf_ring *gpf_shared(const struct gpuprintf_log *log)
{
	return gpf_kring_at(log->ring, 0);
}

static size_t gpf_slot_offset(const struct gpf_kring *ring, u64 position)
{
	return GPF_DATA_OFFSET(ring->slots) + (position & (ring->slots - 1)) * GPF_SLOT_SIZE;
}

static u64 *gpf_tag(const struct gpuprintf_log *log, u64 position)
{
	return gpf_kring_at(log->ring, gpf_tag_offset(log->ring, position));
}

static int gpf_log_map(struct gpuprintf_log *log, struct device *dev)
{
	struct sg_dma_page_iter iter;
	struct sg_table *table;
	unsigned long i = 0;

	log->page_addresses = kvcalloc(log->ring->nr_pages, sizeof(dma_addr_t), GFP_KERNEL);
	if (!log->page_addresses)
		return -ENOMEM;
	table = gpf_kring_map_dma(log->ring, dev, DMA_BIDIRECTIONAL);
	if (IS_ERR(table)) {
		kvfree(log->page_addresses);
		return PTR_ERR(table);
	}

	for_each_sgtable_dma_page(table, &iter, 0) log->page_addresses[i++] =
		sg_page_iter_dma_address(&iter);
	log->table = table;
	log->dev = get_device(dev);
	return 0;
}

static void gpf_log_describe(struct gpuprintf_log *log)
{
	struct gpf_ring *shared = gpf_shared(log);
	struct gpf_ring_info *info = &shared->info;

	info->magic = GPF_RING_MAGIC;
	info->version = GPF_RING_VERSION;
	info->slots = log->ring->slots;
	info->readers = log->ring->readers;
	info->api = GPF_API_KERNEL;
	info->gpu = -1;
	info->rank = -1;
	if (log->dev)
		strscpy(info->device, dev_name(log->dev), sizeof(info->device));
	/* Records carry CLOCK_REALTIME as it is. */
	shared->clock_scale = 1ULL << 32;
}

struct gpuprintf_log *gpuprintf_log_create(const char *name, struct device *dev, size_t size)
{
	struct gpuprintf_log *log;
	u32 limit;
	int err;

	if (!name || !is_power_of_2(size) || size / GPF_SLOT_SIZE > GPF_MAX_SLOTS)
		return ERR_PTR(-EINVAL);

	log = kzalloc(sizeof(*log), GFP_KERNEL);
	if (!log)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&log->lock);

	log->ring = gpf_kring_new(size / GPF_SLOT_SIZE, BIT(GPF_READER_JOURNAL), name, &limit);
	if (IS_ERR(log->ring)) {
		err = PTR_ERR(log->ring);
		goto err_free;
	}
	err = dev ? gpf_log_map(log, dev) : 0;
	if (err)
		goto err_put_ring;

	gpf_log_describe(log);
	gpf_kring_publish(log->ring);
	return log;

err_put_ring:
	gpf_kring_put(log->ring);
err_free:
	kfree(log);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(gpuprintf_log_create);

void gpuprintf_log_destroy(struct gpuprintf_log *log)
{
	if (log->dev) {
		gpf_kring_unmap_dma(log->dev, log->table, DMA_BIDIRECTIONAL);
		kvfree(log->page_addresses);
		put_device(log->dev);
	}
	/* Pairs with the reader's acquire: it then sees every record. */
	smp_store_release(&gpf_shared(log)->closed, 1);
	gpf_kring_leave(log->ring);
	kfree(log);
}
EXPORT_SYMBOL_GPL(gpuprintf_log_destroy);

static void gpf_log_count_drop(struct gpuprintf_log *log)
{
	WRITE_ONCE(*(u64 *)gpf_kring_at(log->ring, GPF_DROPS_OFFSET), ++log->dropped);
}

static int gpf_log_reserve(struct gpuprintf_log *log, u32 slots, u64 *position)
{
	struct gpf_ring *shared = gpf_shared(log);
	u64 tail = READ_ONCE(shared->tail);

	lockdep_assert_held(&log->lock);

	/* Pairs with the reader's release of tail: it has copied the slots before it. */
	smp_mb();
	if (log->head + slots - tail > log->ring->slots) {
		gpf_log_count_drop(log);
		/* The reader then lets go of unfinished lines, which hold slots. */
		WRITE_ONCE(shared->wanted, tail + 1);
		return -ENOSPC;
	}
	*position = log->head;
	log->head += slots;
	return 0;
}

/* Copies @record to the start of its @slots, and commits them. */
static void gpf_log_write(struct gpuprintf_log *log, u64 position, u32 slots, const void *record,
			  size_t size)
{
	size_t done;

	for (done = 0; done < size; done += GPF_SLOT_SIZE) {
		size_t offset = gpf_slot_offset(log->ring, position + done / GPF_SLOT_SIZE);

		memcpy(gpf_kring_at(log->ring, offset), record + done,
		       min_t(size_t, size - done, GPF_SLOT_SIZE));
	}
	/* Pairs with the reader's acquire load of the tag. */
	smp_wmb();
	WRITE_ONCE(*gpf_tag(log, position), GPF_TAG(position, slots));
}

/* Builds a call of "%s" in the scratch buffer, since only the kernel knows its formats. */
__printf(5, 0) static size_t gpf_log_encode(struct gpuprintf_log *log, int level, const char *file,
					    unsigned int line, const char *format, va_list args)
{
	size_t file_length = strnlen(file, GPF_FILE_MAX);
	struct gpf_record *record = (void *)log->scratch;
	struct gpf_site *site = (void *)(record + 1);
	struct gpf_string *string = (void *)site + GPF_TEXT_SITE_SIZE(file_length);
	u8 *names = (void *)(site + 1);
	char *text = (void *)(string + 1);
	u32 length = vsnprintf(text, GPUPRINTF_LOG_MAX_TEXT + 1, format, args);

	memset(record, 0, text - (char *)record);
	record->type = GPF_RECORD_CALL;
	record->size = sizeof(*record);
	record->site = GPF_SITE_INLINE;
	record->time = ktime_get_real_fast_ns();
	record->lanes = 1;
	record->thread = in_task() ? task_pid_nr(current) : 0;

	site->format_length = sizeof(GPF_TEXT_FORMAT) - 1;
	site->line = line;
	site->file_length = file_length;
	site->nargs = 1;
	site->level = clamp(level, LOGLEVEL_EMERG, LOGLEVEL_DEBUG);
	names[0] = GPF_ARG_STR;
	memcpy(names + 1, file, file_length);
	memcpy(names + 1 + file_length, GPF_TEXT_FORMAT, site->format_length);

	string->offset = sizeof(*string);
	if (length > GPUPRINTF_LOG_MAX_TEXT) {
		length = GPUPRINTF_LOG_MAX_TEXT;
		string->length = GPF_STRING_CUT;
	}
	string->length |= length;
	return text + length - (char *)record;
}

int __gpuprintf_log_printf(struct gpuprintf_log *log, int level, const char *file,
			   unsigned int line, const char *format, ...)
{
	unsigned long flags;
	u64 position;
	va_list args;
	size_t size;
	u32 slots;
	int err;

	spin_lock_irqsave(&log->lock, flags);
	va_start(args, format);
	size = gpf_log_encode(log, level, kbasename(file), line, format, args);
	va_end(args);

	slots = DIV_ROUND_UP(size, GPF_SLOT_SIZE);
	err = gpf_log_reserve(log, slots, &position);
	if (!err)
		gpf_log_write(log, position, slots, log->scratch, size);
	spin_unlock_irqrestore(&log->lock, flags);

	gpf_doorbell_kick(log->ring);
	return err;
}
EXPORT_SYMBOL_GPL(__gpuprintf_log_printf);

static dma_addr_t gpf_log_address(const struct gpuprintf_log *log, size_t offset)
{
	return log->page_addresses[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

int gpuprintf_log_claim(struct gpuprintf_log *log, size_t size, struct gpuprintf_claim *claim)
{
	unsigned long flags;
	int err;

	if (!log->dev || size < sizeof(struct gpf_record) ||
	    size > GPF_MAX_RECORD_SLOTS(log->ring->slots) * GPF_SLOT_SIZE)
		return -EINVAL;
	claim->slots = DIV_ROUND_UP(size, GPF_SLOT_SIZE);

	spin_lock_irqsave(&log->lock, flags);
	err = gpf_log_reserve(log, claim->slots, &claim->position);
	if (!err) {
		claim->tag = GPF_TAG(claim->position, claim->slots);
		claim->tag_address =
			gpf_log_address(log, gpf_tag_offset(log->ring, claim->position));
		log->claims++;
		WRITE_ONCE(gpf_shared(log)->busy, 1);
	}
	spin_unlock_irqrestore(&log->lock, flags);

	gpf_doorbell_kick(log->ring);
	return err;
}
EXPORT_SYMBOL_GPL(gpuprintf_log_claim);

dma_addr_t gpuprintf_log_slot_address(const struct gpuprintf_log *log, u64 position)
{
	return gpf_log_address(log, gpf_slot_offset(log->ring, position));
}
EXPORT_SYMBOL_GPL(gpuprintf_log_slot_address);

void gpuprintf_log_finish(struct gpuprintf_log *log, const struct gpuprintf_claim *claim)
{
	/* Readers skip a type that they do not know. */
	static const struct gpf_record nothing = { .size = sizeof(nothing) };
	unsigned long flags;
	bool reused;

	spin_lock_irqsave(&log->lock, flags);
	/* A record that was committed may have been read, and its slots taken, by now. */
	reused = log->head - claim->position > log->ring->slots;
	if (!reused && READ_ONCE(*gpf_tag(log, claim->position)) != claim->tag) {
		gpf_log_count_drop(log);
		gpf_log_write(log, claim->position, claim->slots, &nothing, sizeof(nothing));
	}
	/* Pairs with the reader's acquire: it sees the tag before it stops looking. */
	smp_store_release(&gpf_shared(log)->busy, --log->claims != 0);
	spin_unlock_irqrestore(&log->lock, flags);

	gpf_doorbell_kick(log->ring);
}
EXPORT_SYMBOL_GPL(gpuprintf_log_finish);
