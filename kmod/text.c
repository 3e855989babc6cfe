// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The driver's own calls. Each is formatted in a buffer of its CPU's, and then copied to the log. */
#include "log.h"

#include <linux/percpu.h>
#include <linux/ratelimit.h>
#include <linux/timekeeping.h>
#include <linux/version.h>

#include <drm/drm_print.h>

#include "format.h"

/* A record is a call of this, since only the kernel knows its own formats. */
#define GPF_TEXT_FORMAT "%s\n"
#define GPF_FORMAT_LENGTH (sizeof(GPF_TEXT_FORMAT) - 1)
#define GPF_FILE_MAX 128

/* A task, a softirq, an interrupt and an NMI can each be in mid-call on one CPU. */
#define GPF_DEPTH 4

struct gpf_text_head {
	struct gpf_record record;
	struct gpf_caller caller;
	struct gpf_site site;
	u8 type;
	char names[]; /* the file and the format; then come a struct gpf_string and the text */
};

#define GPF_STRING_OFFSET(file_length) \
	(offsetof(struct gpf_text_head, site) + GPF_SITE_SIZE(1, file_length, GPF_FORMAT_LENGTH))

/* Too big for an interrupt's stack. The text has a fixed place, and its head is put before it. */
struct gpf_scratch {
	u8 room[GPF_STRING_OFFSET(GPF_FILE_MAX)];
	struct gpf_string string;
	/* With a newline that is not kept, and vsnprintf()'s NUL. */
	char text[GPUPRINTF_LOG_MAX_TEXT + 2];
} __aligned(8);

struct gpf_scratches {
	unsigned int depth;
	struct gpf_scratch at[GPF_DEPTH];
};

static struct gpf_scratches __percpu *gpf_scratches;

int __init gpf_text_init(void)
{
	gpf_scratches = alloc_percpu(struct gpf_scratches);
	return gpf_scratches ? 0 : -ENOMEM;
}

void gpf_text_exit(void)
{
	free_percpu(gpf_scratches);
}

static void gpf_scratch_put(void)
{
	barrier();
	this_cpu_ptr(gpf_scratches)->depth--;
	preempt_enable_notrace();
}

/* Whatever interrupts this leaves the depth as it found it, so that needs no atomics. */
static struct gpf_scratch *gpf_scratch_get(struct gpf_log *log)
{
	struct gpf_scratches *mine;
	unsigned int depth;

	preempt_disable_notrace();
	mine = this_cpu_ptr(gpf_scratches);
	depth = mine->depth++;
	barrier();
	if (likely(depth < GPF_DEPTH))
		return &mine->at[depth];

	gpf_log_drop(log);
	gpf_scratch_put();
	return NULL;
}

static void gpf_describe_caller(struct gpf_text_head *head)
{
	head->caller = (struct gpf_caller){ .cpu = smp_processor_id() };
	if (in_task()) {
		head->record.thread = task_pid_nr(current);
		/*
		 * Not get_task_comm(), which takes a lock in some kernels. In older ones, bytes of
		 * an earlier name can follow this one.
		 */
		if (LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0))
			strscpy(head->caller.comm, current->comm, sizeof(head->caller.comm));
		else
			memcpy(head->caller.comm, current->comm, sizeof(head->caller.comm));
	} else if (in_nmi()) {
		head->caller.context = GPF_CONTEXT_NMI;
	} else {
		head->caller.context = hardirq_count() ? GPF_CONTEXT_HARDIRQ : GPF_CONTEXT_SOFTIRQ;
	}
}

/* Writes the text in @scratch as a line. @length is that of the whole text, had it fitted. */
static int gpf_write_text(struct gpf_log *log, struct gpf_scratch *scratch, u32 length, int level,
			  const char *file, unsigned int line)
{
	size_t file_length = strnlen(file, GPF_FILE_MAX), before = GPF_STRING_OFFSET(file_length);
	struct gpf_text_head *head = (void *)scratch + sizeof(scratch->room) - before;
	struct gpf_lane *lane;
	u32 size, cut = 0;
	u64 position;

	if (length && length < sizeof(scratch->text) && scratch->text[length - 1] == '\n')
		length--;
	if (length > GPUPRINTF_LOG_MAX_TEXT) {
		length = GPUPRINTF_LOG_MAX_TEXT;
		cut = GPF_STRING_CUT;
	}
	scratch->string = (struct gpf_string){ sizeof(scratch->string), length | cut };
	level = clamp(level, LOGLEVEL_EMERG, LOGLEVEL_DEBUG);

	head->record = (struct gpf_record){
		.type = GPF_RECORD_CALL,
		.size = offsetof(struct gpf_text_head, site),
		.site = GPF_SITE_INLINE,
		.time = ktime_get_real_fast_ns(),
		.lanes = 1,
		.launch = GPF_CALLER_LAUNCH,
	};
	gpf_describe_caller(head);
	head->site = (struct gpf_site){
		.format_length = GPF_FORMAT_LENGTH,
		.line = line,
		.file_length = file_length,
		.nargs = 1,
		.level = level,
		.flags = GPF_SITE_CALLER,
	};
	/* The padding after the names */
	memset((void *)head + before - 8, 0, 8);
	head->type = GPF_ARG_STR;
	memcpy(head->names, file, file_length);
	memcpy(head->names + file_length, GPF_TEXT_FORMAT, GPF_FORMAT_LENGTH);

	size = before + sizeof(scratch->string) + length;
	lane = gpf_history_lane(&log->history, level);
	if (!gpf_lane_write(lane, head, size, gpf_log_number(log), &position))
		size = 0;
	gpf_feed_written(log, lane, position, size);
	if (level <= READ_ONCE(log->echo.level))
		gpf_echo(log, level, scratch->text, length);
	return size ? 0 : -ENOSPC;
}

