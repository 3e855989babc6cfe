// SPDX-License-Identifier: MIT
/* Usage: modules CODE_OBJECT...  Loads each, and runs its kernel "other" if it has one. */
#include <err.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>

#include <gpuprintf.h>

int main(int argc, char **argv)
{
	static _Alignas(8) char image[1 << 20];
	const char *text = "module";

	gpuprintf_hip_init(NULL);
	for (long i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "rb");
		void *args[] = { &i, &text };
		hipFunction_t kernel;
		hipModule_t module;

		if (!file || !fread(image, 1, sizeof(image), file) || fclose(file))
			err(1, "%s", argv[i]);
		if (hipModuleLoadData(&module, image) || hipGetLastError())
			errx(1, "loading left an error");
		if (!hipModuleGetFunction(&kernel, module, "other"))
			hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, args, NULL);
		hipGetLastError();
		hipDeviceSynchronize();
		hipModuleUnload(module);
		dprintf(1, "done %ld\n", i);
	}
	return 0;
}
