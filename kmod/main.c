// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module's devices. */
#include "internal.h"

#include <linux/debugfs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#define CREATE_TRACE_POINTS
#include "trace.h"

static struct miscdevice gpf_producer_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "gpuprintf",
	.fops = &gpf_producer_fops,
	.mode = 0666,
};

/* Whoever can open this can read every user's lines. */
static struct miscdevice gpf_control_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "gpuprintf-control",
	.fops = &gpf_control_fops,
	.mode = 0600,
};

static struct dentry *gpf_debugfs;

DEFINE_SHOW_ATTRIBUTE(gpf_rings);

static int __init gpf_init(void)
{
	int err;

	gpf_quota_init();

	err = gpf_logs_init();
	if (err)
		return err;
	err = misc_register(&gpf_control_device);
	if (err)
		goto err_logs;
	/* Last to fail, so that no ring can exist when loading does. */
	err = misc_register(&gpf_producer_device);
	if (err)
		goto err_control;

	gpf_debugfs = debugfs_create_dir("gpuprintf", NULL);
	debugfs_create_file("rings", 0400, gpf_debugfs, NULL, &gpf_rings_fops);
	return 0;

err_control:
	misc_deregister(&gpf_control_device);
err_logs:
	gpf_logs_exit();
	return err;
}

static void __exit gpf_exit(void)
{
	debugfs_remove(gpf_debugfs);
	misc_deregister(&gpf_producer_device);
	misc_deregister(&gpf_control_device);
	gpf_queue_exit();
	gpf_logs_exit();
}

module_init(gpf_init);
module_exit(gpf_exit);

MODULE_DESCRIPTION("Rings for printf from GPUs");
MODULE_LICENSE("Dual MIT/GPL");
/* MODULE_IMPORT_NS() takes a bare word in some kernels and a string in others. */
MODULE_INFO(import_ns, "DMA_BUF");
