// SPDX-License-Identifier: MIT
/*
 * Usage: program THREADS LOG [hang]
 * An OpenMP program that knows nothing of gpuprintf. Its device lines start with "gpu".
 */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#pragma omp begin declare target
/* Returns the sum of what the calls returned. */
static int print(int i, FILE *log, volatile int hangs)
{
	char word[] = { 'g', 'p', 'u', ' ', 'a' + i % 26, '\0' };
	int sum = printf("gpu %d has %.1f and [%6s] %ld\n", i, i * 0.5, word + 4, i * 5000000000l);

	sum += fprintf(stderr, "gpu %d to stderr\n", i);
	sum += puts(word);
	sum += (int)fwrite("gpu raw\n", 4, 2, stdout);
	sum += fprintf(log, "gpu %d to a file\n", i);
	sum += (int)fwrite("gpu raw to a file\n", 1, 18, log);
	while (hangs)
		;
	return sum;
}
#pragma omp end declare target

int main(int argc, char **argv)
{
	int threads = atoi(argv[1]), hangs = argc > 3, sums[64] = { 0 }, total = 0;
	uintptr_t log = (uintptr_t)fopen(argv[2], "w");

	printf("host starts\n");
#if __clang_major__ == 19
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(64) map(sums)
	for (int i = 0; i < threads; i++)
		sums[i] = print(i, (FILE *)log, hangs);
#else
	/* Debian has no device runtime for LLVM 22, and a bare kernel needs none. */
#pragma omp target teams ompx_bare num_teams(1) thread_limit(threads) map(sums)
	{
		int i = 0;

#ifdef __AMDGCN__
		i = (int)__builtin_amdgcn_workitem_id_x();
#endif
		sums[i] = print(i, (FILE *)log, hangs);
	}
#endif
	for (int i = 0; i < threads; i++)
		total += sums[i];
	printf("host has the sum %d\n", total);
	/* The runtime complains of this on stderr. */
	return !omp_target_memcpy(NULL, NULL, 1, 0, 0, 0, 0);
}
