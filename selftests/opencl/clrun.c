// SPDX-License-Identifier: MIT
/*
 * An OpenCL application that knows nothing of gpuprintf. Each argument is a
 * step, NAME or NAME=VALUE: see steps[]. Every kernel takes one buffer of ints.
 * $CLRUN_PLATFORM is part of the platform's name; the default is PoCL.
 */
#include <err.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#define MOST 8
#define INTS 16

#define CHECK(call) check(call, #call)
/* For a call whose last argument receives the error. */
#define MAKE(function, ...)                                            \
	({                                                             \
		cl_int made_error;                                     \
		__auto_type made = function(__VA_ARGS__, &made_error); \
                                                                       \
		check(made_error, #function);                          \
		made;                                                  \
	})

#define FIND(name) clGetExtensionFunctionAddressForPlatform(platform, "cl" name "KHR")

static cl_platform_id platform;
static cl_device_id devices[MOST], device;
static cl_uint ndevices, nobjects, nheaders;
static cl_program program, objects[MOST], headers[MOST];
static const char *header_names[MOST], *options = "";
static cl_context context;
static cl_command_queue queue;
static cl_mem buffer;
static cl_event event;
static sem_t called;
static int cloning;

static void check(cl_int error, const char *what)
{
	if (error)
		errx(1, "%s: error %d", what, error);
}

static char *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "r");
	char *data;

	if (!file || fseek(file, 0, SEEK_END))
		err(1, "%s", path);
	*size = (size_t)ftell(file);
	rewind(file);
	data = calloc(1, *size + 1);
	if (!data || fread(data, 1, *size, file) != *size)
		err(1, "%s", path);
	fclose(file);
	return data;
}

static cl_program from_source(const char *path)
{
	size_t size;
	char *text = read_file(path, &size);
	cl_program result = MAKE(clCreateProgramWithSource, context, 1, (const char **)&text, NULL);

	free(text);
	return result;
}

/* Makes a queue for the device of that number, or goes "back" to the one before. */
static void step_queue(char *value)
{
	static cl_command_queue before;

	if (!strcmp(value, "back")) {
		cl_command_queue now = queue;

		queue = before;
		before = now;
		return;
	}
	before = queue;
	device = devices[strtoul(value, NULL, 10) % MOST];
	queue = MAKE(clCreateCommandQueue, context, device, 0);
}

static void step_open(char *value)
{
	const char *wanted = getenv("CLRUN_PLATFORM");
	cl_platform_id platforms[MOST];
	int zeroes[INTS] = { 0 };
	char name[256] = "";
	cl_uint count, i;

	CHECK(clGetPlatformIDs(MOST, platforms, &count));
	for (i = 0; i < count && i < MOST; i++) {
		CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof(name), name, NULL));
		if (strstr(name, wanted ? wanted : "Portable"))
			break;
	}
	if (i == count || i == MOST)
		errx(1, "no such platform");
	platform = platforms[i];
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, wanted ? 1 : MOST, devices, &count));
	ndevices = wanted ? 1 : count;
	context = MAKE(clCreateContext, NULL, ndevices, devices, NULL, NULL);
	buffer = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof(zeroes), zeroes);
	step_queue(value);
}

static void step_close(char *value)
{
	CHECK(clReleaseEvent(event));
	event = NULL;
	CHECK(clReleaseMemObject(buffer));
	CHECK(clReleaseCommandQueue(queue));
	CHECK(clReleaseContext(context));
	CHECK(clReleaseProgram(program));
}

static void step_options(char *value)
{
	options = value;
}

static void CL_CALLBACK on_built(cl_program built, void *data)
{
	sem_post(&called);
}

/* Builds the file, or else the program that there is. */
static void step_build(char *value)
{
	if (*value)
		program = from_source(value);
	CHECK(clBuildProgram(program, 0, NULL, options, on_built, NULL));
	sem_wait(&called);
}

/* Shows all that a build says, whether or not it works. */
static void step_try(char *value)
{
	static char text[1 << 16];

	program = from_source(value);
	printf("result %d\n", clBuildProgram(program, 0, NULL, options, NULL, NULL));
	CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(text), text,
				    NULL));
	printf("log %s\n", text);
	CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof(text), text,
				    NULL));
	printf("options %s\n", text);
	CHECK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof(text), text, NULL));
	printf("source %s\n", text);
}

/* NAME:FILE */
static void step_header(char *value)
{
	header_names[nheaders % MOST] = strsep(&value, ":");
	headers[nheaders++ % MOST] = from_source(value);
}

static void step_compile(char *value)
{
	program = from_source(value);
	CHECK(clCompileProgram(program, ndevices, devices, options, nheaders,
			       nheaders ? headers : NULL, nheaders ? header_names : NULL, NULL,
			       NULL));
}

