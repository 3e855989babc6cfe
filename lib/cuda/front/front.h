/* SPDX-License-Identifier: MIT */
/* What the front library, libgpuprintf and the command that sets the front up agree on. */
#ifndef GPF_CUDA_FRONT_FRONT_H
#define GPF_CUDA_FRONT_FRONT_H

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As it is installed, in the private folder. */
#define GPF_FRONT_FILE "libcuda-front.so"
/* The names that programs ask for. */
#define GPF_FRONT_SONAME "libcuda.so.1"
#define GPF_FRONT_LINKER_NAME "libcuda.so"
/* How the name of a folder that holds those, for LD_LIBRARY_PATH, starts. */
#define GPF_FRONT_FOLDER "/gpuprintf-cuda-"
/* The front needs the driver under this name. It takes the first link that leads somewhere. */
#define GPF_FRONT_DRIVER "libcuda-driver.so"
/* The folders of those links are beside the front's own, as front.mk has it. */
#define GPF_FRONT_CHOICES 3
#define GPF_FRONT_CHOICE "choice%d"

/* In libgpuprintf: turns capture on, and returns what to call in place of @real. */
void *gpf_cuda_front(const char *name, void *real);

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static inline bool gpf_is_our_machine(const ElfW(Ehdr) * header)
{
	return !memcmp(header->e_ident, __ehdr_start.e_ident, EI_VERSION) &&
	       header->e_machine == __ehdr_start.e_machine;
}

/* Would the dynamic loader's search end at @path? It passes over another machine's libraries. */
static inline bool gpf_ends_search(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ElfW(Ehdr) header;
	bool foreign;

	if (fd < 0)
		return false;
	foreign = read(fd, &header, sizeof(header)) == sizeof(header) &&
		  !memcmp(header.e_ident, ELFMAG, SELFMAG) && !gpf_is_our_machine(&header);
	close(fd);
	return !foreign;
}

/* The folders in which the dynamic loader looks on behalf of @object, from malloc(); or NULL. */
static inline Dl_serinfo *gpf_search_path(void *object)
{
	Dl_serinfo size, *list;

	if (!object || dlinfo(object, RTLD_DI_SERINFOSIZE, &size) ||
	    !(list = malloc(size.dls_size)))
		return NULL;
	*list = size;
	if (dlinfo(object, RTLD_DI_SERINFO, list))
		list->dls_cnt = 0;
	return list;
}

static inline bool gpf_is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

#endif
