// SPDX-License-Identifier: MIT
/* A program for the stand-in driver. Each argument is a step, NAME or NAME=VALUE: see step(). */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cuda/names.h"

/* Integers and pointers are passed alike with or without a prototype. */
#define DECLARE(name) int name(const void *first, ...);
GPF_CUDA_HOOKED(DECLARE)
DECLARE(cuDevicePrimaryCtxRetain)
DECLARE(cuCtxSetCurrent)
DECLARE(cuStreamEndCapture)
void driver_expect(const void *image);
void driver_fault(int error);
void driver_hold(bool hold);
void driver_list_calls(bool list);
unsigned int driver_queries(void);
/* Only if the program is linked with libgpuprintf. */
__attribute__((weak)) void gpuprintf_cuda_init(const void *caller);
__attribute__((weak)) void gpuprintf_cuda_capture(void);
__attribute__((weak)) int gpuprintf_print(int level, const char *file, unsigned int line,
					  int constant, const char *format, ...);

#define IS(text) (!strcmp(name, text))
#define CU_JIT_INFO_LOG_BUFFER 3

static const char *path;
static char *image;
static size_t image_size;
static void *module, *function, *stream;
static bool is_library;
static long device;
static int keys[8], options;
static void *values[8];
static char info_log[256];

/* The last of its @size bytes is right before a page that cannot be read. */
static char *at_edge(const void *data, size_t size)
{
	size_t page = (size_t)getpagesize(), room = (size + page - 1) / page * page;
	char *map =
		mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED || mprotect(map + room, page, PROT_NONE))
		err(2, "mmap");
	return memcpy(map + room - size, data, size);
}

/* With @terminator 1, a NUL follows it. */
static void read_image(const char *file, size_t terminator)
{
	static char bytes[1 << 20];
	int fd = open(file, O_RDONLY);
	ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof(bytes) - 1);

	if (size < 0)
		err(2, "%s", file);
	close(fd);
	bytes[size] = '\0';
	path = file;
	image_size = (size_t)size + terminator;
	image = at_edge(bytes, image_size);
}

/* As the CUDA runtime does. With @parts, as it does for -rdc, the image being its own part. */
static void wrap(bool parts)
{
	static const void *list[2];
	const uint64_t wrapper[] = { (1ull + parts) << 32 | 0x466243b1, (uintptr_t)image,
				     parts ? (uintptr_t)list : 0 };

	list[0] = image;
	image = at_edge(wrapper, sizeof(wrapper));
}

static int load(const char *name)
{
	is_library = strstr(name, "Library");
	driver_expect(IS("cuModuleLoad") || IS("cuLibraryLoadFromFile") ? path : image);
	if (IS("cuModuleLoad"))
		return cuModuleLoad(&module, path);
	if (IS("cuModuleLoadData"))
		return cuModuleLoadData(&module, image);
	if (IS("cuModuleLoadDataEx"))
		return cuModuleLoadDataEx(&module, image, options, keys, values);
	if (IS("cuModuleLoadFatBinary"))
		return cuModuleLoadFatBinary(&module, image);
	if (IS("cuLibraryLoadData"))
		return cuLibraryLoadData(&module, image, keys, values, options, NULL, NULL, 0);
	if (IS("cuLibraryLoadFromFile"))
		return cuLibraryLoadFromFile(&module, path, keys, values, options, NULL, NULL, 0);
	errx(2, "no load call %s", name);
}

/* Loads the first byte of the image, then the first 1 + @stride, and so on, short of the whole. */
static int load_every_start(size_t stride)
{
	int error = 0;

	for (size_t size = 1; !error && size < image_size; size += stride) {
		const char *start = at_edge(image, size);

		driver_expect(start);
		error = cuModuleLoadData(&module, start) ?: cuModuleUnload(module);
	}
	return error;
}