/* Makes the program an input of the next link. */
static void step_keep(char *value)
{
	objects[nobjects++ % MOST] = program;
}

static void step_link(char *value)
{
	program = MAKE(clLinkProgram, context, ndevices, devices, *value ? value : NULL, nobjects,
		       objects, NULL, NULL);
	while (nobjects)
		CHECK(clReleaseProgram(objects[--nobjects]));
}

/* Saves the last device's binary. */
static void step_save(char *value)
{
	unsigned char *data[MOST];
	FILE *file = fopen(value, "w");
	size_t sizes[MOST];

	CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, ndevices * sizeof(size_t), sizes,
			       NULL));
	for (cl_uint i = 0; i < ndevices; i++)
		data[i] = malloc(sizes[i]);
	CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, ndevices * sizeof(*data), data, NULL));
	if (!file || !fwrite(data[ndevices - 1], sizes[ndevices - 1], 1, file) || fclose(file))
		err(1, "%s", value);
	for (cl_uint i = 0; i < ndevices; i++)
		free(data[i]);
}

static void step_load(char *value)
{
	size_t size;
	char *data = read_file(value, &size);

	program = MAKE(clCreateProgramWithBinary, context, 1, &device, &size,
		       (const unsigned char **)&data, NULL);
	free(data);
}

static void step_il(char *value)
{
	size_t size;
	char *data = read_file(value, &size);

	program = MAKE(clCreateProgramWithIL, context, data, size);
	free(data);
}

/* Shows each kernel as the application sees it. */
static void step_kernels(char *value)
{
	cl_kernel kernels[MOST];
	cl_uint count, nargs;
	cl_program owner;
	char name[256];

	CHECK(clCreateKernelsInProgram(program, MOST, kernels, &count));
	for (cl_uint i = 0; i < count; i++) {
		CHECK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof(name), name,
				      NULL));
		CHECK(clGetKernelInfo(kernels[i], CL_KERNEL_NUM_ARGS, sizeof(nargs), &nargs, NULL));
		CHECK(clGetKernelInfo(kernels[i], CL_KERNEL_PROGRAM, sizeof(cl_program), &owner,
				      NULL));
		printf("%s: %u arguments, same program %d, one too many %d\n", name, nargs,
		       owner == program,
		       clSetKernelArg(kernels[i], nargs, sizeof(cl_mem), &buffer));
		CHECK(clReleaseKernel(kernels[i]));
	}
}

/* From now on, what is launched is a clone. */
static void step_clone(char *value)
{
	cloning = 1;
}

/* KERNEL[:ITEMS[:GROUP[:OFFSET]]], where each of the three may be such as 4x2x2. */
static cl_int launch(char *value)
{
	cl_kernel kernel = MAKE(clCreateKernel, program, strsep(&value, ":"));
	size_t sizes[3][3] = { { 1 } };
	cl_uint counts[3] = { 1 };
	cl_int error;

	for (int i = 0; i < 3 && value; i++) {
		char *size = strsep(&value, ":");

		for (counts[i] = 0; size && counts[i] < 3; counts[i]++)
			sizes[i][counts[i]] = strtoul(strsep(&size, "x"), NULL, 10);
	}
	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
	if (cloning) {
		cl_kernel original = kernel;

		kernel = MAKE(clCloneKernel, original);
		CHECK(clReleaseKernel(original));
	}
	if (event)
		CHECK(clReleaseEvent(event));
	event = NULL;
	error = clEnqueueNDRangeKernel(queue, kernel, counts[0], counts[2] ? sizes[2] : NULL,
				       sizes[0], counts[1] ? sizes[1] : NULL, 0, NULL, &event);
	CHECK(clReleaseKernel(kernel));
	CHECK(clFlush(queue));
	return error;
}

static void step_run(char *value)
{
	check(launch(value), "clEnqueueNDRangeKernel");
}

/* The same, for a launch that the driver must refuse. */
static void step_refused(char *value)
{
	if (!launch(value))
		errx(1, "%s was launched", value);
}

/* Launches one work-item through a command buffer, whose extension is still provisional. */
static void step_record(char *value)
{
	void *(*create)(cl_uint, cl_command_queue *, void *, cl_int *) =
		FIND("CreateCommandBuffer");
	cl_int (*record)(void *, void *, void *, cl_kernel, cl_uint, void *, const size_t *, void *,
			 cl_uint, void *, void *, void *) = FIND("CommandNDRangeKernel");
	cl_int (*finalize)(void *) = FIND("FinalizeCommandBuffer");
	cl_int (*enqueue)(cl_uint, void *, void *, cl_uint, void *, void *) =
		FIND("EnqueueCommandBuffer");
	cl_kernel kernel = MAKE(clCreateKernel, program, value);
	void *commands = MAKE(create, 1, &queue, NULL);
	const size_t one = 1;

	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
	CHECK(record(commands, NULL, NULL, kernel, 1, NULL, &one, NULL, 0, NULL, NULL, NULL));
	CHECK(finalize(commands));
	CHECK(enqueue(0, NULL, commands, 0, NULL, NULL));
}

