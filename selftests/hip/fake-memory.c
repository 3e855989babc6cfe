// SPDX-License-Identifier: MIT
/* Memory. What has been freed faults, and registered memory has another address on the GPU. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/util.h"
#include "hip/fake.h"

enum kind {
	DEVICE = 1,
	VARIABLE,
	PINNED,
	REGISTERED
};

static struct area {
	enum kind kind; /* 0 once freed */
	int device;
	char *start, *alias;
	size_t size;
} areas[256];
static unsigned int used;

static struct area *add(enum kind kind, void *start, size_t size, int device)
{
	unsigned int i = __atomic_fetch_add(&used, 1, __ATOMIC_RELAXED);

	fake_require(i < GPF_ARRAY_SIZE(areas) && start != MAP_FAILED, "out of memory");
	areas[i] = (struct area){ kind, device, start, start, size };
	return &areas[i];
}

static struct area *find(const void *start, size_t size)
{
	for (struct area *area = areas; area < areas + gpf_acquire(&used); area++)
		if (area->kind && (char *)start >= area->start &&
		    (char *)start + size <= area->start + area->size)
			return area;
	fake_require(false, "an address that HIP does not know");
	return NULL;
}

static hipError_t release(void *start, enum kind kind)
{
	struct area *area = start ? find(start, 1) : NULL;

	fake_unsafe_call();
	if (area) {
		fake_require(area->kind == kind && area->start == start, "the wrong kind of free");
		area->kind = 0;
		mprotect(area->alias, area->size, PROT_NONE);
	}
	return fake_return(hipSuccess);
}

static void *allocate(enum kind kind, size_t size)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	fake_unsafe_call();
	add(kind, start, size, fake_device);
	madvise(start, size, MADV_DONTFORK);
	return memset(start, 0xa5, size);
}

void fake_add_device_memory(void *start, size_t size, int device)
{
	add(VARIABLE, start, size, device);
}

hipError_t hipMalloc(void **pointer, size_t size)
{
	ENTER();
	*pointer = allocate(DEVICE, size);
	return fake_return(hipSuccess);
}

hipError_t hipFree(void *pointer)
{
	return release(pointer, DEVICE);
}

hipError_t hipHostMalloc(void **pointer, size_t size, unsigned int flags)
{
	ENTER();
	fake_require(flags == hipHostMallocCoherent, "pinned memory that the GPU may cache");
	*pointer = allocate(PINNED, size);
	return fake_return(hipSuccess);
}

hipError_t hipHostFree(void *pointer)
{
	return release(pointer, PINNED);
}

hipError_t hipHostRegister(void *start, size_t size, unsigned int flags)
{
	struct area *area;

	ENTER();
	fake_unsafe_call();
	fake_require(flags == hipHostRegisterMapped, "memory registered for copies only");
	area = add(REGISTERED, start, size, fake_device);
	area->alias = mremap(start, 0, size, MREMAP_MAYMOVE);
	fake_require(area->alias != MAP_FAILED, "cannot map registered memory again");
	wave_host_memory(area->alias, size);
	return fake_return(hipSuccess);
}

hipError_t hipHostUnregister(void *start)
{
	return release(start, REGISTERED);
}

hipError_t hipHostGetDevicePointer(void **address, void *start, unsigned int flags)
{
	struct area *area = find(start, 1);

	ENTER();
	fake_require(!flags && area->device == fake_device, "another device's address");
	*address = area->alias + ((char *)start - area->start);
	return fake_return(hipSuccess);
}

static hipError_t submit_copy(hipStream_t stream, void *to, const void *from, size_t size)
{
	struct command *command = calloc(1, sizeof(*command) + size);

	stream = fake_stream(stream);
	fake_require(find(to, size)->device == stream->device, "a copy on another device's stream");
	command->to = to;
	command->size = size;
	memcpy(command->bytes, from, size);
	fake_submit(stream, command);
	return fake_return(hipSuccess);
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void *from, size_t size, hipStream_t stream)
{
	ENTER();
	fake_require(!fake_stream(stream)->blocking, "a copy that waits for the program's kernels");
	return submit_copy(stream, to, from, size);
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void *to, uint64_t value, unsigned int flags)
{
	ENTER();
	fake_require(!flags && find(to, 8)->kind == PINNED, "a value that the host cannot see");
	return submit_copy(stream, to, &value, sizeof(value));
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
	(void)kind;
	hipStreamSynchronize(NULL);
	memcpy(to, from, size);
	return fake_return(hipSuccess);
}

hipError_t hipDeviceReset(void)
{
	hipDeviceSynchronize();
	for (struct area *area = areas; area < areas + used; area++)
		if (area->kind && area->kind != VARIABLE && area->device == fake_device)
			release(area->start, area->kind);
	return fake_return(hipSuccess);
}

/* For tests: the first ring's gpf_ring.busy. */
int fake_hip_busy(void);
int fake_hip_busy(void)
{
	for (struct area *area = areas; area < areas + used; area++)
		if (area->kind == REGISTERED)
			return (int)gpf_acquire(&((struct gpf_ring *)area->start)->busy);
	return -1;
}
