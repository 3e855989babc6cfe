// SPDX-License-Identifier: MIT
/* Devices, contexts and memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cubin/driver/driver.h"

const struct driver_gpu *gpu;
static struct context contexts[MAX_GPUS];
static int count;
static bool started;
static __thread struct context *stack[8];
static __thread unsigned int depth;

__attribute__((constructor)) static void find_gpus(void)
{
	char *list = getenv("DRIVER_GPUS") ?: "90";

	for (; *list && count < MAX_GPUS; count++)
		contexts[count] = (struct context){ count, strtoul(list, &list, 10), 0, false };
}

void driver_use_gpu(const struct driver_gpu *to_use)
{
	gpu = to_use;
}

struct context *current(void)
{
	return stack[depth];
}

void *allocate(size_t size)
{
	static _Alignas(256) char memory[16 << 20];
	static size_t used;

	size = (size + 255) & ~255ul;
	if (size > sizeof(memory) - used)
		abort();
	used += size;
	return memory + used - size;
}

int failure(const char *function, int error)
{
	if (error)
		printf("failed %s %d\n", function, error);
	return error;
}

/* Not NVIDIA's: a kernel of the current context has died. */
void driver_fault(int error)
{
	current()->error = error;
	for (const char *at = getenv("DRIVER_SAYS") ?: ""; error == CUDA_ERROR_ASSERT && *at; at++)
		fprintf(stderr, "%c", *at);
}

int cuGetErrorName(int error, const char **name)
{
	*name = error == CUDA_ERROR_ASSERT ? "CUDA_ERROR_ASSERT" : "CUDA_ERROR_STAND_IN";
	return 0;
}

int cuGetErrorString(int error, const char **text)
{
	*text = "it broke";
	return 0;
}

int cuDriverGetVersion(int *version)
{
	*version = 13000;
	return 0;
}

int cuGetProcAddress_v2(const char *name, void **function)
{
	*function = NULL;
	return 0;
}

int cuDeviceGetCount(int *to)
{
	*to = count;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
	snprintf(name, (size_t)size, "Stand-in %d", device);
	return 0;
}

int cuDeviceGetAttribute(unsigned int *value, int attribute, int device)
{
	*value = 0;
	if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
		*value = contexts[device].arch / 10;
	if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
		*value = contexts[device].arch % 10;
	return 0;
}

int cuDevicePrimaryCtxGetState(int device, unsigned int *flags, int *active)
{
	*flags = 0;
	*active = contexts[device].active;
	return 0;
}

int cuDevicePrimaryCtxRetain(struct context **context, int device)
{
	*context = &contexts[device];
	contexts[device].active = true;
	gpf_release(&started, true);
	return 0;
}

int cuDevicePrimaryCtxReset_v2(int device)
{
	contexts[device].active = false;
	contexts[device].error = 0;
	return 0;
}

int cuCtxSetCurrent(struct context *context)
{
	stack[depth] = context;
	return 0;
}

int cuCtxGetCurrent(struct context **context)
{
	*context = current();
	return gpf_acquire(&started) ? 0 : CUDA_ERROR_NOT_INITIALIZED;
}

int cuCtxPushCurrent_v2(struct context *context)
{
	stack[++depth] = context;
	return 0;
}

int cuCtxPopCurrent_v2(struct context **context)
{
	*context = stack[depth--];
	return 0;
}

int cuCtxGetDevice(int *device)
{
	if (!current())
		return FAIL(CUDA_ERROR_INVALID_CONTEXT);
	*device = current()->device;
	return 0;
}

int cuMemAlloc_v2(void **address, size_t size)
{
	*address = allocate(size);
	return CHECK_CONTEXT();
}

int cuMemHostRegister_v2(void)
{
	SAY("ring on %d\n", current()->device);
	return CHECK_CONTEXT();
}

int cuMemHostGetDevicePointer_v2(void **address, void *memory)
{
	*address = memory;
	return 0;
}

int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	return CHECK_CONTEXT();
}

int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size)
{
	return cuMemcpyHtoDAsync_v2(to, from, size);
}

int cuCtxSynchronize(void)
{
	return CHECK_CONTEXT();
}

SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuThreadExchangeStreamCaptureMode)
SUCCEEDS(cuMemHostUnregister)
