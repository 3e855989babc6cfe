// SPDX-License-Identifier: MIT
/* The hooks for programs that come without source, and for the binaries that applications save. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/hash.h>

#include "opencl/image.h"
#include "opencl/program.h"
#include "takeover/start.h"

/* Programs key their caches of binaries on the driver's version. */
#define DRIVER_SUFFIX " gpuprintf " GPF_VERSION "-%08x"
#define SUFFIX_ROOM (sizeof(DRIVER_SUFFIX) + 4)

static uint64_t twin_version(bool takes_stamp)
{
	return gpf_hash_text(GPF_HASH_START, gpf_cl_prelude) + takes_stamp;
}

/* Returns the size of @handle's binary for @device, and copies it to @data unless that is NULL. */
static size_t read_binary(cl_program handle, cl_device_id device, unsigned char *data)
{
	gpf_scoped cl_device_id *devices = NULL;
	cl_uint count = gpf_cl_program_devices(handle, &devices), i = 0;
	unsigned char **wanted = calloc(count + 1, sizeof(*wanted));
	size_t *sizes = calloc(count + 1, sizeof(*sizes)), size = 0;

	while (i < count && devices[i] != device)
		i++;
	if (wanted && sizes &&
	    !CL(clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES, count * sizeof(*sizes), sizes,
		NULL)) {
		wanted[i] = data;
		if (!data || !CL(clGetProgramInfo, handle, CL_PROGRAM_BINARIES,
				 count * sizeof(*wanted), wanted, NULL))
			size = sizes[i];
	}
	free(sizes);
	free(wanted);
	return size;
}

/* Adds to the driver's answer for one device: to *@size if that is given, else to @data. */
static void append_twin(cl_program handle, const struct gpf_cl_twin *twin, size_t *size,
			unsigned char *data)
{
	struct gpf_cl_trailer trailer = { .state = twin->target->device.state,
					  .magic = GPF_CL_MAGIC };
	size_t twin_size = read_binary(twin->program, twin->device, NULL);

	trailer.original_size = read_binary(handle, twin->device, NULL);
	if (!trailer.original_size || !twin_size)
		return;
	if (size) {
		*size += 1 + twin_size + sizeof(trailer);
		return;
	}
	data += trailer.original_size;
	*data++ = 0;
	if (read_binary(twin->program, twin->device, data) == twin_size)
		trailer.version = twin_version(twin->takes_stamp);
	memcpy(data + twin_size, &trailer, sizeof(trailer));
}

static cl_int get_program_info(cl_program handle, cl_program_info name, size_t size, void *value,
			       size_t *size_ret)
{
	cl_int error = CL(clGetProgramInfo, handle, name, size, value, size_ret);
	struct gpf_cl_program *program;
	gpf_scoped cl_device_id *devices = NULL;
	cl_uint count;

	if (error || !value || (name != CL_PROGRAM_BINARY_SIZES && name != CL_PROGRAM_BINARIES))
		return error;
	program = gpf_cl_program_find(handle);
	count = gpf_cl_program_devices(handle, &devices);
	for (cl_uint i = 0; i < count && i < size / sizeof(void *); i++) {
		struct gpf_cl_twin *twin = gpf_cl_twin_find(program, devices[i]);

		/* On other devices the address will differ, and cannot be changed. */
		if (!twin || twin->target->arch == GPF_CL_ARCH_PORTABLE)
			continue;
		if (name == CL_PROGRAM_BINARY_SIZES)
			append_twin(handle, twin, (size_t *)value + i, NULL);
		else if (((unsigned char **)value)[i])
			append_twin(handle, twin, NULL, ((unsigned char **)value)[i]);
	}
	return CL_SUCCESS;
}

static bool load_twin(struct gpf_cl_program *program, cl_context context, cl_device_id device,
		      const unsigned char *data, size_t size)
{
	struct gpf_cl_twin twin = { .device = device };
	struct gpf_cl_trailer trailer;

	if (!gpf_cl_read_trailer(data, size, &trailer))
		return false;
	twin.takes_stamp = trailer.version == twin_version(true);
	if ((!twin.takes_stamp && trailer.version != twin_version(false)) ||
	    !(twin.target = gpf_cl_target_get(context, device)))
		return false;
	size -= trailer.original_size + 1 + sizeof(trailer);
	data += trailer.original_size + 1;
	if (twin.target->arch == GPF_CL_ARCH_PTX || trailer.state == twin.target->device.state)
		twin.program = CL(clCreateProgramWithBinary, context, 1, &device, &size, &data,
				  NULL, NULL);
	gpf_cl_twin_add(program, twin);
	return twin.program;
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
				     const size_t *sizes, const unsigned char **data,
				     cl_int *statuses, cl_int *error)
{
	gpf_scoped size_t *originals =
		count && sizes && data ? calloc(count, sizeof(*originals)) : NULL;
	struct gpf_cl_program *program;
	struct gpf_cl_trailer trailer;
	cl_program handle;

	if (!originals)
		return CL(clCreateProgramWithBinary, context, count, devices, sizes, data, statuses,
			  error);
	for (cl_uint i = 0; i < count; i++)
		originals[i] = gpf_cl_read_trailer(data[i], sizes[i], &trailer) ?
				       trailer.original_size :
				       sizes[i];
	handle = CL(clCreateProgramWithBinary, context, count, devices, originals, data, statuses,
		    error);
	gpf_takeover_scan();
	program = gpf_cl_program_new(handle);
	for (cl_uint i = 0; program && i < count; i++)
		if (!load_twin(program, context, devices[i], data[i], sizes[i]) &&
		    gpf_cl_binary_prints(data[i], originals[i]) && !gpf_cl_leave_to_driver(context))
			gpf_cl_not_captured(
				"a program comes as a binary that cannot print through this gpuprintf. Delete the application's kernel cache, or have it build from source");
	return handle;
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *error)
{
	cl_program handle = CL(clCreateProgramWithIL, context, il, size, error);

	/* A SYCL library may have been loaded since the loader started. */
	gpf_takeover_scan();
	if (handle && gpf_cl_spirv_prints(il, size) && !gpf_cl_leave_to_driver(context))
		gpf_cl_not_captured(
			"a program comes as SPIR-V. Have the application build it from OpenCL C");
	return handle;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	char version[256] = "";

	if (name != CL_DRIVER_VERSION ||
	    CL(clGetDeviceInfo, device, name, sizeof(version) - SUFFIX_ROOM, version, NULL))
		return CL(clGetDeviceInfo, device, name, size, value, size_ret);
	/* A saved twin suits only the prelude that it was built with. */
	snprintf(version + strlen(version), SUFFIX_ROOM, DRIVER_SUFFIX,
		 (uint32_t)twin_version(false));
	/* A buffer that was large enough must stay so. */
	if (value && size <= strlen(version))
		return CL(clGetDeviceInfo, device, name, size, value, size_ret);
	return gpf_cl_answer(version, size, value, size_ret);
}

void gpf_cl_hook_binaries(cl_icd_dispatch *table)
{
	table->clGetDeviceInfo = get_device_info;
	table->clGetProgramInfo = get_program_info;
	table->clCreateProgramWithBinary = create_with_binary;
	table->clCreateProgramWithIL = create_with_il;
}
