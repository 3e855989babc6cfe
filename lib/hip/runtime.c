// SPDX-License-Identifier: MIT
/* Finds the HIP runtime's functions, and lets the back end call them unnoticed by the program. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/util.h"
#include "hip/runtime.h"
#include "hook/hook.h"

static const struct gpf_hip_runtime *runtime;
static bool too_old;
/* From ROCm 7 on an error stays until it is asked for, and nothing but a failure can set it. */
static __thread struct {
	int error; /* the program's */
	int by; /* that of a call of ours, which has taken its place */
} displaced;

/* HIP's own ROCr comes first, as a process may have two. Later HIPs load theirs by hand. */
static void *look_up(const char *name, const char **missing)
{
	void *found =
		gpf_hook_symbol(GPF_HIP_LIBRARY, name) ?: gpf_hook_symbol(GPF_HSA_LIBRARY, name);

	if (!found)
		*missing = name;
	return found;
}

bool gpf_hip_links_rocr(void)
{
	bool found = gpf_hook_symbol(GPF_HIP_LIBRARY, "hsa_init");

	dlerror();
	return found;
}

/* No lock: this may run inside the dynamic linker's, which dlsym() takes too. */
static void load(void)
{
	const struct gpf_hip_runtime *none = NULL;
	struct gpf_hip_runtime *table = malloc(sizeof(*table));
	const char *missing = NULL;

	if (!table)
		return;
#define IN_HIP(result, name, parameters) *(void **)&table->name = look_up("hip" #name, &missing);
#define IN_HSA(result, name, parameters) *(void **)&table->name = look_up("hsa_" #name, &missing);
	GPF_HIP_FUNCTIONS(IN_HIP)
	if (!missing) {
		/* Any call has HIP open ROCr. */
		if (!gpf_hip_links_rocr())
			table->PeekAtLastError();
		GPF_HSA_FUNCTIONS(IN_HSA)
	}
	if (missing && !__atomic_exchange_n(&too_old, true, __ATOMIC_RELAXED))
		gpf_warn("found no %s, so kernels cannot print: HIP must be 5.2 or later", missing);
	if (missing || !__atomic_compare_exchange_n(&runtime, &none, table, false, __ATOMIC_RELEASE,
						    __ATOMIC_RELAXED))
		free(table);
}

const struct gpf_hip_runtime *gpf_hip_runtime(void)
{
	if (!gpf_acquire(&runtime) && !gpf_acquire(&too_old))
		load();
	return gpf_acquire(&runtime);
}

int gpf_hip_save_error(void)
{
	return gpf_hip_own_error(runtime->PeekAtLastError(), false);
}

void gpf_hip_restore_error(int error)
{
	if (!error)
		runtime->GetLastError();
	displaced.error = error;
	displaced.by = error ? runtime->PeekAtLastError() : 0;
}

struct gpf_hip_saved gpf_hip_enter(int device)
{
	struct gpf_hip_saved saved = { device, GPF_HIP_CAPTURE_RELAXED, gpf_hip_save_error() };

	runtime->ThreadExchangeStreamCaptureMode(&saved.capture_mode);
	runtime->GetDevice(&saved.device);
	runtime->SetDevice(device);
	return saved;
}

void gpf_hip_leave(struct gpf_hip_saved saved)
{
	runtime->SetDevice(saved.device);
	runtime->ThreadExchangeStreamCaptureMode(&saved.capture_mode);
	gpf_hip_restore_error(saved.error);
}

int gpf_hip_own_error(int error, bool clear)
{
	int own = error && error == displaced.by ? displaced.error : error;

	if (clear)
		displaced.by = 0;
	return own;
}
