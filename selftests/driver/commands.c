// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Write "COMMAND [NUMBER [NUMBER]]" to /sys/kernel/debug/gpuprintf_test/do. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <drm/drm_print.h>

#include "test.h"

struct gpuprintf_log *test_log;
struct pci_dev *test_device;
static struct gpuprintf_log *twin;
static struct dentry *folder;
static char log_name[16];

static int test_destroy(int unused, int unused2)
{
	if (test_log)
		gpuprintf_log_destroy(test_log);
	if (twin)
		gpuprintf_log_destroy(twin);
	test_log = twin = NULL;
	return 0;
}

static int keep(struct gpuprintf_log **place, struct gpuprintf_log *log)
{
	if (!IS_ERR(log))
		*place = log;
	return PTR_ERR_OR_ZERO(log);
}

static int test_create(int kib, int serial)
{
	test_destroy(0, 0);
	snprintf(log_name, sizeof(log_name), "test%d", serial);
	return keep(&test_log,
		    gpuprintf_log_create(log_name, &test_device->dev, (size_t)kib * SZ_1K));
}

static int test_twin(int unused, int unused2)
{
	struct gpuprintf_claim claim;

	EXPECT(!twin &&
	       !keep(&twin, gpuprintf_log_create_unmapped(log_name, &test_device->dev, SZ_64K)));
	EXPECT(gpuprintf_log_claim(twin, GPF_SLOT_SIZE, &claim) == -EINVAL);
	return gpuprintf_info(twin, "twin");
}

static int test_lines(int level, int count)
{
	int i;

	for (i = 1; i <= count; i++)
		EXPECT(!gpuprintf_log_printf(test_log, level, "level %d has line %d", level, i));
	return 0;
}

static int test_macros(int unused, int unused2)
{
	gpuprintf_emerg(test_log, "emerg");
	gpuprintf_alert(test_log, "alert\n");
	gpuprintf_crit(test_log, "crit");
	gpuprintf_err(test_log, "err");
	gpuprintf_warn(test_log, "warn\n");
	gpuprintf_notice(test_log, "notice");
	gpuprintf_info(test_log, "info %pI4", (u8[]){ 10, 0, 0, 1 });
	gpuprintf_dbg(test_log, "dbg\nand more");
	return 0;
}

#define TIMES_4(text) text text text text
#define LONGEST TIMES_4(TIMES_4(TIMES_4(TIMES_4("12345678"))))

/* A constant with no "%" is not formatted. */
static int test_constants(int unused, int unused2)
{
	static const char *const formats[] = { "first", "second" };
	int next = 0;

	gpuprintf_info(test_log, "100%%");
	gpuprintf_info(test_log, formats[next++], 0);
	EXPECT(next == 1);
	gpuprintf_info(test_log, LONGEST "\n");
	gpuprintf_info(test_log, LONGEST "too long");
	return 0;
}

/* The copies for the kernel's log are still waiting when the log is destroyed. */
static int test_last_words(int level, int count)
{
	int err;

	local_irq_disable();
	err = test_lines(level, count);
	local_irq_enable();
	return err ?: test_destroy(0, 0);
}

static int test_limits(int count, int unused)
{
	int i;

	for (i = 1; i <= count; i++) {
		gpuprintf_info_once(test_log, "once %d", i);
		gpuprintf_warn_ratelimited(test_log, "limited %d", i);
	}
	return 0;
}

/* Fails unless the arguments of calls at @level are evaluated @expected times. */
static int test_evaluate(int level, int expected)
{
	DEFINE_GPUPRINTF_LINE(line, test_log, level);
	int count = 0;

	gpuprintf_log_printf(test_log, level, "evaluated %d", ++count);
	gpuprintf_log_ratelimited(test_log, level, "evaluated %d", ++count);
	gpuprintf_log_once(test_log, level, "evaluated %d", ++count);
	gpuprintf_cont(&line, "evaluated %d", ++count);
	EXPECT(count == expected);
	return 0;
}

static int test_levels(int level, int kernel_level)
{
	gpuprintf_log_set_level(test_log, level);
	gpuprintf_log_set_kernel_level(test_log, kernel_level);
	return 0;
}

static int test_pieces(int unused, int unused2)
{
	DEFINE_GPUPRINTF_LINE(line, test_log, LOGLEVEL_WARNING);
	struct drm_printer printer = gpuprintf_drm_printer(&line);

	gpuprintf_cont(&line, "one");
	gpuprintf_info(test_log, "between");
	gpuprintf_cont(&line, " %s\nthree", "two");
	gpuprintf_line_end(&line);
	gpuprintf_line_end(&line);
	gpuprintf_cont(&line, "%0300d", 0);
	gpuprintf_cont(&line, "\n");
	drm_printf(&printer, "drm %d", 1);
	drm_puts(&printer, " puts\n");
	drm_printf_indent(&printer, 1, "left open");
	return 0;
}

static const struct {
	const char *name;
	int (*run)(int, int);
} commands[] = {
	{ "contexts", test_contexts },	 { "create", test_create },
	{ "destroy", test_destroy },	 { "evaluate", test_evaluate },
	{ "exhaust", test_exhaust },	 { "flood", test_flood },
	{ "hold", test_hold },		 { "land", test_land },
	{ "levels", test_levels },	 { "limits", test_limits },
	{ "lines", test_lines },	 { "macros", test_macros },
	{ "pieces", test_pieces },	 { "records", test_records },
	{ "twin", test_twin },		 { "formats", test_formats },
	{ "constants", test_constants }, { "last_words", test_last_words },
};

static ssize_t do_write(struct file *file, const char __user *from, size_t count, loff_t *at)
{
	char text[64] = "", name[16];
	int a = 0, b = 0, i;

	if (count >= sizeof(text) || copy_from_user(text, from, count) ||
	    sscanf(text, "%15s %d %d", name, &a, &b) < 1)
		return -EINVAL;
	for (i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name) && (test_log || commands[i].run == test_create))
			return commands[i].run(a, b) ?: (ssize_t)count;
	}
	return -EINVAL;
}

static const struct file_operations do_fops = { .owner = THIS_MODULE, .write = do_write };

/* A driver's own dump, in text, with the log inside. */
static int report_show(struct seq_file *seq, void *unused)
{
	struct drm_printer printer = drm_seq_file_printer(seq);
	size_t size;
	void *dump = gpuprintf_log_dump(test_log, &size, GFP_KERNEL);

	drm_puts(&printer, "**** Registers ****\nSTATUS: 0xdead\n**** Log ****\n");
	gpuprintf_dump_print(dump, size, &printer);
	drm_puts(&printer, "**** End ****\n");
	kvfree(dump);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(report);

static int __init test_init(void)
{
	test_device = pci_get_device(0x1234, 0x11e8, NULL);
	if (!test_device)
		return -ENODEV;
	folder = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("do", 0200, folder, NULL, &do_fops);
	debugfs_create_file("report", 0400, folder, NULL, &report_fops);
	return 0;
}

static void __exit test_exit(void)
{
	debugfs_remove(folder);
	test_destroy(0, 0);
	pci_dev_put(test_device);
}

module_init(test_init);
module_exit(test_exit);

MODULE_DESCRIPTION("Tests of gpuprintf's log for drivers");
MODULE_LICENSE("Dual MIT/GPL");
