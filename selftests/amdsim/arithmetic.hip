// SPDX-License-Identifier: MIT
/* Computes the same on the GPU and on the host, from seeded inputs, and names what differs. */
#include <err.h>
#include <hip/hip_runtime.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define CALL(call) ((call) == hipSuccess ? (void)0 : errx(1, "failed: %s", #call))

#define BLOCKS 24
#define THREADS 96
#define RESULTS 128

typedef unsigned long u64;
typedef unsigned int vector __attribute__((ext_vector_type(16)));

struct item {
	u64 x, y;
	u64 own[RESULTS]; /* from x and y, in vector registers */
	u64 common[RESULTS]; /* from those of the block's first item, in scalar ones */
	u64 neighbour, threads, ticket;
};

#define ANYWHERE __host__ __device__ __forceinline__

template <class T> ANYWHERE u64 *integers(u64 *out, T a, T b)
{
	const int bits = 8 * sizeof(T);
	T divisor = (b & 0x7f7f7f7f7f7f) | 2;

	*out++ = (T)((u64)a + b) ^ (u64)(T)((u64)a - b) << 1;
	*out++ = (T)((u64)a * b);
	*out++ = a / divisor;
	*out++ = a % divisor + (u64)(a / 10);
	*out++ = (a >> (b & (bits - 1))) ^ (T)((u64)b << (a & (bits - 1)));
	*out++ = (a < b ? a : b) + (u64)(a >= 7) + 2 * (u64)(a == b);
	*out++ = (a & ~b) | (b >> 3 & 0x1f0);
	return out;
}

template <class T> ANYWHERE u64 bits_of(T value)
{
	u64 bits = 0;

	__builtin_memcpy(&bits, &value, sizeof(value));
	return value == value ? bits : ~0ul;
}

template <class T> ANYWHERE u64 *floats(u64 *out, u64 x, u64 y)
{
	T a = (T)(int)x / 4096, b = (T)(unsigned char)y - 100;

	*out++ = bits_of(a + b);
	*out++ = bits_of(a * -b);
	*out++ = bits_of(a / b);
	*out++ = bits_of((T)(long)x);
	*out++ = (u64)(long)a + (unsigned int)(b + 200);
	*out++ = (a < b) + 2 * !(a >= 2.5) + 4 * __builtin_isinf(a / b) + 8 * __builtin_isnormal(b);
	return out;
}

ANYWHERE void compute(u64 *out, u64 x, u64 y)
{
	/* Indexed at run time, so it lies in the lane's private memory. */
	volatile unsigned char bytes[16];
	/* This one stays in registers. */
	vector words = x;

	out = integers<signed char>(out, x, y);
	out = integers<unsigned char>(out, x, y);
	out = integers<short>(out, x, y);
	out = integers<unsigned short>(out, x, y);
	out = integers<int>(out, x, y);
	out = integers<unsigned int>(out, x, y);
	out = integers<long>(out, x, y);
	out = integers<u64>(out, x, y);
	out = floats<float>(out, x, y);
	out = floats<double>(out, x, y);
	*out++ = bits_of((float)(_Float16)((float)(int)x / (1ul << y % 60)));
	*out++ = bits_of((float)((_Float16)(signed char)x * (_Float16)(signed char)y));
	*out++ = __builtin_popcountl(x) + 100 * __builtin_clzl(x | 1) +
		 10000 * __builtin_ctzl(y | LONG_MIN);
	*out++ = __builtin_bswap64(x) ^ __builtin_bitreverse64(y);
	*out++ = __builtin_rotateleft32(x, y) + (u64)((unsigned __int128)x * y >> 64);
	for (unsigned int i = 0; i < sizeof(bytes); i++)
		bytes[i] = x >> 4 * i;
	words[x % 16] = y;
	*out++ = words[y % 16];
	*out = (signed char)bytes[y % sizeof(bytes)];
}

__global__ void kernel(item *__restrict__ items, const item *__restrict__ inputs, u64 *tickets)
{
	const item *first = &inputs[blockIdx.x * THREADS];
	item *mine = &items[blockIdx.x * THREADS + threadIdx.x];
	__shared__ u64 shared[THREADS];
	__shared__ float total;

	compute(mine->own, mine->x, mine->y);
	compute(mine->common, first->x, first->y);
	shared[threadIdx.x] = mine->x;
	total = 0;
	__syncthreads();
	atomicAdd(&total, 0.5f);
	mine->neighbour = atomicExch(&shared[THREADS - 1 - threadIdx.x], 1ul);
	__syncthreads();
	/* The first fails, and the second leaves the number of threads. */
	atomicCAS(&shared[threadIdx.x], 2ul, 3ul);
	atomicCAS(&shared[threadIdx.x], 1ul, (u64)(2 * total));
	mine->threads = __shfl_xor(atomicAdd(&shared[threadIdx.x], 7ul), 1);
	mine->ticket = atomicAdd(tickets, 1ul);
}

/* Of every size and sign. */
static u64 input(void)
{
	return (u64)((mrand48() << 32 ^ mrand48()) >> lrand48() % 2 * (lrand48() % 64));
}

static void compare(const u64 *found, const item *from, const char *unit)
{
	u64 wanted[RESULTS] = {};

	compute(wanted, from->x, from->y);
	for (int i = 0; i < RESULTS; i++)
		if (found[i] != wanted[i])
			errx(1, "%s result %d of %#lx and %#lx is %#lx, not %#lx", unit, i, from->x,
			     from->y, found[i], wanted[i]);
}

int main(void)
{
	const u64 count = BLOCKS * THREADS;
	u64 *tickets, sum = 0;
	item *items;

	CALL(hipHostMalloc(&items, count * sizeof(*items)));
	CALL(hipMalloc(&tickets, sizeof(*tickets)));
	CALL(hipMemset(tickets, 0, sizeof(*tickets)));
	for (u64 i = 0; i < count; i++) {
		items[i].x = input();
		items[i].y = input();
	}
	kernel<<<BLOCKS, THREADS>>>(items, items, tickets);
	CALL(hipDeviceSynchronize());
	for (u64 i = 0; i < count; i++) {
		const item *first = &items[i - i % THREADS];

		compare(items[i].own, &items[i], "vector");
		compare(items[i].common, first, "scalar");
		if (items[i].neighbour != first[THREADS - 1 - i % THREADS].x ||
		    items[i].threads != THREADS)
			errx(1, "item %lu read shared memory wrongly", i);
		sum += items[i].ticket;
	}
	if (sum != count * (count - 1) / 2)
		errx(1, "the tickets add up to %lu", sum);
	printf("%lu items agree\n", count);
	return 0;
}
