/* SPDX-License-Identifier: MIT */
/*
 * How CUDA code learns which kernel it is running in, even in a function that many share.
 * As a module loads, the library gives each kernel a number, in constant bank 2: the one
 * bank that the driver keeps for each kernel. PTX cannot name that bank, so the code reads
 * a stand-in, and the library redirects the read.
 */
#ifndef GPUPRINTF_KERNELS_H
#define GPUPRINTF_KERNELS_H

#include <gpuprintf/types.h>

/* gpuprintf_kernels<void> of device.h */
#define GPF_KERNELS_SYMBOL "_Z17gpuprintf_kernelsIvE"

struct gpf_kernels {
	__u16 unused;
	/* The stand-in, always 0. Since it is half-way into a word, only a plain load can read it. */
	__u16 number;
	__u32 reserved;
	/* The address of an array of names by number, or 0. No context uses an address twice. */
	__u64 names;
};
GPF_PIN_SIZE(gpf_kernels, 16);

#define gpf_kernel_name(names, number) ((names) ? ((const char *const *)(names))[number] : 0)

#endif
