// SPDX-License-Identifier: MIT
/*
 * CUDA's door for a whole machine: the front, in the dynamic loader's cache.
 *
 * Others read that cache too, and must find the real driver. NVIDIA's container toolkit takes the
 * file whose name has the driver's version, but fails on any entry that leads nowhere. Apptainer
 * takes the first entry, so that one leads to the driver. It is for a kind of processor, "driver",
 * that does not exist: ldconfig lists such entries first, and the loader passes over them.
 */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/enable/enable.h"
#include "cli/enable/front.h"
#include "cli/enable/ledger.h"
#include "cli/run/run.h"

#define FRONT GPF_FRONT_COPIES GPF_FRONT_FILE
#define HWCAPS "/glibc-hwcaps/x86-64-v2"
#define ON_PATH GPF_ENABLED "/path"
#define PROFILES "/etc/profile.d"

static void want_links(const char *driver, bool linker_name)
{
	gpf_scoped char *front = gpf_want_front(&gpf_cuda_front_names, driver);

	gpf_want_link(GPF_DRIVER_LINKS "/" GPF_FRONT_SONAME, driver);
	if (!linker_name)
		return;
	gpf_want_link(GPF_DRIVER_LINKS "/" GPF_FRONT_LINKER_NAME, driver);
	gpf_want_link(GPF_CUDA_DOOR "/" GPF_FRONT_LINKER_NAME, front);
}

static void want_conf(const char *conf, const char *folder)
{
	gpf_scoped char *text = gpf_sprintf(
		GPF_MADE_BY
		"# The linker must find the real driver. It reads the next line up to the space,\n"
		"# and ldconfig, which reads all of it, finds no such folder.\n"
		"%s for-the-linker\n" GPF_CUDA_DOOR "\n",
		folder);

	gpf_want_text(conf, text);
}

static void want_profile(const char *folder)
{
	gpf_scoped char *word = gpf_shell_word(folder);
	gpf_scoped char *text = gpf_sprintf(
		GPF_MADE_BY
		"# Puts gpuprintf just ahead of the CUDA driver, if that is on LD_LIBRARY_PATH.\n"
		"gpf_item=:%s: gpf_list=:${LD_LIBRARY_PATH-}:\n"
		"case $gpf_list in\n"
		"*:" ON_PATH ":*) ;;\n"
		"*\"$gpf_item\"*)\n"
		"	gpf_list=${gpf_list%%%%\"$gpf_item\"*}:" ON_PATH
		"$gpf_item${gpf_list#*\"$gpf_item\"}\n"
		"	gpf_list=${gpf_list#:}\n"
		"	LD_LIBRARY_PATH=${gpf_list%%:}\n"
		"esac\n"
		"unset gpf_item gpf_list\n",
		word);

	gpf_want_link(ON_PATH HWCAPS, GPF_CUDA_DOOR);
	gpf_want_text(PROFILES "/zz-gpuprintf.sh", text);
}

/*
 * LD_LIBRARY_PATH or a DT_RUNPATH may name the driver's folder, and both come before the cache.
 * On x86-64 the loader first tries a subfolder of it, which ldconfig passes over, having seen the
 * door already. Returns NULL, or else where such programs are captured.
 */
static const char *want_side_door(const char *folder)
{
	gpf_scoped char *path = gpf_sprintf("%s" HWCAPS, folder);

	if (__ehdr_start.e_machine != EM_X86_64)
		return "with the variables of \"gpuprintf env\"";
	if (gpf_is_same_file(path, GPF_CUDA_DOOR) ||
	    (access(path, F_OK) && !access(folder, W_OK))) {
		gpf_want_link(path, GPF_CUDA_DOOR);
		return NULL;
	}
	want_profile(folder);
	return "in new login shells, or with the variables of \"gpuprintf env\"";
}

static int is_stray(const struct dirent *entry)
{
	return fnmatch("@(.*|libcuda.so*|choice?|glibc-hwcaps)", entry->d_name, FNM_EXTMATCH);
}

