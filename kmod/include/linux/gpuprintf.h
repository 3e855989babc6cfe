/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * gpuprintf for drivers. A log keeps the newest lines of a driver and its device, for dumps, and
 * gpuprintfd copies them to the journal. See docs/kernel-drivers.md.
 *
 * Writing never sleeps, waits or takes a lock. Unless its comment says that it may sleep, each
 * call here is safe in any context: in an NMI, under a raw spinlock, and inside the scheduler.
 *
 * A driver may keep a copy of this file, which needs no other. If gpuprintf's own headers are not
 * on the include path, or GPUPRINTF_ABSENT is defined, every call compiles to nothing. Only code
 * that lays out a device's records then needs "#ifndef GPUPRINTF_ABSENT" around it.
 */
#ifndef _LINUX_GPUPRINTF_H
#define _LINUX_GPUPRINTF_H

#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/kern_levels.h>
#include <linux/sizes.h>
#include <linux/types.h>

/* Every compiler for Linux has __has_include(), but sparse has not. */
#if !defined(GPUPRINTF_ABSENT) && defined(__has_include)
#if !__has_include(<gpuprintf/record.h>)
#define GPUPRINTF_ABSENT 1
#endif
#endif

#ifdef GPUPRINTF_ABSENT
#define __GPUPRINTF_PRESENT 0
#define __GPUPRINTF_API static inline
#define __GPUPRINTF_IF_ABSENT(...) \
	{                          \
		__VA_ARGS__;       \
	}
#else
#include <gpuprintf/record.h>
#include <gpuprintf/ring.h>

#define __GPUPRINTF_PRESENT 1
#define __GPUPRINTF_API
#define __GPUPRINTF_IF_ABSENT(...)
#endif

struct device;
struct drm_printer;
struct va_format;

/* Text past this is cut from a call, and marked so. */
#define GPUPRINTF_LOG_MAX_TEXT 2048

/* A level that lets no line through. The others are LOGLEVEL_EMERG to LOGLEVEL_DEBUG. */
#define GPUPRINTF_LEVEL_OFF (-1)

/* The part of a log that the macros read. Use gpuprintf_log_set_level() to change it. */
struct gpuprintf_log {
	int level;
};

/**
 * gpuprintf_log_create() - make a log, and map it for a device
 * @name: shown as the command; the first 15 bytes count
 * @dev: the device that will write by DMA, or NULL if there is no device
 * @size: bytes for ordinary lines: a power of two from 64 KiB to 1 GiB
 *
 * Errors get half as much again, and so do warnings.
 * @dev must be cache-coherent, and reach all memory without bounce buffers.
 *
 * Context: may sleep.
 * Return: the log, which is NULL if gpuprintf is absent; or -EINVAL, -ENOMEM,
 * -EDQUOT (root's quota or the machine's), -EOPNOTSUPP (@dev is not such a device), or the DMA
 * layer's error.
 */
__GPUPRINTF_API struct gpuprintf_log *gpuprintf_log_create(const char *name, struct device *dev,
							   size_t size)
	__GPUPRINTF_IF_ABSENT(return NULL);

/* The same for a device that writes no records: @dev only names the lines, and can be any device. */
__GPUPRINTF_API struct gpuprintf_log *gpuprintf_log_create_unmapped(const char *name,
								    struct device *dev, size_t size)
	__GPUPRINTF_IF_ABSENT(return NULL);

/**
 * gpuprintf_log_destroy() - let go of a log; its unread lines are still delivered
 * @log: neither the driver nor its device may touch it again
 *
 * Context: may sleep.
 */
__GPUPRINTF_API void gpuprintf_log_destroy(struct gpuprintf_log *log) __GPUPRINTF_IF_ABSENT();

/* Turns off the calls that are less urgent than @level. At first every level is on. */
__GPUPRINTF_API void gpuprintf_log_set_level(struct gpuprintf_log *log, int level)
	__GPUPRINTF_IF_ABSENT();

/* Also sends the driver's lines of @level or more urgent to the kernel's log. At first none go. */
__GPUPRINTF_API void gpuprintf_log_set_kernel_level(struct gpuprintf_log *log, int level)
	__GPUPRINTF_IF_ABSENT();