static int launch(const char *name)
{
	void *config[6] = { [4] = stream }, *list[7] = { function, [5] = stream };

	if (IS("cuLaunch"))
		return cuLaunch(function);
	if (IS("cuLaunchGrid"))
		return cuLaunchGrid(function, 1, 1);
	if (IS("cuLaunchGridAsync"))
		return cuLaunchGridAsync(function, 1, 1, stream);
	if (IS("cuLaunchKernel"))
		return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
	if (IS("cuLaunchKernel_ptsz"))
		return cuLaunchKernel_ptsz(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
	if (IS("cuLaunchCooperativeKernel"))
		return cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL);
	if (IS("cuLaunchKernelEx"))
		return cuLaunchKernelEx(config, function, NULL, NULL);
	if (IS("cuLaunchCooperativeKernelMultiDevice"))
		return cuLaunchCooperativeKernelMultiDevice(list, 1, 0);
	if (IS("cuGraphLaunch"))
		return cuGraphLaunch(list, stream);
	errx(2, "no launch call %s", name);
}

static int set_node(const char *name)
{
	/* A library's kernel goes in a member of its own. */
	void *kernel_node[9] = { is_library ? NULL : function, [7] = function };
	void *any_node[32] = { [2] = function }, *node = NULL;

	if (IS("cuGraphAddKernelNode_v2"))
		return cuGraphAddKernelNode_v2(&node, NULL, NULL, 0ul, kernel_node);
	if (IS("cuGraphKernelNodeSetParams_v2"))
		return cuGraphKernelNodeSetParams_v2(node, kernel_node);
	if (IS("cuGraphExecKernelNodeSetParams_v2"))
		return cuGraphExecKernelNodeSetParams_v2(NULL, node, kernel_node);
	if (IS("cuGraphAddNode"))
		return cuGraphAddNode(&node, NULL, NULL, 0ul, any_node);
	if (IS("cuGraphAddNode_v2"))
		return cuGraphAddNode_v2(&node, NULL, NULL, NULL, 0ul, any_node);
	if (IS("cuGraphNodeSetParams"))
		return cuGraphNodeSetParams(node, any_node);
	if (IS("cuGraphExecNodeSetParams"))
		return cuGraphExecNodeSetParams(NULL, node, any_node);
	errx(2, "no node call %s", name);
}

static int on_stream(const char *name)
{
	if (IS("cuStreamWaitEvent"))
		return cuStreamWaitEvent(stream);
	if (IS("cuStreamWaitValue32_v2"))
		return cuStreamWaitValue32_v2(stream);
	if (IS("cuLaunchHostFunc"))
		return cuLaunchHostFunc(stream);
	if (IS("cuMemcpyAsync"))
		return cuMemcpyAsync(NULL, NULL, 0ul, stream);
	if (IS("cuStreamDestroy_v2"))
		return cuStreamDestroy_v2(stream);
	if (IS("cuStreamBeginCapture_v2"))
		return cuStreamBeginCapture_v2(stream);
	if (IS("cuStreamBeginCaptureToGraph"))
		return cuStreamBeginCaptureToGraph(stream);
	if (IS("cuStreamEndCapture"))
		return cuStreamEndCapture(stream);
	if (IS("cuGreenCtxCreate"))
		return cuGreenCtxCreate(NULL);
	errx(2, "no stream call %s", name);
}

/* As code does that opens the driver by its full path, and so goes around the front. */
static int on_stream_by_path(const char *name)
{
	Dl_info driver;
	int (*call)(void *stream) = NULL;

	if (dladdr((void *)driver_hold, &driver))
		call = dlsym(dlopen(driver.dli_fname, RTLD_NOW), name);
	if (!call)
		errx(2, "no stream call %s", name);
	return call(stream);
}

/* Until a stream has been queried in the last five of the monitor's ticks; or until none has. */
static int await_polls(bool wanted)
{
	for (int tries = 0; tries < 200; tries++) {
		unsigned int before = driver_queries();

		usleep(50000);
		if ((driver_queries() != before) == wanted)
			return 0;
	}
	return 1;
}

static int get(const char *name)
{
	return is_library ? cuLibraryGetKernel(&function, module, name) :
			    cuModuleGetFunction(&function, module, name);
}

static int use_device(long number)
{
	void *context = NULL;

	device = number;
	return cuDevicePrimaryCtxRetain(&context, device) ?: cuCtxSetCurrent(context);
}

static int set_limit(long limit, const char *value)
{
	size_t size = strtoul(value, NULL, 10);
	int error = cuCtxSetLimit((void *)limit, size) ?: cuCtxGetLimit(&size, limit);

	if (!error)
		printf("limit %zu\n", size);
	return error;
}

