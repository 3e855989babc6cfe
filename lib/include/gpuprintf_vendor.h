/* SPDX-License-Identifier: MIT */
/*
 * For GPU runtimes: sends the printf buffers that AMD's and Intel's compilers
 * fill to gpuprintf's outputs. See gpuprintf_vendor(3).
 */
#ifndef GPUPRINTF_VENDOR_H
#define GPUPRINTF_VENDOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The formats of a compiled program. Threads may share it. */
struct gpuprintf_binary;

/* Zero what you do not set. */
struct gpuprintf_buffer {
	void *data;
	size_t size;
	size_t stride; /* AMD: the bytes that each work-item owns, or 0 if all share the buffer */
	uint64_t strings_address; /* zebin: where .data.const.string is loaded, or 0 to infer it */
	int gpu; /* the device number that its lines are labelled with */
	uint32_t reserved[5];
	const char *kernel; /* the name that its lines are labelled with, or NULL */
};

struct gpuprintf_fault {
	size_t offset; /* in the buffer; what comes before it has been delivered */
	char message[248];
};

/* Each returns 0 or a negative errno. @fault, which may be NULL, then says what is wrong. */

/* Keeps nothing of @image. */
int gpuprintf_binary_open(const void *image, size_t size, struct gpuprintf_binary **binary,
			  struct gpuprintf_fault *fault);
/* Call before each launch. */
int gpuprintf_buffer_reset(const struct gpuprintf_binary *binary,
			   const struct gpuprintf_buffer *buffer, struct gpuprintf_fault *fault);
/* Call once the kernel has finished. Returns when its lines are on the outputs. */
int gpuprintf_buffer_drain(const struct gpuprintf_binary *binary,
			   const struct gpuprintf_buffer *buffer, struct gpuprintf_fault *fault);

void gpuprintf_binary_close(struct gpuprintf_binary *binary);

#ifdef __cplusplus
}
#endif

#endif
