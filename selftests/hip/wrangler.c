// SPDX-License-Identifier: MIT
/* Usage: wrangler MODULE. Not linked with HIP: as hipew does, it looks every function up first. */
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include "hip/expect.h"

#define EACH(f) \
	f(Init) f(ModuleLoad) f(ModuleGetFunction) f(ModuleLaunchKernel) f(DeviceSynchronize)
#define DECLARE(name) __typeof__(hip##name) *volatile(name);
#define LOOK_UP(name) hip.name = dlsym(library, "hip" #name);

static struct {
	EACH(DECLARE)
} hip;

int main(int argc, char **argv)
{
	void *library = dlopen("libamdhip64.so", RTLD_NOW);
	long number = 1;
	hipFunction_t kernel;
	hipModule_t module;

	EXPECT(library && argc == 2);
	EACH(LOOK_UP)
	CALL(hip.Init(0));
	CALL(hip.ModuleLoad(&module, argv[1]));
	CALL(hip.ModuleGetFunction(&kernel, module, "other"));
	CALL(hip.ModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){ &number },
				    NULL));
	CALL(hip.DeviceSynchronize());
	mark("-");
	return 0;
}
