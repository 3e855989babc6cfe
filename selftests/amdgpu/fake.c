// SPDX-License-Identifier: MIT
#include "amdgpu/fake.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <amdgpu_drm.h>

#include <gpuprintf/ioctl.h>

#define PAGE 4096u
#define VA_START (1ull << 32) /* so that a lost upper half shows */
#define VA_END (1ull << 40)
#define MAX_BUFFERS 16
#define LIST_ID 7
#define CONTEXT_ID 9
#define SEQUENCE 42

#define REQUIRE(condition)                                                                  \
	do {                                                                                \
		if (!(condition)) {                                                         \
			fprintf(stderr, "fake amdgpu: %s: not %s\n", __func__, #condition); \
			abort();                                                            \
		}                                                                           \
	} while (0)
#define POINTER(value) ((void *)(uintptr_t)(value))

struct buffer {
	char *memory; /* NULL while the handle is free */
	uint64_t size, file_offset;
	uint64_t address, access;
	bool imported, listed;
};

struct fake_amdgpu fake_amdgpu = { .family = AMDGPU_FAMILY_NV, .compute_queues = 0xf };
static struct buffer buffers[MAX_BUFFERS]; /* a handle is an index, from 1 */

static struct buffer *buffer_of(uint32_t handle)
{
	REQUIRE(handle && handle < MAX_BUFFERS && buffers[handle].memory);
	return &buffers[handle];
}

static struct buffer *buffer_at(uint64_t address)
{
	for (struct buffer *b = buffers; b < buffers + MAX_BUFFERS; b++) {
		if (b->address && address - b->address < b->size)
			return b;
	}
	return NULL;
}

void *fake_amdgpu_at(uint64_t address)
{
	struct buffer *b = buffer_at(address);

	return b ? b->memory + (address - b->address) : NULL;
}

static uint32_t add_buffer(struct buffer buffer)
{
	uint32_t handle = 1;

	while (handle < MAX_BUFFERS && buffers[handle].memory)
		handle++;
	REQUIRE(handle < MAX_BUFFERS && buffer.memory != MAP_FAILED);
	buffers[handle] = buffer;
	fake_amdgpu.objects++;
	return handle;
}

static void version(struct drm_version *args)
{
	char *texts[] = { args->name, args->date, args->desc };

	args->version_major = 3;
	args->version_minor = 54;
	for (int i = 0; i < 3; i++) {
		if (texts[i])
			memcpy(texts[i], "amdgpu", sizeof("amdgpu"));
	}
	args->name_len = args->date_len = args->desc_len = strlen("amdgpu");
}

static uint32_t queues_of(uint32_t ip_type)
{
	REQUIRE(ip_type == AMDGPU_HW_IP_COMPUTE || ip_type == AMDGPU_HW_IP_GFX);
	if (getenv("FAKE_AMDGPU_NO_QUEUES"))
		return 0;
	return ip_type == AMDGPU_HW_IP_GFX ? fake_amdgpu.gfx_queues : fake_amdgpu.compute_queues;
}

static void info(const struct drm_amdgpu_info *args)
{
	const struct drm_amdgpu_info_device device = {
		.family = fake_amdgpu.family,
		.gpu_counter_freq = FAKE_CLOCK_KHZ,
		.virtual_address_offset = VA_START,
		.virtual_address_max = VA_END,
		.virtual_address_alignment = PAGE,
	};
	void *out = POINTER(args->return_pointer);

	memset(out, 0, args->return_size);
	if (args->query == AMDGPU_INFO_ACCEL_WORKING)
		*(uint32_t *)out = 1;
	else if (args->query == AMDGPU_INFO_TIMESTAMP)
		*(uint64_t *)out = FAKE_CLOCK_NOW;
	else if (args->query == AMDGPU_INFO_HW_IP_INFO)
		((struct drm_amdgpu_info_hw_ip *)out)->available_rings =
			queues_of(args->query_hw_ip.type);
	else if (args->query == AMDGPU_INFO_DEV_INFO)
		memcpy(out, &device,
		       args->return_size < sizeof(device) ? args->return_size : sizeof(device));
	else
		REQUIRE(args->query == AMDGPU_INFO_READ_MMR_REG);
}

static void create(int node, union drm_amdgpu_gem_create *args)
{
	struct buffer buffer = { .size = args->in.bo_size };

	REQUIRE(buffer.size && buffer.size % PAGE == 0);
	REQUIRE(args->in.domains == AMDGPU_GEM_DOMAIN_VRAM ||
		args->in.domains == AMDGPU_GEM_DOMAIN_GTT);
	REQUIRE(args->in.domain_flags == AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED);
	buffer.file_offset = lseek(node, 0, SEEK_END);
	REQUIRE(!ftruncate(node, (off_t)(buffer.file_offset + buffer.size)));
	buffer.memory = mmap(NULL, buffer.size, PROT_READ | PROT_WRITE, MAP_SHARED, node,
			     (off_t)buffer.file_offset);
	args->out.handle = add_buffer(buffer);
	/* Older kernels do not clear VRAM. */
	memset(buffer.memory, 0xa5, buffer.size);
}

/* Returns NULL unless the process has just one. */
static void *only_ring(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	void *ring = NULL;
	char line[256];
	int count = 0;

	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, GPF_DEVICE_PATH)) {
			ring = POINTER(strtoull(line, NULL, 16));
			count++;
		}
	}
	fclose(maps);
	return count == 1 ? ring : NULL;
}

