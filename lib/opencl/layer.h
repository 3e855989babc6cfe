/* SPDX-License-Identifier: MIT */
/*
 * The OpenCL layer. Every handle that the application holds is the driver's own,
 * built from the application's own source, so logs, errors, queries and binaries
 * stay as they were. A program that prints also gets a twin for each device: the
 * same source after <gpuprintf/opencl.h>. Launches run the twin, and whatever
 * goes wrong with it leaves the original to run instead.
 */
#ifndef GPF_OPENCL_LAYER_H
#define GPF_OPENCL_LAYER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_layer.h>

#include "base/util.h"

/* For gpuprintf_opencl_init(): the program has asked for the layer. Is it hooked in anywhere? */
void gpf_cl_invite(void);
bool gpf_cl_has_entered(void);
/* Hooks their drivers' tables. @loader is an address within the loader that listed them. */
void gpf_cl_hook_platforms(const void *loader, const cl_platform_id *platforms, size_t count);

/* The functions of the layer below, or of the driver that made @object. */
const cl_icd_dispatch *gpf_cl_below(const void *object);
/* Calls one of them. @object is evaluated twice. */
#define CL(name, object, ...) gpf_cl_below(object)->name(object, ##__VA_ARGS__)

/*
 * The answer of a clGet*Info() @function, whose arguments before the size are given. It is from
 * malloc() and followed by a NUL; or NULL or empty if there is none.
 */
#define CL_QUERY(function, ...)                                               \
	({                                                                    \
		char *answer = NULL;                                          \
		size_t length = 0;                                            \
                                                                              \
		if (!CL(function, __VA_ARGS__, 0, NULL, &length) && length && \
		    (answer = calloc(1, length + 1)) &&                       \
		    CL(function, __VA_ARGS__, length, answer, NULL))          \
			*answer = '\0';                                       \
		answer;                                                       \
	})

/* Each file puts its own functions in the table. */
void gpf_cl_hook_programs(cl_icd_dispatch *table);
void gpf_cl_hook_binaries(cl_icd_dispatch *table);
void gpf_cl_hook_kernels(cl_icd_dispatch *table);
void gpf_cl_hook_waits(cl_icd_dispatch *table);
void gpf_cl_hook_contexts(cl_icd_dispatch *table);

/* Says, once for each cause, why a program keeps its native printf and what to do about it. */
#define gpf_cl_not_captured(...) gpf_warn_once("OpenCL printf is not captured: " __VA_ARGS__)

/* These answer a clGet*Info() call. */
cl_int gpf_cl_answer_bytes(const void *data, size_t length, size_t size, void *value,
			   size_t *size_ret);
cl_int gpf_cl_answer(const char *text, size_t size, void *value, size_t *size_ret);

/*
 * What the layer knows of one handle. It counts references itself, because the
 * driver's count includes the driver's own.
 */
struct gpf_cl_object {
	const void *handle;
	unsigned int refs;
};

/* Each table is a NULL pointer to begin with. Adding fails only without memory. */
bool gpf_cl_add(void **table, struct gpf_cl_object *object, const void *handle);
void *gpf_cl_find(void **table, const void *handle);
void gpf_cl_hold(void **table, const void *handle);
/* Returns the object if that was its last reference, having taken it out of the table. */
void *gpf_cl_put(void **table, const void *handle);

#endif
