/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * gpuprintf for drivers: a log is a ring that gpuprintfd reads into the journal.
 * The driver's own code and its device both write to it. See docs/kernel-drivers.md.
 *
 * Writing never sleeps and never waits for the reader: with the ring full, the
 * call is dropped and counted. It is safe in any context that may take a spinlock_t.
 */
#ifndef _LINUX_GPUPRINTF_H
#define _LINUX_GPUPRINTF_H

#include <linux/kern_levels.h>
#include <linux/types.h>

#include <gpuprintf/record.h>
#include <gpuprintf/ring.h>

struct device;
struct gpuprintf_log;

/* Text past this is cut from a call, and marked so. */
#define GPUPRINTF_LOG_MAX_TEXT 2048

/**
 * gpuprintf_log_create() - make a log, and map it for a device
 * @name: shown as the command; the first 15 bytes count
 * @dev: the device that will write by DMA, or NULL if only the driver writes
 * @size: bytes for records: a power of two from 64 KiB to 1 GiB
 *
 * @dev must be cache-coherent, and reach all memory without bounce buffers.
 *
 * Context: may sleep.
 * Return: the log; or -EINVAL, -ENOMEM, -EDQUOT (root's quota or the machine's),
 * or the DMA layer's error.
 */
struct gpuprintf_log *gpuprintf_log_create(const char *name, struct device *dev, size_t size);

/**
 * gpuprintf_log_destroy() - let go of a log; its unread lines are still delivered
 * @log: neither the driver nor its device may touch it again
 *
 * Context: may sleep.
 */
void gpuprintf_log_destroy(struct gpuprintf_log *log);

/**
 * gpuprintf_log_printf() - write text, formatted as by printk()
 * @log: the log
 * @level: LOGLEVEL_EMERG to LOGLEVEL_DEBUG
 * @...: the format and its arguments
 *
 * Return: 0, or -ENOSPC if the call was dropped.
 */
#define gpuprintf_log_printf(log, level, ...) \
	__gpuprintf_log_printf(log, level, __FILE__, __LINE__, __VA_ARGS__)

__printf(5, 6) int __gpuprintf_log_printf(struct gpuprintf_log *log, int level, const char *file,
					  unsigned int line, const char *format, ...);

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
 * @log: a log with a device
 * @size: the record's bytes, as <gpuprintf/record.h> lays it out, with its site inline
 * @claim: filled in; end it with gpuprintf_log_finish()
 *
 * Until then the module watches for the commit word, so the line shows even if
 * the device raises no interrupt.
 *
 * Return: 0; -ENOSPC if the call was dropped; -EINVAL if no ring could take it.
 */
int gpuprintf_log_claim(struct gpuprintf_log *log, size_t size, struct gpuprintf_claim *claim);

/**
 * gpuprintf_log_slot_address() - where the device writes one slot
 * @log: a log with a device
 * @position: any of a claim's; consecutive slots need not have consecutive addresses
 *
 * Return: the address of GPF_SLOT_SIZE bytes.
 */
dma_addr_t gpuprintf_log_slot_address(const struct gpuprintf_log *log, u64 position);

/**
 * gpuprintf_log_finish() - end a claim, once the device can no longer write to it
 * @log: the log
 * @claim: from gpuprintf_log_claim()
 *
 * If the device never stored the commit word, the slots are freed and the call
 * is counted as dropped.
 */
void gpuprintf_log_finish(struct gpuprintf_log *log, const struct gpuprintf_claim *claim);

#endif
