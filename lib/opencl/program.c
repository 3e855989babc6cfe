// SPDX-License-Identifier: MIT
/* Builds, compiles and links each program as the application asked, and then its twins. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/program.h"

/* In the original, which must build too, each of our calls is a printf. */
#define AS_PRINTF                                                                            \
	" -DGPUPRINTF_H -Dgpuprintf=printf -Dgpuprintf_debug=printf -Dgpuprintf_info=printf" \
	" -Dgpuprintf_warn=printf -Dgpuprintf_error=printf"
/* Only where needed, since not every driver may take such an option. */
#define AT_AS_PRINTF " -Dgpuprintf_at(level,rest...)=printf(rest)"

typedef void (*notify_fn)(cl_program program, void *data);

struct build {
	cl_uint ndevices;
	const cl_device_id *devices;
	const char *options;
	const struct gpf_cl_headers *headers; /* NULL unless it only compiles */
	notify_fn notify;
	void *data;
};

static void *programs;

struct gpf_cl_program *gpf_cl_program_new(cl_program handle)
{
	struct gpf_cl_program *program = handle ? calloc(1, sizeof(*program)) : NULL;

	if (program && !gpf_cl_add(&programs, &program->object, handle)) {
		free(program);
		return NULL;
	}
	return program;
}

struct gpf_cl_program *gpf_cl_program_find(cl_program handle)
{
	return gpf_cl_find(&programs, handle);
}

struct gpf_cl_twin *gpf_cl_twin_find(struct gpf_cl_program *program, cl_device_id device)
{
	struct gpf_cl_twin *twin = program ? program->twins : NULL;

	while (twin && twin->device != device)
		twin = twin->next;
	return twin;
}

static void release_twin(struct gpf_cl_twin *twin)
{
	gpf_cl_disconnect(twin);
	if (twin->program)
		CL(clReleaseProgram, twin->program);
	gpf_cl_target_put(twin->target);
}

void gpf_cl_twin_add(struct gpf_cl_program *program, struct gpf_cl_twin twin)
{
	struct gpf_cl_twin *copy = twin.program ? malloc(sizeof(*copy)) : NULL;

	twin.next = program->twins;
	twin.refs = 1;
	if (copy)
		program->twins = memcpy(copy, &twin, sizeof(twin));
	else
		release_twin(&twin);
}

struct gpf_cl_twin *gpf_cl_twin_hold(struct gpf_cl_twin *twin)
{
	__atomic_add_fetch(&twin->refs, 1, __ATOMIC_RELAXED);
	return twin;
}

void gpf_cl_twin_put(struct gpf_cl_twin *twin)
{
	if (__atomic_sub_fetch(&twin->refs, 1, __ATOMIC_ACQ_REL))
		return;
	release_twin(twin);
	free(twin);
}

static void remove_twin(struct gpf_cl_program *program, struct gpf_cl_twin *twin)
{
	struct gpf_cl_twin **link = &program->twins;

	if (!twin)
		return;
	while (*link != twin)
		link = &(*link)->next;
	*link = twin->next;
	gpf_cl_twin_put(twin);
}

void gpf_cl_program_hold(cl_program handle)
{
	gpf_cl_hold(&programs, handle);
}

void gpf_cl_program_put(cl_program handle)
{
	struct gpf_cl_program *program = gpf_cl_put(&programs, handle);

	if (!program)
		return;
	while (program->twins)
		remove_twin(program, program->twins);
	free(program->options);
	free(program);
}

cl_uint gpf_cl_program_devices(cl_program handle, cl_device_id **devices)
{
	size_t size = 0;

	CL(clGetProgramInfo, handle, CL_PROGRAM_DEVICES, 0, NULL, &size);
	*devices = size ? malloc(size) : NULL;
	if (!*devices || CL(clGetProgramInfo, handle, CL_PROGRAM_DEVICES, size, *devices, NULL))
		return 0;
	return (cl_uint)(size / sizeof(cl_device_id));
}

static bool is_for(const struct build *build, cl_device_id device)
{
	for (cl_uint i = 0; i < build->ndevices; i++)
		if (build->devices[i] == device)
			return true;
	return !build->ndevices;
}

static void explain_failure(cl_program twin, cl_device_id device, cl_int error)
{
	gpf_scoped char *log =
		twin ? CL_QUERY(clGetProgramBuildInfo, twin, device, CL_PROGRAM_BUILD_LOG) : NULL;
	const char *line = log ? strcasestr(log, "error") : NULL;

	while (line && line > log && line[-1] != '\n')
		line--;
	if (!line)
		line = "no log";
	gpf_cl_not_captured(
		"a program does not build with printf as a macro (error %d, %.*s). Use printf only in calls, with at most 64 arguments, and put any braces in them in parentheses",
		error, (int)strcspn(line, "\n"), line);
}

