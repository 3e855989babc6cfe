// SPDX-License-Identifier: MIT
/*
 * neo ze|cl SPIRV STEP...: has Intel's real GPU driver print the calls of neo.cl.
 *
 * The driver must be in the mode in which it writes its commands to a file. It then has a device,
 * but no kernel runs, so this program stores the calls in the printf buffer itself.
 *
 *	FORMAT:VALUE	a call, by its place in neo.cl
 *	wait		launches the kernel with the calls so far, and waits
 *	puts=TEXT	a line of the program's own
 *	sh=COMMAND	runs it
 *
 * $NEO_RELOAD is a library to load and unload first.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_api.h>

#define BUFFER_SIZE (4u << 20)
#define BUFFER_ALIGNMENT (64u << 10)
#define TYPE_INT 3

#define CHECK(call)                                        \
	do {                                               \
		int result = (int)(call);                  \
                                                           \
		if (result)                                \
			errx(1, "%s: %#x", #call, result); \
	} while (0)

static uint8_t code[1 << 16];
static size_t code_size;
/* As the buffer has them, after the word that counts its bytes. */
static uint32_t calls[3 * 256];
static size_t words;

static _Atomic uintptr_t new_buffer;

/*
 * The driver gives the buffer's address only to the GPU, but it gets the memory here, and nothing
 * else has that size.
 */
__attribute__((visibility("default"))) void *malloc(size_t size)
{
	void *memory = calloc(1, size);

	if (size == BUFFER_SIZE + BUFFER_ALIGNMENT)
		new_buffer = (uintptr_t)memory;
	return memory;
}

static uint32_t *find_buffer(void)
{
	uintptr_t memory = atomic_exchange(&new_buffer, 0);
	uint32_t *buffer = (uint32_t *)(memory + BUFFER_ALIGNMENT - memory % BUFFER_ALIGNMENT);

	/* An empty one counts the bytes of its first word. */
	if (!memory || *buffer != sizeof(*buffer))
		errx(1, "there is no new printf buffer");
	return buffer;
}

static void store_calls(uint32_t *buffer)
{
	memcpy(buffer + 1, calls, words * sizeof(*calls));
	*buffer += (uint32_t)(words * sizeof(*calls));
	words = 0;
}

static ze_command_queue_handle_t ze_queue;
static ze_command_list_handle_t ze_list;
static uint32_t *ze_buffer;

static void start_ze(void)
{
	ze_module_desc_t description = { .format = ZE_MODULE_FORMAT_IL_SPIRV,
					 .inputSize = code_size,
					 .pInputModule = code };
	ze_context_handle_t context;
	ze_driver_handle_t driver;
	ze_device_handle_t device;
	ze_module_handle_t module;
	ze_kernel_handle_t kernel;
	uint32_t count = 1;

	CHECK(zeInit(0));
	CHECK(zeDriverGet(&count, &driver));
	CHECK(zeDeviceGet(driver, &count, &device));
	CHECK(zeContextCreate(driver, &(ze_context_desc_t){ 0 }, &context));
	CHECK(zeModuleCreate(context, device, &description, &module, NULL));
	CHECK(zeKernelCreate(module, &(ze_kernel_desc_t){ .pKernelName = "talk" }, &kernel));
	CHECK(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){ 0 }, &ze_queue));
	CHECK(zeCommandListCreate(context, device, &(ze_command_list_desc_t){ 0 }, &ze_list));
	CHECK(zeCommandListAppendLaunchKernel(ze_list, kernel, &(ze_group_count_t){ 1, 1, 1 }, NULL,
					      0, NULL));
	CHECK(zeCommandListClose(ze_list));
	ze_buffer = find_buffer();
}

static void run_ze(void)
{
	CHECK(zeCommandQueueExecuteCommandLists(ze_queue, 1, &ze_list, NULL));
	store_calls(ze_buffer);
	CHECK(zeCommandQueueSynchronize(ze_queue, UINT64_MAX));
}

static cl_context cl_owner;
static cl_command_queue cl_queue;
static cl_kernel cl_talk;

static void start_cl(void)
{
	cl_platform_id platform;
	cl_device_id device;
	cl_program program;
	cl_int error;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
	cl_owner = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	CHECK(error);
	cl_queue = clCreateCommandQueueWithProperties(cl_owner, device, NULL, &error);
	CHECK(error);
	program = clCreateProgramWithIL(cl_owner, code, code_size, &error);
	CHECK(error);
	CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	cl_talk = clCreateKernel(program, "talk", &error);
	CHECK(error);
}

/* The driver prints within the launch, unless that has to wait for something. */
static void run_cl(void)
{
	cl_event gate = clCreateUserEvent(cl_owner, NULL);
	size_t one = 1;

	CHECK(clEnqueueNDRangeKernel(cl_queue, cl_talk, 1, NULL, &one, NULL, 1, &gate, NULL));
	store_calls(find_buffer());
	CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
	CHECK(clFinish(cl_queue));
}

static void add_call(const char *step)
{
	char *value;

	if (words == sizeof(calls) / sizeof(*calls))
		errx(1, "too many calls");
	calls[words++] = (uint32_t)strtoul(step, &value, 10);
	if (*value != ':')
		errx(1, "no such step: %s", step);
	calls[words++] = TYPE_INT;
	calls[words++] = (uint32_t)strtoul(value + 1, NULL, 10);
}

static void load_and_unload(const char *name)
{
	void *library = dlopen(name, RTLD_LAZY);

	if (!library || dlclose(library))
		errx(1, "%s", dlerror());
}

int main(int argc, char **argv)
{
	FILE *file = argc > 2 ? fopen(argv[2], "re") : NULL;
	int is_ze = file && !strcmp(argv[1], "ze");

	if (!file)
		errx(1, "usage: neo ze|cl SPIRV STEP...");
	code_size = fread(code, 1, sizeof(code), file);
	fclose(file);
	if (getenv("NEO_RELOAD"))
		load_and_unload(getenv("NEO_RELOAD"));
	(is_ze ? start_ze : start_cl)();
	for (char **step = argv + 3; *step; step++) {
		if (!strcmp(*step, "wait"))
			(is_ze ? run_ze : run_cl)();
		else if (!strncmp(*step, "puts=", 5))
			puts(*step + 5);
		else if (!strncmp(*step, "sh=", 3))
			CHECK(system(*step + 3));
		else
			add_call(*step);
	}
	return 0;
}
