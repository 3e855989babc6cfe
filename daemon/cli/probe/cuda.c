// SPDX-License-Identifier: MIT
/* A kernel with an ordinary printf, loaded as PTX. It needs the driver, and no toolkit. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/probe/probe.h"

#define CUDA_ERROR_STUB_LIBRARY 34
#define CUDA_ERROR_NO_DEVICE 100

static const char ptx[] =
	".version 6.3\n"
	".target sm_50\n"
	".address_size 64\n"
	".extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 arguments);\n"
	".global .align 1 .b8 text[%zu] = {%s10, 0};\n"
	".visible .entry probe()\n"
	"{\n"
	"	.reg .b64 %%rd<3>;\n"
	"	mov.u64 %%rd1, text;\n"
	"	cvta.global.u64 %%rd2, %%rd1;\n"
	"	{\n"
	"	.param .b64 param0;\n"
	"	st.param.b64 [param0+0], %%rd2;\n"
	"	.param .b64 param1;\n"
	"	st.param.b64 [param1+0], 0;\n"
	"	.param .b32 retval0;\n"
	"	call.uni (retval0), vprintf, (param0, param1);\n"
	"	}\n"
	"	ret;\n"
	"}\n";

/* Calls a driver function, whose parameters have the types of these arguments. */
#define CALL(name, parameters, ...) \
	check(name, ((int(*) parameters)gpf_runtime_symbol(name))(__VA_ARGS__))

static void check(const char *name, int error)
{
	int (*describe)(int, const char **) = gpf_runtime_symbol("cuGetErrorString");
	const char *text = NULL;

	if (!error)
		return;
	describe(error, &text);
	printf("%s: %s\n", name, text ?: "unknown error");
	exit(error == CUDA_ERROR_NO_DEVICE || error == CUDA_ERROR_STUB_LIBRARY ? GPF_PROBE_ABSENT :
										 EXIT_FAILURE);
}

static void probe_device(int number, const char *code)
{
	void *context, *module, *kernel;
	char name[128];
	int device;

	CALL("cuDeviceGet", (int *, int), &device, number);
	CALL("cuDeviceGetName", (char *, int, int), name, sizeof(name), device);
	printf(GPF_PROBE_DEVICE "%s\n", name);
	CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, device);
	CALL("cuCtxSetCurrent", (void *), context);
	CALL("cuModuleLoadData", (void **, const void *), &module, code);
	CALL("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, "probe");
	CALL("cuLaunchKernel", (void *, int, int, int, int, int, int, int, void *, void *, void *),
	     kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
	CALL("cuCtxSynchronize", (void));
}

void gpf_probe_cuda(void)
{
	char bytes[5 * sizeof(GPF_PROBE_LINE)], code[sizeof(ptx) + sizeof(bytes)], *end = bytes;
	int count;

	for (const char *at = GPF_PROBE_LINE; *at; at++)
		end += sprintf(end, "%d, ", *at);
	snprintf(code, sizeof(code), ptx, sizeof(GPF_PROBE_LINE) + 1, bytes);
	gpf_load_runtime("libcuda.so.1");
	CALL("cuInit", (unsigned int), 0);
	CALL("cuDeviceGetCount", (int *), &count);
	for (int number = 0; number < count; number++)
		probe_device(number, code);
}
