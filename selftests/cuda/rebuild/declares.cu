// SPDX-License-Identifier: MIT
/* A program's own declarations of printf. LINKAGE is what precedes the last of them. */
#include <cstdio>

__global__ void in_a_block(int x)
{
	extern int printf(const char *, ...);

	printf("%d %f %s\n", x, 0.5, "text");
}

namespace c
{
extern "C" __device__ int printf(const char *, ...);
}

__global__ void before(int x)
{
	printf("before\n"); /* placed */
	printf("before %d\n", x); /* placed */
	c::printf("%d\n", x);
}

LINKAGE int printf(const char *__restrict format, ...);

__global__ void after(int x)
{
	printf("after\n");
	printf("%d\n", x); /* placed */
	printf("%f\n", x * 0.5); /* placed */
	std::printf("%d\n", x); /* placed */
}

int (*pointer)(const char *, ...) = printf;

int main(int argc, char **)
{
	printf("host\n");
	printf("%d\n", argc);
	in_a_block<<<1, 1>>>(1);
	before<<<1, 1>>>(2);
	after<<<1, 1>>>(3);
	return cudaDeviceSynchronize();
}
