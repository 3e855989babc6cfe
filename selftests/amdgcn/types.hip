// SPDX-License-Identifier: MIT
/* Prints each of the 16-bit floating-point types, from the GPU and from the host. */
#include <hip/hip_runtime.h>

#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

/* As code that was ported from CUDA has. */
typedef __hip_bfloat16 __nv_bfloat16;

#include <gpuprintf.h>

struct halves {
	__nv_bfloat16 a;
	hip_bfloat16 b;
	__bf16 c;
	__half d;
	_Float16 e;
};

__host__ __device__ static void show(const halves &h)
{
	gpuprintf("%g %g %g %g %g\n", h.a, h.b, h.c, h.d, h.e);
}

__global__ static void kernel(halves h)
{
	show(h);
}

int main()
{
	const uint16_t bits[] = { 0x3fc0, 0xc020, 0x7f00, 0xbd80, 0x7bff };
	halves h;

	__builtin_memcpy((void *)&h, bits, sizeof(bits));
	show(h);
	kernel<<<1, 1>>>(h);
	return hipDeviceSynchronize();
}
