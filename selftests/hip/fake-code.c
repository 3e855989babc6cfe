// SPDX-License-Identifier: MIT
/* Modules and launches. Each device loads a copy of a module when it is first used. */
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/util.h"
#include "hip/fake.h"

struct ihipModule_t {
	const Elf64_Ehdr *image;
	void *loaded[DEVICES];
};

static struct symbol {
	const void *host;
	const char *name;
	hipModule_t module;
} symbols[64];

static __thread struct {
	dim3 grid, block;
	hipStream_t stream;
} configured;

/* What the compiler's own code calls. */
hipModule_t __hipRegisterFatBinary(void *const *wrapper);
void __hipUnregisterFatBinary(hipModule_t module);
void __hipRegisterFunction(hipModule_t module, const void *host, const char *name);
void __hipRegisterVar(hipModule_t module, const void *host, const char *name);

static hipModule_t new_module(const void *image)
{
	hipModule_t module = calloc(1, sizeof(*module));

	module->image = image;
	return module;
}

static void *address_of(hipModule_t module, int device, const char *name)
{
	const Elf64_Ehdr *image = module->image;
	ssize_t size = (ssize_t)(image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr));

	pthread_mutex_lock(&fake_lock);
	if (!module->loaded[device]) {
		/* Left open, so that no other copy gets its name. */
		int fd = memfd_create("code", MFD_CLOEXEC);
		char path[32];

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		fake_require(write(fd, image, size) == size, "cannot copy a code object");
		module->loaded[device] = dlopen(path, RTLD_NOW);
		fake_require(module->loaded[device], dlerror());
	}
	pthread_mutex_unlock(&fake_lock);
	return dlsym(module->loaded[device], name);
}

static struct symbol *find(const void *host)
{
	for (struct symbol *symbol = symbols; symbol < symbols + GPF_ARRAY_SIZE(symbols); symbol++)
		if (symbol->host == host)
			return symbol;
	fake_require(false, "a symbol that is not registered");
	return NULL;
}

hipModule_t __hipRegisterFatBinary(void *const *wrapper)
{
	return new_module(wrapper[1]);
}

void __hipUnregisterFatBinary(hipModule_t module)
{
	for (size_t i = 0; i < GPF_ARRAY_SIZE(symbols); i++)
		if (symbols[i].module == module)
			symbols[i] = (struct symbol){ 0 };
	free(module);
}

void __hipRegisterFunction(hipModule_t module, const void *host, const char *name)
{
	*find(NULL) = (struct symbol){ host, name, module };
}

void __hipRegisterVar(hipModule_t module, const void *host, const char *name)
{
	*find(NULL) = (struct symbol){ host, name, module };
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *size, hipModule_t module,
			      const char *name)
{
	ENTER();
	*address = address_of(module, fake_device, name);
	*size = 8;
	if (*address)
		fake_add_device_memory(*address, *size, fake_device);
	return fake_return(*address ? hipSuccess : hipErrorNotFound);
}

hipError_t hipGetSymbolAddress(void **address, const void *host)
{
	size_t size;

	ENTER();
	return hipModuleGetGlobal(address, &size, find(host)->module, find(host)->name);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
	*module = new_module(image);
	return fake_return(hipSuccess);
}

hipError_t hipModuleUnload(hipModule_t module)
{
	free(module);
	return fake_return(hipSuccess);
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
{
	*function = address_of(module, fake_device, name);
	return fake_return(*function ? hipSuccess : hipErrorNotFound);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned int grid_x, unsigned int grid_y,
				 unsigned int grid_z, unsigned int x, unsigned int y,
				 unsigned int z, unsigned int shared, hipStream_t stream,
				 void **args, void **extra)
{
	struct command *command;

	fake_require(function && !shared && !extra, "a launch that is not faked");
	if (x * y * z > 1024)
		return fake_return(hipErrorInvalidConfiguration);
	stream = fake_stream(stream);
	command = calloc(1, sizeof(*command));
	command->launch = (struct wave_launch){ .width = stream->device ? 32 : 64,
						.grid = { grid_x, grid_y, grid_z },
						.block = { x, y, z },
						.lockstep = true };
	command->kernel = (void (*)(uint64_t, uint64_t))function;
	memcpy(&command->args[0], args[0], 8);
	memcpy(&command->args[1], args[1], 8);
	fake_submit(stream, command);
	return fake_return(hipSuccess);
}

hipError_t hipLaunchKernel(const void *host, dim3 grid, dim3 block, void **args, size_t shared,
			   hipStream_t stream)
{
	void *kernel =
		address_of(find(host)->module, fake_stream(stream)->device, find(host)->name);

	return hipModuleLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
				     shared, stream, args, NULL);
}

hipError_t hipLaunchKernel_spt(const void *host, dim3 grid, dim3 block, void **args, size_t shared,
			       hipStream_t stream)
{
	return hipLaunchKernel(host, grid, block, args, shared, stream ?: hipStreamPerThread);
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, hipStream_t stream)
{
	fake_require(!shared, "a launch that is not faked");
	configured.grid = grid;
	configured.block = block;
	configured.stream = stream;
	return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, hipStream_t *stream)
{
	*grid = configured.grid;
	*block = configured.block;
	*shared = 0;
	*stream = configured.stream;
	return hipSuccess;
}
