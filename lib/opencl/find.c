// SPDX-License-Identifier: MIT
/* Finds the platforms of the drivers that an ICD loader has loaded. It loads none itself. */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <string.h>

#include "opencl/drivers.h"
#include "opencl/stub/stub.h"

#define MAX_PLATFORMS 16u

struct search {
	Dl_info loader;
	void (*visit)(cl_platform_id platform);
};

/* Loaders and our stubs have @find too. To call a loader's would start it, or wait for it. */
static bool is_driver(const struct search *search, void *library, const void *find)
{
	Dl_info owner;

	return find && dladdr(find, &owner) && owner.dli_fbase != search->loader.dli_fbase &&
	       !strstr(basename(owner.dli_fname), GPF_CL_LOADER_PREFIX) &&
	       !dlsym(library, "gpf_opencl_invite");
}

/* Leaves a driver open, as the hooks keep its table. */
static void search_library(const struct search *search, const char *name)
{
	void *library = *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *(*find)(const char *) =
		library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
	cl_int (*get_platforms)(cl_uint, cl_platform_id *, cl_uint *) = NULL;
	cl_platform_id platforms[MAX_PLATFORMS] = { NULL };
	cl_uint count = 0;

	if (is_driver(search, library, find))
		get_platforms =
			find("clIcdGetPlatformIDsKHR") ?: dlsym(library, "clIcdGetPlatformIDsKHR");
	/* In two calls, as loaders do: some drivers take no other way. */
	if (get_platforms && !get_platforms(0, NULL, &count) && count &&
	    !get_platforms(count < MAX_PLATFORMS ? count : MAX_PLATFORMS, platforms, NULL)) {
		for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
			search->visit(platforms[i]);
	} else if (library) {
		dlclose(library);
	}
}

/* conda's loader also reads a subfolder, which is a link to the system's. */
static void search_folder(const struct search *search, int parent, const char *name, int depth)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	char text[PATH_MAX];

	if (!folder) {
		if (fd >= 0)
			close(fd);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (!fnmatch("*.icd", entry->d_name, 0)) {
			gpf_read_text(fd, entry->d_name, text, sizeof(text));
			text[strcspn(text, "\n")] = 0;
			search_library(search, text);
		} else if (depth && entry->d_name[0] != '.') {
			search_folder(search, fd, entry->d_name, depth - 1);
		}
	}
	closedir(folder);
}

void gpf_cl_find_platforms(const void *loader, int folder, void (*visit)(cl_platform_id platform))
{
	struct search search = { .visit = visit };

	dladdr(loader, &search.loader);
	if (folder >= 0)
		search_folder(&search, folder, ".", 1);
	/* That list cannot be read, as the CUDA toolkit's loader has cut it to pieces. */
	if (folder < 0 || getenv("OCL_ICD_FILENAMES"))
		for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
			search_library(&search, map->l_name);
	dlerror();
}
