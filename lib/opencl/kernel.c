// SPDX-License-Identifier: MIT
/* Gives a kernel's twins the same arguments as the kernel, and launches one in its place. */
#include <stdlib.h>
#include <string.h>

#include "opencl/program.h"

struct twin {
	struct gpf_cl_twin *of;
	cl_kernel kernel;
	cl_int error; /* from making it, or from a setting that the original took */
	bool named; /* its name has been looked up */
	uint32_t name; /* as in a stamp */
};

struct kernel {
	struct gpf_cl_object object;
	cl_program program;
	unsigned int ntwins;
	struct twin twins[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is a name */
#define for_each_twin(each, kernel)                                 \
	for (struct twin *each = (kernel) ? (kernel)->twins : NULL; \
	     each && each < (kernel)->twins + (kernel)->ntwins; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void *kernels;

/* A kernel must declare the shared memory that it reaches without an argument: ours too. */
static cl_int declare_memory(const struct twin *twin, const void *pointers, size_t size)
{
	gpf_scoped void **all = malloc(size + sizeof(*all));

	if (!all)
		return CL_OUT_OF_HOST_MEMORY;
	all[0] = twin->of->target->svm;
	if (size)
		memcpy(all + 1, pointers, size);
	return CL(clSetKernelExecInfo, twin->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
		  size + sizeof(*all), all);
}

static struct kernel *new_kernel(cl_kernel handle, cl_program program, unsigned int ntwins)
{
	struct kernel *kernel = calloc(1, sizeof(*kernel) + ntwins * sizeof(struct twin));

	if (!kernel || !gpf_cl_add(&kernels, &kernel->object, handle)) {
		free(kernel);
		return NULL;
	}
	kernel->program = program;
	gpf_cl_program_hold(program);
	return kernel;
}

static struct twin *add_twin(struct kernel *kernel, struct gpf_cl_twin *of)
{
	struct twin *twin = &kernel->twins[kernel->ntwins++];

	twin->of = gpf_cl_twin_hold(of);
	return twin;
}

/* NULL on failure; else free() it. */
static char *name_of(cl_kernel handle)
{
	return CL_QUERY(clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
}

static void make_twins(cl_kernel handle, cl_program program_handle)
{
	struct gpf_cl_program *program = gpf_cl_program_find(program_handle);
	gpf_scoped char *name = program && program->twins ? name_of(handle) : NULL;
	unsigned int count = 0;
	struct kernel *kernel;

	if (!name)
		return;
	for (struct gpf_cl_twin *from = program->twins; from; from = from->next)
		count++;
	kernel = new_kernel(handle, program_handle, count);
	for (struct gpf_cl_twin *from = program->twins; kernel && from; from = from->next) {
		struct twin *twin = add_twin(kernel, from);

		twin->kernel = CL(clCreateKernel, from->program, name, &twin->error);
		if (twin->kernel && twin->of->target->svm)
			twin->error = declare_memory(twin, NULL, 0);
	}
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *error)
{
	cl_kernel handle = CL(clCreateKernel, program, name, error);

	if (handle)
		make_twins(handle, program);
	return handle;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *handles,
			     cl_uint *count_ret)
{
	cl_uint count = 0;
	cl_int error = CL(clCreateKernelsInProgram, program, room, handles, &count);

	if (error)
		return error;
	for (cl_uint i = 0; handles && i < count && i < room; i++)
		make_twins(handles[i], program);
	if (count_ret)
		*count_ret = count;
	return CL_SUCCESS;
}

static cl_kernel clone_kernel(cl_kernel source, cl_int *error)
{
	cl_kernel handle = CL(clCloneKernel, source, error);
	struct kernel *original = handle ? gpf_cl_find(&kernels, source) : NULL;
	struct kernel *kernel =
		original ? new_kernel(handle, original->program, original->ntwins) : NULL;

	if (!kernel)
		return handle;
	for_each_twin(from, original) {
		struct twin *twin = add_twin(kernel, from->of);

		twin->error = from->error;
		if (!twin->error)
			twin->kernel = CL(clCloneKernel, from->kernel, &twin->error);
	}
	return handle;
}

static cl_int retain_kernel(cl_kernel handle)
{
	gpf_cl_hold(&kernels, handle);
	return CL(clRetainKernel, handle);
}

static cl_int release_kernel(cl_kernel handle)
{
	struct kernel *kernel = gpf_cl_put(&kernels, handle);

	for_each_twin(twin, kernel) {
		if (twin->kernel)
			CL(clReleaseKernel, twin->kernel);
		gpf_cl_twin_put(twin->of);
	}
	if (kernel)
		gpf_cl_program_put(kernel->program);
	free(kernel);
	return CL(clReleaseKernel, handle);
}

static cl_int set_arg(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
	cl_int error = CL(clSetKernelArg, handle, index, size, value);
	struct kernel *kernel = error ? NULL : gpf_cl_find(&kernels, handle);

	for_each_twin(twin, kernel)
		if (!twin->error)
			twin->error = CL(clSetKernelArg, twin->kernel, index, size, value);
	return error;
}

static cl_int set_svm_arg(cl_kernel handle, cl_uint index, const void *value)
{
	cl_int error = CL(clSetKernelArgSVMPointer, handle, index, value);
	struct kernel *kernel = error ? NULL : gpf_cl_find(&kernels, handle);

	for_each_twin(twin, kernel)
		if (!twin->error)
			twin->error = CL(clSetKernelArgSVMPointer, twin->kernel, index, value);
	return error;
}

static cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
			    const void *value)
{
	cl_int error = CL(clSetKernelExecInfo, handle, name, size, value);
	struct kernel *kernel = error ? NULL : gpf_cl_find(&kernels, handle);

	for_each_twin(twin, kernel) {
		if (twin->error)
			continue;
		if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS && twin->of->target->svm)
			twin->error = declare_memory(twin, value, size);
		else
			twin->error = CL(clSetKernelExecInfo, twin->kernel, name, size, value);
	}
	return error;
}

/* A program built for a device also runs on its sub-devices. */
static struct twin *twin_for(cl_kernel handle, cl_command_queue queue)
{
	struct kernel *kernel = gpf_cl_find(&kernels, handle);
	cl_device_id device;

	if (!kernel ||
	    CL(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL))
		return NULL;
	do {
		for_each_twin(twin, kernel)
			if (twin->of->device == device)
				return twin;
	} while (!CL(clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id),
		     &device, NULL) &&
		 device);
	return NULL;
}

/* Only kernels that are launched take up room for their names. */
static uint32_t find_name(struct twin *twin)
{
	/* A relay's names are copied by a command, which a callback must not wait for. */
	if (!gpf_acquire(&twin->named) && !(gpf_in_callback && twin->of->target->device.relay)) {
		gpf_scoped char *name = name_of(twin->kernel);

		gpf_release(&twin->name, name ? gpf_cl_name_find(twin->of->target, name) : 0);
		gpf_release(&twin->named, true);
	}
	return gpf_acquire(&twin->name);
}

/* As clEnqueueNDRangeKernel() takes it. */
struct range {
	cl_uint dimensions;
	const size_t *offset, *global, *local;
};

/* Gives @range the stamp of @twin's kernel if it has room for one. It then points into @sizes. */
static void stamp_range(struct range *range, size_t sizes[3][3], struct twin *twin, uint32_t launch)
{
	size_t *offset = sizes[0], *global = sizes[1], *local = sizes[2];
	uint32_t stamp;

	if (!twin->of->takes_stamp || !range->global || !range->dimensions || range->dimensions > 3)
		return;
	for (cl_uint axis = 0; axis < 3; axis++) {
		bool given = axis < range->dimensions;

		offset[axis] = given && range->offset ? range->offset[axis] : 0;
		global[axis] = given ? range->global[axis] : 1;
		local[axis] = given && range->local ? range->local[axis] : 1;
	}
	stamp = GPF_STAMP(launch, find_name(twin), range->dimensions);
	if (offset[2] > GPF_STAMP_MAX_OFFSET(twin->of->target->arch == GPF_CL_ARCH_CPU) ||
	    global[2] > INT32_MAX - stamp - offset[2])
		return;
	offset[2] += stamp;
	*range = (struct range){ 3, offset, global, range->local ? local : NULL };
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
			    const size_t *offset, const size_t *global, const size_t *local,
			    cl_uint nwaits, const cl_event *waits, cl_event *event_ret)
{
	struct twin *twin = twin_for(handle, queue);
	cl_int twin_error = twin ? twin->error : CL_SUCCESS, error;
	struct gpf_cl_launch launch = { 0 };
	cl_event event = NULL;
	bool followed;

	if (twin && dimensions == 3 && offset && GPF_IS_STAMPED(offset[2])) {
		gpf_cl_not_captured(
			"a kernel has a global offset of %zu in z, which gpuprintf uses itself. Use a smaller one",
			offset[2]);
		twin = NULL;
	}
	if (twin && !twin_error && gpf_cl_launch_begin(twin->of->target, queue, &launch)) {
		struct range range = { dimensions, offset, global, local };
		size_t sizes[3][3];

		stamp_range(&range, sizes, twin, launch.number);
		twin_error = gpf_cl_connect(twin->of, queue);
		if (!twin_error)
			twin_error = CL(clEnqueueNDRangeKernel, queue, twin->kernel,
					range.dimensions, range.offset, range.global, range.local,
					nwaits, waits, &launch.event);
		if (launch.event && event_ret) {
			CL(clRetainEvent, launch.event);
			*event_ret = launch.event;
		}
		gpf_cl_launch_end(twin->of->target, &launch);
		if (!twin_error)
			return CL_SUCCESS;
	}
	followed = gpf_cl_native_begin(queue);
	error = CL(clEnqueueNDRangeKernel, queue, handle, dimensions, offset, global, local, nwaits,
		   waits, followed ? &event : event_ret);
	if (followed)
		gpf_cl_native_end(error ? NULL : event, event_ret);
	if (twin_error && !error)
		gpf_cl_not_captured(
			"a kernel does not launch with capture (error %d). Use smaller work-groups, and set its arguments with clSetKernelArg()",
			twin_error);
	return error;
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel handle, cl_uint nwaits,
			   const cl_event *waits, cl_event *event)
{
	const size_t one = 1;

	if (!gpf_cl_find(&kernels, handle))
		return CL(clEnqueueTask, queue, handle, nwaits, waits, event);
	return enqueue_range(queue, handle, 1, NULL, &one, &one, nwaits, waits, event);
}

/* The leading parameters are the same in every revision of cl_khr_command_buffer. */
typedef cl_int (*record_fn)(void *buffer, cl_command_queue queue, const void *properties,
			    cl_kernel kernel, cl_uint dimensions, const size_t *offset,
			    const size_t *global, const size_t *local, cl_uint nwaits,
			    const void *waits, void *point, void *command);

#define RECORD_RANGE "clCommandNDRangeKernelKHR"

/* The layer does not see a command buffer's launch, so that gets the original kernel. */
static cl_int record_range(void *buffer, cl_command_queue queue, const void *properties,
			   cl_kernel handle, cl_uint dimensions, const size_t *offset,
			   const size_t *global, const size_t *local, cl_uint nwaits,
			   const void *waits, void *point, void *command)
{
	cl_platform_id platform = NULL;
	gpf_scoped cl_device_id *devices = NULL;
	cl_program program;
	record_fn record;

	if (!CL(clGetKernelInfo, handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL) &&
	    gpf_cl_program_devices(program, &devices))
		CL(clGetDeviceInfo, devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
		   &platform, NULL);
	record = platform ? CL(clGetExtensionFunctionAddressForPlatform, platform, RECORD_RANGE) :
			    NULL;
	if (!record)
		return CL_INVALID_KERNEL;
	if (gpf_cl_find(&kernels, handle))
		gpf_cl_not_captured(
			"a kernel is in a command buffer. Launch it with clEnqueueNDRangeKernel()");
	return record(buffer, queue, properties, handle, dimensions, offset, global, local, nwaits,
		      waits, point, command);
}

static void *get_function(cl_platform_id platform, const char *name)
{
	void *function = CL(clGetExtensionFunctionAddressForPlatform, platform, name);

	return function && !strcmp(name, RECORD_RANGE) ? (void *)record_range : function;
}

void gpf_cl_hook_kernels(cl_icd_dispatch *table)
{
	table->clGetExtensionFunctionAddressForPlatform = get_function;
	table->clCreateKernel = create_kernel;
	table->clCreateKernelsInProgram = create_kernels;
	table->clCloneKernel = clone_kernel;
	table->clRetainKernel = retain_kernel;
	table->clReleaseKernel = release_kernel;
	table->clSetKernelArg = set_arg;
	table->clSetKernelArgSVMPointer = set_svm_arg;
	table->clSetKernelExecInfo = set_exec_info;
	table->clEnqueueNDRangeKernel = enqueue_range;
	table->clEnqueueTask = enqueue_task;
}
