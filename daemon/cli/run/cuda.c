// SPDX-License-Identifier: MIT
/* CUDA's door for the variables: chooses the driver that the front on the path stands for. */
#include "cli/cli.h"
#include "cli/enable/enable.h"
#include "cli/run/finder.h"
#include "cli/run/front.h"
#include "cli/run/run.h"

/* In NVIDIA's images. Its container toolkit may choose this driver in place of the host's. */
#define COMPAT "/usr/local/cuda/compat"

const struct gpf_front gpf_cuda_front_names = {
	.api = "CUDA",
	.file = GPF_FRONT_FILE,
	.soname = GPF_FRONT_SONAME,
	.driver = GPF_FRONT_DRIVER,
	.folder = GPF_FRONT_FOLDER,
	.door = GPF_CUDA_DOOR,
	.conf_end = "-gpuprintf.conf",
};

/* For variables that will be used where there is a driver: in an image, or on a login node. */
static bool guess_drivers(struct gpf_links *links)
{
	links->choices[2] = gpf_cuda_finder();
	if (!links->choices[2])
		return false;
	/* On a machine that is enabled, the finder would find that front and not the driver. */
	links->choices[0] = gpf_sprintf(GPF_DRIVER_LINKS "/" GPF_FRONT_SONAME);
	links->choices[1] = access(COMPAT, F_OK) ? gpf_usual_driver(links->front) : NULL;
	return true;
}

bool gpf_add_front(const char *command)
{
	struct gpf_links links = { .front = &gpf_cuda_front_names };
	gpf_scoped char *list = gpf_native_path(links.front);
	gpf_scoped char *front = NULL, *driver = NULL, *other = NULL;
	const char *item, *other_item;

	driver = gpf_find_library(GPF_FRONT_SONAME, command, list, &item);
	if ((!driver && command) || !(front = gpf_front_path(links.front)))
		return false;
	/* That name may be missing, or be a toolkit's stub. */
	other = gpf_find_library(GPF_FRONT_LINKER_NAME, command, list, &other_item);
	if (!driver && other) {
		gpf_warn("CUDA kernels keep their native printf: there is no driver here, and %s "
			 "would be taken for it",
			 other);
		return false;
	}
	if (other && gpf_is_same_file(other, driver))
		links.alias = GPF_FRONT_LINKER_NAME;
	if (links.alias && other_item && (!item || other_item < item))
		item = other_item;
	if (driver) {
		links.path = gpf_detour(front, driver);
		links.choices[0] = gpf_sprintf("%s", driver);
		links.choices[1] = gpf_usual_driver(links.front);
	} else if (guess_drivers(&links)) {
		links.path = gpf_sprintf("%s", front);
	} else {
		return false;
	}
	return gpf_put_on_path(&links, list, item, !command);
}