/* The layer calls the application back itself, once the twins are there. */
static cl_int run_build(cl_program handle, const struct build *build)
{
	const struct gpf_cl_headers *headers = build->headers;
	void *data = build->notify ? NULL : build->data;

	if (!headers)
		return CL(clBuildProgram, handle, build->ndevices, build->devices, build->options,
			  NULL, data);
	return CL(clCompileProgram, handle, build->ndevices, build->devices, build->options,
		  headers->count, headers->programs, headers->names, NULL, data);
}

static cl_int build_for(cl_program twin, cl_device_id device, const struct build *build)
{
	struct build one = { 1, &device, build->options, build->headers, NULL, NULL };

	return run_build(twin, &one);
}

static void keep_if_built(struct gpf_cl_program *program, struct gpf_cl_twin twin, cl_int error)
{
	if (!error) {
		gpf_cl_twin_add(program, twin);
		return;
	}
	explain_failure(twin.program, twin.device, error);
	release_twin(&twin);
}

static void build_twin(struct gpf_cl_program *program, cl_device_id device,
		       const struct build *build, const char *source, unsigned int uses)
{
	struct gpf_cl_twin twin = { .device = device,
				    .takes_stamp = !(uses & GPF_CL_REFUSES_STAMP) };
	cl_int error = CL_OUT_OF_HOST_MEMORY;
	gpf_scoped char *text = NULL;
	cl_context context;

	if (CL(clGetProgramInfo, (cl_program)program->object.handle, CL_PROGRAM_CONTEXT,
	       sizeof(cl_context), &context, NULL) ||
	    !(twin.target = gpf_cl_target_get(context, device)))
		return;
	text = gpf_cl_twin_source(source, build->options ?: "", uses, twin.target->arch,
				  twin.target->device.state);
	if (text)
		twin.program = CL(clCreateProgramWithSource, context, 1, (const char **)&text, NULL,
				  &error);
	keep_if_built(program, twin, twin.program ? build_for(twin.program, device, build) : error);
}

static void build_twins(struct gpf_cl_program *program, const struct build *build,
			const char *source, unsigned int uses)
{
	gpf_scoped cl_device_id *devices = NULL;
	cl_uint count = gpf_cl_program_devices((cl_program)program->object.handle, &devices);

	for (cl_uint i = 0; i < count; i++) {
		struct gpf_cl_twin *twin = gpf_cl_twin_find(program, devices[i]);
		cl_int error;

		if (!is_for(build, devices[i]))
			continue;
		if (twin && !program->from_source) {
			gpf_cl_disconnect(twin);
			error = build_for(twin->program, devices[i], build);
			if (!error)
				continue;
			explain_failure(twin->program, devices[i], error);
		}
		remove_twin(program, twin);
		if (uses & GPF_CL_PRINTS)
			build_twin(program, devices[i], build, source, uses);
	}
}

static cl_int build_both(struct gpf_cl_program *program, const struct build *build)
{
	cl_program handle = (cl_program)program->object.handle;
	const char *options = build->options ? build->options : "";
	gpf_scoped char *source = program->from_source ? gpf_cl_source(handle) : NULL;
	unsigned int uses = source ? gpf_cl_uses(source, options, build->headers) : 0;
	struct build original = *build;
	gpf_scoped char *longer = NULL;
	cl_int error;

	if (uses & GPF_CL_USES_GPUPRINTF && asprintf(&longer, "%s" AS_PRINTF "%s", options,
						     uses & GPF_CL_USES_AT ? AT_AS_PRINTF : "") < 0)
		return CL_OUT_OF_HOST_MEMORY;
	if (longer)
		original.options = longer;
	error = run_build(handle, &original);
	/* printf is a macro in the twin, so it would compile different code. */
	if (!error && uses & GPF_CL_TESTS_MACRO) {
		gpf_cl_not_captured(
			"a program asks whether printf is a macro. Have it only call printf");
		uses &= ~GPF_CL_PRINTS;
	}
	program->takes_stamp = source && !(uses & GPF_CL_SEES_STAMP);
	if (!error)
		build_twins(program, build, source, uses);
	if (!error || error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE) {
		free(program->options);
		program->options = longer ? strdup(options) : NULL;
		if (build->notify)
			build->notify(handle, build->data);
	}
	return error;
}

static cl_int build_program(cl_program handle, cl_uint ndevices, const cl_device_id *devices,
			    const char *options, notify_fn notify, void *data)
{
	struct build build = { ndevices, devices, options, NULL, notify, data };
	struct gpf_cl_program *program = gpf_cl_program_find(handle);

	if (!program)
		return CL(clBuildProgram, handle, ndevices, devices, options, notify, data);
	return build_both(program, &build);
}