int __gpuprintf_log_printf(struct gpuprintf_log *public, int level, const char *file,
			   unsigned int line, const char *format, ...)
{
	struct gpf_log *log = gpf_log_of(public);
	struct gpf_scratch *scratch = gpf_scratch_get(log);
	va_list args;
	u32 length;
	int err;

	if (!scratch)
		return -ENOSPC;
	va_start(args, format);
	length = gpf_format(scratch->text, sizeof(scratch->text), format, &args);
	va_end(args);
	err = gpf_write_text(log, scratch, length, level, file, line);
	gpf_scratch_put();
	return err;
}
EXPORT_SYMBOL_GPL(__gpuprintf_log_printf);

int __gpuprintf_log_puts(struct gpuprintf_log *public, int level, const char *file,
			 unsigned int line, const char *text, size_t length)
{
	struct gpf_log *log = gpf_log_of(public);
	struct gpf_scratch *scratch = gpf_scratch_get(log);
	int err;

	if (!scratch)
		return -ENOSPC;
	memcpy(scratch->text, text, min(length, sizeof(scratch->text)));
	err = gpf_write_text(log, scratch, length, level, file, line);
	gpf_scratch_put();
	return err;
}
EXPORT_SYMBOL_GPL(__gpuprintf_log_puts);

/* Keeps the end of the text in @line if more of it is to come. Returns the length of the rest. */
static u32 gpf_hold_back(struct gpuprintf_line *line, const char *text, u32 length)
{
	u32 start = length;

	/* A line that was written for its length needs no newline to end it. */
	if (line->broken && length == 1 && text[0] == '\n')
		start = length = 0;
	line->length = 0;
	line->broken = length > GPUPRINTF_LOG_MAX_TEXT + 1;
	while (!line->broken && start && text[start - 1] != '\n')
		start--;
	line->broken |= length - start > sizeof(line->text);
	if (line->broken)
		return length;
	line->length = length - start;
	memcpy(line->text, text + start, line->length);
	return start;
}

void __gpuprintf_cont(struct gpuprintf_line *line, const char *format, ...)
{
	struct gpf_log *log = gpf_log_of(line->log);
	struct gpf_scratch *scratch = gpf_scratch_get(log);
	u32 length = line->length;
	va_list args;

	if (!scratch)
		return;
	memcpy(scratch->text, line->text, length);
	va_start(args, format);
	length += gpf_format(scratch->text + length, sizeof(scratch->text) - length, format, &args);
	va_end(args);
	length = gpf_hold_back(line, scratch->text, length);
	if (length)
		gpf_write_text(log, scratch, length, line->level, line->file, line->line);
	gpf_scratch_put();
}
EXPORT_SYMBOL_GPL(__gpuprintf_cont);

/* It uses only the layout of struct drm_printer, so the module does not need drm.ko. */
void __gpuprintf_drm_printfn(struct drm_printer *printer, struct va_format *text)
{
	gpuprintf_cont(printer->arg, "%pV", text);
}
EXPORT_SYMBOL_GPL(__gpuprintf_drm_printfn);

/* Not ___ratelimit(), which loses calls that find its lock held, and reports to the kernel's log. */
bool __gpuprintf_log_allow(struct gpuprintf_log *log, int level, const char *file,
			   unsigned int line, struct gpuprintf_limit *limit)
{
	unsigned long began = READ_ONCE(limit->began), now = jiffies ?: 1;
	long excess;

	/* Once the interval is over, one caller starts the next. */
	if ((began && time_in_range(now, began - HZ, began + DEFAULT_RATELIMIT_INTERVAL)) ||
	    cmpxchg(&limit->began, began, now) != began)
		return atomic_long_inc_return(&limit->calls) <= DEFAULT_RATELIMIT_BURST;

	excess = atomic_long_xchg(&limit->calls, 1) - DEFAULT_RATELIMIT_BURST;
	if (excess > 0)
		__gpuprintf_log_printf(log, level, file, line, "%ld %s left out by the rate limit",
				       excess, excess == 1 ? "line" : "lines");
	return true;
}
EXPORT_SYMBOL_GPL(__gpuprintf_log_allow);