/* Is @level on? Use it to skip work that only a line needs. */
static __always_inline bool gpuprintf_log_enabled(const struct gpuprintf_log *log, int level)
{
	if (!__GPUPRINTF_PRESENT)
		return false;
	if (level < LOGLEVEL_EMERG)
		level = LOGLEVEL_EMERG;
	return (level < LOGLEVEL_DEBUG ? level : LOGLEVEL_DEBUG) <= READ_ONCE(log->level);
}

__GPUPRINTF_API __printf(5, 6) int __gpuprintf_log_printf(struct gpuprintf_log *log, int level,
							  const char *file, unsigned int line,
							  const char *format, ...)
	__GPUPRINTF_IF_ABSENT(return 0);

__GPUPRINTF_API int __gpuprintf_log_puts(struct gpuprintf_log *log, int level, const char *file,
					 unsigned int line, const char *text, size_t length)
	__GPUPRINTF_IF_ABSENT(return 0);

/* The compiler takes the folders off. */
#define __GPUPRINTF_FILE (__builtin_strrchr("/" __FILE__, '/') + 1)

/* Can the compiler see that there is nothing to format? This does not evaluate @format. */
#define __gpuprintf_is_plain(format) \
	(__builtin_constant_p(!__builtin_strchr(format, '%')) && !__builtin_strchr(format, '%'))

