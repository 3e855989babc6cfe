// SPDX-License-Identifier: MIT
/*
 * A kernel that is short of registers, with LIVE values in each lane and many that all share, and
 * that prints where its lanes diverge. Build it with gpuprintf/printf.h. Its last lines are its
 * results. With an argument, the host does the same.
 */
#include <hip/hip_runtime.h>

#include <cstdio>

constexpr unsigned int THREADS = 70, ARRAYS = 10, NUMBERS = 12;

struct inputs {
	const unsigned int *arrays[ARRAYS];
	unsigned int numbers[NUMBERS];
	const char *name;
};

__host__ __device__ __attribute__((always_inline)) static void work(const inputs &in,
								    unsigned int t)
{
	unsigned int v[LIVE], sum = 0;

#pragma unroll
	for (unsigned int i = 0; i < LIVE; i++)
		v[i] = in.arrays[i % ARRAYS][t + i * in.numbers[i % NUMBERS]];
	for (unsigned int round = 0; round < in.numbers[0]; round++) {
		if (v[1] >> 9 & 1) {
			printf("%u %u %s\n", t, v[2], in.name);
			v[3] += v[4] * in.numbers[3];
		} else if (v[5] >> 9 & 1) {
			v[6] += in.arrays[3][round];
			printf("%u %u\n", t, v[7]);
		}
#pragma unroll
		for (unsigned int i = 0; i < LIVE; i++)
			v[i] += v[(i + 7) % LIVE] *
				in.arrays[i % ARRAYS][round * in.numbers[i % NUMBERS]];
		for (unsigned int j = 0; j < t % in.numbers[1]; j++) {
			if (v[0] >> 9 & 1)
				printf("%u %s %u %s\n", t, in.name, j, t & 1 ? "a" : "b");
			v[0] += in.arrays[4][j];
		}
	}
#pragma unroll
	for (unsigned int i = 0; i < LIVE; i++)
		sum = sum * 31 + v[i];
	printf("%u ends with %u\n", t, sum);
}

__global__ static void crowded(inputs in)
{
	work(in, threadIdx.x);
}

int main(int argc, char **)
{
	constexpr unsigned int WORDS = 4096;
	unsigned int *data;
	inputs in;

	if (hipHostMalloc(&data, WORDS * sizeof(*data)))
		return 1;
	for (unsigned int i = 0; i < WORDS; i++)
		data[i] = i * i * 2654435761u;
	for (unsigned int i = 0; i < ARRAYS; i++)
		in.arrays[i] = data + 8 + 99 * i;
	for (unsigned int i = 0; i < NUMBERS; i++)
		in.numbers[i] = 3 + i;
	in.name = (char *)data;
	snprintf((char *)data, 8, "name");
	for (unsigned int t = 0; argc > 1 && t < THREADS; t++)
		work(in, t);
	if (argc == 1)
		crowded<<<1, THREADS>>>(in);
	return hipDeviceSynchronize();
}
