// SPDX-License-Identifier: MIT
/*
 * Loading. The program's own image is known by its address and is never read, so it may be
 * anything. Any other is saved as "loaded". DRIVER_REFUSES is "now" or "lazily" to refuse those.
 * DRIVER_VARIABLE names a variable that the program's own image has.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/typed.h>

#include "cubin/driver/driver.h"
#include "cuda/image/door.h"
#include "cuda/image/fatbin.h"
#include "cuda/image/sass.h"

/* The first that is free is taken, so handles come round again at once. */
static struct module modules[16];
static const void *original;

/* Not NVIDIA's: the image or the path that the program is about to load. */
void driver_expect(const void *image)
{
	original = image;
}

static struct gpf_span keep(const void *data)
{
	struct gpf_span image = { data, GPF_UNKNOWN_SIZE };
	gpf_scoped_cubin cubin = { 0 };
	FILE *file = fopen("loaded", "w");

	image = gpf_cubin_open(&cubin, image) ? cubin.image : gpf_fatbin_of(image);
	if (!file || !image.data || !fwrite(image.data, image.size, 1, file) || fclose(file))
		abort();
	image.data = memcpy(allocate(image.size), image.data, image.size);
	return image;
}

static int load(const char *call, struct module **handle, const char *image)
{
	const char *refuses = getenv("DRIVER_REFUSES") ?: "";
	bool is_clock = image != original && image[0] == '.';
	struct module *module = modules;

	while (module->loaded)
		module++;
	if (!is_clock)
		SAY("%s %s\n", call, image == original ? "original" : "changed");
	*module = (struct module){ 0 };
	if (image != original && !is_clock) {
		if (!strcmp(refuses, "now"))
			return failure(call, CUDA_ERROR_INVALID_IMAGE);
		module->lazily_refused = !strcmp(refuses, "lazily");
		module->image = keep(image);
	}
	module->loaded = true;
	*handle = module;
	return 0;
}

#define LOADS(name)                                         \
	int name(struct module **handle, const void *image) \
	{                                                   \
		return load(#name, handle, image);          \
	}

LOADS(cuModuleLoad)
LOADS(cuModuleLoadData)
LOADS(cuModuleLoadDataEx)
LOADS(cuModuleLoadFatBinary)
LOADS(cuLibraryLoadData)
LOADS(cuLibraryLoadFromFile)

int cuModuleUnload(struct module *module)
{
	module->loaded = false;
	return 0;
}

int cuLibraryUnload(struct module *library)
{
	library->loaded = false;
	return 0;
}

static int get(struct function **handle, struct module *module, const char *name,
	       struct context *context)
{
	struct function *function = module->functions;

	if (!module->loaded || module->lazily_refused)
		return FAIL(CUDA_ERROR_INVALID_IMAGE);
	while (function->module &&
	       (function->context != context || strcmp(function->name, name) != 0))
		function++;
	if (!function->module) {
		*function = (struct function){ module, context, "" };
		snprintf(function->name, sizeof(function->name), "%s", name);
	}
	*handle = function;
	return 0;
}

int cuModuleGetFunction(struct function **function, struct module *module, const char *name)
{
	return get(function, module, name, current());
}

int cuLibraryGetKernel(struct function **kernel, struct module *library, const char *name)
{
	return get(kernel, library, name, NULL);
}

int cuKernelGetFunction(struct function **function, struct function *kernel)
{
	if (kernel->context)
		return FAIL(CUDA_ERROR_INVALID_HANDLE);
	return CHECK_CONTEXT() ?: get(function, kernel->module, kernel->name, current());
}

int cuFuncGetModule(struct module **module, struct function *function)
{
	*module = function->module;
	return FAIL(function->context ? 0 : CUDA_ERROR_INVALID_HANDLE);
}

bool open_cubin(struct gpf_cubin *cubin, const struct module *module)
{
	return module->image.data &&
	       gpf_cubin_open(cubin, gpf_choose_code(module->image, current()->arch, false).code);
}

void *find_variable(struct module *module, const char *name, size_t *size)
{
	char **bank = &module->constants[current()->device];
	gpf_scoped_cubin cubin = { 0 };
	Elf64_Sym symbol;

	if (!open_cubin(&cubin, module))
		return NULL;
	symbol = gpf_symbol_at(&cubin, gpf_symbol_find(&cubin, name));
	if (size)
		*size = symbol.st_size;
	if (symbol.st_shndx && !strcmp(name, GPF_TYPED_SYMBOL))
		return &module->typed[current()->device];
	if (strcmp(gpf_section_name(&cubin, symbol.st_shndx), ".nv.constant3") != 0)
		return NULL;
	if (!*bank)
		*bank = allocate(GPF_BANK_SIZE);
	return *bank + symbol.st_value;
}

int cuModuleGetGlobal_v2(void **address, size_t *size, struct module *module, const char *name)
{
	const struct gpf_doors *doors = find_variable(module, GPF_DOORS_SYMBOL, NULL);

	if (!module->image.data && !strcmp(name, getenv("DRIVER_VARIABLE") ?: ""))
		return 0;
	/* A running kernel would hand CUDA's printf a marked format. */
	if (!strcmp(name, GPF_TYPED_SYMBOL) && doors && !doors->first)
		puts("marked while the doors are shut");
	*address = find_variable(module, name, size);
	return FAIL(*address ? 0 : CUDA_ERROR_NOT_FOUND);
}

int cuLinkAddData_v2(void *linker, int type, const void *data, size_t size)
{
	printf("link %zu bytes\n", size);
	return 0;
}

/* The result is whatever the test has put in the file "linked". */
int cuLinkComplete(void *linker, void **cubin, size_t *size)
{
	gpf_scoped_bytes file = gpf_bytes_from_file(open("linked", O_RDONLY));

	if (!file.data)
		return FAIL(CUDA_ERROR_INVALID_IMAGE);
	*cubin = memcpy(allocate(file.size), file.data, file.size);
	*size = file.size;
	return 0;
}

SUCCEEDS(cuLinkCreate_v2)
SUCCEEDS(cuLinkDestroy)
