// SPDX-License-Identifier: MIT
/* Starts the shared runtime with no gpuprintf in the process, then loads libraries that print. */
#include <dlfcn.h>

#include "scenario.h"

int main(int argc, char **argv)
{
	CHECK(cudaFree(0));
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		if (!library) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		((void (*)(int))dlsym(library, "other_say"))(i);
	}
	return 0;
}
