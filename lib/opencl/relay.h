/* SPDX-License-Identifier: MIT */
/*
 * A GPU's OpenCL cannot write the ring's pages. Its kernels write a second ring,
 * in the driver's memory, whose reader is the relay.
 */
#ifndef GPF_OPENCL_RELAY_H
#define GPF_OPENCL_RELAY_H

#include "opencl/target.h"

struct gpf_cl_relay {
	struct gpf_cl_target *target;
	cl_command_queue queue;
	struct gpf_writer *writer; /* in shared virtual memory: not for the host to touch */
	cl_mem buffer; /* holds the ring if it is mapped; else the ring follows the state */
	uint8_t *ring; /* the mapping, or the host's copy */
	uint32_t slots;
	uint64_t tail;
	uint64_t dropped; /* the count that has been passed on */
	bool known[GPF_TABLE_SIZE / 8]; /* sites that have been passed on */
	uint8_t *whole; /* room for a record that wraps */
};

/* What to do at a slot that is reserved but not committed. */
enum gpf_cl_gaps {
	GPF_CL_GAPS_STOP, /* nothing behind it is due yet */
	GPF_CL_GAPS_WAIT, /* a finished kernel's records may lie behind it */
	GPF_CL_GAPS_DEAD, /* its kernel may have crashed */
};

/* relay.c. Returns whether there were any records. */
bool gpf_cl_relay_run(struct gpf_cl_relay *relay, enum gpf_cl_gaps gaps);

/* memory.c */

/* Sets @target's relay, svm and state. Close the relay even if this fails. */
cl_int gpf_cl_relay_open(struct gpf_cl_target *target, cl_platform_id platform);
void gpf_cl_relay_close(struct gpf_cl_relay *relay);
void gpf_cl_relay_set_filter(struct gpf_cl_relay *relay, const struct gpf_filter *filter);
cl_int gpf_cl_relay_set_name(struct gpf_cl_relay *relay, size_t at, const char *name, size_t size);
/* Brings the host's copy up to date. Returns the position up to which slots are reserved. */
uint64_t gpf_cl_relay_fetch(struct gpf_cl_relay *relay);
/* Gives the slots before relay->tail back to the kernels. */
void gpf_cl_relay_free_slots(struct gpf_cl_relay *relay);

#endif
