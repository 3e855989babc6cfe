// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>

#include "cli/probe/probe.h"

static void *runtime;

void gpf_probe_load(const char *library)
{
	runtime = dlopen(library, RTLD_NOW);
	if (runtime)
		return;
	printf("%s is not installed\n", library);
	exit(GPF_PROBE_ABSENT);
}

void *gpf_probe_symbol(const char *name)
{
	void *symbol = dlsym(runtime, name);

	if (symbol)
		return symbol;
	printf("the runtime has no %s\n", name);
	exit(EXIT_FAILURE);
}

static void probe_host(void)
{
	puts(GPF_PROBE_DEVICE);
	gpuprintf(GPF_PROBE_LINE "\n");
	gpuprintf_flush();
}

int main(int argc, char **argv)
{
	const char *what = argc == 2 ? argv[1] : "";

	setlinebuf(stdout);
	if (!strcmp(what, "host")) {
		probe_host();
	} else if (!strcmp(what, "cuda")) {
		gpf_probe_cuda();
	} else if (!strcmp(what, "opencl")) {
		gpf_probe_opencl();
	} else if (!strcmp(what, "hip")) {
		gpf_probe_hip();
	} else {
		fputs(GPF_PROBE_PROGRAM ": only \"gpuprintf doctor\" starts this program\n",
		      stderr);
		return EXIT_FAILURE;
	}
	puts(GPF_PROBE_DONE);
	/* The rings stay open to be looked at. */
	getchar();
	return EXIT_SUCCESS;
}
