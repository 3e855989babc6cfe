/* SPDX-License-Identifier: MIT */
/* A CUDA program that runs the one scenario that it is asked for. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call)                                                                     \
	do {                                                                            \
		cudaError_t error_ = (call);                                            \
		if (error_) {                                                           \
			fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error_)); \
			exit(1);                                                        \
		}                                                                       \
	} while (0)

struct scenario {
	const char *name;
	void (*run)(long n);
};

/* So that a test that goes wrong cannot keep the GPU. */
#define SPIN_LIMIT 20000000000ull

static __device__ inline unsigned long long device_ns(void)
{
	unsigned long long ns;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
	return ns;
}

static __device__ inline void spin_until(const volatile int *flag, int value)
{
	for (unsigned long long start = device_ns();
	     *flag < value && device_ns() - start < SPIN_LIMIT;)
		;
}

static inline volatile int *shared_flags(void)
{
	int *flags;

	CHECK(cudaHostAlloc(&flags, 4096, cudaHostAllocMapped));
	return (int *)memset(flags, 0, 4096);
}

static inline void await_release(void)
{
	while (access("release", F_OK))
		usleep(5000);
}

template <size_t N> static int run_scenario(const scenario (&all)[N], int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < N; i++) {
		if (!strcmp(all[i].name, argv[1])) {
			all[i].run(argc > 2 ? atol(argv[2]) : 0);
			return 0;
		}
	}
	fprintf(stderr, "usage: %s SCENARIO [N]\n", argv[0]);
	return 2;
}

#endif