/* @condition may use __gpf_log and __gpf_level. */
#define __gpuprintf_log_if(condition, log, level, format, ...)                                 \
	({                                                                                     \
		struct gpuprintf_log *__gpf_log = (log);                                       \
		int __gpf_level = (level), __gpf_err = 0;                                      \
                                                                                               \
		if (gpuprintf_log_enabled(__gpf_log, __gpf_level) && (condition)) {            \
			if (__gpuprintf_is_plain(format)) {                                    \
				size_t __gpf_length = __builtin_strlen(format);                \
                                                                                               \
				__gpf_err = __gpuprintf_log_puts(__gpf_log, __gpf_level,       \
								 __GPUPRINTF_FILE, __LINE__,   \
								 format, __gpf_length);        \
			} else {                                                               \
				__gpf_err = __gpuprintf_log_printf(__gpf_log, __gpf_level,     \
								   __GPUPRINTF_FILE, __LINE__, \
								   format, ##__VA_ARGS__);     \
			}                                                                      \
		}                                                                              \
		__gpf_err;                                                                     \
	})

/**
 * gpuprintf_log_printf() - write a line, formatted as by printk(); the newline is optional
 * @log: the log
 * @level: LOGLEVEL_EMERG to LOGLEVEL_DEBUG
 * @...: the format and its arguments, which are not evaluated if @level is off
 *
 * Return: 0, even if the log is full. -ENOSPC means that calls interrupted each other so deeply
 * that this one was lost, and counted.
 */
#define gpuprintf_log_printf(log, level, ...) __gpuprintf_log_if(true, log, level, __VA_ARGS__)

/* Writes only the first time that this call is reached with its level on. */
#define gpuprintf_log_once(log, level, ...)                                                        \
	({                                                                                         \
		static atomic_t __gpf_done;                                                        \
                                                                                                   \
		__gpuprintf_log_if(!atomic_read(&__gpf_done) && !atomic_xchg(&__gpf_done, 1), log, \
				   level, __VA_ARGS__);                                            \
	})

struct gpuprintf_limit {
	unsigned long began; /* jiffies */
	atomic_long_t calls; /* since then */
};

__GPUPRINTF_API bool __gpuprintf_log_allow(struct gpuprintf_log *log, int level, const char *file,
					   unsigned int line, struct gpuprintf_limit *limit)
	__GPUPRINTF_IF_ABSENT(return false);

/* Writes at most 10 lines in 5 seconds. Before its next line, it says how many it left out. */
#define gpuprintf_log_ratelimited(log, level, ...)                                                 \
	({                                                                                         \
		static struct gpuprintf_limit __gpf_limit;                                         \
                                                                                                   \
		__gpuprintf_log_if(__gpuprintf_log_allow(__gpf_log, __gpf_level, __GPUPRINTF_FILE, \
							 __LINE__, &__gpf_limit),                  \
				   log, level, __VA_ARGS__);                                       \
	})

#define gpuprintf_emerg(log, ...) gpuprintf_log_printf(log, LOGLEVEL_EMERG, __VA_ARGS__)
#define gpuprintf_alert(log, ...) gpuprintf_log_printf(log, LOGLEVEL_ALERT, __VA_ARGS__)
#define gpuprintf_crit(log, ...) gpuprintf_log_printf(log, LOGLEVEL_CRIT, __VA_ARGS__)
#define gpuprintf_err(log, ...) gpuprintf_log_printf(log, LOGLEVEL_ERR, __VA_ARGS__)
#define gpuprintf_warn(log, ...) gpuprintf_log_printf(log, LOGLEVEL_WARNING, __VA_ARGS__)
#define gpuprintf_notice(log, ...) gpuprintf_log_printf(log, LOGLEVEL_NOTICE, __VA_ARGS__)
#define gpuprintf_info(log, ...) gpuprintf_log_printf(log, LOGLEVEL_INFO, __VA_ARGS__)
#define gpuprintf_dbg(log, ...) gpuprintf_log_printf(log, LOGLEVEL_DEBUG, __VA_ARGS__)

#define gpuprintf_emerg_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_EMERG, __VA_ARGS__)
#define gpuprintf_alert_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_ALERT, __VA_ARGS__)
#define gpuprintf_crit_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_CRIT, __VA_ARGS__)
#define gpuprintf_err_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_ERR, __VA_ARGS__)
#define gpuprintf_warn_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_WARNING, __VA_ARGS__)
#define gpuprintf_notice_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_NOTICE, __VA_ARGS__)
#define gpuprintf_info_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_INFO, __VA_ARGS__)
#define gpuprintf_dbg_once(log, ...) gpuprintf_log_once(log, LOGLEVEL_DEBUG, __VA_ARGS__)

#define gpuprintf_emerg_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_EMERG, __VA_ARGS__)
#define gpuprintf_alert_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_ALERT, __VA_ARGS__)
#define gpuprintf_crit_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_CRIT, __VA_ARGS__)
#define gpuprintf_err_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_ERR, __VA_ARGS__)
#define gpuprintf_warn_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_WARNING, __VA_ARGS__)
#define gpuprintf_notice_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_NOTICE, __VA_ARGS__)
#define gpuprintf_info_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_INFO, __VA_ARGS__)
#define gpuprintf_dbg_ratelimited(log, ...) \
	gpuprintf_log_ratelimited(log, LOGLEVEL_DEBUG, __VA_ARGS__)

/* The text that a struct gpuprintf_line can hold back. A longer line is broken between pieces. */
#define GPUPRINTF_LINE_MAX 256

struct gpuprintf_line {
	struct gpuprintf_log *log;
	const char *file;
	unsigned int line;
	int level;
	unsigned int length;
	bool broken;
	char text[__GPUPRINTF_PRESENT ? GPUPRINTF_LINE_MAX : 1];
};

__GPUPRINTF_API __printf(2, 3) void __gpuprintf_cont(struct gpuprintf_line *line,
						     const char *format, ...)
	__GPUPRINTF_IF_ABSENT();

/* Writes what @line holds, if anything. The next piece then starts a new line. */
static inline void gpuprintf_line_end(struct gpuprintf_line *line)
{
	if (__GPUPRINTF_PRESENT && line->length)
		__gpuprintf_cont(line, "\n");
}

/**
 * DEFINE_GPUPRINTF_LINE() - declare a local variable in which to build lines from pieces
 * @name: the variable; only one caller at a time may use it
 * @log_: the log, which must outlive the variable
 * @level_: of its lines
 *
 * A line is written at its newline, or when the variable goes out of scope. So no other line can
 * come between its pieces.
 */
#define DEFINE_GPUPRINTF_LINE(name, log_, level_)                                            \
	struct gpuprintf_line name __attribute__((__cleanup__(gpuprintf_line_end))) = {      \
		.log = (log_), .file = __GPUPRINTF_FILE, .line = __LINE__, .level = (level_) \
	}

/* Adds a piece, formatted as by printk(), to the struct gpuprintf_line that @line points to. */
#define gpuprintf_cont(line, ...)                                              \
	do {                                                                   \
		struct gpuprintf_line *__gpf_line = (line);                    \
                                                                               \
		if (gpuprintf_log_enabled(__gpf_line->log, __gpf_line->level)) \
			__gpuprintf_cont(__gpf_line, __VA_ARGS__);             \
	} while (0)

__GPUPRINTF_API void __gpuprintf_drm_printfn(struct drm_printer *printer, struct va_format *text)
	__GPUPRINTF_IF_ABSENT();

/* A struct drm_printer that adds its text to @line. The caller includes <drm/drm_print.h>. */
#define gpuprintf_drm_printer(line)                                \
	((struct drm_printer){ .printfn = __gpuprintf_drm_printfn, \
			       .arg = (struct gpuprintf_line *){ line } })

/**
 * gpuprintf_log_coredump() - put a dump of a log into a devcoredump of its device
 * @log: a log with a device
 *
 * Linux keeps one devcoredump for each device, and discards later ones until that is cleared. So a
 * driver that makes its own should put gpuprintf_log_dump() into that one instead.
 *
 * Context: may sleep.
 * Return: 0; -ENOMEM; -ENODEV with no device; -EOPNOTSUPP if the kernel has no devcoredump.
 */
__GPUPRINTF_API int gpuprintf_log_coredump(struct gpuprintf_log *log)
	__GPUPRINTF_IF_ABSENT(return 0);

/**
 * gpuprintf_log_dump() - copy a log's lines as they are now, for a dump of the driver's own
 * @log: the log
 * @size: set to the dump's bytes
 * @gfp: as for kvmalloc()
 *
 * "gpuprintf log FILE" finds these bytes anywhere in a file.
 *
 * Context: wherever kvmalloc() may be called with @gfp.
 * Return: the dump, to be freed with kvfree(); or NULL, with a @size of 0.
 */
__GPUPRINTF_API void *gpuprintf_log_dump(struct gpuprintf_log *log, size_t *size, gfp_t gfp)
	__GPUPRINTF_IF_ABSENT(*size = 0; return NULL);

/* For a driver whose own dump is text: prints @dump as lines that "gpuprintf log FILE" finds. */
__GPUPRINTF_API void gpuprintf_dump_print(const void *dump, size_t size,
					  struct drm_printer *printer) __GPUPRINTF_IF_ABSENT();

/**
 * struct gpuprintf_claim - slots for one record that the device will write
 * @position: of the first slot
 * @slots: how many, each GPF_SLOT_SIZE bytes
 * @tag: the commit word, which the device stores once the record has landed
 * @tag_address: where it stores that, in one aligned 8-byte write
 */
struct gpuprintf_claim {
	u64 position;
	u32 slots;
	u64 tag;
	dma_addr_t tag_address;
};

/**
 * gpuprintf_log_claim() - reserve room for a record that the device will write
 * @log: a log that is mapped for a device
 * @size: the record's bytes, as <gpuprintf/record.h> lays it out, with its site inline
 * @claim: filled in; end it with gpuprintf_log_finish()
 *
 * Until then nothing else uses these slots, and the module watches for the commit word, so the
 * line shows even if the device raises no interrupt.
 *
 * Return: 0; -ENOSPC if open claims leave no room, which counts as a dropped call; -EINVAL if the
 * log could never take it; -ENODEV if gpuprintf is absent.
 */
__GPUPRINTF_API int gpuprintf_log_claim(struct gpuprintf_log *log, size_t size,
					struct gpuprintf_claim *claim)
	__GPUPRINTF_IF_ABSENT(return -ENODEV);

/**
 * gpuprintf_log_slot_address() - where the device writes one slot
 * @log: a log that is mapped for a device
 * @position: any of a claim's; consecutive slots need not have consecutive addresses
 *
 * Return: the address of GPF_SLOT_SIZE bytes.
 */
__GPUPRINTF_API dma_addr_t gpuprintf_log_slot_address(const struct gpuprintf_log *log, u64 position)
	__GPUPRINTF_IF_ABSENT(return 0);

/**
 * gpuprintf_log_finish() - end a claim, once the device can no longer write to it
 * @log: the log
 * @claim: from gpuprintf_log_claim()
 *
 * If the device never stored the commit word, the call is counted as dropped.
 */
__GPUPRINTF_API void gpuprintf_log_finish(struct gpuprintf_log *log,
					  const struct gpuprintf_claim *claim)
	__GPUPRINTF_IF_ABSENT();

#endif
