// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdlib.h>

#include "core/util.h"
#include "cuda/driver.h"

static const struct gpf_cuda_driver *driver;
static bool too_old;

/* No lock: this may run inside the dynamic linker's, which dlsym() takes too. */
static void load(void)
{
	void *library = dlopen(GPF_CUDA_LIBRARY ".1", RTLD_LAZY | RTLD_NOLOAD);
	struct gpf_cuda_driver *table = library ? malloc(sizeof(*table)) : NULL;
	const struct gpf_cuda_driver *none = NULL;
	const char *missing = NULL;

	/* Neither a missing library nor a missing function is the program's error. */
	dlerror();
	if (!table)
		return;
#define LOOK_UP(name, parameters)                            \
	*(void **)&table->name = dlsym(library, "cu" #name); \
	missing = table->name ? missing : "cu" #name;
	GPF_CUDA_FUNCTIONS(LOOK_UP)
	*(void **)&table->StreamGetCtx_v2 = dlsym(library, "cuStreamGetCtx_v2");
	dlerror();
	if (missing && !__atomic_exchange_n(&too_old, true, __ATOMIC_RELAXED))
		gpf_warn("the CUDA driver has no %s: it must be for CUDA 12.0 or later", missing);
	if (missing || !__atomic_compare_exchange_n(&driver, &none, table, false, __ATOMIC_RELEASE,
						    __ATOMIC_RELAXED))
		free(table);
}

const struct gpf_cuda_driver *gpf_cuda_driver(void)
{
	if (!gpf_acquire(&driver) && !gpf_acquire(&too_old))
		load();
	return gpf_acquire(&driver);
}

const char *gpf_cuda_error(int error)
{
	const char *text = NULL;

	gpf_cuda_driver()->GetErrorString(error, &text);
	return text ? text : "unknown error";
}
