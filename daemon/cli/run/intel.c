// SPDX-License-Identifier: MIT
/* Level Zero's door for the variables: a front for each of Intel's drivers that is installed. */
#include "cli/cli.h"
#include "cli/enable/enable.h"
#include "cli/run/front.h"
#include "cli/run/run.h"

#define LOADER "libze_loader.so.1"

/* As lib/ze/Build.mk has them. */
#define FRONT(stem, name)                                                                \
	{                                                                                \
		.api = "Level Zero", .file = stem GPF_FRONT_END, .soname = stem ".so.1", \
		.driver = stem ".so.driver", .folder = "/gpuprintf-" name "-",           \
		.door = GPF_ENABLED "/" name, .conf_end = "-gpuprintf-" name ".conf",    \
	}

const struct gpf_front gpf_intel_fronts[] = {
	FRONT("libze_intel_gpu", "intel"),
	FRONT("libze_intel_gpu_legacy1", "older-intel"),
	{ 0 },
};

static bool add_front(const struct gpf_front *front, const char *command)
{
	gpf_scoped char *list = gpf_native_path(front), *path = NULL;
	struct gpf_links links = { .front = front };
	const char *item;
	/* It is the loader that opens the driver, so the loader's DT_RUNPATH counts. */
	gpf_scoped char *loader = gpf_find_library(LOADER, command, list, &item);
	gpf_scoped char *driver = gpf_find_library(front->soname, loader, list, &item);

	/* A loader that found a front with no driver behind it would count one driver too many. */
	if (!driver || !(path = gpf_front_path(front)))
		return false;
	links.path = gpf_detour(path, driver);
	links.choices[0] = gpf_sprintf("%s", driver);
	/* For variables that outlive this driver. Intel's own packages have used both folders. */
	links.choices[1] = gpf_usual_driver(front);
	links.choices[2] = gpf_sprintf("/usr/local/lib/%s", front->soname);
	return gpf_put_on_path(&links, list, item, !command);
}

bool gpf_add_intel_fronts(const char *command)
{
	bool added = false;

	for (const struct gpf_front *front = gpf_intel_fronts; front->file; front++)
		added |= add_front(front, command);
	return added;
}
