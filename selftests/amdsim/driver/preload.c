// SPDX-License-Identifier: MIT
/* The calls by which ROCr reaches the driver, its topology in sysfs, and libdrm. */
#undef _FORTIFY_SOURCE
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xf86drm.h>

#include "amdsim/driver/driver.h"

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"
#define RENDER_NODE "/dev/dri/renderD"

#define next(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

long mbind(void *start, unsigned long size, int mode, const unsigned long *nodes,
	   unsigned long count, unsigned int flags);

struct amdgpu_device {
	const struct gpu *gpu;
	int fd;
};

static void start(void)
{
	machine_start();
	memory_start();
	/* Not from a queue's thread: the program may be inside dlopen(), waiting for a kernel. */
	load_disassembler();
}

/* Every node is the same file. Its position, which nothing else uses, tells the GPU. */
static int open_node(int gpu)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int fd;

	pthread_once(&once, start);
	if (gpu < 0 || gpu >= machine.count) {
		errno = ENOENT;
		return -1;
	}
	fd = open_memory();
	lseek(fd, gpu, SEEK_SET);
	return fd;
}

int open(const char *path, int flags, ...)
{
	va_list args;
	mode_t mode;

	va_start(args, flags);
	mode = va_arg(args, mode_t);
	va_end(args);
	if (!strcmp(path, "/dev/kfd"))
		return open_node(0);
	if (!strncmp(path, RENDER_NODE, strlen(RENDER_NODE)))
		return drmOpenRender(atoi(path + strlen(RENDER_NODE)));
	return next(open)(path, flags, mode);
}

int drmOpenRender(int minor)
{
	return open_node(minor - FIRST_RENDER_MINOR);
}

static const char *redirect(const char *path, char moved[PATH_MAX])
{
	if (strncmp(path, TOPOLOGY, strlen(TOPOLOGY)))
		return path;
	snprintf(moved, PATH_MAX, "%s%s", getenv("AMDSIM_TOPOLOGY") ?: TOPOLOGY,
		 path + strlen(TOPOLOGY));
	return moved;
}

FILE *fopen(const char *path, const char *mode)
{
	char moved[PATH_MAX];

	return next(fopen)(redirect(path, moved), mode);
}

DIR *opendir(const char *path)
{
	char moved[PATH_MAX];

	return next(opendir)(redirect(path, moved));
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *data;
	int error;

	va_start(args, request);
	data = va_arg(args, void *);
	va_end(args);
	/* The console's requests have the same letter, but no size. */
	if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE || !_IOC_SIZE(request))
		return next(ioctl)(fd, request, data);
	error = kfd_ioctl(request, data);
	if (error)
		errno = -error;
	return error ? -1 : 0;
}

/* Containers forbid it. */
long mbind(void *start, unsigned long size, int mode, const unsigned long *nodes,
	   unsigned long count, unsigned int flags)
{
	return 0;
}

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, amdgpu_device_handle *device)
{
	*device = must_allocate(sizeof(**device));
	(*device)->gpu = &machine.gpus[lseek(fd, 0, SEEK_CUR)];
	(*device)->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle device)
{
	close(device->fd);
	free(device);
	return 0;
}

int amdgpu_device_get_fd(amdgpu_device_handle device)
{
	return device->fd;
}

const char *amdgpu_get_marketing_name(amdgpu_device_handle device)
{
	return device->gpu->name;
}

int amdgpu_query_gpu_info(amdgpu_device_handle device, struct amdgpu_gpu_info *info)
{
	*info = (struct amdgpu_gpu_info){ .gpu_counter_freq = CLOCK_KHZ,
					  .family_id = AMDGPU_FAMILY_AI };
	return 0;
}
