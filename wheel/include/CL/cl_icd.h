/* SPDX-License-Identifier: MIT */
/*
 * What the layer uses of Khronos's header of this name, which PyPI's OpenCL headers lack: the table
 * of a driver's functions. selftests/wheel compares the two.
 */
#ifndef GPF_WHEEL_CL_ICD_H
#define GPF_WHEEL_CL_ICD_H

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

/* The function @name, with @index others ahead of it. */
#define GPF_CL_SLOT(index, name)                                                   \
	struct {                                                                   \
		void *ahead_of_##name[index];                                      \
		__typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */ \
	}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
typedef struct _cl_icd_dispatch {
	union {
		void *all[149];
		GPF_CL_SLOT(0, clGetPlatformIDs);
		GPF_CL_SLOT(1, clGetPlatformInfo);
		GPF_CL_SLOT(2, clGetDeviceIDs);
		GPF_CL_SLOT(3, clGetDeviceInfo);
		GPF_CL_SLOT(4, clCreateContext);
		GPF_CL_SLOT(7, clReleaseContext);
		GPF_CL_SLOT(8, clGetContextInfo);
		GPF_CL_SLOT(9, clCreateCommandQueue);
		GPF_CL_SLOT(11, clReleaseCommandQueue);
		GPF_CL_SLOT(12, clGetCommandQueueInfo);
		GPF_CL_SLOT(18, clReleaseMemObject);
		GPF_CL_SLOT(20, clGetMemObjectInfo);
		GPF_CL_SLOT(26, clCreateProgramWithSource);
		GPF_CL_SLOT(27, clCreateProgramWithBinary);
		GPF_CL_SLOT(28, clRetainProgram);
		GPF_CL_SLOT(29, clReleaseProgram);
		GPF_CL_SLOT(30, clBuildProgram);
		GPF_CL_SLOT(32, clGetProgramInfo);
		GPF_CL_SLOT(33, clGetProgramBuildInfo);
		GPF_CL_SLOT(34, clCreateKernel);
		GPF_CL_SLOT(35, clCreateKernelsInProgram);
		GPF_CL_SLOT(36, clRetainKernel);
		GPF_CL_SLOT(37, clReleaseKernel);
		GPF_CL_SLOT(38, clSetKernelArg);
		GPF_CL_SLOT(39, clGetKernelInfo);
		GPF_CL_SLOT(41, clWaitForEvents);
		GPF_CL_SLOT(42, clGetEventInfo);
		GPF_CL_SLOT(43, clRetainEvent);
		GPF_CL_SLOT(44, clReleaseEvent);
		GPF_CL_SLOT(47, clFinish);
		GPF_CL_SLOT(48, clEnqueueReadBuffer);
		GPF_CL_SLOT(49, clEnqueueWriteBuffer);
		GPF_CL_SLOT(51, clEnqueueReadImage);
		GPF_CL_SLOT(52, clEnqueueWriteImage);
		GPF_CL_SLOT(56, clEnqueueMapBuffer);
		GPF_CL_SLOT(57, clEnqueueMapImage);
		GPF_CL_SLOT(58, clEnqueueUnmapMemObject);
		GPF_CL_SLOT(59, clEnqueueNDRangeKernel);
		GPF_CL_SLOT(60, clEnqueueTask);
		GPF_CL_SLOT(65, clGetExtensionFunctionAddress);
		GPF_CL_SLOT(81, clSetEventCallback);
		GPF_CL_SLOT(84, clCreateUserEvent);
		GPF_CL_SLOT(85, clSetUserEventStatus);
		GPF_CL_SLOT(86, clEnqueueReadBufferRect);
		GPF_CL_SLOT(87, clEnqueueWriteBufferRect);
		GPF_CL_SLOT(98, clCompileProgram);
		GPF_CL_SLOT(99, clLinkProgram);
		GPF_CL_SLOT(106, clEnqueueBarrierWithWaitList);
		GPF_CL_SLOT(107, clGetExtensionFunctionAddressForPlatform);
		GPF_CL_SLOT(126, clSVMAlloc);
		GPF_CL_SLOT(127, clSVMFree);
		GPF_CL_SLOT(129, clEnqueueSVMMemcpy);
		GPF_CL_SLOT(131, clEnqueueSVMMap);
		GPF_CL_SLOT(134, clSetKernelArgSVMPointer);
		GPF_CL_SLOT(135, clSetKernelExecInfo);
		GPF_CL_SLOT(137, clCloneKernel);
		GPF_CL_SLOT(138, clCreateProgramWithIL);
	};
} cl_icd_dispatch;
#pragma GCC diagnostic pop

#endif
