/* SPDX-License-Identifier: MIT */
/* The application's programs, and their twins. */
#ifndef GPF_OPENCL_PROGRAM_H
#define GPF_OPENCL_PROGRAM_H

#include "opencl/target.h"

struct gpf_cl_twin {
	struct gpf_cl_twin *next;
	unsigned int refs; /* its program's and its kernels' */
	cl_device_id device;
	cl_program program;
	struct gpf_cl_target *target;
	bool takes_stamp; /* none of its code would see one */
	cl_event connecting; /* of the first kernel that gives it its state's address */
	bool connected; /* that has ended */
};

struct gpf_cl_program {
	struct gpf_cl_object object;
	bool from_source;
	bool takes_stamp; /* even as the application built it */
	char *options; /* the application's, if the driver was given others */
	struct gpf_cl_twin *twins;
};

/* Starts following @handle. NULL if it is NULL, or without memory. */
struct gpf_cl_program *gpf_cl_program_new(cl_program handle);
struct gpf_cl_program *gpf_cl_program_find(cl_program handle);
/* A kernel keeps its program's twins, since the application can ask it for the program. */
void gpf_cl_program_hold(cl_program handle);
void gpf_cl_program_put(cl_program handle);

/* Returns how many devices @handle is for, and sets *@devices, which is to be freed. */
cl_uint gpf_cl_program_devices(cl_program handle, cl_device_id **devices);

/* @program may be NULL. */
struct gpf_cl_twin *gpf_cl_twin_find(struct gpf_cl_program *program, cl_device_id device);
/* Takes over @twin's references. If it has no program, that of its target is dropped. */
void gpf_cl_twin_add(struct gpf_cl_program *program, struct gpf_cl_twin twin);
struct gpf_cl_twin *gpf_cl_twin_hold(struct gpf_cl_twin *twin);
void gpf_cl_twin_put(struct gpf_cl_twin *twin);

/* connect.c: the first goes before each launch of @twin, and the second before it is built again. */
cl_int gpf_cl_connect(struct gpf_cl_twin *twin, cl_command_queue queue);
void gpf_cl_disconnect(struct gpf_cl_twin *twin);

#endif
