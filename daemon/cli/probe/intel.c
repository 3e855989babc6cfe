// SPDX-License-Identifier: MIT
/* Finds Level Zero's GPUs. It runs no kernel, which takes SPIR-V. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/probe/probe.h"

#define MOST 64
#define GPUS_ONLY 1

/* ze_device_properties_t */
struct properties {
	uint32_t type;
	void *next;
	char numbers[96];
	char name[256];
};

#define DEVICE_PROPERTIES 3

static uint32_t list_devices(void *driver)
{
	int (*get_devices)(void *, uint32_t *, void **) = gpf_runtime_symbol("zeDeviceGet");
	int (*describe)(void *, struct properties *) = gpf_runtime_symbol("zeDeviceGetProperties");
	uint32_t count = 0;
	void *devices[MOST];

	/* An old driver does not lower a count that is too high. */
	if (get_devices(driver, &count, NULL) || count > MOST ||
	    get_devices(driver, &count, devices))
		return 0;
	for (uint32_t i = 0; i < count; i++) {
		struct properties properties = { .type = DEVICE_PROPERTIES };

		describe(devices[i], &properties);
		printf(GPF_PROBE_DEVICE "%s\n" GPF_PROBE_USABLE "\n", properties.name);
	}
	return count;
}

/* It is the driver that prints, and its name may lead to our front. */
static void choose_driver(const char *name)
{
	void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
	Dl_info driver;

	if (library && dladdr(dlsym(library, "zeGetGlobalProcAddrTable"), &driver))
		gpf_load_runtime(driver.dli_fname);
}

void gpf_probe_intel(void)
{
	int (*init)(int), (*get_drivers)(uint32_t *, void **);
	uint32_t count = 0, found = 0;
	void *drivers[MOST];

	gpf_load_runtime("libze_loader.so.1");
	init = gpf_runtime_symbol("zeInit");
	get_drivers = gpf_runtime_symbol("zeDriverGet");
	if (init(GPUS_ONLY) || get_drivers(&count, NULL) || count > MOST ||
	    get_drivers(&count, drivers))
		count = 0;
	for (uint32_t i = 0; i < count; i++)
		found += list_devices(drivers[i]);
	if (!found) {
		puts("Level Zero finds no GPU; it needs access to /dev/dri");
		exit(GPF_PROBE_ABSENT);
	}
	choose_driver("libze_intel_gpu_legacy1.so.1");
	choose_driver("libze_intel_gpu.so.1");
}
