// SPDX-License-Identifier: MIT
/* Loads the captured version of code that prints, and follows the handles that come from it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "core/settings.h"
#include "cuda/hooks.h"

#define CU_LIBRARY_BINARY_IS_PRESERVED 1

static unsigned int count_at(const struct gpf_hooked *call, int arg)
{
	return (unsigned int)(uintptr_t)call->args[arg];
}

static struct gpf_jit_options options_of(const struct gpf_hooked *call)
{
	if (call->hook->arg & GPF_LOAD_LIBRARY)
		return (struct gpf_jit_options){ count_at(call, 4), call->args[2], call->args[3] };
	if (call->hook->arg & GPF_LOAD_OPTIONS)
		return (struct gpf_jit_options){ count_at(call, 2), call->args[3], call->args[4] };
	return (struct gpf_jit_options){ 0 };
}

/* Has the program promised that the image will stay, so that the driver makes no copy? */
static bool is_preserved(const struct gpf_hooked *call)
{
	const int *keys = call->hook->arg & GPF_LOAD_LIBRARY ? call->args[5] : NULL;

	for (unsigned int i = 0; keys && i < count_at(call, 7); i++)
		if (keys[i] == CU_LIBRARY_BINARY_IS_PRESERVED)
			return true;
	return false;
}

/* The driver reads a library only when it is used. Force that now, while we can fall back. */
static int try_library(const struct gpf_cuda_driver *cu, void *library,
		       const struct gpf_survey *survey)
{
	void *kernel;
	int error =
		survey->count ? cu->LibraryGetKernel(&kernel, library, survey->kernels[0].name) : 0;

	if (error)
		cu->LibraryUnload(library);
	return error;
}

static int load_ours(const struct gpf_cuda_driver *cu, struct gpf_hooked call,
		     struct gpf_cuda_code *code)
{
	struct gpf_jit_options options = options_of(&call);
	bool library = call.hook->arg & GPF_LOAD_LIBRARY;
	size_t room = gpf_jit_log_room(&options);
	int error;

	if (library)
		call.real = cu->LibraryLoadData;
	else if (!(call.hook->arg & GPF_LOAD_OPTIONS))
		call.real = cu->ModuleLoadData;
	call.args[1] = code->image.data;
	error = gpf_hook_forward(&call);
	if (!error && library)
		error = try_library(cu, *(void **)call.args[0], &code->survey);
	if (!error)
		gpf_jit_report(&options, room, gpf_span_of(code->log));
	if (error || !is_preserved(&call))
		gpf_bytes_free(&code->image);
	return error;
}

static unsigned int wanted_calls(const struct gpf_cuda_driver *cu)
{
	gpf_keep_errno();

	if (!gpf_acquire(&gpf_cuda_in_front) && !gpf_acquire(&gpf_cuda_enabled))
		return GPF_CALLS_RING | (gpf_acquire(&gpf_cuda_rebuilt) ? GPF_CALLS_PRINTF : 0);
	if (!gpf_is_uninvited())
		return GPF_CALLS_RING | GPF_CALLS_NATIVE;
	gpf_cuda_overhear_asserts(cu);
	return GPF_CALLS_RING | GPF_CALLS_PRINTF;
}

static struct gpf_cuda_code *capture(const struct gpf_cuda_driver *cu,
				     const struct gpf_hooked *call, bool *unknown)
{
	struct gpf_cuda_code *code;
	struct gpf_cuda_load load = { { call->args[1], GPF_UNKNOWN_SIZE },
				      options_of(call),
				      call->hook->arg & GPF_LOAD_LIBRARY,
				      wanted_calls(cu),
				      false };
	gpf_scoped_bytes file = { 0 };
	gpf_keep_errno();

	if (call->hook->arg & GPF_LOAD_FILE) {
		file = gpf_bytes_from_file(open(call->args[1], O_RDONLY | O_CLOEXEC | O_NONBLOCK));
		load.image = gpf_span_of(file);
	}
	code = load.image.data ? gpf_cuda_capture(cu, &load) : NULL;
	*unknown = !code && (load.unknown || !load.image.data);
	return code;
}

/* Every one of these calls takes where to put the handle, and then the image or its path. */
int gpf_cuda_on_load(struct gpf_hooked *call)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	struct gpf_cuda_code *code;
	bool unknown;
	int error = 0;

	if (!cu || !call->args[0] || !call->args[1])
		return gpf_hook_forward(call);
	code = capture(cu, call, &unknown);
	if (code && code->image.data) {
		code->changed = !load_ours(cu, *call, code);
		if (!code->changed)
			code->why_native = "the driver refuses the changed code";
	}
	/* If the program's own image fails as well, the fault was never ours. */
	if (!code || !code->changed)
		error = gpf_hook_forward(call);
	if (error) {
		gpf_cuda_code_free(code);
		return gpf_cuda_check(error);
	}
	/* It may be rebuilt code, which gpf_cuda_identify() will ask the driver about. */
	if (unknown && gpf_acquire(&gpf_cuda_linked))
		gpf_cuda_code_free(gpf_cuda_handle_remove(*(void **)call->args[0]));
	else
		gpf_cuda_handle_add(*(void **)call->args[0], code, false);
	if (code)
		gpf_cuda_clock_expect(cu, !(call->hook->arg & GPF_LOAD_LIBRARY));
	return 0;
}