/* The CPU cannot map the module's dma-buf, so this GPU borrows the process's one ring. */
static void import(struct drm_prime_handle *args)
{
	struct buffer buffer = { .size = lseek(args->fd, 0, SEEK_END), .imported = true };
	char line[256], path[64];
	bool from_module = false;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", args->fd);
	file = fopen(path, "re");
	REQUIRE(file);
	while (fgets(line, sizeof(line), file))
		from_module |= !strcmp(line, "exp_name:\tgpuprintf\n");
	fclose(file);
	REQUIRE(from_module);

	/* The reader thread unmaps a ring a moment after it is closed. */
	for (int ms = 0; !(buffer.memory = only_ring()); ms++) {
		REQUIRE(ms < 30000);
		usleep(1000);
	}
	args->handle = add_buffer(buffer);
}

static void close_buffer(const struct drm_gem_close *args)
{
	struct buffer *buffer = buffer_of(args->handle);

	REQUIRE(!buffer->address);
	if (!buffer->imported)
		munmap(buffer->memory, buffer->size);
	*buffer = (struct buffer){ 0 };
	fake_amdgpu.objects--;
}

static void map(const struct drm_amdgpu_gem_va *args)
{
	const uint64_t usual = AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE;
	struct buffer *buffer = buffer_of(args->handle);
	uint64_t last = args->va_address + args->map_size - 1;

	REQUIRE(!args->offset_in_bo && args->map_size == buffer->size);
	if (args->operation == AMDGPU_VA_OP_UNMAP) {
		REQUIRE(args->va_address == buffer->address);
		buffer->address = 0;
		fake_amdgpu.objects--;
		return;
	}
	REQUIRE(args->operation == AMDGPU_VA_OP_MAP && !buffer->address);
	REQUIRE(args->va_address % PAGE == 0 && args->va_address >= VA_START && last < VA_END);
	REQUIRE(!buffer_at(args->va_address) && !buffer_at(last));
	if (buffer->imported)
		REQUIRE(args->flags == (usual | AMDGPU_VM_MTYPE_UC));
	else
		REQUIRE((args->flags & ~AMDGPU_VM_PAGE_EXECUTABLE) == usual);
	buffer->address = args->va_address;
	buffer->access = args->flags;
	fake_amdgpu.objects++;
}

static void list(union drm_amdgpu_bo_list *args)
{
	const struct drm_amdgpu_bo_list_entry *entries = POINTER(args->in.bo_info_ptr);

	for (int i = 0; i < MAX_BUFFERS; i++)
		buffers[i].listed = false;
	if (args->in.operation == AMDGPU_BO_LIST_OP_DESTROY) {
		REQUIRE(args->in.list_handle == LIST_ID);
		fake_amdgpu.objects--;
		return;
	}
	REQUIRE(args->in.operation == AMDGPU_BO_LIST_OP_CREATE);
	for (uint32_t i = 0; i < args->in.bo_number; i++)
		buffer_of(entries[i].bo_handle)->listed = true;
	args->out.list_handle = LIST_ID;
	fake_amdgpu.objects++;
}

static void context(union drm_amdgpu_ctx *args)
{
	if (args->in.op == AMDGPU_CTX_OP_FREE_CTX) {
		REQUIRE(args->in.ctx_id == CONTEXT_ID);
		fake_amdgpu.objects--;
		return;
	}
	REQUIRE(args->in.op == AMDGPU_CTX_OP_ALLOC_CTX);
	args->out.alloc.ctx_id = CONTEXT_ID;
	fake_amdgpu.objects++;
}

/* A real GPU faults on a buffer that its submission does not list. */
static uint32_t *reach(uint64_t address, uint64_t access)
{
	struct buffer *buffer = buffer_at(address);

	REQUIRE(address % 4 == 0 && buffer && buffer->listed && buffer->access & access);
	return fake_amdgpu_at(address);
}

/* Knows two packets: one word of padding, and a confirmed WRITE_DATA of one word to memory. */
static void execute(const uint32_t *words, const uint32_t *end)
{
	while (words < end) {
		uint32_t *target;

		if (*words == 0xffff1000) {
			words++;
			continue;
		}
		REQUIRE(end - words >= 5 && words[0] == 0xc0033700 && words[1] == 0x00100500);
		target = reach(words[2] | (uint64_t)words[3] << 32, AMDGPU_VM_PAGE_WRITEABLE);
		if (!fake_amdgpu.loses_writes)
			__atomic_store_n(target, words[4], __ATOMIC_RELEASE);
		words += 5;
	}
}

