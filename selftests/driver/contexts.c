// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Calls from NMIs, interrupts and the scheduler, one at a time and in floods. */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include <asm/apic.h>
#include <asm/nmi.h>

#include <gpuprintf/dump.h>

#include "test.h"

#define CPUS 2
#define CONTEXTS 4
/* kmod_log_test.sh checks the same rule: a line's writer and number give all of its text. */
#define FLOOD_FORMAT "flood %u %u %.*s %u"
#define FLOOD_ARGUMENTS(writer, n) \
	writer, n, (int)((n)*7 % 300), letters[((writer) + (n)) % 26], (writer)*1000003 + (n)

static char letters[26][300];
static u32 written[CPUS * CONTEXTS];
static int flood_lines, nmi_burst;

static void (*nmi_action)(void);
static DEFINE_PER_CPU(bool, nmi_expected);

static int nmi_handler(unsigned int type, struct pt_regs *regs)
{
	if (!this_cpu_read(nmi_expected))
		return NMI_DONE;
	nmi_action();
	smp_store_release(this_cpu_ptr(&nmi_expected), false);
	return NMI_HANDLED;
}

static bool nmi_is_over(int cpu)
{
	return !smp_load_acquire(per_cpu_ptr(&nmi_expected, cpu));
}

static void send_nmi(int cpu)
{
	smp_store_mb(per_cpu(nmi_expected, cpu), true);
	preempt_disable();
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	preempt_enable();
}

static int start_nmis(void (*action)(void))
{
	nmi_action = action;
	return register_nmi_handler(NMI_LOCAL, nmi_handler, 0, KBUILD_MODNAME);
}

