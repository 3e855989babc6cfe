// SPDX-License-Identifier: MIT
/*
 * The finder is an empty library that needs libcuda.so, and so has the loader look for a driver
 * when a program starts. The command carries it and writes it out, because no file in a manylinux
 * wheel may need a driver. It has no code, so it loads from a "noexec" file system too.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <gpuprintf/hash.h>

#include "base/fd.h"
#include "cli/cli.h"
#include "cli/run/finder.h"
#include "cli/run/run.h"

__asm__(".pushsection .rodata\n"
	"gpf_finder: .incbin \"" GPF_FINDER_PATH "\"\n"
	"gpf_finder_end: .popsection");
extern const char gpf_finder[] __attribute__((visibility("hidden")));
extern const char gpf_finder_end[] __attribute__((visibility("hidden")));

/* Programs may be loading the file, so it appears whole or not at all. */
static bool write_finder(const char *path, size_t size)
{
	gpf_scoped char *draft = gpf_sprintf("%s.XXXXXX", path);
	int fd = mkstemp(draft);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, gpf_finder, size) == (ssize_t)size && !fchmod(fd, 0644) && !fsync(fd) &&
		  !rename(draft, path);
	if (!written)
		unlink(draft);
	gpf_close(&fd);
	return written;
}

char *gpf_cuda_finder(void)
{
	size_t size = (uintptr_t)gpf_finder_end - (uintptr_t)gpf_finder;
	const char *links = gpf_links_dir(true);
	uint64_t hash = GPF_HASH_START;
	char *path;

	if (!links) {
		gpf_warn("CUDA kernels keep their native printf: " GPF_NO_LINKS);
		return NULL;
	}
	for (size_t i = 0; i < size; i++)
		hash = gpf_hash_add(hash, (uint8_t)gpf_finder[i]);
	path = gpf_sprintf("%s/finder-%016jx.so", links, (uintmax_t)hash);
	/* Its time is refreshed with the links', since cleaners of caches remove old files. */
	if (!utimensat(AT_FDCWD, path, NULL, 0) || write_finder(path, size))
		return path;
	gpf_warn("CUDA kernels keep their native printf: %s: %s", path, strerror(errno));
	free(path);
	return NULL;
}
