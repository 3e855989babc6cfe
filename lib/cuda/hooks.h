/* SPDX-License-Identifier: MIT */
/* The handlers of the driver's calls. names.h says which has which, and with what gpf_hook.arg. */
#ifndef GPF_CUDA_HOOKS_H
#define GPF_CUDA_HOOKS_H

#include "cuda/context.h"

/* load.c */
#define GPF_LOAD_FILE (1 << 0)
#define GPF_LOAD_LIBRARY (1 << 1)
#define GPF_LOAD_OPTIONS (1 << 2) /* of a module: a library always has them */
int gpf_cuda_on_load(struct gpf_hooked *call);
int gpf_cuda_on_unload(struct gpf_hooked *call);

#define GPF_GET_NAMED (1 << 0)
#define GPF_GET_KERNEL (1 << 1)
int gpf_cuda_on_get(struct gpf_hooked *call);
int gpf_cuda_on_list(struct gpf_hooked *call);

/* launch.c. The arg is that of the stream, or of the node. */
int gpf_cuda_on_launch(struct gpf_hooked *call);
int gpf_cuda_on_launch_configured(struct gpf_hooked *call);
int gpf_cuda_on_launch_many(struct gpf_hooked *call);
int gpf_cuda_on_launch_graph(struct gpf_hooked *call);
int gpf_cuda_on_kernel_node(struct gpf_hooked *call);
int gpf_cuda_on_node(struct gpf_hooked *call);
int gpf_cuda_on_add_node(struct gpf_hooked *call);

/* primer.c */
int gpf_cuda_on_set_limit(struct gpf_hooked *call);
int gpf_cuda_on_get_limit(struct gpf_hooked *call);

static inline void *gpf_cuda_stream_of(const struct gpf_hooked *call, void *stream)
{
	return stream ?: call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

#endif
