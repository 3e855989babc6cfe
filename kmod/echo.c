// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Copies of a driver's lines for the kernel's log. printk() can deadlock under the locks of the
 * scheduler and of consoles, and modules have no printk_deferred(). All of those locks are held
 * with interrupts off, so such a line waits in a lane until interrupts are on again.
 */
#include "log.h"

#include <linux/device.h>

#define GPF_ECHO_BATCH 16

static void gpf_echo_print(const struct gpf_log *log, int level, const char *text, u32 length)
{
	const struct gpf_dump *names = &log->history.header;
	const char *end = text + length;

	/* A call to each line, so that each has the log's name. */
	do {
		int width = (const char *)(memchr(text, '\n', end - text) ?: end) - text;

		if (log->dev)
			dev_printk_emit(level, log->dev, "%s %s: %.*s\n", names->name,
					names->device, width, text);
		else
			printk(KERN_SOH "%d%s: %.*s\n", level, names->name, width, text);
		text += width + 1;
	} while (text <= end);
}

/* Prints a batch of the lines that wait. Returns false if there may be more. */
static bool gpf_echo_batch(struct gpf_log *log)
{
	struct gpf_echo *echo = &log->echo;
	u64 lost = atomic64_xchg(&echo->lane.overwritten, 0);
	struct gpf_find find;
	int i;

	if (lost)
		pr_warn("%llu lines of %s came too fast to be copied here\n", lost,
			log->history.header.name);
	for (i = 0; i < GPF_ECHO_BATCH; i++) {
		/* A writer that has not finished will ask again. */
		if (gpf_lane_peek(&echo->lane, &find) != GPF_FOUND)
			return true;
		gpf_lane_read(&echo->lane, &find, echo->text);
		if (gpf_lane_take(&echo->lane, &find))
			gpf_echo_print(log, find.number >> 32, echo->text, (u32)find.number);
	}
	return false;
}

static void gpf_echo_rest(struct work_struct *work)
{
	struct gpf_log *log = container_of(work, struct gpf_log, echo.rest);
	int served = 1;

	do {
		while (!gpf_echo_batch(log))
			cond_resched();
		cond_resched();
		served = atomic_sub_return(served, &log->echo.requests);
	} while (served);
}

/* Other CPUs can write faster than a console prints, so an interrupt prints only one batch. */
static void gpf_echo_first(struct irq_work *work)
{
	struct gpf_log *log = container_of(work, struct gpf_log, echo.first);

	/* Whoever is printing already does so for this request too. */
	if (atomic_fetch_inc(&log->echo.requests))
		return;
	if (!gpf_echo_batch(log) || atomic_dec_return(&log->echo.requests))
		queue_work(gpf_log_workers, &log->echo.rest);
}

void gpf_echo(struct gpf_log *log, int level, const char *text, u32 length)
{
	u64 position;

	/* In an NMI, printk() itself puts off all that is unsafe, and a panic may be next. */
	if (!irqs_disabled() || in_nmi()) {
		gpf_echo_print(log, level, text, length);
		return;
	}
	/* The number carries the level and the length, since a record cannot be empty. */
	gpf_lane_write(&log->echo.lane, text, length ?: 1, (u64)level << 32 | length, &position);
	irq_work_queue(&log->echo.first);
}

void gpf_echo_init(struct gpf_log *log)
{
	log->echo.level = GPUPRINTF_LEVEL_OFF;
	gpf_init_irq_work(&log->echo.first, gpf_echo_first);
	INIT_WORK(&log->echo.rest, gpf_echo_rest);
}
