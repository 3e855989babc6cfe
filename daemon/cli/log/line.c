// SPDX-License-Identifier: MIT
/* Copying and comparing lines, for all stages of "gpuprintf log". */
#include <search.h>
#include <stdlib.h>

#include "cli/log/line.h"

#define AT(member) .offset = offsetof(struct gpf_log_ring, member)

const struct gpf_ring_field gpf_log_ring_fields[GPF_RING_FIELDS] = {
	{ "_HOSTNAME", "host", AT(host) },
	{ "_BOOT_ID", "boot", AT(boot) },
	{ "GPUPRINTF_RING", "ring", AT(id) },
	{ "GPUPRINTF_UID", "uid", AT(uid), true },
	{ "GPUPRINTF_PID", "pid", AT(pid), true },
	{ "GPUPRINTF_INNER_PID", "inner_pid", AT(inner_pid), true },
	{ "GPUPRINTF_COMM", "command", AT(command) },
	{ "GPUPRINTF_UNIT", "unit", AT(unit) },
	{ "GPUPRINTF_USER_UNIT", "user_unit", AT(user_unit) },
	{ "GPUPRINTF_API", "api", AT(api) },
	{ "GPUPRINTF_GPU", "gpu", AT(gpu), true },
	{ "GPUPRINTF_DEVICE", "device", AT(device) },
	{ "GPUPRINTF_JOB", "job", AT(job) },
	{ "GPUPRINTF_RANK", "rank", AT(rank), true },
	{ "KERNEL_SUBSYSTEM", "kernel_subsystem", AT(kernel_subsystem) },
	{ "KERNEL_DEVICE", "kernel_device", AT(kernel_device) },
};

const char *const gpf_level_names[GPF_LEVEL_DEBUG + 1][2] = {
	{ "emerg" },	       { "alert" },  { "crit" }, { "error", "err" },
	{ "warn", "warning" }, { "notice" }, { "info" }, { "debug" },
};

void gpf_classify_ring(struct gpf_log_ring *ring)
{
	ring->on_host = !strcmp(ring->api, gpf_api_name(GPF_API_HOST));
	ring->of_driver = !strcmp(ring->api, gpf_api_name(GPF_API_KERNEL));
}

size_t gpf_line_size(const struct gpf_log_line *line)
{
	size_t size = sizeof(*line);

	for (size_t i = 0; i < GPF_OWN_STRINGS; i++)
		size += line->own[i] ? strlen(line->own[i]) + 1 : 0;
	return GPF_ALIGN8(size);
}

struct gpf_log_line *gpf_line_copy_to(void *memory, const struct gpf_log_line *line)
{
	struct gpf_log_line *copy = memory;
	char *out = (char *)(copy + 1);

	*copy = *line;
	for (size_t i = 0; i < GPF_OWN_STRINGS; i++) {
		if (line->own[i]) {
			copy->own[i] = out;
			out = stpcpy(out, line->own[i]) + 1;
		}
	}
	return copy;
}

struct gpf_log_line *gpf_line_copy(const struct gpf_log_line *line)
{
	return gpf_line_copy_to(gpf_must(malloc(gpf_line_size(line))), line);
}

int gpf_compare_rings(const struct gpf_log_ring *a, const struct gpf_log_ring *b)
{
	if (a == b)
		return 0;
	return strverscmp(a->job, b->job)	     ?:
		       gpf_compare(a->rank, b->rank) ?:
		       strverscmp(a->host, b->host)  ?:
						       gpf_compare(a->pid, b->pid);
}

/* Each CPU's interrupts and its idle task all have thread 0, and a device numbers its own threads. */
static int compare_callers(const struct gpf_origin *a, const struct gpf_origin *b)
{
	if (a->thread[0])
		return gpf_compare(gpf_is_from_driver(a), gpf_is_from_driver(b));
	return gpf_compare(a->cpu, b->cpu) ?: strcmp(a->task, b->task);
}

int gpf_compare_threads(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	static const int axes[GPF_AXES] = { 2, 1, 0, 5, 4, 3 };

	if (a->ring != b->ring)
		return gpf_compare(a->ring->index, b->ring->index);
	if (a->origin.launch != b->origin.launch)
		return gpf_compare(a->origin.launch, b->origin.launch);
#pragma GCC unroll 6
	for (int i = 0; i < GPF_AXES; i++)
		if (a->origin.axes[axes[i]] != b->origin.axes[axes[i]])
			return gpf_compare(a->origin.axes[axes[i]], b->origin.axes[axes[i]]);
	return a->ring->of_driver ? compare_callers(&a->origin, &b->origin) : 0;
}

int gpf_compare_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

void *gpf_intern(void **tree, const void *key, size_t size,
		 int (*compare)(const void *, const void *))
{
	void **slot = gpf_must(tsearch(key, tree, compare));

	if (*slot == key)
		*slot = memcpy(gpf_must(malloc(size)), key, size);
	return *slot;
}

void *gpf_stage_new(size_t size, struct gpf_stage stage)
{
	struct gpf_stage *memory = gpf_must(calloc(1, size));

	*memory = stage;
	return memory;
}
