// SPDX-License-Identifier: MIT
/* Finds the HIP runtime's functions, and lets the back end call them unnoticed by the program. */
#include <stdbool.h>
#include <stdlib.h>

#include "base/util.h"
#include "hip/runtime.h"
#include "hook/hook.h"

static const struct gpf_hip_runtime *runtime;
static bool too_old;

/* No lock: this may run inside the dynamic linker's, which dlsym() takes too. */
static void load(void)
{
	const struct gpf_hip_runtime *none = NULL;
	struct gpf_hip_runtime *table = malloc(sizeof(*table));
	const char *missing = NULL;

	if (!table)
		return;
#define LOOK_UP(result, name, parameters)                                       \
	*(void **)&table->name = gpf_hook_symbol(GPF_HIP_LIBRARY, "hip" #name); \
	missing = table->name ? missing : "hip" #name;
	GPF_HIP_FUNCTIONS(LOOK_UP)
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

struct gpf_hip_saved gpf_hip_enter(int device)
{
	struct gpf_hip_saved saved = { device, GPF_HIP_CAPTURE_RELAXED,
				       runtime->PeekAtLastError() };

	runtime->ThreadExchangeStreamCaptureMode(&saved.capture_mode);
	runtime->GetDevice(&saved.device);
	runtime->SetDevice(device);
	return saved;
}

void gpf_hip_leave(struct gpf_hip_saved saved)
{
	runtime->SetDevice(saved.device);
	runtime->ThreadExchangeStreamCaptureMode(&saved.capture_mode);
	/* Newer runtimes keep an error until it is asked for: ours must not reach the program. */
	if (!saved.error)
		runtime->GetLastError();
}