int gpf_cuda_on_unload(struct gpf_hooked *call)
{
	/* First, as another thread may be given the same handle at once. */
	struct gpf_cuda_code *code = gpf_cuda_handle_remove(call->args[0]);
	int error = gpf_hook_forward(call);

	/* After a failure the driver may still be using the image. */
	if (!error)
		gpf_cuda_code_free(code);
	gpf_cuda_forget_strays();
	gpf_backend_sync(&gpf_cuda_backend, false);
	return error;
}

/* These take where to put the handle, and then what it comes from. */
int gpf_cuda_on_get(struct gpf_hooked *call)
{
	struct gpf_cuda_handle *parent = gpf_cuda_handle_find(call->args[1]), *handle;
	bool is_kernel = call->hook->arg & GPF_GET_KERNEL;
	int error = gpf_hook_forward(call);

	if (error || !parent)
		return gpf_cuda_check(error);
	/* A runtime may ask for a kernel's function at every launch. */
	handle = gpf_cuda_handle_find(*(void **)call->args[0]);
	if (handle && handle->parent == parent && !(call->hook->arg & GPF_GET_NAMED))
		return 0;
	handle = gpf_cuda_handle_derive(*(void **)call->args[0], parent,
					call->hook->arg & GPF_GET_NAMED ? call->args[2] : NULL,
					is_kernel);
	if (handle && handle->calls && !is_kernel)
		gpf_cuda_clock_expect(gpf_cuda_driver(), true);
	if (handle && handle->calls & GPF_CALLS_PRINTF && !is_kernel && handle->code->survey.typed)
		gpf_cuda_primer_expect(gpf_cuda_driver());
	return 0;
}

/* These take an array, its length, and the library or module whose kernels are to fill it. */
int gpf_cuda_on_list(struct gpf_hooked *call)
{
	struct gpf_cuda_handle *parent = gpf_cuda_handle_find(call->args[2]);
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	bool kernels = call->hook->arg & GPF_GET_KERNEL;
	int error = gpf_hook_forward(call);
	void **list = call->args[0];
	unsigned int count = 0;
	const char *name;

	/* A driver that has these calls has the ones that count and name. */
	if (!error && parent && cu)
		(kernels ? cu->LibraryGetKernelCount : cu->ModuleGetFunctionCount)(&count,
										   call->args[2]);
	for (unsigned int i = 0; i < count && i < count_at(call, 1); i++)
		if (!(kernels ? cu->KernelGetName : cu->FuncGetName)(&name, list[i]))
			gpf_cuda_handle_derive(list[i], parent, name, kernels);
	return error;
}

static bool has_variable(const struct gpf_cuda_driver *cu, void *module, const char *name)
{
	uint64_t address;

	return gpf_acquire(&gpf_cuda_linked) &&
	       !cu->ModuleGetGlobal_v2(&address, NULL, module, name);
}

/* A module whose image was not read cannot have been changed, but it may have been rebuilt. */
static struct gpf_cuda_handle *adopt(const struct gpf_cuda_driver *cu, void *module)
{
	unsigned int calls = has_variable(cu, module, GPF_TYPED_SYMBOL) ? GPF_CALLS_PRINTF : 0;
	struct gpf_cuda_code *code;

	calls |= has_variable(cu, module, GPF_STATE_SYMBOL) ? GPF_CALLS_RING : 0;
	code = calls ? calloc(1, sizeof(*code)) : NULL;
	if (code) {
		code->survey = (struct gpf_survey){ .calls = calls, .vague = true };
		code->why_native =
			"its code could not be read as it loaded; build it with -DGPUPRINTF_INLINE=1";
	}
	return gpf_cuda_handle_add(module, code, true);
}

/* A sanitizer reports every call that fails, so the driver is asked only about new handles. */
struct gpf_cuda_handle *gpf_cuda_identify(const struct gpf_cuda_driver *cu, void *function)
{
	struct gpf_cuda_handle *handle = gpf_cuda_handle_find(function);
	void *loaded = function, *module;
	const char *name = NULL;

	if (handle || !function)
		return handle;
	if (cu->FuncGetModule(&module, loaded) &&
	    (cu->KernelGetFunction(&loaded, function) || cu->FuncGetModule(&module, loaded)))
		return NULL;
	if (cu->FuncGetName)
		cu->FuncGetName(&name, loaded);
	handle = gpf_cuda_handle_find(module) ?: adopt(cu, module);
	return handle ? gpf_cuda_handle_derive(function, handle, name, loaded != function) : NULL;
}
