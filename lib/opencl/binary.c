// SPDX-License-Identifier: MIT
/*
 * Programs that come without source. A binary that the application saves is
 *
 *	the original's binary, a NUL, the twin's binary, struct trailer
 *
 * The drivers in question ignore what follows their own, so an uncaptured run
 * loads the original, and a captured run both.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/hash.h>

#include "opencl/program.h"

#define MAGIC "gpftwin"

#define SPIRV_MAGIC 0x07230203
#define SPIRV_HEADER_WORDS 5
#define SPIRV_OP_EXT_INST 12
#define OPENCL_STD_PRINTF 184

struct trailer {
	uint64_t original_size;
	uint64_t state; /* the address that the twin was built for */
	uint64_t version; /* a hash of the prelude */
	char magic[8];
};

struct binary {
	unsigned char *data;
	size_t size;
};

static uint64_t prelude_version(void)
{
	return gpf_hash_text(GPF_HASH_START, gpf_cl_prelude);
}

/* Returns the size of @handle's binary for @device, and copies it to @data unless that is NULL. */
static size_t read_binary(cl_program handle, cl_device_id device, unsigned char *data)
{
	cl_device_id *devices;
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
	free(devices);
	return size;
}

/* Adds to the driver's answer for one device: to *@size if that is given, else to @data. */
static void append_twin(cl_program handle, const struct gpf_cl_twin *twin, size_t *size,
			unsigned char *data)
{
	struct trailer trailer = { .state = twin->target->state, .magic = MAGIC };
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
		trailer.version = prelude_version();
	memcpy(data + twin_size, &trailer, sizeof(trailer));
}

static cl_int get_program_info(cl_program handle, cl_program_info name, size_t size, void *value,
			       size_t *size_ret)
{
	cl_int error = CL(clGetProgramInfo, handle, name, size, value, size_ret);
	struct gpf_cl_program *program;
	cl_device_id *devices;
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
	free(devices);
	return CL_SUCCESS;
}

static bool read_trailer(const unsigned char *data, size_t size, struct trailer *trailer)
{
	if (!data || size <= sizeof(*trailer) + 1)
		return false;
	memcpy(trailer, data + size - sizeof(*trailer), sizeof(*trailer));
	return !memcmp(trailer->magic, MAGIC, sizeof(MAGIC)) && trailer->original_size &&
	       trailer->original_size < size - sizeof(*trailer) - 1;
}

/* Returns whether @ptx named the old address. */
static bool move_state(struct binary *ptx, uint64_t from, uint64_t to)
{
	unsigned char *at = ptx->data, *end = at + ptx->size;
	char old[32], new[32];
	size_t length = (size_t)snprintf(old, sizeof(old), GPF_CL_STATE_FORMAT, from);
	bool found = false;

	snprintf(new, sizeof(new), GPF_CL_STATE_FORMAT, to);
	for (; (at = memmem(at, (size_t)(end - at), old, length)); found = true)
		at = mempcpy(at, new, length);
	return found;
}

static bool load_twin(struct gpf_cl_program *program, cl_context context, cl_device_id device,
		      const unsigned char *data, size_t size)
{
	struct gpf_cl_target *target;
	struct trailer trailer;
	cl_program twin = NULL;
	struct binary copy;

	if (!read_trailer(data, size, &trailer) || trailer.version != prelude_version())
		return false;
	target = gpf_cl_target_get(context, device);
	if (!target)
		return false;
	copy.size = size - sizeof(trailer) - trailer.original_size - 1;
	copy.data = malloc(copy.size);
	if (copy.data) {
		memcpy(copy.data, data + trailer.original_size + 1, copy.size);
		if (trailer.state == target->state ||
		    (target->arch == GPF_CL_ARCH_PTX &&
		     move_state(&copy, trailer.state, target->state)))
			twin = CL(clCreateProgramWithBinary, context, 1, &device, &copy.size,
				  (const unsigned char **)&copy.data, NULL, NULL);
		free(copy.data);
	}
	if (twin)
		gpf_cl_twin_add(program, device, twin, target);
	else
		gpf_cl_target_put(target);
	return twin;
}

/* What printf leaves in the binaries of NVIDIA, PoCL, AMD and Intel. */
static bool binary_prints(const unsigned char *data, size_t size)
{
	static const char *const marks[] = { "vprintf", "pocl_printf_format", "amdhsa.printf",
					     " printf_buffer" };

	for (size_t i = 0; i < GPF_ARRAY_SIZE(marks); i++)
		if (memmem(data, size, marks[i], strlen(marks[i])))
			return true;
	return false;
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
				     const size_t *sizes, const unsigned char **data,
				     cl_int *statuses, cl_int *error)
{
	size_t *originals = count && sizes && data ? calloc(count, sizeof(*originals)) : NULL;
	struct gpf_cl_program *program;
	struct trailer trailer;
	cl_program handle;

	if (!originals)
		return CL(clCreateProgramWithBinary, context, count, devices, sizes, data, statuses,
			  error);
	for (cl_uint i = 0; i < count; i++)
		originals[i] = read_trailer(data[i], sizes[i], &trailer) ? trailer.original_size :
									   sizes[i];
	handle = CL(clCreateProgramWithBinary, context, count, devices, originals, data, statuses,
		    error);
	program = gpf_cl_program_new(handle);
	for (cl_uint i = 0; program && i < count; i++)
		if (!load_twin(program, context, devices[i], data[i], sizes[i]) &&
		    binary_prints(data[i], originals[i]))
			gpf_cl_not_captured(
				"a program comes as a binary that cannot print through this gpuprintf. Delete the application's kernel cache, or have it build from source");
	free(originals);
	return handle;
}

static bool spirv_prints(const unsigned char *data, size_t size)
{
	size_t at = SPIRV_HEADER_WORDS * sizeof(uint32_t);
	uint32_t words[5];

	if (size < at || (memcpy(words, data, sizeof(words)), words[0] != SPIRV_MAGIC))
		return false;
	for (; at + sizeof(words) <= size; at += (words[0] >> 16) * sizeof(uint32_t)) {
		memcpy(words, data + at, sizeof(words));
		if (!(words[0] >> 16))
			break;
		if ((words[0] & 0xffff) == SPIRV_OP_EXT_INST && words[4] == OPENCL_STD_PRINTF)
			return true;
	}
	return false;
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *error)
{
	cl_program handle = CL(clCreateProgramWithIL, context, il, size, error);

	if (handle && spirv_prints(il, size))
		gpf_cl_not_captured(
			"a program comes as SPIR-V. Have the application build it from OpenCL C");
	return handle;
}

void gpf_cl_hook_binaries(cl_icd_dispatch *table)
{
	table->clGetProgramInfo = get_program_info;
	table->clCreateProgramWithBinary = create_with_binary;
	table->clCreateProgramWithIL = create_with_il;
}
