// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reading /sys/kernel/debug/gpuprintf_bench prints rows of "LINE WAY NANOSECONDS_PER_CALL". */
#include <linux/debugfs.h>
#include <linux/gpuprintf.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>

/* The ways take turns in short rounds, and each one's best counts, since a guest is noisy. */
#define ROUNDS 40
#define CALLS 500

static struct gpuprintf_log *log, *muted;
static struct dentry *file;
static const char *engine = "gfx";

#define DEFINE_WAY(name, call)              \
	static noinline void name(void)     \
	{                                   \
		unsigned int i;             \
                                            \
		for (i = 0; i < CALLS; i++) \
			call;               \
	}

/* KERN_DEBUG keeps printk() off the console, which is its best case. */
#define DEFINE_WAYS(line, ...)                                         \
	DEFINE_WAY(line##_gpuprintf, gpuprintf_info(log, __VA_ARGS__)) \
	DEFINE_WAY(line##_off, gpuprintf_info(muted, __VA_ARGS__))     \
	DEFINE_WAY(line##_printk, printk(KERN_DEBUG __VA_ARGS__))      \
	DEFINE_WAY(line##_trace_printk, trace_printk(__VA_ARGS__))

DEFINE_WAYS(plain, "the ring is idle, so the engine may sleep\n")
DEFINE_WAYS(numbers, "ring %s: job %u at %#llx, status %d\n", engine, i, 0xffff800012340000ULL + i,
	    -5)
DEFINE_WAYS(address, "job %u maps %pad\n", i, &(dma_addr_t){ i })
/* The module leaves this conversion to vsnprintf(). */
DEFINE_WAYS(other, "job %u failed with %pe\n", i, ERR_PTR(-EIO))

#define WAY(line, way)                       \
	{                                    \
#line " " #way, line##_##way \
	}
#define WAYS(line) WAY(line, gpuprintf), WAY(line, off), WAY(line, printk), WAY(line, trace_printk)

static const struct {
	const char *name;
	void (*run)(void);
} ways[] = { WAYS(plain), WAYS(numbers), WAYS(address), WAYS(other) };

static int bench_show(struct seq_file *seq, void *unused)
{
	u64 best[ARRAY_SIZE(ways)];
	int round, i;

	memset(best, 0xff, sizeof(best));
	for (round = 0; round < ROUNDS; round++) {
		for (i = 0; i < ARRAY_SIZE(ways); i++) {
			u64 start = ktime_get_ns();

			ways[i].run();
			best[i] = min(best[i], ktime_get_ns() - start);
			cond_resched();
		}
	}
	for (i = 0; i < ARRAY_SIZE(ways); i++)
		seq_printf(seq, "%s %llu\n", ways[i].name, best[i] / CALLS);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(bench);

static int __init bench_init(void)
{
	log = gpuprintf_log_create("bench", NULL, SZ_1M);
	if (IS_ERR(log))
		return PTR_ERR(log);
	muted = gpuprintf_log_create("muted", NULL, SZ_64K);
	if (IS_ERR(muted)) {
		gpuprintf_log_destroy(log);
		return PTR_ERR(muted);
	}
	gpuprintf_log_set_level(muted, LOGLEVEL_WARNING);
	file = debugfs_create_file(KBUILD_MODNAME, 0400, NULL, NULL, &bench_fops);
	return 0;
}

static void __exit bench_exit(void)
{
	debugfs_remove(file);
	gpuprintf_log_destroy(muted);
	gpuprintf_log_destroy(log);
}

module_init(bench_init);
module_exit(bench_exit);

MODULE_DESCRIPTION("Times gpuprintf's log for drivers beside printk() and trace_printk()");
MODULE_LICENSE("Dual MIT/GPL");
