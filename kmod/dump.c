// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Copies of a log's history, laid out as <gpuprintf/dump.h> says. Writers carry on meanwhile. */
#include "log.h"

#include <linux/devcoredump.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

#include <drm/drm_print.h>

/* How many slots of each lane a dump has room for. */
struct gpf_plan {
	u64 slots[GPF_LANES];
	size_t size;
};

static void gpf_dump_plan(struct gpf_log *log, struct gpf_plan *plan)
{
	int i;

	gpf_claims_collect(log);
	plan->size = sizeof(struct gpf_dump);
	for (i = 0; i < GPF_LANES; i++) {
		const struct gpf_lane *lane = &log->history.lanes[i];

		plan->slots[i] = min_t(u64, atomic64_read(&lane->head) - lane->slots, lane->slots);
		plan->size += plan->slots[i] * (sizeof(struct gpf_dump_entry) + GPF_SLOT_SIZE);
	}
}

/*
 * Puts the entries from @slots positions before @head just before @end, and returns their start.
 * It takes the newest first, so that a flood that overtakes it costs only the oldest.
 */
static void *gpf_dump_lane(const struct gpf_lane *lane, u64 head, u64 slots, u64 calls, void *end,
			   gfp_t gfp)
{
	struct gpf_dump_entry *entry;
	struct gpf_find find;

	while (slots--) {
		if (gfpflags_allow_blocking(gfp) && !(slots % 4096))
			cond_resched();
		if (gpf_lane_look(lane, --head, &find) != GPF_FOUND || find.number >= calls)
			continue;
		entry = end - GPF_ALIGN8(find.size) - sizeof(*entry);
		*entry = (struct gpf_dump_entry){ .number = find.number, .size = find.size };
		memset(end - 8, 0, 8);
		if (gpf_lane_read(lane, &find, entry + 1))
			end = entry;
	}
	return end;
}

/* Returns the dump's size, which is at most the plan's. */
static size_t gpf_dump_fill(struct gpf_log *log, const struct gpf_plan *plan, struct gpf_dump *dump,
			    gfp_t gfp)
{
	struct gpf_history *history = &log->history;
	void *end = (void *)dump + plan->size, *start = end;
	u64 heads[GPF_LANES];
	int i;

	*dump = history->header;
	dump->time = ktime_get_real_fast_ns();
	dump->dropped = atomic64_read(&history->dropped);
	dump->calls = atomic64_read_acquire(&history->calls);
	for (i = 0; i < GPF_LANES; i++)
		heads[i] = atomic64_read(&history->lanes[i].head);
	for (i = GPF_LANES; i--;)
		start = gpf_dump_lane(&history->lanes[i], heads[i], plan->slots[i], dump->calls,
				      start, gfp);
	memmove(dump + 1, start, end - start);
	dump->size = sizeof(*dump) + (end - start);
	return dump->size;
}

void *gpuprintf_log_dump(struct gpuprintf_log *public, size_t *size, gfp_t gfp)
{
	struct gpf_log *log = gpf_log_of(public);
	struct gpf_plan plan;
	void *dump;

	gpf_dump_plan(log, &plan);
	dump = kvmalloc(plan.size, gfp | __GFP_NOWARN);
	*size = dump ? gpf_dump_fill(log, &plan, dump, gfp) : 0;
	return dump;
}
EXPORT_SYMBOL_GPL(gpuprintf_log_dump);

int gpuprintf_log_coredump(struct gpuprintf_log *public)
{
	struct gpf_log *log = gpf_log_of(public);
	struct gpf_plan plan;
	void *dump;

	if (!IS_ENABLED(CONFIG_DEV_COREDUMP))
		return -EOPNOTSUPP;
	if (!log->dev)
		return -ENODEV;
	gpf_dump_plan(log, &plan);
	/* Linux frees this kind itself, so the dump outlives the driver and this module. */
	dump = vmalloc(plan.size);
	if (!dump)
		return -ENOMEM;
	dev_coredumpv(log->dev, dump, gpf_dump_fill(log, &plan, dump, GFP_KERNEL), GFP_KERNEL);
	return 0;
}
EXPORT_SYMBOL_GPL(gpuprintf_log_coredump);

/* drm_printf() itself is in drm.ko. */
static __printf(2, 3) void gpf_print(struct drm_printer *printer, const char *format, ...)
{
	va_list args;
	struct va_format text = { .fmt = format, .va = &args };

	va_start(args, format);
	printer->printfn(printer, &text);
	va_end(args);
}

void gpuprintf_dump_print(const void *dump, size_t size, struct drm_printer *printer)
{
	size_t at;

	for (at = 0; at < size; at += GPF_DUMP_TEXT_BYTES)
		gpf_print(printer, GPF_DUMP_TEXT "%*phN\n",
			  (int)min_t(size_t, size - at, GPF_DUMP_TEXT_BYTES), dump + at);
}
EXPORT_SYMBOL_GPL(gpuprintf_dump_print);