/* A package may have installed files through the side door. They get a real folder in its place. */
static void return_strays(void)
{
	char driver[PATH_MAX] = "";
	gpf_scoped char *folder = NULL, *side = NULL;
	gpf_scoped struct dirent **strays = NULL;
	int count;

	if (readlink(GPF_CUDA_DOOR "/choice1/" GPF_FRONT_DRIVER, driver, sizeof(driver) - 1) < 0)
		return;
	folder = gpf_folder_of(driver);
	side = gpf_sprintf("%s" HWCAPS, folder);
	if (!gpf_is_same_file(side, GPF_CUDA_DOOR) ||
	    (count = scandir(GPF_CUDA_DOOR, &strays, is_stray, NULL)) <= 0)
		return;
	if (unlink(side) || mkdir(side, 0755))
		gpf_ledger_fail(side);
	while (count--) {
		gpf_scoped struct dirent *stray = strays[count];
		gpf_scoped char *from = gpf_sprintf(GPF_CUDA_DOOR "/%s", stray->d_name);

		if (gpf_ledger_failed() || !gpf_call((const char *[]){ "mv", from, side, NULL }))
			gpf_ledger_fail(NULL);
	}
	gpf_update_cache();
}

static bool is_right(const char *cache, const char *driver, bool linker_name)
{
	const char *const names[] = { GPF_FRONT_SONAME, GPF_FRONT_LINKER_NAME };

	for (int i = 0; i <= linker_name; i++)
		if (!gpf_cache_gives(cache, GPF_CACHED_FIRST, names[i], driver) ||
		    !gpf_cache_gives(cache, GPF_CACHED_LOADED, names[i], FRONT) ||
		    !gpf_cache_gives(cache, GPF_CACHED_NATIVE, names[i], driver))
			return false;
	return true;
}

static const char *try_cache(const char *driver, bool linker_name)
{
	const char *why = gpf_try_cache(&gpf_cuda_front_names, driver);

	if (!why && !is_right(GPF_TRIAL_CACHE, driver, linker_name))
		return "with a glibc this old, Apptainer would take gpuprintf for the driver";
	return why;
}

void gpf_close_cuda_door(void)
{
	return_strays();
	gpf_unwant(HWCAPS);
	gpf_sweep(HWCAPS);
	gpf_unwant_front(&gpf_cuda_front_names);
	gpf_unwant(PROFILES);
}

static char *stay_closed(const char *why)
{
	gpf_close_cuda_door();
	return gpf_sprintf("not captured: %s", why);
}

static char *find_driver(const char *name)
{
	return gpf_cached_library(GPF_LOADER_CACHE, name, GPF_CACHED_NATIVE);
}

char *gpf_open_cuda_door(void)
{
	gpf_scoped char *driver = find_driver(GPF_FRONT_SONAME), *conf = NULL, *folder = NULL;
	gpf_scoped char *other = find_driver(GPF_FRONT_LINKER_NAME);
	const char *why, *only;
	bool linker_name;

	/* Programs take an entry in the cache as a sign that there is a GPU. */
	if (!driver)
		return stay_closed("the loader's cache has no CUDA driver");
	/* That name may be missing, or be a toolkit's stub. */
	linker_name = other && gpf_is_same_file(other, driver);
	return_strays();
	folder = gpf_folder_of(driver);
	conf = gpf_name_conf(&gpf_cuda_front_names, folder);
	want_links(driver, linker_name);
	want_conf(conf, folder);
	only = want_side_door(folder);
	if (gpf_ledger_failed())
		return stay_closed("a file could not be made");
	gpf_sweep(HWCAPS);
	gpf_sweep(gpf_cuda_front_names.conf_end);
	gpf_sweep(GPF_CUDA_DOOR);
	if (!is_right(GPF_LOADER_CACHE, driver, linker_name)) {
		why = try_cache(driver, linker_name);
		if (why)
			return stay_closed(why);
		gpf_update_cache();
	}
	if (only)
		return gpf_sprintf("captured, by %s;\n\twhere LD_LIBRARY_PATH names %s, only %s",
				   conf, folder, only);
	return gpf_sprintf("captured, by %s", conf);
}

char *gpf_explain_cuda_door(void)
{
	return gpf_explain_front(&gpf_cuda_front_names);
}
