// SPDX-License-Identifier: MIT
/* Finds the real driver's functions, and asks it small questions for the rest of the back end. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/door.h"
#include "base/util.h"
#include "core/settings.h"
#include "cuda/driver.h"
#include "cuda/front/front.h"

bool gpf_cuda_in_front, gpf_cuda_linked, gpf_cuda_rebuilt, gpf_cuda_enabled;
static const struct gpf_cuda_driver *driver;
static bool too_old;

/* No lock: this may run inside the dynamic linker's, which dlsym() takes too. */
static void load(void)
{
	void *first = dlopen(GPF_FRONT_SONAME, RTLD_LAZY | RTLD_NOLOAD);
	/* Not the front library, whose functions lead back here. */
	void *library = dlopen(GPF_FRONT_DRIVER, RTLD_LAZY | RTLD_NOLOAD) ?: first;
	struct gpf_cuda_driver *table = library ? malloc(sizeof(*table)) : NULL;
	const struct gpf_cuda_driver *none = NULL;
	const char *missing = NULL;

	/* Neither a missing library nor a missing function is the program's error. */
	dlerror();
	if (!table)
		return;
	/* In a program that links this library, a load can come here before the front calls us. */
	if (first && first != library && gpf_may_capture()) {
		gpf_note_capture();
		gpf_release(&gpf_cuda_in_front, true);
	}
#define LOOK_UP(name, parameters) *(void **)&table->name = dlsym(library, "cu" #name);
#define CHECK(name, parameters) missing = table->name ? missing : "cu" #name;
	GPF_CUDA_FUNCTIONS(LOOK_UP)
	GPF_CUDA_FUNCTIONS(CHECK)
	GPF_CUDA_LATER_FUNCTIONS(LOOK_UP)
	dlerror();
	if (missing && !__atomic_exchange_n(&too_old, true, __ATOMIC_RELAXED) &&
	    (gpf_acquire(&gpf_cuda_linked) || !gpf_is_uninvited()))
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

void *gpf_cuda_current(const struct gpf_cuda_driver *cu)
{
	void *context = NULL;

	cu->CtxGetCurrent(&context);
	return context;
}

unsigned int gpf_cuda_arch(const struct gpf_cuda_driver *cu, int device)
{
	int major = 0, minor = 0;

	cu->DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
	cu->DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
	return (unsigned int)(10 * major + minor);
}

bool gpf_cuda_is_set(const char *variable)
{
	return !strcmp(getenv(variable) ?: "", "1");
}