static void submit(union drm_amdgpu_cs *args)
{
	const struct drm_amdgpu_cs_chunk *chunk = POINTER(*(uint64_t *)POINTER(args->in.chunks));
	const struct drm_amdgpu_cs_chunk_ib *ib = POINTER(chunk->chunk_data);
	const uint32_t *words;

	REQUIRE(args->in.ctx_id == CONTEXT_ID && args->in.bo_list_handle == LIST_ID);
	REQUIRE(args->in.num_chunks == 1 && chunk->chunk_id == AMDGPU_CHUNK_ID_IB);
	REQUIRE(queues_of(ib->ip_type) >> ib->ring & 1 && ib->va_start % 32 == 0);
	REQUIRE(ib->ib_bytes && ib->ib_bytes % 32 == 0);
	words = reach(ib->va_start, AMDGPU_VM_PAGE_EXECUTABLE);
	if (!fake_amdgpu.hangs)
		execute(words, words + ib->ib_bytes / 4);
	args->out.handle = SEQUENCE;
}

static void wait_for_fence(union drm_amdgpu_wait_cs *args)
{
	REQUIRE(args->in.handle == SEQUENCE && args->in.ctx_id == CONTEXT_ID);
	REQUIRE(queues_of(args->in.ip_type) >> args->in.ring & 1 && args->in.timeout != UINT64_MAX);
	args->out.status = fake_amdgpu.hangs;
}

/* libdrm builds some requests with other direction bits than the header's. */
#define NR(request) _IOC_NR(request)

static bool is_release(unsigned int nr, const void *args)
{
	switch (nr) {
	case NR(DRM_IOCTL_AMDGPU_GEM_VA):
		return ((const struct drm_amdgpu_gem_va *)args)->operation == AMDGPU_VA_OP_UNMAP;
	case NR(DRM_IOCTL_AMDGPU_BO_LIST):
		return ((const struct drm_amdgpu_bo_list_in *)args)->operation ==
		       AMDGPU_BO_LIST_OP_DESTROY;
	case NR(DRM_IOCTL_AMDGPU_CTX):
		return ((const struct drm_amdgpu_ctx_in *)args)->op == AMDGPU_CTX_OP_FREE_CTX;
	default:
		return nr == NR(DRM_IOCTL_GEM_CLOSE);
	}
}

static void serve(int node, unsigned int nr, void *args)
{
	union drm_amdgpu_gem_mmap *gem_mmap = args;

	switch (nr) {
	case NR(DRM_IOCTL_VERSION):
		return version(args);
	case NR(DRM_IOCTL_GET_CLIENT):
		((struct drm_client *)args)->auth = 1;
		return;
	case NR(DRM_IOCTL_AMDGPU_INFO):
		return info(args);
	case NR(DRM_IOCTL_AMDGPU_GEM_CREATE):
		return create(node, args);
	case NR(DRM_IOCTL_AMDGPU_GEM_MMAP):
		REQUIRE(!buffer_of(gem_mmap->in.handle)->imported);
		gem_mmap->out.addr_ptr = buffer_of(gem_mmap->in.handle)->file_offset;
		return;
	case NR(DRM_IOCTL_PRIME_FD_TO_HANDLE):
		return import(args);
	case NR(DRM_IOCTL_GEM_CLOSE):
		return close_buffer(args);
	case NR(DRM_IOCTL_AMDGPU_GEM_VA):
		return map(args);
	case NR(DRM_IOCTL_AMDGPU_BO_LIST):
		return list(args);
	case NR(DRM_IOCTL_AMDGPU_CTX):
		return context(args);
	case NR(DRM_IOCTL_AMDGPU_CS):
		return submit(args);
	default:
		/* In particular no GEM_USERPTR, which amdgpu refuses for a file's pages. */
		REQUIRE(nr == NR(DRM_IOCTL_AMDGPU_WAIT_CS));
		return wait_for_fence(args);
	}
}

static bool is_node(int fd)
{
	const char *path = fake_amdgpu.node ?: getenv("FAKE_AMDGPU_NODE");
	struct stat node, file;

	return path && !stat(path, &node) && !fstat(fd, &file) && node.st_dev == file.st_dev &&
	       node.st_ino == file.st_ino;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;
	void *args;

	va_start(rest, request);
	args = va_arg(rest, void *);
	va_end(rest);

	if (_IOC_TYPE(request) != DRM_IOCTL_BASE || !is_node(fd))
		return (int)syscall(SYS_ioctl, fd, request, args);
	if (!is_release(NR(request), args) && fake_amdgpu.fail_at && !--fake_amdgpu.fail_at) {
		errno = FAKE_ERROR;
		return -1;
	}
	serve(fd, NR(request), args);
	return 0;
}
