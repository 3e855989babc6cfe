/* SPDX-License-Identifier: MIT */
/* The hooked driver functions: hooks.c handles them, and the front library exports them. */
#ifndef GPF_CUDA_NAMES_H
#define GPF_CUDA_NAMES_H

/* A function's symbols: _v2 is a later version; _ptds and _ptsz use the per-thread null stream. */
#define GPF_WITH_NONE(X, name) X(name)
#define GPF_WITH_V2(X, name) X(name) X(name##_v2)
#define GPF_WITH_PTDS(X, name) X(name) X(name##_ptds)
#define GPF_WITH_PTSZ(X, name) X(name) X(name##_ptsz)
#define GPF_WITH_V2_PTDS(X, name) X(name) GPF_WITH_PTDS(X, name##_v2)
#define GPF_WITH_V2_PTSZ(X, name) X(name) GPF_WITH_PTSZ(X, name##_v2)
#define GPF_WITH_ALL(X, name) GPF_WITH_PTSZ(X, name) GPF_WITH_PTSZ(X, name##_v2)

/* A row has the function, its other symbols, its handler, and the handler's gpf_hook.arg. */
#define GPF_CUDA_HOOKS(ROW, X)                                                                  \
	ROW(X, cuGetProcAddress, V2, gpf_hook_get_proc_address, 0)                              \
	ROW(X, cuModuleLoad, NONE, gpf_cuda_on_load, GPF_LOAD_FILE)                             \
	ROW(X, cuModuleLoadData, NONE, gpf_cuda_on_load, 0)                                     \
	ROW(X, cuModuleLoadDataEx, NONE, gpf_cuda_on_load, GPF_LOAD_OPTIONS)                    \
	ROW(X, cuModuleLoadFatBinary, NONE, gpf_cuda_on_load, 0)                                \
	ROW(X, cuLibraryLoadData, NONE, gpf_cuda_on_load, GPF_LOAD_LIBRARY)                     \
	ROW(X, cuLibraryLoadFromFile, NONE, gpf_cuda_on_load, GPF_LOAD_LIBRARY | GPF_LOAD_FILE) \
	ROW(X, cuModuleUnload, NONE, gpf_cuda_on_unload, 0)                                     \
	ROW(X, cuLibraryUnload, NONE, gpf_cuda_on_unload, 0)                                    \
	ROW(X, cuModuleGetFunction, NONE, gpf_cuda_on_get, GPF_GET_NAMED)                       \
	ROW(X, cuLibraryGetKernel, NONE, gpf_cuda_on_get, GPF_GET_NAMED | GPF_GET_KERNEL)       \
	ROW(X, cuLibraryGetModule, NONE, gpf_cuda_on_get, 0)                                    \
	ROW(X, cuKernelGetFunction, NONE, gpf_cuda_on_get, 0)                                   \
	ROW(X, cuLibraryEnumerateKernels, NONE, gpf_cuda_on_list, GPF_GET_KERNEL)               \
	ROW(X, cuModuleEnumerateFunctions, NONE, gpf_cuda_on_list, 0)                           \
	ROW(X, cuLaunch, NONE, gpf_cuda_on_launch, 0)                                           \
	ROW(X, cuLaunchGrid, NONE, gpf_cuda_on_launch, 0)                                       \
	ROW(X, cuLaunchGridAsync, NONE, gpf_cuda_on_launch, 3)                                  \
	ROW(X, cuLaunchKernel, PTSZ, gpf_cuda_on_launch, 8)                                     \
	ROW(X, cuLaunchCooperativeKernel, PTSZ, gpf_cuda_on_launch, 8)                          \
	ROW(X, cuLaunchKernelEx, PTSZ, gpf_cuda_on_launch_configured, 0)                        \
	ROW(X, cuLaunchCooperativeKernelMultiDevice, NONE, gpf_cuda_on_launch_many, 0)          \
	ROW(X, cuGraphLaunch, PTSZ, gpf_cuda_on_launch_graph, 0)                                \
	ROW(X, cuGraphAddKernelNode, V2, gpf_cuda_on_kernel_node, 4)                            \
	ROW(X, cuGraphKernelNodeSetParams, V2, gpf_cuda_on_kernel_node, 1)                      \
	ROW(X, cuGraphExecKernelNodeSetParams, V2, gpf_cuda_on_kernel_node, 2)                  \
	ROW(X, cuGraphAddNode, V2, gpf_cuda_on_add_node, 0)                                     \
	ROW(X, cuGraphNodeSetParams, NONE, gpf_cuda_on_node, 1)                                 \
	ROW(X, cuGraphExecNodeSetParams, NONE, gpf_cuda_on_node, 2)                             \
	ROW(X, cuCtxSynchronize, V2, wait_call, CONTEXT)                                        \
	ROW(X, cuStreamSynchronize, PTSZ, wait_call, STREAM)                                    \
	ROW(X, cuStreamQuery, PTSZ, wait_call, STREAM)                                          \
	ROW(X, cuMemcpyDtoH, V2_PTDS, wait_call, NULL_STREAM)                                   \
	ROW(X, cuEventSynchronize, NONE, wait_call, NOTHING)                                    \
	ROW(X, cuEventQuery, NONE, wait_call, NOTHING)                                          \
	ROW(X, cuMemcpy, PTDS, wait_call, NOTHING)                                              \
	ROW(X, cuMemcpyHtoD, V2_PTDS, wait_call, NOTHING)                                       \
	ROW(X, cuMemcpyDtoD, V2_PTDS, wait_call, NOTHING)                                       \
	ROW(X, cuMemcpyAtoH, V2_PTDS, wait_call, NOTHING)                                       \
	ROW(X, cuMemcpyHtoA, V2_PTDS, wait_call, NOTHING)                                       \
	ROW(X, cuMemcpyPeer, PTDS, wait_call, NOTHING)                                          \
	ROW(X, cuMemcpy2D, V2_PTDS, wait_call, NOTHING)                                         \
	ROW(X, cuMemcpy2DUnaligned, V2_PTDS, wait_call, NOTHING)                                \
	ROW(X, cuMemcpy3D, V2_PTDS, wait_call, NOTHING)                                         \
	ROW(X, cuMemcpy3DPeer, PTDS, wait_call, NOTHING)                                        \
	ROW(X, cuMemcpyAsync, PTSZ, stream_call, 3)                                             \
	ROW(X, cuMemcpyHtoDAsync, V2_PTSZ, stream_call, 3)                                      \
	ROW(X, cuMemcpyDtoHAsync, V2_PTSZ, stream_call, 3)                                      \
	ROW(X, cuMemcpyDtoDAsync, V2_PTSZ, stream_call, 3)                                      \
	ROW(X, cuStreamWaitEvent, PTSZ, stream_call, 0)                                         \
	ROW(X, cuStreamWaitValue32, ALL, stream_call, 0)                                        \
	ROW(X, cuStreamWaitValue64, ALL, stream_call, 0)                                        \
	ROW(X, cuStreamBatchMemOp, ALL, stream_call, 0)                                         \
	ROW(X, cuStreamAddCallback, PTSZ, stream_call, 0)                                       \
	ROW(X, cuLaunchHostFunc, ALL, stream_call, 0)                                           \
	ROW(X, cuWaitExternalSemaphoresAsync, PTSZ, stream_call, 3)                             \
	ROW(X, cuStreamDestroy, V2, stream_call, 0)                                             \
	ROW(X, cuStreamBeginCapture, ALL, end_debts, 0)                                         \
	ROW(X, cuStreamBeginCaptureToGraph, PTSZ, end_debts, 0)                                 \
	ROW(X, cuStreamBeginCaptureToCig, PTSZ, end_debts, 0)                                   \
	ROW(X, cuStreamBeginRecaptureToGraph, PTSZ, end_debts, 0)                               \
	ROW(X, cuGreenCtxCreate, NONE, end_debts, 0)                                            \
	ROW(X, cuCtxSetLimit, NONE, gpf_cuda_on_set_limit, 0)                                   \
	ROW(X, cuCtxGetLimit, NONE, gpf_cuda_on_get_limit, 0)                                   \
	ROW(X, cuMemAlloc, V2, plain_call, 0)                                                   \
	ROW(X, cuMemFree, V2, plain_call, 0)                                                    \
	ROW(X, cuGreenCtxDestroy, NONE, destroy_green, 0)                                       \
	ROW(X, cuCtxDetach, NONE, detach_context, 0)                                            \
	ROW(X, cuCtxDestroy, V2, destroy_context, 0)                                            \
	ROW(X, cuDevicePrimaryCtxRelease, V2, release_primary, 0)                               \
	ROW(X, cuDevicePrimaryCtxReset, V2, release_primary, 0)

/* Expands X(symbol) for every symbol of those functions. */
#define GPF_CUDA_SYMBOLS(X, name, others, handler, arg) GPF_WITH_##others(X, name)
#define GPF_CUDA_HOOKED(X) GPF_CUDA_HOOKS(GPF_CUDA_SYMBOLS, X)

#endif
