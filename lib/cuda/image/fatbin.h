/* SPDX-License-Identifier: MIT */
/* What programs load: a cubin, PTX, or a fat binary that holds some of each for several GPUs. */
#ifndef GPF_CUDA_IMAGE_FATBIN_H
#define GPF_CUDA_IMAGE_FATBIN_H

#include "base/bytes.h"

/* The code that the driver would take for one GPU. */
struct gpf_choice {
	struct gpf_span code; /* no data if there is none */
	bool is_ptx;
	struct gpf_span options; /* for the compiler of PTX, separated by spaces */
	struct gpf_bytes unpacked; /* the caller frees this, which code may point at */
};

/* @arch is 90 for sm_90. With @force_ptx, a fat binary's cubins are passed over. */
struct gpf_choice gpf_choose_code(struct gpf_span image, unsigned int arch, bool force_ptx);
/* Of a program built with -rdc: the fat binaries that were linked into @image, up to a NULL. */
const void *const *gpf_fatbin_parts(struct gpf_span image);
/* The fat binary that @image is, or that it points at; or no data. */
struct gpf_span gpf_fatbin_of(struct gpf_span image);
/* Adds a cubin for @arch to a fat binary, which starts as no bytes. */
bool gpf_fatbin_add(struct gpf_bytes *fatbin, struct gpf_span cubin, unsigned int arch);

#endif
