/* SPDX-License-Identifier: MIT */
/* A program's source and build options: whether it may print, and its twin's source. */
#ifndef GPF_OPENCL_SOURCE_H
#define GPF_OPENCL_SOURCE_H

#include "opencl/layer.h"

#define GPF_CL_USES_PRINTF (1u << 0)
#define GPF_CL_USES_GPUPRINTF (1u << 1)
#define GPF_CL_USES_AT (1u << 2) /* gpuprintf_at() */
#define GPF_CL_TESTS_MACRO (1u << 3) /* it asks whether printf is defined */
#define GPF_CL_PRINTS (GPF_CL_USES_PRINTF | GPF_CL_USES_GPUPRINTF)
/* Both concern the work-item functions that a stamp changes: see <gpuprintf/stamp.h>. */
#define GPF_CL_SEES_STAMP (1u << 4) /* it may, unless it is built as a twin */
#define GPF_CL_REFUSES_STAMP (1u << 5) /* it may even then */

enum gpf_cl_arch {
	GPF_CL_ARCH_PORTABLE,
	GPF_CL_ARCH_CPU,
	GPF_CL_ARCH_PTX,
};

/* What clCompileProgram() is given for #include. */
struct gpf_cl_headers {
	cl_uint count;
	const cl_program *programs;
	const char **names;
};

/* <gpuprintf/opencl.h>, with all that it includes. */
extern const char gpf_cl_prelude[];

/* NULL if @program has none; else free() it. */
char *gpf_cl_source(cl_program program);
/* The flags above, for the source and its includes. What cannot be worked out may print, and gets no stamp. */
unsigned int gpf_cl_uses(const char *source, const char *options,
			 const struct gpf_cl_headers *headers);
/* @source, made to print through the writer at @state. free() it. */
char *gpf_cl_twin_source(const char *source, const char *options, unsigned int uses,
			 enum gpf_cl_arch arch, uint64_t state);

#endif
