// SPDX-License-Identifier: MIT
/*
 * Usage: checksums STEPS
 * Succeeds if stdin holds each of 65,536 threads' steps in order, each with its checksum.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 65536

static uint32_t next[THREADS];

static void check(const uint32_t *fields, unsigned int count)
{
	uint32_t id = fields[0], step = fields[1];

	if (count == 3 && id < THREADS && step == next[id]++ &&
	    fields[2] == (id * 2654435761u ^ step * 40503u) * 2246822519u)
		return;
	fprintf(stderr, "wrong line: %x %x %x\n", id, step, fields[2]);
	exit(1);
}

int main(int argc, char **argv)
{
	static char buffer[1 << 20];
	uint32_t fields[4] = { 0 };
	unsigned int field = 0;
	ssize_t size;

	if (argc != 2)
		return 2;
	fcntl(STDIN_FILENO, F_SETPIPE_SZ, sizeof(buffer));
	while ((size = read(STDIN_FILENO, buffer, sizeof(buffer))) > 0) {
		for (const char *at = buffer; at < buffer + size; at++) {
			if (*at > ' ') {
				fields[field] = fields[field] << 4 |
						(uint32_t)((*at & 15) + 9 * (*at >> 6));
			} else if (*at == ' ' && field < 3) {
				field++;
			} else {
				check(fields, field + 1);
				field = fields[0] = fields[1] = fields[2] = 0;
			}
		}
	}
	for (unsigned int id = 0; id < THREADS; id++) {
		if (next[id] != strtoul(argv[1], NULL, 10)) {
			fprintf(stderr, "thread %x stopped at step %x\n", id, next[id]);
			return 1;
		}
	}
	printf("%llu lines are intact\n", (unsigned long long)next[0] * THREADS);
	return 0;
}
