// SPDX-License-Identifier: MIT
/*
 * The driver calls that matter, and the two ways to see them: the front library, and the imports
 * of a program that links this one. Every CUDA runtime gets them from cuGetProcAddress.
 */
#include <dlfcn.h>
#include <sys/auxv.h>

#include <gpuprintf.h>

#include "core/copies.h"
#include "core/settings.h"
#include "cuda/front/front.h"
#include "cuda/hooks.h"
#include "cuda/markers.h"
#include "cuda/names.h"
#include "takeover/start.h"

/* What a wait shows to have ended. */
enum {
	NOTHING,
	CONTEXT,
	STREAM,
	NULL_STREAM
};

static void note_wait(const struct gpf_hooked *call, uint64_t launches)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *context = gpf_cuda_current(cu), *stream = NULL;

	if (call->real == cu->CtxSynchronize_v2)
		context = call->args[0] ?: context;
	if (call->hook->arg != CONTEXT)
		stream = gpf_cuda_stream_of(call, call->hook->arg == STREAM ? call->args[0] : NULL);
	gpf_cuda_note_wait(launches, context, stream);
}

static int wait_call(struct gpf_hooked *call)
{
	uint64_t launches = gpf_cuda_launch_count();
	int error = gpf_hook_forward(call);

	if (error == CUDA_ERROR_NOT_READY)
		return error;
	gpf_backend_sync(&gpf_cuda_backend, error);
	if (!error && launches && call->hook->arg != NOTHING)
		note_wait(call, launches);
	return gpf_cuda_check(error);
}

/* A program may learn of a fault from this call, and make no other. */
static int plain_call(struct gpf_hooked *call)
{
	return gpf_cuda_check(gpf_hook_forward(call));
}

/* It destroys a stream, or gives it work that may take long. The arg is that of the stream. */
static int stream_call(struct gpf_hooked *call)
{
	gpf_cuda_settle_for(gpf_cuda_stream_of(call, call->args[call->hook->arg]), false);
	return plain_call(call);
}

/* A query would spoil a capture, and a green context takes its streams with it. */
static int end_debts(struct gpf_hooked *call)
{
	gpf_cuda_forbid_debts();
	return gpf_hook_forward(call);
}

static int destroy_context(struct gpf_hooked *call)
{
	return call->args[0] ? gpf_cuda_destroy(call->args[0], -1, call) : gpf_hook_forward(call);
}

/* The oldest way to give a context up, which destroys it only if nothing else holds it. */
static int detach_context(struct gpf_hooked *call)
{
	gpf_cuda_last_check();
	return end_debts(call);
}

static int release_primary(struct gpf_hooked *call)
{
	return gpf_cuda_destroy(NULL, (int)(intptr_t)call->args[0], call);
}

/* It releases the primary context of its device. */
static int destroy_green(struct gpf_hooked *call)
{
	return gpf_cuda_destroy(NULL, -1, call);
}

#define HOOK(unused, name, others, handler, arg) { #name, handler, arg },
static const struct gpf_hook hooks[] = { GPF_CUDA_HOOKS(HOOK, 0) };

static struct gpf_hook_set hook_set = { GPF_CUDA_LIBRARY, hooks, GPF_ARRAY_SIZE(hooks), NULL };

/*
 * A runtime that has started, as PyTorch's has by the time that an extension
 * loads, has its entry points already. Learn the addresses that it was given.
 */
static void learn_addresses(const struct gpf_cuda_driver *cu)
{
	int versions[] = { 11000, 12000, 12020, 12030, 0 };
	void *function;

	cu->DriverGetVersion(&versions[GPF_ARRAY_SIZE(versions) - 1]);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(hooks) * GPF_ARRAY_SIZE(versions) * 2; i++) {
		const char *name = hooks[i / 2 % GPF_ARRAY_SIZE(hooks)].name;

		if (!cu->GetProcAddress_v2(name, &function, versions[i / 2 / GPF_ARRAY_SIZE(hooks)],
					   1 + i % 2, NULL))
			gpf_hook_wrap(name, function, i % 2);
	}
}

static void hook_started_runtimes(const struct gpf_cuda_driver *cu, const void *caller)
{
	void *context;

	learn_addresses(cu);
	/* A static runtime is in the caller's own object, which may be large: only look if need be. */
	if (cu->CtxGetCurrent(&context) == CUDA_ERROR_NOT_INITIALIZED)
		caller = NULL;
	gpf_hook_retrofit("libcudart", caller);
}

/* Is it too soon for anything to have the driver's functions, other than by way of the hooks? */
static bool is_early(const struct gpf_cuda_driver *cu, const Dl_info *caller)
{
	Dl_info program;
	void *context;

	/* A program that is linked with the driver has it loaded before its constructors run. */
	return !cu || (dladdr((const void *)getauxval(AT_PHDR), &program) &&
		       program.dli_fbase == caller->dli_fbase &&
		       cu->CtxGetCurrent(&context) == CUDA_ERROR_NOT_INITIALIZED);
}

void gpuprintf_cuda_capture(void)
{
	if (GPF_OWNER_HAS(cuda_capture))
		return gpf_owner->cuda_capture();
	gpf_release(&gpf_cuda_rebuilt, true);
}

void gpuprintf_cuda_init(const void *caller)
{
	static void *last_object;
	const struct gpf_cuda_driver *cu;
	Dl_info object = { 0 };
	gpf_keep_errno();

	if (gpf_owner)
		return gpf_owner->cuda_init(caller);
	gpf_release(&gpf_cuda_linked, true);
	gpf_hook_install(&hook_set);
	/* Each file of an object calls in turn. Another object may have brought a runtime along. */
	if (caller && dladdr(caller, &object) &&
	    __atomic_exchange_n(&last_object, object.dli_fbase, __ATOMIC_RELAXED) ==
		    object.dli_fbase)
		return;
	cu = gpf_cuda_driver();
	if (is_early(cu, &object))
		gpf_cuda_allow_debts();
	if (cu && !gpf_acquire(&gpf_cuda_in_front))
		hook_started_runtimes(cu, caller);
}

static bool has_context(const struct gpf_cuda_driver *cu)
{
	int count = 0, active = 0;
	unsigned int flags;

	cu->DeviceGetCount(&count);
	for (int device = 0; device < count && !active; device++)
		cu->DevicePrimaryCtxGetState(device, &flags, &active);
	return active || gpf_cuda_current(cu);
}

/* No debts here either: a library's constructor may take the driver's functions unseen. */
bool gpf_cuda_enable(void)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();

	gpf_release(&gpf_cuda_enabled, true);
	if (gpf_acquire(&gpf_cuda_in_front))
		return true;
	gpf_hook_install(&hook_set);
	if (!cu)
		return true;
	/* Any library may have a runtime of its own that has started, if only to count the GPUs. */
	learn_addresses(cu);
	gpf_hook_retrofit("", NULL);
	return !has_context(cu);
}

/* This allows no debts, since code that opens the driver by its path goes around the front. */
void *gpf_cuda_front(const char *name, void *real)
{
	if (gpf_owner)
		return gpf_owner->cuda_front(name, real);
	gpf_note_capture();
	/* For sycl::stream, and for what OpenMP prints through LLVM's libc. */
	gpf_takeover_scan();
	gpf_release(&gpf_cuda_in_front, true);
	gpf_hook_declare(&hook_set);
	return gpf_hook_wrap(name, real, false);
}
