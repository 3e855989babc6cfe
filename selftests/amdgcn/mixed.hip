// SPDX-License-Identifier: MIT
/*
 * Usage: mixed cases | gpu BLOCKS | host BLOCKS
 * Build it with gpuprintf/printf.h. "gpu" prints a divergent mix, of which each line starts with its
 * thread. "host" prints the same with libc. "cases" runs the formatter's cases twice, since a site's
 * first call takes another way than later ones.
 */
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>

#include "cases.h"

#pragma clang diagnostic ignored "-Wformat"

#ifndef __HIP_DEVICE_COMPILE__
#undef gpuprintf
#define gpuprintf printf
#endif

constexpr int THREADS = 100;

__host__ __device__ __attribute__((noinline)) static void nested(int id, const char *format)
{
	gpuprintf("%d nested %x\n", id, id * 77);
	printf(format, id, "passed");
}

/* The work between the calls keeps values alive across them. */
__host__ __device__ static void mix(int id)
{
	char made[48] = "", format[] = "%d made ?: %s\n";
	unsigned int sum = id, product = 1;

	for (int i = 0; i < id % 41; i++)
		made[i] = (char)('a' + (id + i) % 26);
	format[8] = (char)('0' + id % 3);

	gpuprintf("%d %u %ld %f %g %c\n", id, -id * 1u, -id * 5000000000l, id * .5f, 1e100 * id,
		  'a' + id % 26);
	if (id % 3 == 0) {
		gpuprintf("%d [%10s] %d %d\n", id, "ab", 11, 22);
		sum += 5;
	} else if (id % 3 == 1) {
		printf("%d [%10s] [%.2s] %ld [%.*s]\n", id, id & 1 ? "odd" : "even", "xyz",
		       -5l * id, id % 7 - 1, made);
	} else {
		nested(id, id & 4 ? "%d %s\n" : "%d %.3s\n");
	}
	for (int step = 0; step < id % 4; step++) {
		product = product * 31 + sum;
		printf("%d step %d %s %p %s\n", id, step, made + step, (void *)(id * 8ul),
		       id % 5 ? "" : (char *)NULL);
	}
	if (id % 7 == 3)
		return;
	if (id % 8 == 1)
		gpuprintf(id & 8 ? "%d either %u\n" : "%d or %u\n", id, product);
	if (id % 8 == 2)
		printf(format, id, made);
	if (id % 16 == 5)
		gpuprintf("%2$d [%1$.*3$s] [%1$.1s]\n", "numbered", id, id % 5 + 1);
	if (id % THREADS == 63)
		printf("%d counted %d\n", id,
		       printf("%d %s %.3f %g\n", id, made, id * 1.5, 0.1 * id));
	std::printf("%d ends with %u %u\n", id, sum, product);
}

__global__ static void mixed(int first)
{
	mix((first + __builtin_amdgcn_workgroup_id_x()) * THREADS +
	    __builtin_amdgcn_workitem_id_x());
}

int main(int argc, char **argv)
{
	int blocks = argc > 2 ? atoi(argv[2]) : 0;

	if (!strcmp(argv[1], "host")) {
		for (int id = 0; id < blocks * THREADS; id++)
			mix(id);
		return 0;
	}
	/* The first block ends before the rest begin, so those find its sites. */
	if (blocks) {
		mixed<<<1, THREADS>>>(0);
		mixed<<<blocks - 1, THREADS>>>(1);
	}
	for (int round = 0; !blocks && round < 2; round++)
		cases<<<1, 1>>>();
	return hipDeviceSynchronize();
}