static void *launch_too(void *context)
{
	return (void *)(long)(cuCtxSetCurrent(context) ?: launch("cuLaunchKernel"));
}

static int launch_in_two_threads(void)
{
	void *context = NULL, *result;
	pthread_t thread;
	int error;

	if (cuDevicePrimaryCtxRetain(&context, device) ||
	    pthread_create(&thread, NULL, launch_too, context))
		errx(2, "cannot start a thread");
	error = launch("cuLaunchKernel");
	pthread_join(thread, &result);
	return error ?: (int)(long)result;
}

/* KEY:VALUE */
static void add_option(char *text)
{
	keys[options] = (int)strtol(text, &text, 10);
	values[options] = keys[options] == CU_JIT_INFO_LOG_BUFFER ?
				  info_log :
				  (void *)strtol(text + 1, NULL, 10);
	options++;
}

/* Returns false if @name is not one of the steps that cannot fail. */
static bool prepare(const char *name, char *value)
{
	if (IS("image") || IS("text"))
		read_image(value, IS("text"));
	else if (IS("wrap"))
		wrap(!strcmp(value, "parts"));
	else if (IS("option"))
		add_option(value);
	else if (IS("stream"))
		stream = (void *)strtol(value, NULL, 10);
	else if (IS("fault"))
		driver_fault((int)strtol(value, NULL, 10));
	else if (IS("hold") || IS("idle"))
		driver_hold(IS("hold"));
	else if (IS("calls"))
		driver_list_calls(true);
	else if (IS("capture"))
		gpuprintf_cuda_capture();
	else if (IS("say"))
		puts(value);
	else if (IS("log"))
		printf("log %s\n", info_log);
	else
		return false;
	return true;
}

static int step(const char *name, char *value)
{
	if (prepare(name, value))
		return 0;
	if (IS("device"))
		return use_device(strtol(value, NULL, 10));
	if (IS("load"))
		return load(*value ? value : "cuModuleLoadData");
	if (IS("starts"))
		return load_every_start(strtoul(value, NULL, 10));
	if (IS("unload"))
		return is_library ? cuLibraryUnload(module) : cuModuleUnload(module);
	if (IS("get"))
		return get(value);
	if (IS("function"))
		return cuKernelGetFunction(&function, function);
	if (IS("launch"))
		return launch(*value ? value : "cuLaunchKernel");
	if (IS("stack") || IS("fifo"))
		return set_limit(IS("fifo"), value);
	if (IS("race"))
		return launch_in_two_threads();
	if (IS("run"))
		return get(value) ?: launch("cuLaunchKernel");
	if (IS("node"))
		return set_node(value);
	if (IS("on_stream"))
		return on_stream(value);
	if (IS("by_path"))
		return on_stream_by_path(value);
	if (IS("polled") || IS("unpolled"))
		return await_polls(IS("polled"));
	if (IS("print"))
		return gpuprintf_print(6, NULL, 0, 1, "%s\n", value);
	if (IS("wait"))
		return stream ? cuStreamSynchronize(stream) : cuCtxSynchronize(NULL);
	/* On a stream of another GPU, which has died. */
	if (IS("wait_elsewhere"))
		return cuStreamSynchronize((void *)-1);
	if (IS("release"))
		return cuDevicePrimaryCtxRelease_v2((void *)device);
	if (IS("leave"))
		return cuDevicePrimaryCtxReset_v2((void *)device) ?: cuCtxSetCurrent(NULL);
	if (IS("reset"))
		return cuDevicePrimaryCtxReset_v2((void *)device) ?: use_device(device);
	errx(2, "no step %s", name);
}

int main(int argc, char **argv)
{
	/* So that the library's notices fall in their place among the driver's lines. */
	setlinebuf(stdout);
	if (getenv("HOOK_LATE"))
		use_device(0);
	if (gpuprintf_cuda_init)
		gpuprintf_cuda_init((const void *)main);
	use_device(0);
	for (int i = 1; i < argc; i++) {
		char *value = argv[i], *name = strsep(&value, "=");
		int error = step(name, value ?: "");

		if (error)
			printf("%s gives %d\n", name, error);
	}
	driver_list_calls(false);
	driver_hold(false);
	return 0;
}
