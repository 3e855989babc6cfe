// SPDX-License-Identifier: MIT
/*
 * Sets the variable (struct gpf_hip_code) of a loaded code object, for sources.c. It asks ROCr, as
 * HIP can list neither kernels nor variables, and has no way to those of a hipLibrary_t.
 */
#include <stdlib.h>
#include <string.h>

#include "hip/gpu.h"

/* What a walk of an executable's symbols finds. */
struct survey {
	uint64_t executable;
	uint64_t agent; /* 0 unless it has the variable */
	uint64_t first, last; /* kernel descriptors */
	bool other_version;
	struct gpf_bytes names; /* as the variable describes them; empty after a failure */
	struct gpf_hip_code value;
	bool failed;
};

static uint64_t number(uint64_t symbol, int attribute)
{
	uint64_t value = 0;

	gpf_hip_runtime()->executable_symbol_get_info(symbol, attribute, &value);
	return value;
}

static bool is_a(uint64_t symbol, uint64_t type)
{
	return number(symbol, GPF_HSA_SYMBOL_TYPE) == type;
}

/* From malloc(). It leaves off a descriptor's ".kd", and what -fgpu-rdc adds to a static name. */
static char *name_of(uint64_t symbol)
{
	char *name = calloc(1, number(symbol, GPF_HSA_SYMBOL_NAME_LENGTH) + 1);

	if (name) {
		gpf_hip_runtime()->executable_symbol_get_info(symbol, GPF_HSA_SYMBOL_NAME, name);
		*strchrnul(name, '.') = '\0';
	}
	return name;
}

static bool is_ours(uint64_t symbol, struct survey *survey)
{
	gpf_scoped char *name = is_a(symbol, GPF_HSA_VARIABLE) ? name_of(symbol) : NULL;

	if (!name || strncmp(name, GPF_STATE_PREFIX, strlen(GPF_STATE_PREFIX)) != 0)
		return false;
	if (strcmp(name, GPF_STATE_SYMBOL) != 0)
		survey->other_version = true;
	return !strcmp(name, GPF_STATE_SYMBOL);
}

static int note_symbol(uint64_t executable, uint64_t symbol, void *data)
{
	struct survey *survey = data;

	(void)executable;
	if (is_a(symbol, GPF_HSA_KERNEL)) {
		uint64_t descriptor = number(symbol, GPF_HSA_SYMBOL_KERNEL_OBJECT);

		survey->first = gpf_clamp(descriptor, 0, survey->first ?: descriptor);
		survey->last = gpf_clamp(descriptor, survey->last, UINT64_MAX);
	} else if (is_ours(symbol, survey)) {
		survey->agent = number(symbol, GPF_HSA_SYMBOL_AGENT);
	}
	return 0;
}

bool gpf_hip_has_variable(uint64_t executable)
{
	struct survey survey = { 0 };

	gpf_hip_runtime()->executable_iterate_symbols(executable, note_symbol, &survey);
	return survey.agent || survey.other_version;
}

static size_t place_of(const struct survey *survey, uint64_t descriptor)
{
	return (descriptor - survey->first) / GPF_HIP_DESCRIPTOR_SIZE;
}

static int add_name(uint64_t executable, uint64_t symbol, void *data)
{
	struct survey *survey = data;
	gpf_scoped char *mangled = is_a(symbol, GPF_HSA_KERNEL) ? name_of(symbol) : NULL;
	gpf_scoped char *name = mangled ? gpf_demangle(mangled, GPF_MAX_KERNEL) : NULL;
	size_t start = survey->names.size, place;

	(void)executable;
	if (name && gpf_bytes_add(&survey->names, name, strlen(name) + 1)) {
		place = place_of(survey, number(symbol, GPF_HSA_SYMBOL_KERNEL_OBJECT));
		((uint32_t *)survey->names.data)[place] =
			(uint32_t)(start - place * sizeof(uint32_t));
	}
	return 0;
}

