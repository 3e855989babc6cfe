// SPDX-License-Identifier: MIT
/*
 * Two faults of ocl-icd that the stub would set off merely by being listed as a driver. They are
 * averted in every program, captured or not, so that it runs as it would without the stub.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "opencl/stub/private.h"

static void *realloc_no_smaller(void *memory, size_t size)
{
	return memory && size <= malloc_usable_size(memory) ? memory : realloc(memory, size);
}

/*
 * It shortens its array of drivers by one for each that has no platform, though its platforms still
 * point to where their drivers were. clGetExtensionFunctionAddress() then calls through freed memory.
 */
void gpf_stub_keep_driver_list(const void *loader)
{
	gpf_stub_redirect(loader, "realloc", realloc_no_smaller);
}

static const char *chosen_file(void)
{
	return getenv("OCL_ICD_VENDORS") ?: "";
}

static char *find_no_slash(const char *text, int letter)
{
	return letter == '/' && text == chosen_file() ? NULL : strchr(text, letter);
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) > strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static FILE *open_chosen_file(const char *path, const char *mode)
{
	const char *chosen = chosen_file();
	FILE *file;

	if (!ends_with(chosen, ".icd") || !ends_with(path, chosen) ||
	    path[strlen(path) - strlen(chosen) - 1] != '/')
		return fopen(path, mode);
	file = strchr(chosen, '/') ? NULL : fopen(path, mode);
	return file ?: fopen(chosen, mode);
}

/*
 * OCL_ICD_VENDORS may name one .icd file. Once 2.3.5 has loaded something from OCL_ICD_FILENAMES,
 * it looks for that file only in the system's folder, and not at all if the name has a slash. It
 * gives up before it calls the stub, hence a constructor. So the slash is hidden from it, and its
 * look in the system's folder is led to the right file.
 */
__attribute__((constructor)) static void keep_chosen_driver(void)
{
	gpf_keep_errno();

	if (getenv("OCL_ICD_FILENAMES") && ends_with(chosen_file(), ".icd") &&
	    gpf_stub_redirect(NULL, "fopen", open_chosen_file))
		gpf_stub_redirect(NULL, "strchr", find_no_slash);
}
