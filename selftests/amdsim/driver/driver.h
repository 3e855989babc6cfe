/* SPDX-License-Identifier: MIT */
/* The parts of the stand-in for /dev/kfd. As in the kernel, a failure is a negative errno. */
#ifndef AMDSIM_DRIVER_H
#define AMDSIM_DRIVER_H

#include <linux/kfd_ioctl.h>

#include "amdsim/sim.h"

/* As with-amdgpu writes them in the topology. */
#define FIRST_GPU_ID 4240
#define FIRST_RENDER_MINOR 128

/* Offsets in the file behind every mapping. Of the doorbells', ROCr 5.2 keeps only the high half. */
#define EVENT_PAGE_OFFSET 0x10000
#define DOORBELL_OFFSET (1ull << 32)
#define FIRST_MEMORY_OFFSET (2ull << 32)

/* ioctl.c */
int kfd_ioctl(unsigned long request, void *args);
const struct gpu *gpu_of(uint32_t id);

/* memory.c */
void memory_start(void);
/* A new opening of the file that holds all memory which the driver would own. */
int open_memory(void);
int allocate_memory(struct kfd_ioctl_alloc_memory_of_gpu_args *args);
int free_memory(uint64_t handle);
int map_memory(uint64_t handle, const uint32_t *ids, uint32_t count, bool mapped);

/* events.c */
int create_event(struct kfd_ioctl_create_event_args *args);
void destroy_event(uint32_t id);
void reset_event(uint32_t id);
int wait_for_events(struct kfd_ioctl_wait_events_args *args);

/* queue.c */
int create_queue(struct kfd_ioctl_create_queue_args *args);
int destroy_queue(uint32_t id);

/* counts.c */
void report_counts(const struct dispatch *dispatch);

#endif
