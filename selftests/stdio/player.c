// SPDX-License-Identifier: MIT
/*
 * Plays a sequence of steps for compare.py. Each argument is one, NAME or NAME=VALUE: see step().
 * native.c builds it again with plain printf.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#ifdef NATIVE
#define gpuprintf(...) (printf(__VA_ARGS__) < 0 ? (fflush(stdout), -1) : fflush(stdout))
/* PoCL writes straight to descriptor 1. gpuprintf flushes stdout first, as CUDA's printf does. */
#define before_kernel_lines() fflush(stdout)
#else
#include <gpuprintf.h>
#define before_kernel_lines() ((void)0)
#endif

#define IS(text) (!strcmp(name, text))
/* The first stdout is kept here, where closefrom(3) leaves it. */
#define FIRST_STDOUT STDIN_FILENO

static const char *source = "kernel void lines(int step, int count, int part) {"
			    "	for (int i = 0; i < count; i++)"
			    "		printf(\"kernel %d line %d\\n\", step, i);"
			    "	if (part)"
			    "		printf(\"kernel %d part \", step);"
			    "}";
static cl_command_queue queue;
static cl_kernel kernel;
static char padding[60000];

static int open_file(const char *name)
{
	return open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
}

/* The file "results" is compared too. */
static void note(int at, int result)
{
	int fd = open_file("results");

	dprintf(fd, "step %d: %d\n", at, result);
	close(fd);
}

static void start_opencl(void)
{
	cl_platform_id platform;
	cl_device_id device;
	cl_context context;
	cl_program program;

	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
		errx(99, "no OpenCL device");
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL))
		errx(99, "cannot build the kernel");
	kernel = clCreateKernel(program, "lines", NULL);
}

static void launch(int at, int count, int part)
{
	if (!kernel)
		start_opencl();
	before_kernel_lines();
	if (clSetKernelArg(kernel, 0, sizeof(at), &at) ||
	    clSetKernelArg(kernel, 1, sizeof(count), &count) ||
	    clSetKernelArg(kernel, 2, sizeof(part), &part) ||
	    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ 1 }, NULL, 0, NULL, NULL))
		errx(99, "cannot launch the kernel");
}

static int print_host(int at, int length, bool part)
{
	if (!length)
		return part ? gpuprintf("gpuprintf %d ", at) : gpuprintf("gpuprintf %d\n", at);
	return gpuprintf("gpuprintf %d %.*s%s", at, length, padding, part ? "" : "\n");
}

static void redirect(const char *name)
{
	int fd = *name ? open_file(name) : dup(FIRST_STDOUT);

	if (fd != STDOUT_FILENO) {
		dup2(fd, STDOUT_FILENO);
		close(fd);
	}
}

static void set_buffer(const char *mode)
{
	static char buffer[BUFSIZ];

	if (!strcmp(mode, "none"))
		setvbuf(stdout, NULL, _IONBF, 0);
	else if (!strcmp(mode, "line"))
		setvbuf(stdout, buffer, _IOLBF, sizeof(buffer));
	else
		setvbuf(stdout, buffer, _IOFBF, strtoul(mode, NULL, 10));
}

/* The program's own files then take the numbers that were the library's. */
static void close_all(void)
{
	closefrom(3);
	for (int i = 0; i < 24; i++)
		open_file("reused");
}

/* NOLINTBEGIN(cert-env33-c) */
/* _Fork() leaves the child any lock that a running thread of PoCL holds. */
static void let_threads_sleep(void)
{
	if (kernel)
		system("while grep -qs '^State:.[RD]' /proc/$PPID/task/*/status; do :; done");
}

/* Returns how many of the following steps were a child's. */
static int step(int at, const char *name, const char *value)
{
	int number = (int)strtol(value, NULL, 10), status;
	bool part = strstr(name, "-part");
	pid_t child;

	if (IS("printf") || IS("printf-part")) {
		printf("printf %d %.*s%s", at, number, padding, part ? "" : "\n");
	} else if (IS("gpuprintf") || IS("gpuprintf-part")) {
		note(at, print_host(at, number, part));
	} else if (IS("write")) {
		dprintf(STDOUT_FILENO, "write %d\n", at);
	} else if (IS("launch") || IS("launch-part")) {
		launch(at, number, part);
	} else if (IS("wait")) {
		note(at, clFinish(queue));
	} else if (IS("fflush")) {
		note(at, fflush(stdout));
	} else if (IS("ferror")) {
		note(at, ferror(stdout));
	} else if (IS("setvbuf")) {
		set_buffer(value);
	} else if (IS("dup2")) {
		redirect(value);
	} else if (IS("freopen")) {
		note(at, !freopen(value + 2, (char[]){ *value, '\0' }, stdout));
	} else if (IS("fclose")) {
		note(at, fclose(stdout));
	} else if (IS("closefrom")) {
		close_all();
	} else if (IS("system")) {
		note(at, system("echo system 2>/dev/null"));
	} else if (IS("fork") || IS("_Fork")) {
		if (IS("_Fork"))
			let_threads_sleep();
		child = IS("fork") ? fork() : _Fork();
		if (!child)
			return 0;
		note(at, waitpid(child, &status, 0) == child ? status : -1);
		return number;
	} else if (IS("exit")) {
		exit(number);
	} else if (IS("_exit")) {
		_exit(number);
	} else if (IS("abort")) {
		/* A sanitizer would report it. */
		signal(SIGABRT, SIG_DFL);
		abort();
	} else if (IS("kill")) {
		raise(SIGKILL);
	} else if (IS("exec")) {
		execl("/bin/sh", "sh", "-c", "echo exec 2>/dev/null", NULL);
	} else {
		errx(99, "no step %s", name);
	}
	return 0;
}
/* NOLINTEND(cert-env33-c) */

int main(int argc, char **argv)
{
	for (size_t i = 0; i < sizeof(padding); i++)
		padding[i] = (char)('a' + i % 26);
	dup2(STDOUT_FILENO, FIRST_STDOUT);
	for (int i = 1; i < argc && strcmp(argv[i], "return") != 0; i++) {
		char *value = argv[i], *name = strsep(&value, "=");

		i += step(i, name, value ?: "");
	}
	return 0;
}
