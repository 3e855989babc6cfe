// SPDX-License-Identifier: MIT
/*
 * The code that may print: source files that include the header, each a module
 * with a variable of its own, and modules that the program loads by itself.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#include "hip/gpu.h"

/* As device.h names it. */
#define SYMBOL "_Z16gpuprintf_writerIvE"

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
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* NULL for the program itself, to which the linker may have copied any library's stub. */
static const void *library_of(const void *address)
{
	struct dl_find_object found;

	if (_dl_find_object((void *)address, &found) || !found.dlfo_link_map->l_name[0])
		return NULL;
	return found.dlfo_link_map;
}

static struct source *find(const void *variable)
{
	struct source *source = sources;

	while (source && source->variable != variable)
		source = source->next;
	return source;
}

void gpf_hip_add_source(const void *variable)
{
	const void *library = library_of(variable);
	struct source *source;

	pthread_mutex_lock(&lock);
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

	pthread_mutex_lock(&lock);
	source = find(variable);
	if (source)
		gpf_release(&source->variable, NULL);
	pthread_mutex_unlock(&lock);
}

/* Two threads may do this at once, to the same effect. */
static void connect_source(struct source *source, const void *variable, int device)
{
	struct gpf_hip_gpu *gpu = gpf_hip_gpu(device);
	struct gpf_hip_visit visit;
	void *address;

	if (!gpu)
		return;
	visit = gpf_hip_enter(device);
	/* It fails if HIP has yet to hear of the file, or has no code in it for this device. */
	if (!gpu->hip->GetSymbolAddress(&address, variable) && !gpf_hip_connect(gpu, address))
		__atomic_fetch_or(&source->connected, 1ull << device, __ATOMIC_RELEASE);
	gpf_hip_leave(visit);
}

struct gpf_hip_gpu *gpf_hip_prepare(int device, const void *function)
{
	bool may_print = !function && gpf_acquire(&have_modules) >> device & 1;
	const void *library = function ? library_of(function) : NULL;

	for (struct source *source = gpf_acquire(&sources); source; source = source->next) {
		const void *variable = gpf_acquire(&source->variable);

		/* Device code is never linked across libraries. */
		if (!variable || (library && gpf_acquire(&source->library) != library))
			continue;
		may_print = true;
		if (!(gpf_acquire(&source->connected) >> device & 1))
			connect_source(source, variable, device);
	}
	return may_print ? gpf_hip_gpu(device) : NULL;
}

void gpf_hip_add_module(int device, void *module)
{
	struct gpf_hip_visit visit = gpf_hip_enter(device);
	struct gpf_hip_gpu *gpu = NULL;
	void *address;
	size_t size;

	if (!gpf_hip_runtime()->ModuleGetGlobal(&address, &size, module, SYMBOL))
		gpu = gpf_hip_gpu(device);
	if (gpu && !gpf_hip_connect(gpu, address))
		__atomic_fetch_or(&have_modules, 1ull << device, __ATOMIC_RELEASE);
	gpf_hip_leave(visit);
}

void gpf_hip_disconnect(int device)
{
	__atomic_fetch_and(&have_modules, ~(1ull << device), __ATOMIC_RELEASE);
	for (struct source *source = gpf_acquire(&sources); source; source = source->next)
		__atomic_fetch_and(&source->connected, ~(1ull << device), __ATOMIC_RELEASE);
}
