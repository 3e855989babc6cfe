// SPDX-License-Identifier: MIT
/* Usage: program SCENARIO  Plain HIP, with nothing of gpuprintf, to prove the rig on. */
#include <assert.h>
#include <err.h>
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>

#define CALL(call) ((call) == hipSuccess ? (void)0 : errx(1, "failed: %s", #call))

#define BLOCKS 3
#define THREADS 100

__host__ __device__ void say(int block, int thread)
{
	printf("a %d %d %f %#lx %c\n", block, thread, thread / 4.0, -5l * thread,
	       'a' + thread % 26);
	if (thread % 3 == 0)
		printf("b %d %d %s %e\n", block, thread, thread & 1 ? "odd" : "even",
		       1e9 / (block + 1));
	for (int i = 0; i < thread % 3; i++)
		printf("c %d %d %u\n", block, thread, i - 1u);
}

__global__ void print()
{
	say(blockIdx.x, threadIdx.x);
}

__global__ void store(int *to, int value)
{
	*to = value;
}

__global__ void check(int value)
{
	assert(value);
}

__global__ void unknown()
{
	asm volatile("s_ttracedata");
}

/* The second GPU writes to the first one's memory. */
static void peers(void)
{
	int *word, count, value = 0;
	char name[32];

	CALL(hipGetDeviceCount(&count));
	CALL(hipMalloc(&word, sizeof(*word)));
	for (int device = 0; device < count; device++) {
		CALL(hipSetDevice(device));
		if (device)
			CALL(hipDeviceEnablePeerAccess(0, 0));
		CALL(hipDeviceGetName(name, sizeof(name), device));
		store<<<1, 1>>>(word, 10 + device);
		CALL(hipDeviceSynchronize());
		CALL(hipMemcpy(&value, word, sizeof(value), hipMemcpyDeviceToHost));
		printf("%s %d\n", name, value);
	}
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";
	int unmapped;

	if (!strcmp(scenario, "host")) {
		for (int i = 0; i < BLOCKS * THREADS; i++)
			say(i / THREADS, i % THREADS);
		return 0;
	}
	if (!strcmp(scenario, "print"))
		print<<<BLOCKS, THREADS>>>();
	else if (!strcmp(scenario, "assert"))
		check<<<1, 1>>>(0);
	else if (!strcmp(scenario, "unknown"))
		unknown<<<1, 1>>>();
	else if (!strcmp(scenario, "fault"))
		store<<<1, 1>>>(&unmapped, 1);
	else if (!strcmp(scenario, "peers"))
		peers();
	else
		errx(2, "no such scenario");
	CALL(hipGetLastError());
	CALL(hipDeviceSynchronize());
	return 0;
}
