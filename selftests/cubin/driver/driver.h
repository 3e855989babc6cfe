/* SPDX-License-Identifier: MIT */
/*
 * Stands in for NVIDIA's libcuda.so.1, well enough for the real libgpuprintf. It says on stdout
 * what it is asked to do. Its GPUs' memory is the host's, and their kinds are in DRIVER_GPUS.
 */
#ifndef GPF_SELFTESTS_CUBIN_DRIVER_H
#define GPF_SELFTESTS_CUBIN_DRIVER_H

#include "cubin/driver/gpu.h"
#include "cuda/driver.h"
#include "cuda/image/cubin.h"

/* The API's functions leave out the parameters that come after the last one that they use. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define MAX_GPUS 4
#define MAX_FUNCTIONS 8

#define CUDA_ERROR_INVALID_CONTEXT 201
#define CUDA_ERROR_INVALID_IMAGE 200
#define CUDA_ERROR_INVALID_HANDLE 400

#define SUCCEEDS(name)    \
	int name(void)    \
	{                 \
		return 0; \
	}

/* Every GPU has only its primary one. */
struct context {
	int device;
	unsigned int arch;
	int error; /* that it has died of */
	bool active;
};

struct function {
	struct module *module;
	struct context *context; /* NULL for a CUkernel */
	char name[64];
};

/* Or a library. */
struct module {
	bool loaded;
	bool lazily_refused;
	struct gpf_span image; /* none if it is the program's own */
	char *constants[MAX_GPUS]; /* bank 3 */
	uint64_t typed[MAX_GPUS]; /* GPF_TYPED_SYMBOL */
	struct function functions[MAX_FUNCTIONS];
};

/* context.c */
extern const struct driver_gpu *gpu; /* NULL unless kernels really run */
#define SAY(...) (gpu ? 0 : printf(__VA_ARGS__))
struct context *current(void);
/* Memory that is never freed. */
void *allocate(size_t size);
/* Says so, as compute-sanitizer would, if @error is one. */
int failure(const char *function, int error);
#define FAIL(error) failure(__func__, error)
/* For a call that needs a context that works. */
#define CHECK_CONTEXT() FAIL(current() ? current()->error : CUDA_ERROR_INVALID_CONTEXT)

/* module.c */
/* Returns false unless @module has a changed cubin for the current context. */
bool open_cubin(struct gpf_cubin *cubin, const struct module *module);
/* In the current context; NULL if there is none. */
void *find_variable(struct module *module, const char *name, size_t *size);

#endif
