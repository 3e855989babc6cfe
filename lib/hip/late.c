// SPDX-License-Identifier: MIT
/*
 * Under "gpuprintf run" the hooks arrive from inside the program's first HIP call. This makes up for
 * that call, and for the functions that the program has looked up by then.
 */
#include <dlfcn.h>
#include <execinfo.h>

#include "hip/gpu.h"
#include "hook/imports.h"
#include "hook/linker.h"

#define MAX_FRAMES 64

/* An address in the code that has called the library at @hip, or NULL. */
static const void *caller_of(const void *hip)
{
	const void *library = gpf_library_of(hip);
	void *frames[MAX_FRAMES];

	for (int i = backtrace(frames, MAX_FRAMES) - 1; i > 0; i--)
		if (gpf_library_of(frames[i - 1]) == library)
			return frames[i];
	return NULL;
}

static void note_import(const struct gpf_import *import, void *linked)
{
	*(bool *)linked |= !strncmp(import->name, "hip", 3) && gpf_hook_find(import->name, NULL);
}

static int is_linked(struct dl_phdr_info *object, size_t size, void *address)
{
	bool linked = false;

	(void)size;
	if (gpf_object_holds(object, PT_LOAD, address))
		gpf_visit_imports(object, note_import, &linked);
	return linked;
}

/* A caller that is not linked with HIP has its functions in variables, as a loader like hipew does. */
static void retrofit(const struct gpf_hook_set *hooks, const void *caller)
{
	if (gpf_hook_walk(is_linked, (void *)caller))
		return;
	for (const struct gpf_hook *hook = hooks->hooks; hook < hooks->hooks + hooks->count; hook++)
		gpf_hook_wrap(hook->name, gpf_hook_symbol(hooks->library, hook->name), false);
	dlerror();
	gpf_hook_retrofit(NULL, caller);
}

void gpf_hip_catch_up(const struct gpf_hook_set *hooks)
{
	const void *hip = gpf_hook_symbol(hooks->library, "hipInit");
	const void *caller = hip ? caller_of(hip) : NULL;

	if (!caller)
		return;
	/* What is on the heap stays out of reach: ctypes keeps even this call's function there. */
	gpf_hip_doubt_hooks();
	/* If it is hipGetProcAddress(), the program keeps the real one; but that asks dlsym(). */
	gpf_hook_walk(gpf_swap_in_object,
		      &(struct gpf_swap){ hip, "dlsym", (void *)gpf_hook_dlsym, NULL });
	retrofit(hooks, caller);
}
