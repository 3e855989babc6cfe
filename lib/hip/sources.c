// SPDX-License-Identifier: MIT
/*
 * Knows which code may print, and has code.c connect it in time. That is source files that include
 * the header, which HIP loads on first use, and modules that the program loads.
 */
#include <stdlib.h>

#include "hip/gpu.h"
#include "hook/imports.h"
#include "hook/linker.h"

struct source {
	const void *variable; /* its stand-in on the host; NULL once unloaded */
	const void *library;
	uint64_t connected; /* a bit per device */
	struct source *next;
};

/* A hipFunction_t that the program has asked for by its stub. */
struct alias {
	const void *function;
	const void *stub;
	struct alias *next;
};

/* Entries are used again but never freed, so a launch walks the lists without a lock. */
static struct source *sources;
static struct alias *aliases;
/* The devices with modules that print. */
static uint64_t have_modules;
/* While the two differ, the device has modules that have yet to be looked at. */
static unsigned int expected[GPF_HIP_MAX_GPUS], examined[GPF_HIP_MAX_GPUS];
static bool has_expected, sees_loads, came_late;
/* This process, if it has loaded a module that prints with an unhooked call and launched nothing. */
static pid_t stranded;
/* Collects the executables that HIP loads for the call that this thread is making, if it is ours. */
static __thread struct gpf_bytes *loaded;
/* Never held across a call to HIP or to the dynamic linker. */
GPF_DEFINE_LOCK(lock)

static bool has(const uint64_t *set, int device)
{
	return gpf_acquire(set) >> device & 1;
}

static void add(uint64_t *set, int device)
{
	__atomic_fetch_or(set, 1ull << device, __ATOMIC_RELEASE);
}