/* As many times as it is told. */
static void step_finish(char *value)
{
	for (long i = strtol(value, NULL, 10); i > 1; i--)
		CHECK(clFinish(queue));
	CHECK(clFinish(queue));
}

static void step_wait(char *value)
{
	CHECK(clWaitForEvents(1, &event));
}

static void step_poll(char *value)
{
	cl_int status;

	do
		CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
				     &status, NULL));
	while (status > CL_COMPLETE);
}

static void step_say(char *value)
{
	printf("%s\n", value);
}

/* As the system call, so that it lands wherever the kernel's lines have not. */
static void step_write(char *value)
{
	dprintf(STDOUT_FILENO, "%s\n", value);
}

static void CL_CALLBACK on_complete(cl_event done, cl_int status, void *text)
{
	step_poll("");
	step_write(text);
	sem_post(&called);
}

static void step_callback(char *value)
{
	CHECK(clSetEventCallback(event, CL_COMPLETE, on_complete, value));
	sem_wait(&called);
}

/* Shows as many ints as it is told. */
static void step_read(char *value)
{
	int ints[INTS];

	CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(ints), ints, 0, NULL, NULL));
	for (unsigned long i = 0; i < strtoul(value, NULL, 10) && i < INTS; i++)
		dprintf(STDOUT_FILENO, "[%lu] = %d\n", i, ints[i]);
}

static void step_map(char *value)
{
	void *map =
		MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL);

	CHECK(clEnqueueUnmapMemObject(queue, buffer, map, 0, NULL, NULL));
}

static void step_stdout(char *value)
{
	int fd = open(value, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	if (fd < 0 || fflush(stdout) || dup2(fd, STDOUT_FILENO) < 0)
		err(1, "%s", value);
	close(fd);
}

/* The child takes the remaining steps. */
static void step_fork(char *value)
{
	int status;

	fflush(stdout);
	if (fork() && wait(&status) > 0)
		exit(status != 0);
}

static void step_shell(char *value)
{
	if (system(value)) /* NOLINT(cert-env33-c): the test wrote it */
		errx(1, "failed: %s", value);
}

/* Shows on stderr the microseconds since the last such step, if it has a label. */
static void step_time(char *value)
{
	static struct timespec last;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (*value)
		fprintf(stderr, "%s %ld\n", value,
			(now.tv_sec - last.tv_sec) * 1000000 + (now.tv_nsec - last.tv_nsec) / 1000);
	last = now;
}

static char *late_source;

__attribute__((destructor)) static void run_late(void)
{
	if (!late_source)
		return;
	step_build(late_source);
	step_run((char[]){ "hello" });
	/* Straight to the driver, so that a layer still has the launch to ask about. */
	(*(const cl_icd_dispatch **)queue)->clFinish(queue);
}

/* Builds the file, and runs its hello(), in a destructor. */
static void step_late(char *value)
{
	late_source = value;
}

#define STEP(name)                 \
	{                          \
#name, step_##name \
	}

static const struct {
	const char *name;
	void (*run)(char *value);
} steps[] = {
	STEP(open),    STEP(queue),    STEP(close), STEP(options), STEP(build),	 STEP(try),
	STEP(header),  STEP(compile),  STEP(keep),  STEP(link),	   STEP(save),	 STEP(load),
	STEP(kernels), STEP(clone),    STEP(run),   STEP(record),  STEP(finish), STEP(wait),
	STEP(poll),    STEP(callback), STEP(read),  STEP(map),	   STEP(say),	 STEP(write),
	STEP(stdout),  STEP(fork),     STEP(shell), STEP(time),	   STEP(il),	 STEP(late),
	STEP(refused), { NULL, NULL },
};

int main(int argc, char **argv)
{
	sem_init(&called, 0, 0);
	step_open("0");
	for (int i = 1; i < argc; i++) {
		char *value = argv[i], *name = strsep(&value, "=");
		int step = 0;

		while (steps[step].name && strcmp(steps[step].name, name) != 0)
			step++;
		if (!steps[step].name)
			errx(2, "no step %s", name);
		steps[step].run(value ? value : "");
	}
	return 0;
}
