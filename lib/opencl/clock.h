/* SPDX-License-Identifier: MIT */
/* Relates the processor's counter, which kernels on the CPU read, to the host's clocks. */
#ifndef GPF_OPENCL_CLOCK_H
#define GPF_OPENCL_CLOCK_H

#include "device/device.h"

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

#endif
