// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Copies of a driver's lines for the kernel's log. printk() can deadlock under the locks of the
 * scheduler and of consoles, and modules have no printk_deferred(). All of those locks are held
 * with interrupts off, so such a line waits in a lane until interrupts are on again.
 */
#include "log.h"

#include <linux/device.h>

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

static void gpf_echo_waiting(struct gpf_log *log)
{
	struct gpf_echo *echo = &log->echo;
	struct gpf_find find;
	u64 lost;

	/* A writer that has not finished will ask again. */
	while (gpf_lane_peek(&echo->lane, &find) == GPF_FOUND) {
		gpf_lane_read(&echo->lane, &find, echo->text);
		if (gpf_lane_take(&echo->lane, &find))
			gpf_echo_print(log, find.number >> 32, echo->text, (u32)find.number);
	}
	lost = atomic64_xchg(&echo->lane.overwritten, 0);
	if (lost)
		pr_warn("%llu lines of %s came too fast to be copied here\n", lost,
			log->history.header.name);
}

static void gpf_echo_work(struct irq_work *work)
{
	struct gpf_log *log = container_of(work, struct gpf_log, echo.work);
	int served = 1;

	/* The work can run on two CPUs at once. The first then prints for both. */
	if (atomic_fetch_inc(&log->echo.requests))
		return;
	do {
		gpf_echo_waiting(log);
		served = atomic_sub_return(served, &log->echo.requests);
	} while (served);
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
	irq_work_queue(&log->echo.work);
}

void gpf_echo_init(struct gpf_log *log)
{
	log->echo.level = GPUPRINTF_LEVEL_OFF;
	init_irq_work(&log->echo.work, gpf_echo_work);
}
