// SPDX-License-Identifier: MIT
/*
 * Usage: cuda-lines THREADS STEPS TIMES
 * Succeeds if stdin is "thread T step S value T/2" exactly TIMES for every T and S.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	char line[128], expected[128];
	long threads, steps, times;
	uint8_t *seen;

	if (argc != 4)
		return 2;
	threads = atol(argv[1]);
	steps = atol(argv[2]);
	times = atol(argv[3]);
	seen = calloc((size_t)threads, (size_t)steps);
	if (!seen)
		return 2;
	while (fgets_unlocked(line, sizeof(line), stdin)) {
		char *at = line + strlen("thread ");
		long thread = strtol(at, &at, 10), step = strtol(at + strlen(" step "), NULL, 10);

		snprintf(expected, sizeof(expected), "thread %ld step %ld value %ld.%c00000\n",
			 thread, step, thread / 2, thread % 2 ? '5' : '0');
		if (strcmp(line, expected) != 0 || thread < 0 || thread >= threads || step < 0 ||
		    step >= steps) {
			fprintf(stderr, "wrong line: %s", line);
			exit(1);
		}
		seen[step * threads + thread]++;
	}
	for (long i = 0; i < threads * steps; i++) {
		if (seen[i] != times) {
			fprintf(stderr, "thread %ld step %ld came %d times\n", i % threads,
				i / threads, seen[i]);
			exit(1);
		}
	}
	free(seen);
	return 0;
}
