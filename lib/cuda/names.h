/* SPDX-License-Identifier: MIT */
/* The driver's functions that the front library exports, by their exact symbols. */
#ifndef GPF_CUDA_NAMES_H
#define GPF_CUDA_NAMES_H

#define GPF_CUDA_HOOKED(X)     \
	X(cuGetProcAddress)    \
	X(cuGetProcAddress_v2) \
	X(cuModuleLoadData)    \
	X(cuLaunchKernel)      \
	X(cuLaunchKernel_ptsz) \
	X(cuCtxSynchronize)

#endif