static void stop_nmis(void)
{
	while (!nmi_is_over(0) || !nmi_is_over(1))
		msleep(1);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

static void in_an_nmi(void)
{
	gpuprintf_err(test_log, "in an NMI");
}

static void in_an_interrupt(struct irq_work *unused)
{
	gpuprintf_err(test_log, "in an interrupt");
}

static void in_a_softirq(struct tasklet_struct *unused)
{
	gpuprintf_err(test_log, "in a softirq");
}

/* The run queue's lock is held. */
static void in_the_scheduler(void *left)
{
	if (atomic_xchg((atomic_t *)left, 0))
		gpuprintf_err(test_log, "in the scheduler");
}

static void find_switch(struct tracepoint *point, void *found)
{
	if (!strcmp(point->name, "sched_switch"))
		*(struct tracepoint **)found = point;
}

static long each_context(void *unused)
{
	static DECLARE_TASKLET(tasklet, in_a_softirq);
	static struct irq_work interrupt = IRQ_WORK_INIT_HARD(in_an_interrupt);
	static DEFINE_RAW_SPINLOCK(lock);
	struct tracepoint *point = NULL;
	atomic_t left = ATOMIC_INIT(1);

	raw_spin_lock_irq(&lock);
	gpuprintf_err(test_log, "under a raw lock");
	raw_spin_unlock_irq(&lock);

	tasklet_schedule(&tasklet);
	tasklet_kill(&tasklet);
	irq_work_queue(&interrupt);
	irq_work_sync(&interrupt);

	EXPECT(!start_nmis(in_an_nmi));
	send_nmi(1);
	stop_nmis();

	for_each_kernel_tracepoint(find_switch, &point);
	EXPECT(point && !tracepoint_probe_register(point, in_the_scheduler, &left));
	while (atomic_read(&left))
		msleep(1);
	tracepoint_probe_unregister(point, in_the_scheduler, &left);
	tracepoint_synchronize_unregister();
	return 0;
}

int test_contexts(int unused, int unused2)
{
	return work_on_cpu(0, each_context, NULL);
}

/* Each context of each CPU is one writer. Its lines take turns at the three lanes. */
static void flood_line(u32 context)
{
	static const int levels[] = { LOGLEVEL_ERR, LOGLEVEL_WARNING, LOGLEVEL_INFO,
				      LOGLEVEL_DEBUG };
	u32 writer = raw_smp_processor_id() * CONTEXTS + context, n = ++written[writer];

	gpuprintf_log_printf(test_log, levels[n % 4], FLOOD_FORMAT, FLOOD_ARGUMENTS(writer, n));
}

/* A long burst goes right round the log, past the writer that it has interrupted. */
static void flood_nmi(void)
{
	int i;

	for (i = 0; i < nmi_burst; i++)
		flood_line(GPF_CONTEXT_NMI);
}

static void flood_interrupt(void *unused)
{
	/* An idle CPU runs this with no interrupt. */
	if (!in_task())
		flood_line(GPF_CONTEXT_HARDIRQ);
}

static void flood_task(struct work_struct *work)
{
	int other = !raw_smp_processor_id(), i;

	for (i = 0; i < flood_lines; i++) {
		flood_line(GPF_CONTEXT_TASK);
		/* One way only, so that the other CPU runs on while one is held up. */
		if (other && i % (nmi_burst + 15) == 0 && nmi_is_over(other))
			send_nmi(other);
		if (i % 64 == 0)
			smp_call_function_single(other, flood_interrupt, NULL, true);
		cond_resched();
	}
}

static int check_record(const struct gpf_record *record, u32 size)
{
	const struct gpf_caller *caller = (const void *)(record + 1);
	const struct gpf_site *site = (const void *)record + record->size;
	const struct gpf_string *string;
	char expected[400];
	u32 writer, n;

	EXPECT(record->size == sizeof(*record) + sizeof(*caller));
	string = (const void *)site + GPF_SITE_SIZE(1, site->file_length, site->format_length);
	EXPECT((const void *)(string + 1) + string->length == (const void *)record + size);
	EXPECT(string->length < sizeof(expected));
	memcpy(expected, string + 1, string->length);
	expected[string->length] = '\0';
	EXPECT(sscanf(expected, "flood %u %u", &writer, &n) == 2);
	EXPECT(writer == caller->cpu * CONTEXTS + caller->context);
	EXPECT(scnprintf(expected, sizeof(expected), FLOOD_FORMAT, FLOOD_ARGUMENTS(writer, n)) ==
	       string->length);
	EXPECT(!memcmp(expected, string + 1, string->length));
	return 0;
}

/* Returns how many records a dump has now, all of them whole; or an error. */
static int check_dump(void)
{
	size_t size, at = sizeof(struct gpf_dump);
	void *dump = gpuprintf_log_dump(test_log, &size, GFP_KERNEL);
	int count = 0, err = dump ? 0 : -ENOMEM;

	for (; !err && at < size; count++) {
		const struct gpf_dump_entry *entry = dump + at;

		err = check_record((const void *)(entry + 1), entry->size);
		at += sizeof(*entry) + GPF_ALIGN8(entry->size);
	}
	kvfree(dump);
	return err ?: count;
}

/* For a new log. Both CPUs write @lines, while dumps are checked. The last line is the total. */
int test_flood(int lines, int burst)
{
	static struct work_struct tasks[CPUS];
	int i, count = 0;
	u32 total = 0;

	for (i = 0; i < ARRAY_SIZE(letters); i++)
		memset(letters[i], 'a' + i, sizeof(letters[i]));
	memset(written, 0, sizeof(written));
	flood_lines = lines;
	nmi_burst = burst;

	EXPECT(!start_nmis(flood_nmi));
	for (i = 0; i < CPUS; i++) {
		INIT_WORK(&tasks[i], flood_task);
		queue_work_on(i, system_long_wq, &tasks[i]);
	}
	while (count >= 0 && (work_busy(&tasks[0]) || work_busy(&tasks[1]))) {
		count = check_dump();
		msleep(1);
	}
	for (i = 0; i < CPUS; i++)
		flush_work(&tasks[i]);
	stop_nmis();

	EXPECT(count >= 0 && check_dump() > 0);
	EXPECT(written[CONTEXTS + GPF_CONTEXT_NMI]);
	for (i = 0; i < ARRAY_SIZE(written); i++)
		total += written[i];
	return gpuprintf_err(test_log, "total %u", total);
}
