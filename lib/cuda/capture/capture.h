/* SPDX-License-Identifier: MIT */
/*
 * The plug-in that "gpuprintf run" preloads: as code that calls printf reaches
 * the CUDA driver, a version that prints to the ring is loaded in its place.
 *
 * Compilers and linkers always hand the program native code, so no cache of the
 * program's can ever hold anything else. What is needed to capture that code
 * is kept on the side, as its "twin", and found again by the code's bytes.
 */
#ifndef GPF_CUDA_CAPTURE_H
#define GPF_CUDA_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>

#include "core/util.h"
#include "cuda/driver.h"
#include "hook/hook.h"

/* Bytes from malloc(), followed by a NUL; or NULL. */
struct gpf_blob {
	char *data;
	size_t size;
};

/* ptx.c */
/* device/vprintf.c as a PTX module, for sm_70 and later, and for older targets. */
extern const char gpf_vprintf_ptx[], gpf_vprintf_ptx_50[];
bool gpf_ptx_prints(const char *ptx);
#define GPF_KERNEL_NAME 8192
bool gpf_ptx_first_kernel(const char *ptx, char name[GPF_KERNEL_NAME]);
/*
 * @ptx with our vprintf in it; NULL if it does not print. @limit gives the most
 * registers that a kernel may use, or 0 for any number.
 */
struct gpf_blob gpf_ptx_capture(const char *ptx,
				unsigned int (*limit)(void *data, const char *kernel), void *data);
/* Our vprintf as a unit to link with. */
struct gpf_blob gpf_ptx_unit(void);

/* image.c */
/* The size of the ELF image at @image, of which at most @limit bytes exist; 0 if it is not one. */
size_t gpf_cubin_size(const void *image, size_t limit);
bool gpf_cubin_prints(const void *cubin, size_t size);
bool gpf_is_fatbin(const void *image);
/*
 * Does the code that a GPU of @arch (90 for 9.0) would run from @fatbin print?
 * If so, *@ptx is PTX that means the same, if there is any.
 */
bool gpf_fatbin_prints(const void *fatbin, size_t limit, unsigned int arch, struct gpf_blob *ptx);

/* twins.c */
struct gpf_blob gpf_blob_copy(const void *data, size_t size);
struct gpf_blob gpf_read_file(const char *path);
/* @twin is PTX that prints natively, or a captured cubin. It is taken. */
void gpf_twin_keep(const void *cubin, size_t size, struct gpf_blob twin);
/* @path, if not NULL, is the file that the cubin came from. */
struct gpf_blob gpf_twin_find(const void *cubin, size_t size, const char *path);
/* Points caches whose native entries have no twins somewhere else. */
void gpf_twins_start(void);

/*
 * registers.c. Our vprintf takes more registers than CUDA's, so a launch that
 * fits natively might not. The native code says how many each kernel can have.
 */
/* Loads native code into no context, just to ask. Returns NULL if it cannot. */
void *gpf_native_open(const void *image, void *const *jit_options);
void gpf_native_close(void *native);
/* The limit for @kernel, or with NULL for the tightest of them. 0 if that is not known. */
unsigned int gpf_native_limit(void *native, const char *kernel);

/* compilers.c */
void gpf_compilers_start(void);

#endif
