// SPDX-License-Identifier: MIT
/* gpuprintf-probe NAME runs gpf_probe_NAME(). See probe.h. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpuprintf.h>

#include "cli/probe/probe.h"
#include "takeover/start.h"

static void *runtime;

void gpf_load_runtime(const char *library)
{
	runtime = dlopen(library, RTLD_NOW);
	if (runtime)
		return;
	printf("%s is not installed\n", library);
	exit(GPF_PROBE_ABSENT);
}

void *gpf_runtime_symbol(const char *name)
{
	void *symbol = dlsym(runtime, name);

	if (symbol)
		return symbol;
	printf("the runtime has no %s\n", name);
	exit(EXIT_FAILURE);
}

void gpf_probe_host(void)
{
	puts(GPF_PROBE_DEVICE);
	gpuprintf(GPF_PROBE_LINE "\n");
	gpuprintf_flush();
}

int main(int argc, char **argv)
{
	void (*probe)(void);
	struct link_map *map;
	char name[64];

	snprintf(name, sizeof(name), "gpf_probe_%s", argc == 2 ? argv[1] : "");
	probe = dlsym(RTLD_DEFAULT, name);
	if (!probe) {
		fputs(GPF_PROBE_PROGRAM ": only \"gpuprintf doctor\" starts this program\n",
		      stderr);
		return EXIT_FAILURE;
	}
	setlinebuf(stdout);
	probe();
	if (runtime && !dlinfo(runtime, RTLD_DI_LINKMAP, &map) && gpf_is_taken_over(map->l_ld))
		puts(GPF_PROBE_TAKEN_OVER);
	puts(GPF_PROBE_DONE);
	/* The rings stay open to be looked at. */
	getchar();
	return EXIT_SUCCESS;
}
