/* SPDX-License-Identifier: MIT */
/* The OpenCL back end's devices. It calls them targets, since OpenCL has devices of its own. */
#ifndef GPF_OPENCL_TARGET_H
#define GPF_OPENCL_TARGET_H

#include <gpuprintf/scratch.h>
#include <gpuprintf/stamp.h>

#include "device/device.h"
#include "opencl/source.h"

enum gpf_cl_memory {
	GPF_CL_DIRECT, /* kernels write the ring itself; all such devices share one target */
	GPF_CL_MAPPED, /* they write a ring in the driver's host memory, relayed as they run */
	GPF_CL_COPIED, /* they write a ring in device memory, relayed when one of them ends */
};

struct gpf_cl_target {
	struct gpf_device device; /* its context and unit are OpenCL's handles, or 0 if direct */
	unsigned int refs;
	bool abandoned; /* the application has released the context, which this may be keeping */
	enum gpf_cl_arch arch;
	enum gpf_cl_memory memory;
	uint64_t counter_scale; /* with GPF_CL_ARCH_CPU */
	uint32_t launches; /* that have had a number */

	/* Unless it is direct: */
	cl_command_queue queue; /* for our own commands */
	void *svm; /* the shared virtual memory that holds the state */
	cl_mem buffer; /* holds the ring if it is mapped; else the ring follows the state */
	void *mapping;

	pthread_mutex_t naming;
	char names[GPF_NAMES_SIZE]; /* the host's copy: see <gpuprintf/stamp.h> */
};

/* target.c */
/* Returns a reference, or NULL having told the user why. */
struct gpf_cl_target *gpf_cl_target_get(cl_context context, cl_device_id device);
struct gpf_cl_target *gpf_cl_target_hold(struct gpf_cl_target *target);
void gpf_cl_target_put(struct gpf_cl_target *target);
/* Has this process inherited its targets, which it therefore cannot use? It says so. */
bool gpf_cl_forked(void);
/* Puts what ended launches have printed on the outputs. */
void gpf_cl_sync(void);
/*
 * Makes no more calls of its own to the loader, which is freeing its tables. Exit has seen to that
 * already, except for a target that a destructor has opened.
 */
void gpf_cl_stop(void);
/* Returns what stands for the kernel @name in a stamp; 0 if there is no room for it. */
uint32_t gpf_cl_name_find(struct gpf_cl_target *target, const char *name);

/* memory.c: operations for the device layer, and the undoing of the first. */
int gpf_cl_allocate(struct gpf_device *device, struct gpf_producer *ring,
		    struct gpf_writer *writer);
int gpf_cl_copy(struct gpf_device *device, uint64_t to, const void *from, size_t size);
int gpf_cl_fetch(struct gpf_device *device, void *to, uint64_t from, size_t size);
void gpf_cl_free_memory(struct gpf_cl_target *target);

/* clock.c: relates the processor's counter, which kernels on the CPU read, to the host's clocks. */
#if defined(__x86_64__) || defined(__aarch64__)
#define GPF_CL_HAVE_COUNTER 1
#else
#define GPF_CL_HAVE_COUNTER 0
#endif

/* The counter's rate is measured from this call on. */
void gpf_cl_clock_start(void);
/* Returns its scale. */
uint64_t gpf_cl_clock_measure(void);
/* Tells the ring's readers what the counter says now. */
void gpf_cl_clock_publish(struct gpf_producer *ring, uint64_t scale);

/* launch.c */
struct gpf_cl_launch {
	uint64_t queue; /* for the device layer */
	uint32_t number; /* for the stamp: see GPF_CPU_LAUNCH_MASK */
	cl_event event; /* NULL unless the driver has taken the launch */
};

/* False means that the twin must not be launched. Else gpf_cl_launch_end() must follow. */
bool gpf_cl_launch_begin(struct gpf_cl_target *target, cl_command_queue queue,
			 struct gpf_cl_launch *launch);
/* Takes over the launch's event. */
void gpf_cl_launch_end(struct gpf_cl_target *target, const struct gpf_cl_launch *launch);
/* Operations for the device layer. */
int gpf_cl_mark(struct gpf_device *device, struct gpf_marker *marker, void *event);
enum gpf_marker_state gpf_cl_poll(struct gpf_device *device, const struct gpf_marker *marker);
void gpf_cl_release(struct gpf_marker *marker);

/* native.c */
/* For a program that prints with no twin. Returns whether its lines are captured all the same. */
bool gpf_cl_leave_to_driver(cl_context context);
/* Around a launch of the application's own kernel. If the first returns true, the second follows. */
bool gpf_cl_native_begin(cl_command_queue queue);
/* Takes over @event, which is NULL if the launch failed, and hands it on if @event_ret is given. */
void gpf_cl_native_end(cl_event event, cl_event *event_ret);
/* For a wait: delivers what the drivers have printed. */
void gpf_cl_sync_native(void);

#endif