/* With -fgpu-rdc there is a variable for each source file. */
static int set_variable(uint64_t executable, uint64_t symbol, void *data)
{
	struct survey *survey = data;

	(void)executable;
	if (is_ours(symbol, survey) && number(symbol, GPF_HSA_SYMBOL_AGENT) == survey->agent)
		survey->failed |= gpf_hip_runtime()->memory_copy(
			(void *)number(symbol, GPF_HSA_SYMBOL_VARIABLE_ADDRESS), &survey->value,
			gpf_clamp(number(symbol, GPF_HSA_SYMBOL_VARIABLE_SIZE), 0,
				  sizeof(survey->value)));
	return 0;
}

/* One that another thread is still loading would lose what was written to it. */
static bool is_loaded(uint64_t executable)
{
	int state = 0;

	return executable &&
	       !gpf_hip_runtime()->executable_get_info(executable, GPF_HSA_EXECUTABLE_STATE,
						       &state) &&
	       state == GPF_HSA_FROZEN;
}

static int take_survey(uint64_t executable, void *data)
{
	struct survey *survey = data;

	if (executable != survey->executable || !is_loaded(executable))
		return 0;
	gpf_hip_runtime()->executable_iterate_symbols(executable, note_symbol, survey);
	survey->value.first = survey->first;
	survey->value.count = place_of(survey, survey->last) + 1;
	if (survey->agent &&
	    gpf_bytes_add(&survey->names, NULL, survey->value.count * sizeof(uint32_t)))
		gpf_hip_runtime()->executable_iterate_symbols(executable, add_name, survey);
	return GPF_HSA_BREAK;
}

/* In the survey's executable, or in all if it has none. */
static int set_variables(uint64_t executable, void *data)
{
	struct survey *survey = data;

	if (executable == (survey->executable ?: executable) && is_loaded(executable))
		gpf_hip_runtime()->executable_iterate_symbols(executable, set_variable, survey);
	return 0;
}

static struct gpf_hsa_loader loader(void)
{
	struct gpf_hsa_loader table = { 0 };

	gpf_hip_runtime()->system_get_major_extension_table(GPF_HSA_LOADER, 1, sizeof(table),
							    &table);
	return table;
}

/* Only within this is an executable safe from other threads. @visit must not call HIP. */
static void each_executable(int (*visit)(uint64_t executable, void *data), void *data)
{
	struct gpf_hsa_loader table = loader();

	if (table.iterate_executables)
		table.iterate_executables(visit, data);
}

static int list(uint64_t executable, void *handles)
{
	if (is_loaded(executable))
		gpf_bytes_add(handles, &executable, sizeof(executable));
	return 0;
}

struct gpf_bytes gpf_hip_executables(void)
{
	struct gpf_bytes handles = { 0 };

	each_executable(list, &handles);
	return handles;
}

uint64_t gpf_hip_executable_of(const void *address)
{
	struct gpf_hsa_loader table = loader();
	uint64_t executable;

	return table.query_executable && !table.query_executable(address, &executable) ?
		       executable :
		       0;
}

static bool connect(struct gpf_hip_gpu *gpu, struct survey *survey)
{
	survey->value.writer = gpu->device.state;
	if (survey->names.size)
		survey->value.names = gpf_hip_place(gpu, survey->names.data, survey->names.size);
	/* The lines still arrive, without a kernel's name. */
	if (!survey->value.names)
		survey->value.count = 0;
	each_executable(set_variables, survey);
	if (survey->failed)
		gpf_warn("a kernel on device %d cannot print: its code cannot be written to",
			 (int)gpu->device.unit);
	return !survey->failed;
}

struct gpf_hip_gpu *gpf_hip_connect(int device, uint64_t executable)
{
	struct survey survey = { .executable = executable };
	struct gpf_hip_gpu *gpu;
	bool connected;

	each_executable(take_survey, &survey);
	if (survey.other_version)
		gpf_device_refuse_version();
	gpu = survey.agent ? gpf_hip_gpu(device) : NULL;
	connected = gpu && gpu->agent == survey.agent && connect(gpu, &survey);
	gpf_bytes_free(&survey.names);
	return connected ? gpu : NULL;
}

void gpf_hip_disconnect(uint64_t agent)
{
	each_executable(set_variables, &(struct survey){ .agent = agent });
}
