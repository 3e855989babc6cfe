/* SPDX-License-Identifier: MIT */
/* What a loader and a driver agree on, in both versions of cl_khr_icd. */
#ifndef GPF_SELFTESTS_OPENCL_FAKE_ICD_H
#define GPF_SELFTESTS_OPENCL_FAKE_ICD_H

#include <stddef.h>
#include <stdint.h>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>

#define ICD2_TAG ((void *)0x4f50454e434c3331)
#define ENTRIES (sizeof(cl_icd_dispatch) / sizeof(void *))
#define ENTRY(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))

struct handle {
	void **own;
	void **managed;
};

#endif
