// SPDX-License-Identifier: MIT
/*
 * Shows what an application sees of the platforms. Each argument is a library to open and, if it is
 * a loader, to list; or "close" for the last one; or "!COMMAND" for the shell.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>

#define MOST 8
#define CALL(name, ...) ((__typeof__(&name))dlsym(library, #name))(__VA_ARGS__)

static void *library;

static void show_platform(cl_platform_id platform)
{
	cl_device_id devices[MOST];
	char text[256] = "";
	cl_uint count = 0;

	CALL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof(text), text, NULL);
	printf("platform %s\n", text);
	CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, MOST, devices, &count);
	for (cl_uint i = 0; i < count && i < MOST; i++) {
		CALL(clGetDeviceInfo, devices[i], CL_DEVICE_NAME, sizeof(text), text, NULL);
		printf("device %s", text);
		CALL(clGetDeviceInfo, devices[i], CL_DRIVER_VERSION, sizeof(text), text, NULL);
		printf(", driver %s\n", text);
	}
}

static void list(void)
{
	cl_platform_id platforms[MOST];
	cl_uint count = 0;

	printf("result %d\n", CALL(clGetPlatformIDs, MOST, platforms, &count));
	for (cl_uint i = 0; i < count && i < MOST; i++)
		show_platform(platforms[i]);
	printf("extension %s\n",
	       CALL(clGetExtensionFunctionAddress, "clExtensionFAKE") ? "found" : "missing");
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		if (*argv[i] == '!') {
			if (system(argv[i] + 1)) /* NOLINT(cert-env33-c): the test wrote it */
				errx(1, "failed: %s", argv[i]);
		} else if (!strcmp(argv[i], "close")) {
			dlclose(library);
		} else if (!(library = dlopen(argv[i], RTLD_NOW))) {
			errx(1, "%s", dlerror());
		} else if (dlsym(library, "clGetPlatformIDs")) {
			list();
		}
	}
	return 0;
}
