// SPDX-License-Identifier: MIT
/* The variables that carry capture to the program and all that it starts. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/hash.h>

#include "cli/cli.h"
#include "cli/run/run.h"

#define SPACE " \t\r\n"
/* The loaders split their lists at the first, and dlopen() expands the second. */
#define LAYER_SPECIALS ":$"

void gpf_set_variable(const char *name, const char *value)
{
	if (setenv(name, value, 1))
		gpf_must(NULL);
}

/*
 * A name for @dir with none of @specials, as no list here has a way to quote.
 * Returns NULL having said why not.
 */
static char *plain_name(const char *dir, const char *specials, bool lasting)
{
	gpf_scoped char *name = NULL;
	const char *links;

	if (!strpbrk(dir, specials))
		return gpf_sprintf("%s", dir);
	links = gpf_links_dir(lasting);
	name = gpf_sprintf("%016jx", (uintmax_t)gpf_hash_text(GPF_HASH_START, dir));
	if (links && gpf_make_link(dir, links, name))
		return gpf_sprintf("%s/%s", links, name);
	gpf_warn("\"%s\" has a \"%c\" in its name, and " GPF_NO_LINKS, dir,
		 *strpbrk(dir, specials));
	return NULL;
}

/* As the start of an output's path, in which a comma ends it and "%%" stands for "%". */
static char *working_dir(void)
{
	gpf_scoped char *dir = getcwd(NULL, 0), *name = dir ? plain_name(dir, ",", false) : NULL;
	char *escaped = name ? gpf_must(calloc(2, strlen(name) + 1)) : NULL;

	if (!dir)
		gpf_warn("cannot find the working directory: %s", strerror(errno));
	for (char *from = name, *to = escaped; from && *from; *to++ = *from++)
		if (*from == '%')
			*to++ = '%';
	return escaped;
}

bool gpf_anchor_outputs(void)
{
	gpf_scoped char *list = gpf_sprintf("%s", getenv("GPUPRINTF_OUTPUT") ?: "");
	gpf_scoped char *result = NULL, *dir = NULL;

	for (char *rest = list, *item; (item = strsep(&rest, ","));) {
		gpf_scoped char *before = result;
		char *path = strchr(item, ':');

		result = NULL;
		if (path)
			path += 1 + strspn(path + 1, SPACE);
		if (!path || !*path || *path == '/' || !strncmp(path, "~/", 2))
			result = gpf_sprintf("%s,%s", before ?: "", item);
		else if (dir || (dir = working_dir()))
			result = gpf_sprintf("%s,%.*s%s/%s", before ?: "", (int)(path - item), item,
					     dir, path);
		else
			return false;
	}
	if (dir)
		gpf_set_variable("GPUPRINTF_OUTPUT", result + 1);
	return true;
}

const char *gpf_separator_of(const char *variable)
{
	if (!strcmp(variable, GPF_ROCR_REPORT))
		return NULL;
	return strcmp(variable, GPF_ROCR_TOOLS) ? ":" : " ";
}

/* By its last component: an outer run may belong to another installation, if that is still there. */
static bool is_listed(const char *list, const char *separator, const char *name)
{
	gpf_scoped char *copy = gpf_sprintf("%s", list);

	for (char *rest = copy, *item; (item = strsep(&rest, separator));)
		if (!strcmp(basename(item), name) && (*item != '/' || !access(item, F_OK)))
			return true;
	return false;
}

static void set_list(const char *variable, const char *old, const char *item)
{
	const char *separator = gpf_separator_of(variable);
	bool is_open = *old && old[strlen(old) - 1] != *separator;
	gpf_scoped char *list = gpf_sprintf("%s%s%s", old, is_open ? separator : "", item);

	gpf_set_variable(variable, list);
}

static void append(const char *variable, const char *item)
{
	const char *old = getenv(variable) ?: "";

	if (!is_listed(old, gpf_separator_of(variable), basename(item)))
		set_list(variable, old, item);
}

/* Returns its path, with none of @specials; or NULL, having said what that means for @apis. */
static char *find_plugin(const char *name, const char *specials, bool lasting, const char *apis)
{
	gpf_scoped char *dir = plain_name(gpf_private_dir(), specials, lasting);
	char *path = dir ? gpf_sprintf("%s/%s", dir, name) : NULL;

	if (!path)
		gpf_warn("%s kernels keep their native printf", apis);
	else if (access(path, R_OK))
		gpf_warn("%s: %s; carrying on without it", path, strerror(errno));
	else
		return path;
	free(path);
	return NULL;
}

bool gpf_add_layer(const char *command)
{
	gpf_scoped char *path = find_plugin(GPF_OPENCL_PLUGIN, LAYER_SPECIALS, !command, "OpenCL");

	if (!path)
		return false;
	append("OPENCL_LAYERS", path);
	/* ocl-icd 2.2.14 has its own name for that. */
	append("OCL_ICD_LAYERS", path);
	/* The CUDA toolkit's loader knows no layers, but opens this one as a driver. */
	append("OCL_ICD_FILENAMES", path);
	return true;
}

/* Adds the folder that has @file, unless one on the list has it. An empty list means @usual. */
static void append_folder(const char *variable, const char *usual, const char *path,
			  const char *file)
{
	const char *given = getenv(variable) ?: "", *old = *given ? given : usual;
	gpf_scoped char *copy = gpf_sprintf("%s", old);
	gpf_scoped char *folder = gpf_sprintf("%.*s", (int)(strlen(path) - strlen(file) - 1), path);

	for (char *rest = copy, *item; (item = strsep(&rest, ":"));) {
		gpf_scoped char *there = gpf_sprintf("%s/%s", item, file);

		if (*item == '/' && !access(there, R_OK))
			return;
	}
	set_list(variable, old, folder);
}

bool gpf_add_vulkan_layer(const char *command)
{
	gpf_scoped char *path =
		find_plugin(GPF_VULKAN_INSTALLED, LAYER_SPECIALS, !command, "Vulkan");

	if (!path)
		return false;
	append_folder(GPF_VULKAN_FOLDERS, "/etc/xdg", path, GPF_VULKAN_MANIFEST);
	if (getenv(GPF_VULKAN_ONLY_PATH))
		append_folder(GPF_VULKAN_ONLY_PATH, "", path, basename(path));
	return true;
}

/* ROCr opens none of those tools once rocprofiler-sdk has attached itself. */
static bool is_profiled(const char *command)
{
	return (*(getenv("ROCP_TOOL_LIBRARIES") ?: "") ||
		!strcmp(basename(command), "rocprofv3")) &&
	       !getenv("HSA_TOOLS_ROCPROFILER_V1_TOOLS");
}

bool gpf_add_rocr_tool(const char *command)
{
	gpf_scoped char *path = find_plugin(GPF_ROCR_PLUGIN, "$", !command, "HIP and OpenMP");
	gpf_scoped char *item = path ? gpf_must(calloc(2, strlen(path) + 1)) : NULL;

	if (!path)
		return false;
	for (char *from = path, *to = item; *from; *to++ = *from++)
		if (strchr(" \"\\", *from))
			*to++ = '\\';
	append(GPF_ROCR_TOOLS, item);
	/* Variables that are kept may outlive the file, or go to a container that lacks it. */
	if (!command && !*(getenv(GPF_ROCR_REPORT) ?: ""))
		gpf_set_variable(GPF_ROCR_REPORT, "0");
	if (command && is_profiled(command))
		gpf_warn("under rocprofv3, HIP and OpenMP kernels keep their native printf");
	return true;
}
