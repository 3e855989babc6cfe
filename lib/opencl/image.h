/* SPDX-License-Identifier: MIT */
/*
 * Reading programs' binaries. One that the application saves is
 *
 *	the original's binary, a NUL, the twin's binary, struct gpf_cl_trailer
 *
 * The drivers in question ignore what follows their own, so an uncaptured run
 * loads the original, and a captured run both.
 */
#ifndef GPF_OPENCL_IMAGE_H
#define GPF_OPENCL_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPF_CL_MAGIC "gpftwin"

struct gpf_cl_trailer {
	uint64_t original_size;
	uint64_t state; /* the address that the twin was built for; PTX suits any */
	uint64_t version; /* a hash of the prelude, and of whether the twin takes a stamp */
	char magic[8];
};

/* Returns whether there is a trailer, and a twin of at least one byte before it. */
bool gpf_cl_read_trailer(const unsigned char *data, size_t size, struct gpf_cl_trailer *trailer);
/* Whether the code calls the driver's own printf. */
bool gpf_cl_binary_prints(const unsigned char *data, size_t size);
bool gpf_cl_spirv_prints(const unsigned char *data, size_t size);

#endif
