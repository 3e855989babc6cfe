/* SPDX-License-Identifier: MIT */
/* What the files of the HIP back end share. */
#ifndef GPF_HIP_GPU_H
#define GPF_HIP_GPU_H

#include "base/bytes.h"
#include "device/device.h"
#include "hip/runtime.h"
#include "hook/hook.h"

/* Sets of devices are kept as a bit for each. */
#define GPF_HIP_MAX_GPUS 64

struct gpf_hip_gpu {
	struct gpf_device device; /* its unit is HIP's number for it */
	const struct gpf_hip_runtime *hip;
	uint64_t agent; /* ROCr's handle for it */
	uint64_t clock_scale;

	/* The rest is gpu.c's own. */
	void *memory; /* holds the writers' state */
	struct gpf_hip_pinned *pinned;
	unsigned int nwords; /* of those in pinned, which markers have taken */
	struct gpf_hip_placed *placed;
	void *copy_stream;
	void *filter_event; /* behind the last filter that was sent */
	uint64_t filters_sent, filters_arrived;
};

/* gpu.c */
extern struct gpf_backend gpf_hip_backend;
/* Sets the device of that @number up if need be. NULL if its kernels cannot print. */
struct gpf_hip_gpu *gpf_hip_gpu(int number);
/* The address of a lasting copy of @bytes on the device, or 0. Equal bytes share one. */
uint64_t gpf_hip_place(struct gpf_hip_gpu *gpu, const void *bytes, size_t size);
/* Keeps what @stream does next behind a change of filter that is still on its way. */
void gpf_hip_follow_filter(struct gpf_hip_gpu *gpu, void *stream);
/* Waits for the device's kernels, and gives up all that it has. Returns its agent, or 0. */
uint64_t gpf_hip_release(int number);

/* clock.c */
void gpf_hip_clock_start(struct gpf_hip_gpu *gpu, struct gpf_producer *ring);
void gpf_hip_clock_update(struct gpf_device *device);

/* code.c. An executable is ROCr's handle for a code object that is loaded on one device. */
/* All of them, oldest first. */
struct gpf_bytes gpf_hip_executables(void);
/* The one that holds @address, or 0. */
uint64_t gpf_hip_executable_of(const void *address);
/* Was it built with the header? The caller must keep it loaded. */
bool gpf_hip_has_variable(uint64_t executable);
/* Returns the GPU if it is on @device, and can now print. It may have been unloaded. */
struct gpf_hip_gpu *gpf_hip_connect(int device, uint64_t executable);
/* Makes the calls in all code on @agent return -1. */
void gpf_hip_disconnect(uint64_t agent);

/* sources.c */
void gpf_hip_add_source(const void *variable);
void gpf_hip_remove_source(const void *variable);
/* Handlers of the calls that load code, and of hipGetFuncBySymbol(). */
int gpf_hip_on_load(struct gpf_hooked *call);
int gpf_hip_on_get_alias(struct gpf_hooked *call);
/* The program may load and launch modules with functions that are not hooked. */
void gpf_hip_doubt_hooks(void);
/* False if no launch can print. It does not call HIP. */
bool gpf_hip_may_print(void);
/*
 * Ready the code that a launch on @device may run: that of a host stub, or any if it is NULL; or
 * that of a hipFunction_t. They return NULL if none of it can print.
 */
struct gpf_hip_gpu *gpf_hip_prepare_stub(int device, const void *stub);
struct gpf_hip_gpu *gpf_hip_prepare_function(int device, const void *function);
/* The device's code has been disconnected. */
void gpf_hip_forget_connections(int device);

/* late.c: for when HIP may have been in use before @hooks were installed. It does not call HIP. */
void gpf_hip_catch_up(const struct gpf_hook_set *hooks);

/* launch.c, with the handlers of launches and graphs */
/* -1 if there is none that can print. */
int gpf_hip_device_of(void *stream);
int gpf_hip_on_launch_stub(struct gpf_hooked *call);
int gpf_hip_on_launch_function(struct gpf_hooked *call);
int gpf_hip_on_launch_configured(struct gpf_hooked *call);
int gpf_hip_on_configure(struct gpf_hooked *call);
int gpf_hip_on_launch_by_pointer(struct gpf_hooked *call);
int gpf_hip_on_launch_many(struct gpf_hooked *call);
int gpf_hip_on_launch_graph(struct gpf_hooked *call);
int gpf_hip_on_add_node(struct gpf_hooked *call);
void gpf_hip_forget_nodes(int device);

#endif
