/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * An example driver, for QEMU's "edu" device, which computes factorials and
 * copies by DMA. log.c shows gpuprintf's calls; device.c is just the hardware.
 */
#ifndef EDU_H
#define EDU_H

#include <linux/completion.h>
#include <linux/gpuprintf.h>
#include <linux/pci.h>

struct edu {
	struct pci_dev *pdev;
	void __iomem *registers;
	struct gpuprintf_log *log;
	struct mutex lock; /* the device does one thing at a time */
	struct completion done;
	void *staging;
	dma_addr_t staging_address;
};

/* device.c. The caller holds the lock. */
int edu_factorial(struct edu *edu, u32 n, u32 *result);
void edu_hang(struct edu *edu);
/* Has the device write up to GPF_SLOT_SIZE bytes to @address. */
int edu_write(struct edu *edu, dma_addr_t address, const void *data, size_t size);

/* log.c */
int edu_log_init(struct edu *edu);
extern const struct attribute_group edu_log_group;

/* import.c */
extern const struct attribute_group edu_import_group;

#endif
