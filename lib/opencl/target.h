/* SPDX-License-Identifier: MIT */
/* A target is where twins print: a writer's state, a ring, and the launches that use them. */
#ifndef GPF_OPENCL_TARGET_H
#define GPF_OPENCL_TARGET_H

#include <pthread.h>
#include <sys/queue.h>

#include <gpuprintf/scratch.h>
#include <gpuprintf/stamp.h>

#include "core/ring.h"
#include "opencl/source.h"

enum gpf_cl_memory {
	GPF_CL_DIRECT, /* kernels write the ring itself; all such devices share one target */
	GPF_CL_MAPPED, /* they write a ring in the driver's host memory, relayed as they run */
	GPF_CL_COPIED, /* they write a ring in device memory, relayed when one of them ends */
};

/* The bytes at a target's state: its writer, and what follows it. */
static inline size_t gpf_cl_state_size(enum gpf_cl_arch arch)
{
	return sizeof(struct gpf_writer) + GPF_NAMES_SIZE +
	       (arch == GPF_CL_ARCH_CPU ? GPF_POOL_SIZE : 0);
}

struct gpf_cl_launch;
struct gpf_cl_relay;

struct gpf_cl_target {
	LIST_ENTRY(gpf_cl_target) link;
	unsigned int refs;
	bool abandoned; /* the application has released the context, which this may be keeping */

	cl_context context; /* NULL if direct */
	cl_device_id device;
	enum gpf_cl_arch arch;
	enum gpf_cl_memory memory;
	struct gpf_producer *ring;
	uint64_t state; /* the address of its struct gpf_writer, as kernels see it */
	void *svm; /* the shared virtual memory that holds that, or NULL */
	uint64_t counter_scale; /* with GPF_CL_ARCH_CPU */
	struct gpf_cl_relay *relay; /* NULL if direct */

	/* Guards the list, and is never held while waiting for anything. */
	pthread_mutex_t lock;
	pthread_cond_t launched;
	TAILQ_HEAD(gpf_cl_launches, gpf_cl_launch) launches;
	unsigned int busy; /* launches whose records may not all be in the ring */
	bool stopping;
	cl_command_queue only_queue; /* the in-order queue that has all of those, or NULL */
	uint32_t last_number;

	pthread_mutex_t collecting; /* held while finding and relaying ended launches */
	pthread_t thread; /* relays; none if direct */
	uint64_t ended; /* rises when launches have ended and their records are in the ring */
	uint64_t synced; /* a value of ended whose records are on the outputs */

	pthread_mutex_t naming;
	char names[]; /* the host's copy: GPF_NAMES_SIZE bytes */
};

/* Returns a reference, or NULL having told the user why. */
struct gpf_cl_target *gpf_cl_target_get(cl_context context, cl_device_id device);
struct gpf_cl_target *gpf_cl_target_hold(struct gpf_cl_target *target);
void gpf_cl_target_put(struct gpf_cl_target *target);
/* Has this process inherited its targets, which it therefore cannot use? It says so. */
bool gpf_cl_forked(void);
/* Puts what ended launches have printed on the outputs. */
void gpf_cl_sync(void);
/* The driver is calling the application back on this thread, which must not wait for commands. */
extern __thread bool gpf_cl_in_callback;

/* names.c: returns what stands for the kernel @name in a stamp; 0 if there is no room for it. */
uint32_t gpf_cl_name_find(struct gpf_cl_target *target, const char *name);

/* launch.c */

/* NULL means that the twin must not be launched. Else gpf_cl_launch_end() must follow. */
struct gpf_cl_launch *gpf_cl_launch_begin(struct gpf_cl_target *target, cl_command_queue queue);
/* For the stamp: see GPF_CPU_LAUNCH_MASK. */
uint32_t gpf_cl_launch_number(const struct gpf_cl_launch *launch);
/* Takes over @event, which is NULL if the launch failed. */
void gpf_cl_launch_end(struct gpf_cl_target *target, struct gpf_cl_launch *launch, cl_event event);
/* Returns an errno. */
int gpf_cl_launches_start(struct gpf_cl_target *target);
/* Collects one last time. After it, only waits call the driver. */
void gpf_cl_launches_stop(struct gpf_cl_target *target);
void gpf_cl_launches_sync(struct gpf_cl_target *target);
/* For struct gpf_device_ops. */
bool gpf_cl_in_flight(void *device);
void gpf_cl_collect(void *device);

#endif