static void take_out(uint64_t *set, int device)
{
	__atomic_fetch_and(set, ~(1ull << device), __ATOMIC_RELEASE);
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

static void expect(int device)
{
	gpf_release(&has_expected, true);
	if (device >= 0)
		__atomic_fetch_add(&expected[device], 1, __ATOMIC_RELEASE);
}

/* The last step of every load. HIP holds locks here, so the code is connected later. */
static int freeze(uint64_t executable, const char *options)
{
	int error = gpf_hip_runtime()->executable_freeze(executable, options);

	if (!error && loaded) {
		gpf_bytes_add(loaded, &executable, sizeof(executable));
	} else if (!error && gpf_acquire(&came_late) && gpf_hip_has_variable(executable)) {
		gpf_release(&stranded, getpid());
		expect(gpf_hip_device_of(NULL));
	}
	return error;
}

/* False if HIP is not linked with ROCr, but opens it by hand. */
static bool watch_loads(void)
{
	struct gpf_swap swap = { .name = "hsa_executable_freeze", .value = (void *)freeze };

	if (!gpf_acquire(&sees_loads) && gpf_hip_links_rocr() && gpf_hip_runtime()) {
		swap.address = gpf_hook_symbol(GPF_HIP_LIBRARY, "hipInit");
		gpf_hook_walk(gpf_swap_in_object, &swap);
		if (swap.before)
			gpf_release(&sees_loads, true);
	}
	return gpf_acquire(&sees_loads);
}

void gpf_hip_doubt_hooks(void)
{
	gpf_release(&came_late, true);
	/* If HIP's first call loads a module, no other device can have been chosen yet. */
	if (!watch_loads())
		expect(0);
}

__attribute__((destructor)) static void report_stranded(void)
{
	if (gpf_acquire(&stranded) == getpid())
		gpf_warn("no launch was seen after a module that calls gpuprintf() was loaded, so "
			 "it could not print. Call gpuprintf_hip_init(NULL) before looking up "
			 "HIP's functions");
}

static void connect_modules(int device, struct gpf_bytes executables)
{
	for (size_t i = 0; i < executables.size / sizeof(uint64_t); i++) {
		struct gpf_hip_gpu *gpu =
			gpf_hip_connect(device, ((const uint64_t *)executables.data)[i]);

		if (gpu)
			add(&have_modules, device);
		if (gpu && gpf_acquire(&came_late))
			gpf_device_keep_looking(&gpu->device);
	}
}

/* gpf_hook.arg says that the call always loads something. A library is loaded on first use. */
int gpf_hip_on_load(struct gpf_hooked *call)
{
	int device = gpf_hip_device_of(NULL), error;
	bool watched = watch_loads();
	gpf_scoped_bytes new = { 0 };

	loaded = &new;
	error = gpf_hook_forward(call);
	loaded = NULL;
	if (device >= 0)
		connect_modules(device, new);
	if (!error && !new.size && (call->hook->arg || !watched))
		expect(device);
	return error;
}

bool gpf_hip_may_print(void)
{
	return gpf_acquire(&sources) || gpf_acquire(&has_expected) || gpf_acquire(&have_modules);
}

static bool modules_print(int device)
{
	unsigned int count = gpf_acquire(&expected[device]);

	if (gpf_acquire(&examined[device]) != count) {
		gpf_scoped_bytes all = gpf_hip_executables();

		gpf_release(&stranded, 0);
		connect_modules(device, all);
		gpf_release(&examined[device], count);
	}
	return has(&have_modules, device);
}

/*
 * Returns the source's executable, or 0. With -fgpu-rdc, that is often the one just @done. Two
 * threads may do this at once, to the same effect.
 */
static uint64_t connect_source(struct source *source, const void *variable, int device,
			       uint64_t done)
{
	struct gpf_hip_saved saved = gpf_hip_enter(device);
	gpf_scoped_bytes no_modules = { 0 };
	uint64_t executable;
	void *address;
	int error;

	loaded = &no_modules;
	error = gpf_hip_runtime()->GetSymbolAddress(&address, variable);
	loaded = NULL;
	executable = error ? 0 : gpf_hip_executable_of(address);
	gpf_hip_leave(saved);
	if (executable && executable != done)
		gpf_hip_connect(device, executable);
	/* HIP has yet to hear of the file. Other failures last: it has no code for the device, say. */
	if (error != GPF_HIP_INVALID_SYMBOL)
		add(&source->connected, device);
	return executable;
}

/* NULL is the program itself, to which the linker may have copied any library's stub. */
static bool has_source(const void *library)
{
	for (struct source *source = gpf_acquire(&sources); source; source = source->next)
		if (gpf_acquire(&source->variable) &&
		    (!library || gpf_acquire(&source->library) == library))
			return true;
	return false;
}

struct gpf_hip_gpu *gpf_hip_prepare_stub(int device, const void *stub)
{
	const void *library = stub ? gpf_library_of(stub) : NULL;
	/* HIP 7 also takes a module's function for a stub, and that is in no library. */
	bool may_print = modules_print(device) && !library;
	uint64_t done = 0;

	if (!has_source(library))
		return may_print ? gpf_hip_gpu(device) : NULL;
	/* Every library's: a template's stub may be in one, and the code that HIP runs in another. */
	for (struct source *source = gpf_acquire(&sources); source; source = source->next) {
		const void *variable = gpf_acquire(&source->variable);

		if (variable && !has(&source->connected, device))
			done = connect_source(source, variable, device, done);
	}
	return gpf_hip_gpu(device);
}

static struct alias *find_alias(const void *function)
{
	struct alias *alias = gpf_acquire(&aliases);

	while (alias && alias->function != function)
		alias = alias->next;
	return alias;
}

static void add_alias(const void *function, const void *stub)
{
	struct alias *alias;

	gpf_lock_checked(&lock);
	alias = find_alias(function);
	if (alias) {
		gpf_release(&alias->stub, stub);
	} else if ((alias = malloc(sizeof(*alias)))) {
		*alias = (struct alias){ function, stub, aliases };
		gpf_release(&aliases, alias);
	}
	pthread_mutex_unlock(&lock);
}

int gpf_hip_on_get_alias(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	if (!error && has_source(gpf_library_of(call->args[1])))
		add_alias(*(void **)call->args[0], call->args[1]);
	return error;
}

struct gpf_hip_gpu *gpf_hip_prepare_function(int device, const void *function)
{
	const struct alias *alias = find_alias(function);
	struct gpf_hip_gpu *gpu =
		alias ? gpf_hip_prepare_stub(device, gpf_acquire(&alias->stub)) : NULL;

	/* An alias outlives its library, so a module's function may have taken its handle. */
	return modules_print(device) ? gpf_hip_gpu(device) : gpu;
}

/* Modules outlive a reset. */
void gpf_hip_forget_connections(int device)
{
	if (has(&have_modules, device))
		expect(device);
	take_out(&have_modules, device);
	for (struct source *source = gpf_acquire(&sources); source; source = source->next)
		take_out(&source->connected, device);
}
