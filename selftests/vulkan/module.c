// SPDX-License-Identifier: MIT
/* For LD_PRELOAD: as much of the module as a ring with no daemon needs. A memfd is its dma-buf. */
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <gpuprintf/ioctl.h>
#include <gpuprintf/ring.h>

__attribute__((visibility("default"))) int open(const char *path, int flags, ...)
{
	va_list rest;
	int mode;

	if (!strcmp(path, GPF_DEVICE_PATH))
		return memfd_create("module", MFD_CLOEXEC);
	va_start(rest, flags);
	mode = va_arg(rest, int);
	va_end(rest);
	return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
	struct gpf_create *argument;
	va_list rest;

	va_start(rest, request);
	argument = va_arg(rest, void *);
	va_end(rest);
	if (request == GPF_IOC_CREATE)
		return ftruncate(fd, (off_t)GPF_MAP_SIZE(argument->slots));
	if (request == GPF_IOC_EXPORT || request == GPF_IOC_OPEN_READER)
		return dup(fd);
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
