// SPDX-License-Identifier: MIT
/* A program with no HIP source, not linked with gpuprintf. Each argument is a step: see step(). */
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "hip/expect.h"

#define IS(text) (!strcmp(name, text))
#define THREADS 4
#define ROUNDS 200

/* HIP 7's, which shim.c has */
#pragma weak hipDrvLaunchKernelEx
#pragma weak hipGetDriverEntryPoint
#pragma weak hipLibraryGetKernel
#pragma weak hipLibraryLoadData
#pragma weak hipLibraryLoadFromFile
#pragma weak hipModuleLoadFatBinary

/* hip_ext.h has these for C++. */
typedef hipError_t ext_launch(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
			      uint32_t, size_t, hipStream_t, void **, void **, hipEvent_t,
			      hipEvent_t, uint32_t);
#define CXX_NAME(name) \
	"_Z24" name "P18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"
ext_launch cxx_ext_launch __asm__(CXX_NAME("hipExtModuleLaunchKernel") "j");
ext_launch cxx_hcc_launch __asm__(CXX_NAME("hipHccModuleLaunchKernel"));

static __thread hipModule_t module;
static __thread hipFunction_t kernel;
static hipLibrary_t library;
static __typeof__(hipModuleLaunchKernel) *found_launch;
static __typeof__(hipModuleLoad) *found_load;
static __typeof__(hipDeviceSynchronize) *found_wait;

static const void *image_of(const char *path)
{
	static struct gpf_bytes image;
	FILE *file = fopen(path, "rb");

	EXPECT(file);
	gpf_bytes_free(&image);
	image = gpf_bytes_from_file(dup(fileno(file)));
	fclose(file);
	return image.data;
}

static void load(const char *name, const char *path)
{
	if (IS("load"))
		CALL((found_load ?: hipModuleLoad)(&module, path));
	else if (IS("load_data"))
		CALL(hipModuleLoadData(&module, image_of(path)));
	else if (IS("load_data_ex"))
		CALL(hipModuleLoadDataEx(&module, image_of(path), 0, NULL, NULL));
	else if (IS("load_fat_binary"))
		CALL(hipModuleLoadFatBinary(&module, image_of(path)));
	else if (IS("load_library"))
		CALL(hipLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0));
	else
		CALL(hipLibraryLoadData(&library, image_of(path), NULL, NULL, 0, NULL, NULL, 0));
}

static void launch(const char *name, long number)
{
	static const dim3 one = { 1, 1, 1 };
	HIP_LAUNCH_CONFIG config = { 1, 1, 1, 1, 1, 1, 0, NULL, NULL, 0 };
	void *args[] = { &number };

	if (IS("launch"))
		CALL((found_launch ?: hipModuleLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, NULL,
							     args, NULL));
	else if (IS("launch_as_stub"))
		CALL(hipLaunchKernel(kernel, one, one, args, 0, NULL));
	else if (IS("launch_configured"))
		CALL(hipDrvLaunchKernelEx(&config, kernel, args, NULL));
	else if (IS("launch_ext"))
		CALL(cxx_ext_launch(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, args, NULL, NULL, NULL, 0));
	else
		CALL(cxx_hcc_launch(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, args, NULL, NULL, NULL, 0));
}

/* With "proc", the pointer to hipGetProcAddress() is older than HIP's start. */
static void *find(const char *way, const char *name)
{
	static __typeof__(hipGetProcAddress) *get;
	void *function = NULL;

	if (!strcmp(way, "dlsym"))
		return dlsym(RTLD_DEFAULT, name);
	get = get ?: (__typeof__(get))dlsym(RTLD_DEFAULT, "hipGetProcAddress");
	if (!strcmp(way, "proc"))
		CALL(get(name, &function, HIP_VERSION, 0, NULL));
	else
		CALL(hipGetDriverEntryPoint(name, &function, 0, NULL));
	return function;
}

static void *churn(void *path)
{
	for (int round = 0; round < ROUNDS; round++) {
		load("load", path);
		CALL(hipModuleGetFunction(&kernel, module, "other"));
		launch("launch", round);
		CALL(hipDeviceSynchronize());
		CALL(hipModuleUnload(module));
	}
	return NULL;
}

static void churn_in_threads(char *path)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		EXPECT(!pthread_create(&threads[i], NULL, churn, path));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void step(const char *name, char *value)
{
	if (IS("init")) {
		void *gpuprintf = dlopen(value, RTLD_NOW);

		EXPECT(gpuprintf);
		((void (*)(const void *))dlsym(gpuprintf, "gpuprintf_hip_init"))(NULL);
	} else if (IS("find")) {
		found_load = find(value, "hipModuleLoad");
		found_launch = find(value, "hipModuleLaunchKernel");
		found_wait = find(value, "hipDeviceSynchronize");
	} else if (!strncmp(name, "load", 4)) {
		library = NULL;
		load(name, value);
	} else if (IS("get")) {
		CALL(library ? hipLibraryGetKernel((hipKernel_t *)&kernel, library, value) :
			       hipModuleGetFunction(&kernel, module, value));
	} else if (!strncmp(name, "launch", 6)) {
		launch(name, strtol(value, NULL, 10));
	} else if (IS("wait")) {
		CALL((found_wait ?: hipDeviceSynchronize)());
		mark("-");
	} else if (IS("unload")) {
		CALL(hipModuleUnload(module));
	} else if (IS("reset")) {
		CALL(hipDeviceReset());
	} else if (IS("device")) {
		hipSetDevice((int)strtol(value, NULL, 10));
	} else if (IS("error")) {
		mark(hipGetErrorName(hipGetLastError()));
	} else if (IS("churn")) {
		churn_in_threads(value);
	} else {
		EXPECT(IS("shell") && !system(value)); /* NOLINT(cert-env33-c): the test wrote it */
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *value = argv[i], *name = strsep(&value, "=");

		step(name, value ?: "");
	}
	return 0;
}
