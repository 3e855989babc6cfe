// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A driver from outside this tree, which loads with gpuprintf or without. */
#include <linux/gpuprintf.h>
#include <linux/module.h>
#include <linux/sizes.h>

static struct gpuprintf_log *log;

static int __init demo_init(void)
{
	int answer = 42;

	log = gpuprintf_log_create("demo", NULL, SZ_64K);
	if (IS_ERR(log))
		return PTR_ERR(log);
	gpuprintf_log_printf(log, LOGLEVEL_INFO, "demo says %d\n", answer);
	return 0;
}
module_init(demo_init);

static void __exit demo_exit(void)
{
	gpuprintf_log_destroy(log);
}
module_exit(demo_exit);

MODULE_DESCRIPTION("A test of building against gpuprintf");
MODULE_LICENSE("Dual MIT/GPL");
