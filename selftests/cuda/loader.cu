// SPDX-License-Identifier: MIT
/* Usage: loader IMAGE. Loads and launches its kernel say(int) in every way that the driver has. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>

#include <fstream>
#include <iterator>
#include <string>

#define CHECK(call)                                                       \
	do {                                                              \
		CUresult error_ = (call);                                 \
		if (error_) {                                             \
			fprintf(stderr, "%s: error %d\n", #call, error_); \
			exit(1);                                          \
		}                                                         \
	} while (0)

static int count;
static void *parameters[] = { &count };

static void finish(void)
{
	CHECK(cuCtxSynchronize());
	count++;
}

static void launch(CUfunction function)
{
	CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL));
	finish();
}

static CUfunction function_of(CUmodule module)
{
	CUfunction function;

	CHECK(cuModuleGetFunction(&function, module, "say"));
	return function;
}

static void use(CUmodule module)
{
	launch(function_of(module));
	CHECK(cuModuleUnload(module));
}

static void modules(const char *path, const std::string &image)
{
	CUjit_option option = CU_JIT_MAX_REGISTERS;
	void *value = (void *)32, *linked;
	CUfunction function;
	CUlinkState linker;
	CUmodule module;
	size_t size;

	CHECK(cuModuleLoad(&module, path));
	use(module);
	CHECK(cuModuleLoadDataEx(&module, image.c_str(), 1, &option, &value));
	use(module);
	CHECK(cuModuleLoadData(&module, image.c_str()));
	CHECK(cuModuleEnumerateFunctions(&function, 1, module));
	CHECK(cuFuncLoad(function));
	launch(function);
	if (!strstr(path, ".ptx"))
		return;
	CHECK(cuLinkCreate(0, NULL, NULL, &linker));
	CHECK(cuLinkAddFile(linker, CU_JIT_INPUT_PTX, path, 0, NULL, NULL));
	CHECK(cuLinkComplete(linker, &linked, &size));
	CHECK(cuModuleLoadData(&module, linked));
	CHECK(cuLinkDestroy(linker));
	use(module);
}

/* Each in a module of its own, which no other kind of launch has connected. */
static void launches(const char *path)
{
	for (int how = 0; how < 4; how++) {
		CUDA_KERNEL_NODE_PARAMS node = { NULL, 1, 1, 1, 1, 1, 1, 0, parameters };
		CUgraphExec ready;
		CUgraphNode added;
		CUmodule module;
		CUgraph graph;

		CHECK(cuModuleLoad(&module, path));
		node.func = function_of(module);
		if (how < 3) {
			CHECK(cuFuncSetBlockShape(node.func, 1, 1, 1));
			CHECK(cuParamSeti(node.func, 0, count));
			CHECK(cuParamSetSize(node.func, sizeof(count)));
			CHECK(how == 0 ? cuLaunch(node.func) :
			      how == 1 ? cuLaunchGrid(node.func, 1, 1) :
					 cuLaunchGridAsync(node.func, 1, 1, NULL));
		} else {
			CHECK(cuGraphCreate(&graph, 0));
			CHECK(cuGraphAddKernelNode(&added, graph, NULL, 0, &node));
			CHECK(cuGraphInstantiate(&ready, graph, 0));
			CHECK(cuGraphLaunch(ready, NULL));
		}
		finish();
	}
}

int main(int argc, char **argv)
{
	std::ifstream file(argv[argc - 1]);
	std::string image(std::istreambuf_iterator<char>(file), {});
	CUlibrary early, late;
	CUcontext contexts[2];
	CUkernel kernel;
	CUmodule module;

	CHECK(cuInit(0));
	/* Before there is a context, and then in two. */
	CHECK(cuLibraryLoadData(&early, image.c_str(), NULL, NULL, 0, NULL, NULL, 0));
	CHECK(cuLibraryGetKernel(&kernel, early, "say"));
	for (CUcontext &context : contexts) {
		CHECK(cuCtxCreate(&context, NULL, 0, 0));
		launch((CUfunction)kernel);
	}
	CHECK(cuCtxDestroy(contexts[1]));
	launch((CUfunction)kernel);
	CHECK(cuLibraryLoadFromFile(&late, argv[1], NULL, NULL, 0, NULL, NULL, 0));
	CHECK(cuLibraryEnumerateKernels(&kernel, 1, late));
	launch((CUfunction)kernel);
	CHECK(cuLibraryGetModule(&module, late));
	launch(function_of(module));
	CHECK(cuLibraryUnload(late));
	modules(argv[1], image);
	launches(argv[1]);
	return 0;
}
