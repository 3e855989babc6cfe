/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A driver that touches no hardware. Each command takes up to two numbers, and returns 0 or an error. */
#ifndef GPF_TEST_H
#define GPF_TEST_H

#include <linux/gpuprintf.h>
#include <linux/pci.h>
#include <linux/printk.h>

extern struct gpuprintf_log *test_log;
extern struct pci_dev *test_device; /* QEMU's edu, only for its name and its IOMMU */

#define EXPECT(condition)                                                              \
	do {                                                                           \
		if (!(condition)) {                                                    \
			pr_err("%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
			return -EBADMSG;                                               \
		}                                                                      \
	} while (0)

/* contexts.c */
int test_contexts(int unused, int unused2);
int test_flood(int lines, int burst);

/* formats.c */
int test_formats(int unused, int unused2);

/* device.c */
int test_hold(int unused, int unused2);
int test_land(int unused, int unused2);
int test_records(int level, int count);
int test_exhaust(int unused, int unused2);

#endif
