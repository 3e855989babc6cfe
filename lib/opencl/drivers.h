/* SPDX-License-Identifier: MIT */
/* The drivers' dispatch tables. loader.c serialises the calls that change them. */
#ifndef GPF_OPENCL_DRIVERS_H
#define GPF_OPENCL_DRIVERS_H

#include <stddef.h>

#include "opencl/layer.h"

/* How many entries a table has, up to and including @last. */
#define GPF_CL_ENTRIES_TO(last) (offsetof(cl_icd_dispatch, last) / sizeof(void *) + 1)
#define GPF_CL_ENTRIES GPF_CL_ENTRIES_TO(clCreateProgramWithIL)

/* Writes @hooks into the tables of the driver that made @platform. */
void gpf_cl_driver_hook(cl_platform_id platform, const cl_icd_dispatch *hooks);
void gpf_cl_drivers_unhook(void);
bool gpf_cl_drivers_hooked(void);
/* The own functions of the driver that made @object; of any hooked one, if that is NULL. */
const cl_icd_dispatch *gpf_cl_driver_of(const void *object);

/* find.c: calls @visit for each platform of the drivers that gpf_cl_layer.hook_drivers() means. */
void gpf_cl_find_platforms(const void *loader, int folder, void (*visit)(cl_platform_id platform));

#endif
