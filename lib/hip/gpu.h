/* SPDX-License-Identifier: MIT */
/* What the files of the HIP back end share. */
#ifndef GPF_HIP_GPU_H
#define GPF_HIP_GPU_H

#include "device/device.h"
#include "hip/runtime.h"

/* Sets of devices are kept as a bit for each. */
#define GPF_HIP_MAX_GPUS 64

/* gpu.c */
extern struct gpf_backend gpf_hip_backend;
/* Sets the device of that @number up if need be. NULL if its kernels cannot print. */
struct gpf_device *gpf_hip_gpu(int number);
/* Waits for the device's kernels, and gives up all that it has. */
void gpf_hip_release(int number);

/* sources.c */
void gpf_hip_add_source(const void *variable);
void gpf_hip_remove_source(const void *variable);
void gpf_hip_add_module(int device, void *module);
/*
 * Readies the code that a launch on @device may run: that of the host stub
 * @function, or any if that is NULL. Returns NULL if none of it can print.
 */
struct gpf_device *gpf_hip_prepare(int device, const void *function);
void gpf_hip_disconnect(int device);

#endif
