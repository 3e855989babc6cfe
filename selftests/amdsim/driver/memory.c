// SPDX-License-Identifier: MIT
/* Allocations, and the GPUs' page tables: a GPU reaches only what has been mapped to it. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "amdsim/driver/driver.h"

/* Sparse, and no offset is used twice. */
#define FILE_SIZE (1ull << 42)
#define PAGE 4096
#define REMEMBERED 8

/* Its address is its handle. */
struct allocation {
	uint64_t address, size;
	char *at;
	uint64_t offset; /* in the file; 0 for the program's own memory */
	unsigned int gpus; /* a bit for each that has it mapped */
	bool on_host;
	LIST_ENTRY(allocation) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, allocation) allocations;
static uint64_t next_offset = FIRST_MEMORY_OFFSET;
static unsigned int changes;
static int file;

void memory_start(void)
{
	file = memfd_create("amdsim", MFD_CLOEXEC);
	if (ftruncate(file, FILE_SIZE))
		halt("cannot make the GPUs' memory: %m");
}

int open_memory(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	return open(path, O_RDWR | O_CLOEXEC);
}

int allocate_memory(struct kfd_ioctl_alloc_memory_of_gpu_args *args)
{
	struct allocation *new = must_allocate(sizeof(*new));

	new->address = args->va_addr;
	new->size = args->size;
	new->on_host = !(args->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM);
	if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
		new->at = (char *)args->mmap_offset;
	} else {
		new->offset = __atomic_fetch_add(&next_offset, (new->size + PAGE - 1) & -PAGE,
						 __ATOMIC_RELAXED);
		new->at = mmap(NULL, new->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
			       file, (off_t) new->offset);
		args->mmap_offset = new->offset;
	}
	if (new->at == MAP_FAILED) {
		free(new);
		return -ENOMEM;
	}
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&allocations, new, link);
	pthread_mutex_unlock(&lock);
	args->handle = (uintptr_t) new;
	return 0;
}

int free_memory(uint64_t handle)
{
	struct allocation *old = (struct allocation *)handle;

	pthread_mutex_lock(&lock);
	LIST_REMOVE(old, link);
	gpf_release(&changes, changes + 1);
	pthread_mutex_unlock(&lock);
	code_invalidate();
	if (old->offset) {
		madvise(old->at, old->size, MADV_REMOVE);
		munmap(old->at, old->size);
	}
	free(old);
	return 0;
}

int map_memory(uint64_t handle, const uint32_t *ids, uint32_t count, bool mapped)
{
	struct allocation *allocation = (struct allocation *)handle;
	unsigned int gpus = 0;

	for (uint32_t i = 0; i < count; i++)
		gpus |= 1u << gpu_of(ids[i])->index;
	pthread_mutex_lock(&lock);
	allocation->gpus = mapped ? allocation->gpus | gpus : allocation->gpus & ~gpus;
	gpf_release(&changes, changes + 1);
	pthread_mutex_unlock(&lock);
	return 0;
}

static bool reaches(const struct gpu *gpu, const struct allocation *allocation, uint64_t address,
		    size_t size)
{
	uint64_t offset = address - allocation->address;

	return offset < allocation->size && size <= allocation->size - offset &&
	       allocation->gpus >> gpu->index & 1;
}

struct place translate(const struct gpu *gpu, uint64_t address, size_t size)
{
	/* Copies of the last few that this thread used, since every lane's access comes here. */
	static __thread struct {
		struct allocation copies[REMEMBERED];
		unsigned int changes, next;
	} recent;
	const struct allocation *found = NULL;

	if (recent.changes != gpf_acquire(&changes))
		recent = (typeof(recent)){ .changes = gpf_acquire(&changes) };
	for (int i = 0; i < REMEMBERED && !found; i++)
		if (reaches(gpu, &recent.copies[i], address, size))
			found = &recent.copies[i];
	if (!found) {
		pthread_mutex_lock(&lock);
		LIST_FOREACH(found, &allocations, link)
			if (reaches(gpu, found, address, size))
				break;
		if (found)
			found = memcpy(&recent.copies[recent.next++ % REMEMBERED], found,
				       sizeof(*found));
		pthread_mutex_unlock(&lock);
	}
	if (!found)
		return (struct place){};
	return (struct place){ found->at + (address - found->address), found->on_host };
}

void *must_translate(const struct gpu *gpu, uint64_t address, size_t size)
{
	void *at = translate(gpu, address, size).at;

	if (!at)
		halt("%s has no memory at %#lx", gpu->name, address);
	return at;
}
