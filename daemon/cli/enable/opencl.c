// SPDX-License-Identifier: MIT
/* OpenCL's door for a whole machine: the layer, named as a driver that has no platform. */
#include <stdlib.h>

#include "cli/enable/enable.h"
#include "cli/enable/ledger.h"
#include "cli/run/run.h"

#define VENDORS "/etc/OpenCL/vendors"
#define ICD VENDORS "/gpuprintf.icd"

char *gpf_open_opencl_door(void)
{
	gpf_scoped char *line = gpf_sprintf("%s/" GPF_OPENCL_PLUGIN "\n", gpf_private_dir());

	gpf_want_text(ICD, line);
	return gpf_sprintf("captured, by " ICD);
}

char *gpf_explain_opencl_door(void)
{
	static const char *const names[] = { "OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH" };

	for (size_t i = 0; i < GPF_ARRAY_SIZE(names); i++)
		if (*(getenv(names[i]) ?: ""))
			return gpf_sprintf("%s keeps the loader from reading " VENDORS, names[i]);
	if (access(ICD, R_OK))
		return NULL;
	return gpf_sprintf("this libOpenCL.so.1 does not take gpuprintf from " VENDORS);
}
