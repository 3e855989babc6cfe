// SPDX-License-Identifier: MIT
/* What other objects get when they call dlsym(). */
#include <dlfcn.h>

#include "hook/hook.h"

void (*gpf_hook_before_lookup)(void);

void *gpf_hook_dlsym(void *handle, const char *name)
{
	void (*also)(void) = __atomic_load_n(&gpf_hook_before_lookup, __ATOMIC_ACQUIRE);
	void *real;

	/* A library that has just been loaded is about to be used: this is the time to hook it. */
	gpf_hook_refresh();
	if (also)
		also();
	/* RTLD_NEXT comes from another interposer, which has been called through a thunk already. */
	if (handle != RTLD_NEXT && gpf_hook_find(name, NULL) && (real = dlsym(handle, name)))
		return gpf_hook_wrap(name, real, false);
	/* A tail call: RTLD_NEXT and RTLD_DEFAULT must start from the caller, not from here. */
	return dlsym(handle, name);
}
