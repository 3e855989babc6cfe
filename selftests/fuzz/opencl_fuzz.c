// SPDX-License-Identifier: MIT
/* An OpenCL program, as the layer reads it: a binary, SPIR-V, and "OPTIONS\nSOURCE". */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "opencl/image.h"
#include "opencl/source.h"

static __thread bool scanning;

int __real_stat(const char *path, struct stat *st);

/* No #include leads to a real file, but libFuzzer must find its own. */
int __wrap_stat(const char *path, struct stat *st)
{
	if (!scanning)
		return __real_stat(path, st);
	errno = ENOENT;
	return -1;
}

const cl_icd_dispatch *gpf_cl_below(const void *object)
{
	(void)object;
	abort();
}

static void read_binary(const uint8_t *data, size_t size)
{
	struct gpf_cl_trailer trailer;

	gpf_cl_binary_prints(data, size);
	gpf_cl_spirv_prints(data, size);
	if (gpf_cl_read_trailer(data, size, &trailer) &&
	    trailer.original_size + sizeof(trailer) >= size)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *options = strndup((const char *)data, size), *source = options, *longer;

	read_binary(data, size);
	strsep(&source, "\n");
	scanning = true;
	if (source && asprintf(&longer, "printf;%s", source) >= 0) {
		/* Nothing that follows a call can hide it. */
		if (gpf_cl_uses(longer, options, NULL) !=
		    (gpf_cl_uses(source, options, NULL) | GPF_CL_USES_PRINTF))
			abort();
		free(gpf_cl_twin_source(source, options, 0, GPF_CL_ARCH_PTX, 1));
		free(longer);
	}
	scanning = false;
	free(options);
	return 0;
}
