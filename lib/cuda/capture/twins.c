// SPDX-License-Identifier: MIT
/* Where the twin of a cubin is: in memory, in our cache, or beside it in Triton's. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <gpuprintf/hash.h>

#include "cuda/capture/capture.h"

struct twin {
	char name[40];
	struct gpf_blob blob;
	struct twin *next;
};

/* Those made by this process, in case the cache cannot be written. */
static struct twin *twins;
/* Empty if the user has no home. Its name changes with our vprintf. */
static char folder[PATH_MAX - 64];

struct gpf_blob gpf_blob_copy(const void *data, size_t size)
{
	char *copy = malloc(size + 1);

	if (!copy)
		return (struct gpf_blob){ 0 };
	*(char *)mempcpy(copy, data, size) = '\0';
	return (struct gpf_blob){ copy, size };
}

struct gpf_blob gpf_read_file(const char *path)
{
	struct gpf_blob blob = { 0 };
	struct stat status;
	FILE *file;

	/* Reading a pipe would take the bytes from the driver. */
	if (!path || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !(file = fopen(path, "rbe")))
		return blob;
	blob.data = calloc((size_t)status.st_size + 1, 1);
	if (blob.data)
		blob.size = fread(blob.data, 1, (size_t)status.st_size, file);
	fclose(file);
	return blob;
}

static void name_of(char *name, size_t room, const unsigned char *cubin, size_t size)
{
	uint64_t hash = GPF_HASH_START;

	for (size_t i = 0; i < size; i++)
		hash = gpf_hash_add(hash, cubin[i]);
	snprintf(name, room, "%016" PRIx64 "-%zx", hash, size);
}

/* Whole or not at all, since other processes may be reading. */
static void save(const struct twin *twin)
{
	char path[PATH_MAX], temporary[PATH_MAX];
	bool written;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", folder, twin->name);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	snprintf(temporary, sizeof(temporary), "%s/new-XXXXXX", folder);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return;
	written = write(fd, twin->blob.data, twin->blob.size) == (ssize_t)twin->blob.size;
	if (close(fd) || !written || rename(temporary, path))
		unlink(temporary);
}

void gpf_twin_keep(const void *cubin, size_t size, struct gpf_blob blob)
{
	struct twin *twin = blob.data ? malloc(sizeof(*twin)) : NULL;

	if (!twin) {
		free(blob.data);
		return;
	}
	name_of(twin->name, sizeof(twin->name), cubin, size);
	twin->blob = blob;
	if (*folder)
		save(twin);
	twin->next = gpf_acquire(&twins);
	while (!__atomic_compare_exchange_n(&twins, &twin->next, twin, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
}

/* Triton keeps NAME.ptx beside NAME.cubin, with a NAME.json that says it is Triton's. */
static struct gpf_blob beside(const char *path)
{
	const char *dot = strrchr(path, '.');
	char other[PATH_MAX];

	if (!dot)
		return (struct gpf_blob){ 0 };
	snprintf(other, sizeof(other), "%.*s.json", (int)(dot - path), path);
	if (access(other, F_OK))
		return (struct gpf_blob){ 0 };
	snprintf(other, sizeof(other), "%.*s.ptx", (int)(dot - path), path);
	return gpf_read_file(other);
}

static bool holds_cubin(const char *path, const void *cubin, size_t size)
{
	struct gpf_blob file = { 0 };
	struct stat status;
	bool same;

	if (!stat(path, &status) && (size_t)status.st_size - size < 64)
		file = gpf_read_file(path);
	same = file.data && file.size >= size && !memcmp(file.data, cubin, size);
	free(file.data);
	return same;
}

/* Read now, since torch.compile sets TRITON_CACHE_DIR as it goes. */
static struct gpf_blob from_triton(const void *cubin, size_t size)
{
	const char *cache = getenv("TRITON_CACHE_DIR"), *home = getenv("TRITON_HOME");
	struct gpf_blob ptx = { 0 };
	char pattern[PATH_MAX];
	glob_t found;

	if (!home)
		home = getenv("HOME");
	if (!cache && !home)
		return ptx;
	snprintf(pattern, sizeof(pattern), "%s%s/*/*.cubin", cache ? cache : home,
		 cache ? "" : "/.triton/cache");
	if (glob(pattern, GLOB_NOSORT, NULL, &found))
		return ptx;
	for (size_t i = 0; i < found.gl_pathc && !ptx.data; i++)
		if (holds_cubin(found.gl_pathv[i], cubin, size))
			ptx = beside(found.gl_pathv[i]);
	globfree(&found);
	return ptx;
}

struct gpf_blob gpf_twin_find(const void *cubin, size_t size, const char *path)
{
	char name[sizeof(twins->name)], file[PATH_MAX];
	struct gpf_blob blob = { 0 };

	name_of(name, sizeof(name), cubin, size);
	for (const struct twin *twin = gpf_acquire(&twins); twin; twin = twin->next)
		if (!strcmp(twin->name, name))
			return gpf_blob_copy(twin->blob.data, twin->blob.size);
	snprintf(file, sizeof(file), "%s/%s", folder, name);
	if (*folder)
		blob = gpf_read_file(file);
	if (!blob.data && path)
		blob = beside(path);
	return blob.data ? blob : from_triton(cubin, size);
}

/* Inside our folder, so that the two are deleted together. */
static void move_cache(const char *variable, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	setenv(variable, path, 1);
}

/* Can @path be written, or made? */
static bool is_usable(const char *path)
{
	char copy[PATH_MAX], *slash;

	snprintf(copy, sizeof(copy), "%s", path);
	while (access(copy, W_OK | X_OK)) {
		slash = strrchr(copy, '/');
		if (errno != ENOENT || !slash || slash == copy)
			return false;
		*slash = '\0';
	}
	return true;
}

void gpf_twins_start(void)
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	bool in_home = !cache || *cache != '/';

	if (in_home && (!home || *home != '/'))
		return;
	snprintf(folder, sizeof(folder), "%s%s/gpuprintf/cuda-%016llx", in_home ? home : cache,
		 in_home ? "/.cache" : "", gpf_hash_text(GPF_HASH_START, gpf_vprintf_ptx));
	if (!is_usable(folder)) {
		*folder = '\0';
		return;
	}
	move_cache("CUPY_CACHE_DIR", "cupy");
	move_cache("NUMBA_CACHE_DIR", "numba");
}
