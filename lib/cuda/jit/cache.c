// SPDX-License-Identifier: MIT
/*
 * A key has one of a fixed number of files, and takes it over from any other key: so the
 * cache needs no index and no cleaning. A file holds its whole key, and a sum of the rest.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <gpuprintf/hash.h>

#include "base/util.h"
#include "cuda/driver.h"
#include "cuda/jit/jit.h"

#define FILES 1024
#define MAX_FILE (64u << 20)

/* Followed by the three parts. */
struct header {
	uint64_t key;
	uint64_t log;
	uint64_t cubin;
	uint64_t sum;
};

static uint64_t hash(uint64_t sum, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		sum = gpf_hash_add(sum, (uint8_t)data[i]);
	return sum;
}

/* Makes a folder, but only in one of the user's own: under sudo, HOME may be another's. */
static int enter(int parent, const char *name)
{
	struct stat owner;
	int fd = -1;

	if (!fstat(parent, &owner) && owner.st_uid == geteuid())
		mkdirat(parent, name, 0700);
	if (parent >= 0)
		fd = openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	gpf_close(&parent);
	return fd;
}

/* What is in it will run, so nobody else may be able to write there. */
static int open_folder(void)
{
	/* Whoever has moved the driver's cache wants this one there too. */
	const char *cache = secure_getenv("CUDA_CACHE_PATH") ?: secure_getenv("XDG_CACHE_HOME");
	const char *home = secure_getenv("HOME");
	bool named = cache && *cache == '/';
	struct stat folder;
	int fd;

	if (gpf_cuda_is_set("CUDA_CACHE_DISABLE") || (!named && !home))
		return -1;
	fd = open(named ? cache : home, O_PATH | O_DIRECTORY | O_CLOEXEC);
	fd = enter(named ? fd : enter(fd, ".cache"), "gpuprintf-ptx");
	if (fstat(fd, &folder) || folder.st_uid != geteuid() || folder.st_mode & 022)
		gpf_close(&fd);
	return fd;
}

static unsigned int file_of(struct gpf_span key)
{
	return (unsigned int)(hash(GPF_HASH_START, key.data, key.size) >> 32) % FILES;
}

bool gpf_cache_find(struct gpf_span key, struct gpf_compiled *compiled)
{
	gpf_scoped_bytes file = { 0 };
	int folder = open_folder();
	struct header header;
	const char *log;
	char name[16];

	snprintf(name, sizeof(name), "%u", file_of(key));
	if (folder >= 0)
		file = gpf_bytes_from_file(openat(folder, name, O_RDONLY | O_CLOEXEC));
	gpf_close(&folder);
	if (!file.data || !gpf_span_read(gpf_span_of(file), 0, &header, sizeof(header)) ||
	    header.key != key.size || header.log > MAX_FILE || header.cubin > MAX_FILE ||
	    file.size != sizeof(header) + header.key + header.log + header.cubin ||
	    memcmp(file.data + sizeof(header), key.data, key.size) != 0)
		return false;
	log = file.data + sizeof(header) + key.size;
	if (hash(GPF_HASH_START, log, header.log + header.cubin) == header.sum &&
	    gpf_bytes_add(&compiled->log, log, header.log) &&
	    gpf_bytes_add(&compiled->cubin, log + header.log, header.cubin))
		return true;
	gpf_bytes_free(&compiled->log);
	return false;
}

static struct gpf_bytes make_file(struct gpf_span key, const struct gpf_compiled *compiled)
{
	const struct gpf_bytes *log = &compiled->log, *cubin = &compiled->cubin;
	struct header header = { key.size, log->size, cubin->size,
				 hash(hash(GPF_HASH_START, log->data, log->size), cubin->data,
				      cubin->size) };
	struct gpf_bytes file = { 0 };
	struct rlimit limit;

	/* To pass "ulimit -f" would kill the program. */
	if (!gpf_bytes_add(&file, &header, sizeof(header)) ||
	    !gpf_bytes_add(&file, key.data, key.size) ||
	    !gpf_bytes_add(&file, log->data, log->size) ||
	    !gpf_bytes_add(&file, cubin->data, cubin->size) || getrlimit(RLIMIT_FSIZE, &limit) ||
	    file.size > gpf_clamp(limit.rlim_cur, 0, MAX_FILE))
		gpf_bytes_free(&file);
	return file;
}

void gpf_cache_store(struct gpf_span key, const struct gpf_compiled *compiled)
{
	gpf_scoped_bytes file = make_file(key, compiled);
	int folder = file.data ? open_folder() : -1, fd = -1;
	char name[16], draft[32];

	snprintf(name, sizeof(name), "%u", file_of(key));
	snprintf(draft, sizeof(draft), "%s.%d", name, gettid());
	if (folder >= 0)
		fd = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd >= 0 && (write(fd, file.data, file.size) != (ssize_t)file.size ||
			renameat(folder, draft, folder, name)))
		unlinkat(folder, draft, 0);
	gpf_close(&fd);
	gpf_close(&folder);
}
