// SPDX-License-Identifier: MIT
/* Writes the hooks into drivers' dispatch tables, for a loader that has not taken us as a layer. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opencl/drivers.h"

#define MAX_TABLES 32u
/* In the first entry of a driver's table, this marks version 2 of cl_khr_icd. */
#define ICD2_TAG 0x4f50454e434c3331

/* How every handle starts. */
struct handle {
	cl_icd_dispatch *own;
	/* In version 2 only. A loader that knows that version makes this, and calls through it. */
	cl_icd_dispatch *managed;
};

static unsigned int ntables;
static struct hooked {
	cl_icd_dispatch *table;
	size_t entries;
	cl_icd_dispatch original;
} tables[MAX_TABLES];

static cl_icd_dispatch *managed_table(const struct handle *handle)
{
	return (uintptr_t)handle->own->clGetPlatformIDs == ICD2_TAG ? handle->managed : NULL;
}

static const cl_icd_dispatch *original_of(const cl_icd_dispatch *table)
{
	for (unsigned int i = 0, count = gpf_acquire(&ntables); table && i < count; i++)
		if (tables[i].table == table)
			return &tables[i].original;
	return NULL;
}

const cl_icd_dispatch *gpf_cl_driver_of(const void *object)
{
	const struct handle *handle = object;
	const cl_icd_dispatch *managed;

	if (!handle)
		return &tables[0].original;
	managed = managed_table(handle);
	return original_of(managed) ?: original_of(handle->own) ?: managed ?: handle->own;
}

/* Replaces the functions that both tables have. */
static void overlay(const struct hooked *hooked, const cl_icd_dispatch *with)
{
	void *const *from = (void *const *)with;
	void **to = (void **)hooked->table;

	for (size_t i = 0; i < hooked->entries; i++)
		if (to[i] && from[i])
			gpf_release(&to[i], from[i]);
}

/* A table ends where its version of OpenCL does. Before 1.2 there is no printf. */
static size_t count_entries(cl_platform_id platform, const cl_icd_dispatch *table)
{
	char version[1024] = "";

	if (table->clGetPlatformInfo)
		table->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof(version), version,
					 NULL);
	if (strverscmp(version, "OpenCL 2.1") >= 0)
		return GPF_CL_ENTRIES;
	if (strverscmp(version, "OpenCL 2.0") >= 0)
		return GPF_CL_ENTRIES_TO(clSetKernelExecInfo);
	if (strverscmp(version, "OpenCL 1.2") >= 0)
		return GPF_CL_ENTRIES_TO(clGetExtensionFunctionAddressForPlatform);
	return 0;
}

static void hook_table(cl_platform_id platform, cl_icd_dispatch *table,
		       const cl_icd_dispatch *hooks)
{
	uintptr_t skew = (uintptr_t)table % (uintptr_t)getpagesize();
	struct hooked *hooked = &tables[ntables];
	size_t entries;

	/* A second loader may have filled its table from one that is hooked. */
	if (!table || original_of(table) || table->clGetDeviceInfo == hooks->clGetDeviceInfo)
		return;
	entries = count_entries(platform, table);
	if (!entries)
		return;
	if (ntables == MAX_TABLES || mprotect((char *)table - skew, skew + entries * sizeof(void *),
					      PROT_READ | PROT_WRITE)) {
		gpf_cl_not_captured(
			"a driver's dispatch table cannot be changed. Start the program with gpuprintf run");
		return;
	}
	*hooked = (struct hooked){ .table = table, .entries = entries };
	memcpy(&hooked->original, table, entries * sizeof(void *));
	gpf_release(&ntables, ntables + 1);
	overlay(hooked, hooks);
}

void gpf_cl_driver_hook(cl_platform_id platform, const cl_icd_dispatch *hooks)
{
	const struct handle *handle = (const void *)platform;

	if (!handle || !handle->own)
		return;
	hook_table(platform, managed_table(handle), hooks);
	hook_table(platform, handle->own, hooks);
}

void gpf_cl_drivers_unhook(void)
{
	for (unsigned int i = 0; i < ntables; i++)
		overlay(&tables[i], &tables[i].original);
	gpf_release(&ntables, 0);
}

bool gpf_cl_drivers_hooked(void)
{
	return gpf_acquire(&ntables);
}
