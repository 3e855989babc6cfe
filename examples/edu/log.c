// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The driver's own log. In the device's sysfs folder:
 *
 *	echo TEXT > say		the driver logs TEXT
 *	echo N > factorial	the device computes N!, and writes a record of it by DMA
 *	echo 1 > hang		the device hangs, and the driver puts its log into a devcoredump
 */
#include <linux/sizes.h>

#include "edu.h"

#define EDU_FORMAT "%u! = %u\n"

/* One call with its site inline. The reader formats it: the device stores only numbers. */
struct edu_record {
	struct gpf_record header;
	struct gpf_site site;
	u8 types[2];
	char format[sizeof(EDU_FORMAT)];
	/* A column for each argument, padded to 8 bytes. */
	u32 n __aligned(8);
	u32 result __aligned(8);
};
static_assert(sizeof(struct edu_record) <= GPF_SLOT_SIZE);
static_assert(offsetof(struct edu_record, n) ==
	      sizeof(struct gpf_record) + GPF_SITE_SIZE(2, 0, sizeof(EDU_FORMAT) - 1));

static int edu_log_result(struct edu *edu, u32 n, u32 result)
{
	static const struct edu_record template = {
		.header = { .type = GPF_RECORD_CALL,
			    .size = sizeof(struct gpf_record),
			    .site = GPF_SITE_INLINE,
			    .lanes = 1 },
		.site = { .format_length = sizeof(EDU_FORMAT) - 1,
			  .nargs = 2,
			  .level = GPF_LEVEL_INFO },
		.types = { GPF_ARG_U32, GPF_ARG_U32 },
		.format = EDU_FORMAT,
	};
	struct gpuprintf_claim claim;
	struct edu_record record;
	int err;

	/* A copy of the padding too, which must not carry the stack to userspace. */
	memcpy(&record, &template, sizeof(record));
	record.n = n;
	record.result = result;

	err = gpuprintf_log_claim(edu->log, sizeof(record), &claim);
	if (err)
		return err;
	/* The record first, and only then its commit word. */
	err = edu_write(edu, gpuprintf_log_slot_address(edu->log, claim.position), &record,
			sizeof(record));
	if (!err)
		err = edu_write(edu, claim.tag_address, &claim.tag, sizeof(claim.tag));
	gpuprintf_log_finish(edu->log, &claim);
	return err;
}

static ssize_t factorial_store(struct device *dev, struct device_attribute *attr, const char *text,
			       size_t length)
{
	struct edu *edu = dev_get_drvdata(dev);
	u32 n, result;
	int err;

	err = kstrtou32(text, 0, &n);
	if (err)
		return err;
	/* 13! does not fit in the device's register. */
	if (n > 12)
		return -ERANGE;

	mutex_lock(&edu->lock);
	err = edu_factorial(edu, n, &result) ?: edu_log_result(edu, n, result);
	mutex_unlock(&edu->lock);
	return err ?: length;
}
static DEVICE_ATTR_WO(factorial);

static ssize_t say_store(struct device *dev, struct device_attribute *attr, const char *text,
			 size_t length)
{
	struct edu *edu = dev_get_drvdata(dev);

	return gpuprintf_info(edu->log, "%s", text) ?: length;
}
static DEVICE_ATTR_WO(say);

static ssize_t hang_store(struct device *dev, struct device_attribute *attr, const char *text,
			  size_t length)
{
	struct edu *edu = dev_get_drvdata(dev);

	mutex_lock(&edu->lock);
	edu_hang(edu);
	mutex_unlock(&edu->lock);
	return length;
}
static DEVICE_ATTR_WO(hang);

static struct attribute *edu_log_attrs[] = { &dev_attr_factorial.attr, &dev_attr_hang.attr,
					     &dev_attr_say.attr, NULL };
const struct attribute_group edu_log_group = { .attrs = edu_log_attrs };

static void edu_log_exit(void *data)
{
	struct edu *edu = data;

	pci_clear_master(edu->pdev);
	gpuprintf_log_destroy(edu->log);
}

int edu_log_init(struct edu *edu)
{
	struct device *dev = &edu->pdev->dev;

	edu->log = gpuprintf_log_create("edu", dev, SZ_64K);
	if (IS_ERR(edu->log))
		return PTR_ERR(edu->log);
	gpuprintf_log_set_kernel_level(edu->log, LOGLEVEL_ERR);
	return devm_add_action_or_reset(dev, edu_log_exit, edu);
}
