// SPDX-License-Identifier: MIT
/* Compiles a kernel with hipRTC, and runs it. The arguments are options for the compiler. */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <string>

static const char source[] = R"(
#include <gpuprintf.h>

extern "C" __global__ void squares(int first)
{
	int i = first + threadIdx.x;

	gpuprintf("%d squared is %d\n", i, i * i);
}
)";

/* Returns the code object, or nothing after showing the compiler's messages. */
static std::string compile(int count, const char **options)
{
	hiprtcProgram program;
	std::string result;
	size_t size = 0;

	hiprtcCreateProgram(&program, source, "squares.hip", 0, NULL, NULL);
	if (hiprtcCompileProgram(program, count, options) == HIPRTC_SUCCESS) {
		hiprtcGetCodeSize(program, &size);
		result.resize(size);
		hiprtcGetCode(program, &result[0]);
	} else {
		hiprtcGetProgramLogSize(program, &size);
		std::string log(size, '\0');

		hiprtcGetProgramLog(program, &log[0]);
		fputs(log.c_str(), stderr);
	}
	hiprtcDestroyProgram(&program);
	return result;
}

int main(int argc, const char **argv)
{
	std::string code = compile(argc - 1, argv + 1);
	int first = 2;
	void *args[] = { &first };
	hipFunction_t kernel;
	hipModule_t module;

	return code.empty() || hipModuleLoadData(&module, code.data()) ||
	       hipModuleGetFunction(&kernel, module, "squares") ||
	       hipModuleLaunchKernel(kernel, 1, 1, 1, 3, 1, 1, 0, NULL, args, NULL) ||
	       hipDeviceSynchronize();
}
