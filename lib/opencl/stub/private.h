/* SPDX-License-Identifier: MIT */
/* Between the files of the stub. */
#ifndef GPF_OPENCL_STUB_PRIVATE_H
#define GPF_OPENCL_STUB_PRIVATE_H

#include <stdbool.h>

/* stub.c: NULL if the program is to stay native. The first call may load libgpuprintf. */
const struct gpf_cl_layer *gpf_stub_layer(void);

/* redirect.c */
bool gpf_stub_is_loader(const char *path);
/*
 * Has the object that holds the address @loader call @function in place of its import @name.
 * NULL stands for every loaded ICD loader. Returns what was there, or NULL if nothing was changed.
 */
void *gpf_stub_redirect(const void *loader, const char *name, void *function);

/* ocl-icd.c */
void gpf_stub_keep_driver_list(const void *loader);

#endif
