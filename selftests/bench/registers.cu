// SPDX-License-Identifier: MIT
/* Four kernels with one call of SAY each, and few or many values alive across it. Only compiled. */
#include <stdio.h>

#ifndef SAY
#define SAY printf
#endif
#define STRIDE 1048576

__global__ void light(int steps)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	for (int step = 0; step < steps; step++)
		SAY("thread %d step %d value %f\n", i, step, i * 0.5f);
}

template <int Kept> __global__ void heavy(float *data, int steps, float never)
{
	float *mine = data + (blockIdx.x * blockDim.x + threadIdx.x), kept[Kept];

	for (int i = 0; i < Kept; i++)
		kept[i] = mine[i * STRIDE];
	for (int step = 0; step < steps; step++) {
		for (int round = 0; round < 8; round++)
			for (int i = 0; i < Kept; i++)
				kept[i] = kept[i] * kept[(i + 7) % Kept] + 0.25f;
		if (__builtin_expect(kept[0] == never, 0))
			SAY("thread %d step %d value %f\n", threadIdx.x, step, kept[1]);
	}
	for (int i = 0; i < Kept; i++)
		mine[i * STRIDE] = kept[i];
}

template __global__ void heavy<24>(float *, int, float);
template __global__ void heavy<64>(float *, int, float);
template __global__ void heavy<112>(float *, int, float);
