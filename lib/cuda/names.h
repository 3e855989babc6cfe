/* SPDX-License-Identifier: MIT */
/* What the front library exports: each of the driver's symbols that has a hook in hooks.c. */
#ifndef GPF_CUDA_NAMES_H
#define GPF_CUDA_NAMES_H

/* A function's later version, and those whose null stream is the thread's own. */
#define GPF_WITH_V2(X, name) X(name) X(name##_v2)
#define GPF_WITH_PTDS(X, name) X(name) X(name##_ptds)
#define GPF_WITH_PTSZ(X, name) X(name) X(name##_ptsz)
#define GPF_WITH_V2_PTDS(X, name) X(name) GPF_WITH_PTDS(X, name##_v2)
#define GPF_WITH_V2_PTSZ(X, name) X(name) GPF_WITH_PTSZ(X, name##_v2)

#define GPF_CUDA_HOOKED(X)                             \
	GPF_WITH_V2(X, cuCtxDestroy)                   \
	X(cuCtxDetach)                                 \
	GPF_WITH_V2(X, cuCtxSynchronize)               \
	GPF_WITH_V2(X, cuDevicePrimaryCtxRelease)      \
	GPF_WITH_V2(X, cuDevicePrimaryCtxReset)        \
	X(cuEventQuery)                                \
	X(cuEventSynchronize)                          \
	GPF_WITH_V2(X, cuGetProcAddress)               \
	GPF_WITH_V2(X, cuGraphAddKernelNode)           \
	GPF_WITH_V2(X, cuGraphAddNode)                 \
	GPF_WITH_V2(X, cuGraphExecKernelNodeSetParams) \
	X(cuGraphExecNodeSetParams)                    \
	GPF_WITH_V2(X, cuGraphKernelNodeSetParams)     \
	GPF_WITH_PTSZ(X, cuGraphLaunch)                \
	X(cuGraphNodeSetParams)                        \
	X(cuGreenCtxDestroy)                           \
	X(cuKernelGetFunction)                         \
	X(cuLaunch)                                    \
	GPF_WITH_PTSZ(X, cuLaunchCooperativeKernel)    \
	X(cuLaunchCooperativeKernelMultiDevice)        \
	X(cuLaunchGrid)                                \
	X(cuLaunchGridAsync)                           \
	GPF_WITH_PTSZ(X, cuLaunchKernel)               \
	GPF_WITH_PTSZ(X, cuLaunchKernelEx)             \
	X(cuLibraryEnumerateKernels)                   \
	X(cuLibraryGetKernel)                          \
	X(cuLibraryGetModule)                          \
	X(cuLibraryLoadData)                           \
	X(cuLibraryLoadFromFile)                       \
	X(cuLibraryUnload)                             \
	GPF_WITH_V2(X, cuMemAlloc)                     \
	GPF_WITH_V2(X, cuMemFree)                      \
	GPF_WITH_PTDS(X, cuMemcpy)                     \
	GPF_WITH_V2_PTDS(X, cuMemcpy2D)                \
	GPF_WITH_V2_PTDS(X, cuMemcpy2DUnaligned)       \
	GPF_WITH_V2_PTDS(X, cuMemcpy3D)                \
	GPF_WITH_PTDS(X, cuMemcpy3DPeer)               \
	GPF_WITH_PTSZ(X, cuMemcpyAsync)                \
	GPF_WITH_V2_PTDS(X, cuMemcpyAtoH)              \
	GPF_WITH_V2_PTDS(X, cuMemcpyDtoD)              \
	GPF_WITH_V2_PTSZ(X, cuMemcpyDtoDAsync)         \
	GPF_WITH_V2_PTDS(X, cuMemcpyDtoH)              \
	GPF_WITH_V2_PTSZ(X, cuMemcpyDtoHAsync)         \
	GPF_WITH_V2_PTDS(X, cuMemcpyHtoA)              \
	GPF_WITH_V2_PTDS(X, cuMemcpyHtoD)              \
	GPF_WITH_V2_PTSZ(X, cuMemcpyHtoDAsync)         \
	GPF_WITH_PTDS(X, cuMemcpyPeer)                 \
	X(cuModuleEnumerateFunctions)                  \
	X(cuModuleGetFunction)                         \
	X(cuModuleLoad)                                \
	X(cuModuleLoadData)                            \
	X(cuModuleLoadDataEx)                          \
	X(cuModuleLoadFatBinary)                       \
	X(cuModuleUnload)                              \
	GPF_WITH_PTSZ(X, cuStreamQuery)                \
	GPF_WITH_PTSZ(X, cuStreamSynchronize)

#endif