static cl_int compile_program(cl_program handle, cl_uint ndevices, const cl_device_id *devices,
			      const char *options, cl_uint nheaders, const cl_program *sources,
			      const char **names, notify_fn notify, void *data)
{
	struct gpf_cl_headers headers = { nheaders, sources, names };
	struct build build = { ndevices, devices, options, &headers, notify, data };
	struct gpf_cl_program *program = gpf_cl_program_find(handle);

	if (!program || (nheaders && (!sources || !names)))
		return CL(clCompileProgram, handle, ndevices, devices, options, nheaders, sources,
			  names, notify, data);
	return build_both(program, &build);
}

/* No function's signature differs in a twin, so inputs that have none link as they are. */
static void link_twin(struct gpf_cl_program *program, cl_context context, cl_device_id device,
		      const char *options, cl_uint ninputs, const cl_program *inputs)
{
	cl_program *twins = calloc(ninputs, sizeof(cl_program));
	struct gpf_cl_twin linked = { .device = device, .takes_stamp = true };
	cl_int error;

	for (cl_uint i = 0; twins && i < ninputs; i++) {
		struct gpf_cl_program *input = gpf_cl_program_find(inputs[i]);
		struct gpf_cl_twin *twin = gpf_cl_twin_find(input, device);

		linked.takes_stamp &= twin ? twin->takes_stamp : input && input->takes_stamp;
		twins[i] = twin ? twin->program : inputs[i];
		if (twin)
			linked.target = twin->target;
	}
	if (linked.target) {
		gpf_cl_target_hold(linked.target);
		linked.program = CL(clLinkProgram, context, 1, &device, options, ninputs, twins,
				    NULL, NULL, &error);
		keep_if_built(program, linked, error);
	}
	free(twins);
}

static bool all_take_stamp(cl_uint count, const cl_program *handles)
{
	for (cl_uint i = 0; i < count; i++) {
		const struct gpf_cl_program *program = gpf_cl_program_find(handles[i]);

		if (!program || !program->takes_stamp)
			return false;
	}
	return true;
}

static cl_program link_program(cl_context context, cl_uint ndevices, const cl_device_id *devices,
			       const char *options, cl_uint ninputs, const cl_program *inputs,
			       notify_fn notify, void *data, cl_int *error_ret)
{
	struct build build = { .ndevices = ndevices, .devices = devices };
	struct gpf_cl_program *program;
	gpf_scoped cl_device_id *all = NULL;
	cl_program handle;
	cl_uint count;
	cl_int error;

	handle = CL(clLinkProgram, context, ndevices, devices, options, ninputs, inputs, NULL,
		    notify ? NULL : data, &error);
	program = error ? NULL : gpf_cl_program_new(handle);
	if (program)
		program->takes_stamp = all_take_stamp(ninputs, inputs);
	count = program ? gpf_cl_program_devices(handle, &all) : 0;
	for (cl_uint i = 0; i < count; i++)
		if (is_for(&build, all[i]))
			link_twin(program, context, all[i], options, ninputs, inputs);
	if (notify && (!error || error == CL_LINK_PROGRAM_FAILURE))
		notify(handle, data);
	if (error_ret)
		*error_ret = error;
	return handle;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
				     const size_t *lengths, cl_int *error)
{
	cl_program handle = CL(clCreateProgramWithSource, context, count, strings, lengths, error);
	struct gpf_cl_program *program = gpf_cl_program_new(handle);

	if (program)
		program->from_source = true;
	return handle;
}

static cl_int get_build_info(cl_program handle, cl_device_id device, cl_program_build_info name,
			     size_t size, void *value, size_t *size_ret)
{
	struct gpf_cl_program *program = gpf_cl_program_find(handle);
	size_t unused;

	if (name == CL_PROGRAM_BUILD_OPTIONS && program && program->options &&
	    !CL(clGetProgramBuildInfo, handle, device, name, 0, NULL, &unused))
		return gpf_cl_answer(program->options, size, value, size_ret);
	return CL(clGetProgramBuildInfo, handle, device, name, size, value, size_ret);
}

static cl_int retain_program(cl_program handle)
{
	gpf_cl_program_hold(handle);
	return CL(clRetainProgram, handle);
}

static cl_int release_program(cl_program handle)
{
	gpf_cl_program_put(handle);
	return CL(clReleaseProgram, handle);
}

void gpf_cl_hook_programs(cl_icd_dispatch *table)
{
	table->clCreateProgramWithSource = create_with_source;
	table->clBuildProgram = build_program;
	table->clCompileProgram = compile_program;
	table->clLinkProgram = link_program;
	table->clGetProgramBuildInfo = get_build_info;
	table->clRetainProgram = retain_program;
	table->clReleaseProgram = release_program;
}
