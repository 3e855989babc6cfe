/* SPDX-License-Identifier: MIT */
/* Has a CUDA source file start the library. It is fit for any version of C++. */
#ifndef GPUPRINTF_CUDA_START_H
#define GPUPRINTF_CUDA_START_H

#ifndef __CUDACC_RTC__
#ifndef GPUPRINTF_H
extern "C" void gpuprintf_cuda_init(const void *caller);
#endif

/* Early, since the program's own constructors may start the runtime, and launch kernels. */
__attribute__((constructor(101))) static void gpf_cuda_start(void)
{
	gpuprintf_cuda_init((const void *)gpf_cuda_start);
}
#endif

#endif
