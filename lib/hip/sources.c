// SPDX-License-Identifier: MIT
/*
 * Connects the code that may print to a device's ring, for hooks.c. That code is source files that
 * include the header, each a module with a variable of its own, and modules that the program loads.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "hip/gpu.h"
#include "hook/linker.h"

struct source {
	const void *variable; /* its stand-in on the host; NULL once unloaded */
	const void *library;
	uint64_t connected; /* a bit per device */
	struct source *next;
};

/* Entries are used again but never freed, so a launch walks the list without a lock. */
static struct source *sources;
static uint64_t have_modules; /* a bit per device */
/* Never held across a call to HIP or to the dynamic linker. */
GPF_DEFINE_LOCK(lock)

static struct source *find(const void *variable)
{
	struct source *source = sources;

	while (source && source->variable != variable)
		source = source->next;
	return source;
}

void gpf_hip_add_source(const void *variable)
{
	const void *library = gpf_library_of(variable);
	struct source *source;

	gpf_lock_checked(&lock);
	source = find(NULL);
	if (!source && (source = calloc(1, sizeof(*source)))) {
		source->next = sources;
		gpf_release(&sources, source);
	}
	if (source) {
		gpf_release(&source->library, library);
		gpf_release(&source->connected, 0);
		gpf_release(&source->variable, variable);
	}
	pthread_mutex_unlock(&lock);
}

void gpf_hip_remove_source(const void *variable)
{
	struct source *source;

	gpf_lock_checked(&lock);
	source = find(variable);
	if (source)
		gpf_release(&source->variable, NULL);
	pthread_mutex_unlock(&lock);
}

/* Sets a module's variable, which is at @address on the device. */
static bool connect(struct gpf_device *gpu, void *address)
{
	int error = gpu->backend->copy(gpu, (uintptr_t)address, &gpu->state, sizeof(gpu->state));

	if (error)
		gpf_warn("a kernel on device %d cannot print: %s", (int)gpu->unit,
			 gpf_hip_runtime()->GetErrorString(error));
	return !error;
}

/* Two threads may do this at once, to the same effect. */
static void connect_source(struct source *source, const void *variable, int device)
{
	struct gpf_device *gpu = gpf_hip_gpu(device);
	struct gpf_hip_saved saved;
	void *address;

	if (!gpu)
		return;
	saved = gpf_hip_enter(device);
	/* It fails if HIP has yet to hear of the file, or has no code in it for this device. */
	if (!gpf_hip_runtime()->GetSymbolAddress(&address, variable) && connect(gpu, address))
		__atomic_fetch_or(&source->connected, 1ull << device, __ATOMIC_RELEASE);
	gpf_hip_leave(saved);
}

struct gpf_device *gpf_hip_prepare(int device, const void *function)
{
	bool may_print = !function && gpf_acquire(&have_modules) >> device & 1;
	const void *library = function ? gpf_library_of(function) : NULL;

	for (struct source *source = gpf_acquire(&sources); source; source = source->next) {
		const void *variable = gpf_acquire(&source->variable);

		/*
		 * Device code is never linked across libraries. But the linker may have copied any
		 * library's stub to the program itself.
		 */
		if (!variable || (library && gpf_acquire(&source->library) != library))
			continue;
		may_print = true;
		if (!(gpf_acquire(&source->connected) >> device & 1))
			connect_source(source, variable, device);
	}
	return may_print ? gpf_hip_gpu(device) : NULL;
}

/* HIP cannot list a module's variables, so each version's is asked for. */
static bool has_other_version(void *module)
{
	char later[] = GPF_LATER_STATE_SYMBOL(0), *digit = strrchr(later, '0');
	void *address;
	size_t size;

	for (*digit = '1'; *digit <= '9'; ++*digit)
		if (!gpf_hip_runtime()->ModuleGetGlobal(&address, &size, module,
							*digit == '1' ? GPF_FIRST_STATE_SYMBOL :
									later))
			return true;
	return false;
}

void gpf_hip_add_module(int device, void *module)
{
	struct gpf_hip_saved saved = gpf_hip_enter(device);
	struct gpf_device *gpu = NULL;
	void *address;
	size_t size;

	if (!gpf_hip_runtime()->ModuleGetGlobal(&address, &size, module, GPF_STATE_SYMBOL))
		gpu = gpf_hip_gpu(device);
	else if (has_other_version(module))
		gpf_device_refuse_version();
	if (gpu && connect(gpu, address))
		__atomic_fetch_or(&have_modules, 1ull << device, __ATOMIC_RELEASE);
	gpf_hip_leave(saved);
}

void gpf_hip_disconnect(int device)
{
	__atomic_fetch_and(&have_modules, ~(1ull << device), __ATOMIC_RELEASE);
	for (struct source *source = gpf_acquire(&sources); source; source = source->next)
		__atomic_fetch_and(&source->connected, ~(1ull << device), __ATOMIC_RELEASE);
}
