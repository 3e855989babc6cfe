// SPDX-License-Identifier: MIT
/*
 * Usage: calls printf|flushed|gpuprintf KIND COUNT. Prints COUNT host lines in one of three ways,
 * and the milliseconds that it took to stderr. selftests/bench/host_bench.sh runs it.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>

#include "base/util.h"

#define REPEAT(...)                             \
	for (long i = 0; i < count; i++) {      \
		if (way == 'g')                 \
			gpuprintf(__VA_ARGS__); \
		else                            \
			printf(__VA_ARGS__);    \
		if (way == 'f')                 \
			fflush(stdout);         \
	}

int main(int argc, char **argv)
{
	uint64_t start = gpf_now(CLOCK_MONOTONIC);
	const char *kind = argc == 4 ? argv[2] : "", *volatile made = "step %ld of %s\n";
	long count = argc == 4 ? atol(argv[3]) : 0;
	int way = argc == 4 ? *argv[1] : 0;

	if (!strcmp(kind, "three"))
		REPEAT("thread %d step %d value %f\n", (int)i, (int)(i % 200),
		       (float)(i % 100003) * 0.37f)
	else if (!strcmp(kind, "integer"))
		REPEAT("line %ld\n", i)
	else if (!strcmp(kind, "plain"))
		REPEAT("the step is done\n")
	else if (!strcmp(kind, "string"))
		REPEAT("%s: %-12s %5ld\n", kind, i & 1 ? "odd" : "even", i)
	else if (!strcmp(kind, "run-time"))
		REPEAT(made, i, kind)
	else
		errx(2, "usage: calls printf|flushed|gpuprintf KIND COUNT");
	if (fflush(stdout) || gpuprintf_flush())
		err(1, "cannot write");
	fprintf(stderr, "%.3f\n", (double)(gpf_now(CLOCK_MONOTONIC) - start) / GPF_MS);
	return 0;
}
