// SPDX-License-Identifier: MIT
/* Loads the captured version of code that prints, or else the code as it is. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>

#include "cuda/capture/capture.h"

/* gpf_hook.arg */
#define FROM_FILE 1
#define LIBRARY 2
#define OPTIONS 4

#define CU_LIBRARY_BINARY_IS_PRESERVED 1
#define MAX_LIBRARY_OPTIONS 8

static void tell_native(const char *why)
{
	static bool told;

	if (!__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
		gpf_warn(
			"some CUDA code keeps its native printf, which can lose lines: %s. To capture it, rebuild it with $(pkg-config --cflags --libs gpuprintf-printf) or with PTX for this GPU (nvcc -arch=sm_NN, without -rdc), or clear the cache that it came from",
			why);
}

/* Code is loaded for all GPUs at once, so it must suit the oldest. 0 if that is not known. */
static unsigned int oldest_arch(const struct gpf_cuda_driver *cu)
{
	unsigned int oldest = UINT_MAX;
	int count = 0, device, major, minor;

	cu->DeviceGetCount(&count);
	while (count--)
		if (!cu->DeviceGet(&device, count) &&
		    !cu->DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
					    device) &&
		    !cu->DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
					    device))
			oldest = (unsigned int)gpf_clamp((unsigned int)(10 * major + minor), 0,
							 oldest);
	return oldest == UINT_MAX ? 0 : oldest;
}

static struct gpf_blob capture_ptx(const char *ptx, const void *image, void *const *jit_options)
{
	void *native = gpf_native_open(image, jit_options);
	struct gpf_blob captured = gpf_ptx_capture(ptx, gpf_native_limit, native);

	gpf_native_close(native);
	return captured;
}

/* What to load in place of @image, which has at most @limit bytes; NULL for the image itself. */
static struct gpf_blob capture(const struct gpf_cuda_driver *cu, const char *image, size_t limit,
			       const char *path, void *const *jit_options)
{
	size_t size = gpf_cubin_size(image, limit);
	struct gpf_blob twin = { 0 }, captured;

	if (size) {
		if (!gpf_cubin_prints(image, size))
			return twin;
		twin = gpf_twin_find(image, size, path);
	} else if (!gpf_is_fatbin(image)) {
		return gpf_ptx_prints(image) ? capture_ptx(image, image, jit_options) : twin;
	} else if (!gpf_fatbin_prints(image, limit, oldest_arch(cu), &twin)) {
		return twin;
	}
	if (twin.data && gpf_cubin_size(twin.data, twin.size))
		return twin;
	captured = twin.data ? capture_ptx(twin.data, image, jit_options) : twin;
	free(twin.data);
	if (!captured.data)
		tell_native("it is machine code alone");
	return captured;
}

static int load_library(const struct gpf_cuda_driver *cu, struct gpf_hooked call)
{
	unsigned int given = (unsigned int)(uintptr_t)call.args[7], kept = 0;
	void *values[MAX_LIBRARY_OPTIONS], **library = call.args[0];
	int options[MAX_LIBRARY_OPTIONS], error;
	char kernel[GPF_KERNEL_NAME];

	/* Our image is about to be freed, so the driver must make its own copy. */
	for (unsigned int i = 0; i < given && kept < MAX_LIBRARY_OPTIONS; i++) {
		options[kept] = ((const int *)call.args[5])[i];
		values[kept] = ((void **)call.args[6])[i];
		kept += options[kept] != CU_LIBRARY_BINARY_IS_PRESERVED;
	}
	call.args[5] = options;
	call.args[6] = values;
	call.args[7] = (void *)(uintptr_t)kept;
	error = gpf_hook_forward(&call);
	/* Asking about a kernel compiles PTX now, while there is still a way back. */
	if (error || gpf_cubin_size(call.args[1], SIZE_MAX) ||
	    !gpf_ptx_first_kernel(call.args[1], kernel) || gpf_native_limit(*library, kernel))
		return error;
	cu->LibraryUnload(*library);
	return CUDA_ERROR_INVALID_PTX;
}

/* Every one of these calls takes where to put the handle, and then the image or its path. */
static int load(struct gpf_hooked *call)
{
	const char *path = call->hook->arg & FROM_FILE ? call->args[1] : NULL;
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	struct gpf_blob file = gpf_read_file(path), captured = { 0 };
	const char *image = path ? file.data : call->args[1];
	bool library = call->hook->arg & LIBRARY;
	struct gpf_hooked other = *call;
	void *jit_options[3] = { NULL };
	int error, native;

	/* The options, their values and their count, as the library calls order them. */
	if (library)
		memcpy(jit_options, &call->args[2], sizeof(jit_options));
	else if (call->hook->arg & OPTIONS)
		memcpy(jit_options, (void *[]){ call->args[3], call->args[4], call->args[2] },
		       sizeof(jit_options));
	if (cu && image)
		captured = capture(cu, image, path ? file.size : SIZE_MAX, path, jit_options);
	free(file.data);
	if (!captured.data)
		return gpf_hook_forward(call);

	if (library)
		other.real = cu->LibraryLoadData;
	else if (!(call->hook->arg & OPTIONS))
		other.real = cu->ModuleLoadData;
	other.args[1] = captured.data;
	error = library ? load_library(cu, other) : gpf_hook_forward(&other);
	free(captured.data);
	if (!error)
		return 0;
	/* If the program's own image fails as well, the fault was never ours. */
	native = gpf_hook_forward(call);
	if (!native)
		tell_native(gpf_cuda_error(error));
	return native;
}

/* AddressSanitizer would otherwise refuse to start a program with a preloaded library. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

__attribute__((constructor)) static void start(void)
{
	static const struct gpf_hook hooks[] = {
		{ "cuModuleLoad", load, FROM_FILE },
		{ "cuModuleLoadData", load, 0 },
		{ "cuModuleLoadDataEx", load, OPTIONS },
		{ "cuModuleLoadFatBinary", load, 0 },
		{ "cuLibraryLoadData", load, LIBRARY },
		{ "cuLibraryLoadFromFile", load, LIBRARY | FROM_FILE },
	};
	static struct gpf_hook_set set = { GPF_CUDA_LIBRARY, hooks, GPF_ARRAY_SIZE(hooks), NULL };
	gpf_keep_errno();

	gpf_twins_start();
	gpf_compilers_start();
	gpf_hook_install(&set);
	gpuprintf_cuda_init(NULL);
}
