// SPDX-License-Identifier: MIT
/*
 * Usage: checksums STEPS [newest]
 * Succeeds if stdin holds each of 65,536 threads' steps in order, each with its checksum. With
 * "newest", steps may be missing if a flight recorder has counted them.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 65536

static uint32_t next[THREADS];
static unsigned long long lines, overwritten;
static int has_gaps;

static void check(const uint32_t *fields, unsigned int count)
{
	uint32_t id = fields[0], step = fields[1];

	if (count == 3 && id < THREADS && (has_gaps ? step >= next[id] : step == next[id]) &&
	    fields[2] == (id * 2654435761u ^ step * 40503u) * 2246822519u) {
		next[id] = step + 1;
		lines++;
		return;
	}
	fprintf(stderr, "wrong line: %x %x %x\n", id, step, fields[2]);
	exit(1);
}

/* Takes a byte of "gpuprintf: N calls overwritten...". Returns false at its end. */
static int take_count(char byte)
{
	static unsigned long long count;

	if (byte >= '0' && byte <= '9')
		count = count * 10 + (unsigned int)(byte - '0');
	if (byte != '\n')
		return 1;
	overwritten += count;
	count = 0;
	return 0;
}

int main(int argc, char **argv)
{
	static char buffer[1 << 20];
	uint32_t fields[4] = { 0 };
	unsigned int field = 0;
	int in_count = 0;
	ssize_t size;

	if (argc < 2)
		return 2;
	has_gaps = argc > 2;
	fcntl(STDIN_FILENO, F_SETPIPE_SZ, sizeof(buffer));
	while ((size = read(STDIN_FILENO, buffer, sizeof(buffer))) > 0) {
		for (const char *at = buffer; at < buffer + size; at++) {
			if (has_gaps && (in_count || *at == 'g')) {
				in_count = take_count(*at);
			} else if (*at > ' ') {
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
	for (unsigned int id = 0; !has_gaps && id < THREADS; id++) {
		if (next[id] != strtoul(argv[1], NULL, 10)) {
			fprintf(stderr, "thread %x stopped at step %x\n", id, next[id]);
			return 1;
		}
	}
	if (!lines || lines + overwritten != strtoull(argv[1], NULL, 10) * THREADS) {
		fprintf(stderr, "%llu lines and %llu overwritten do not add up\n", lines,
			overwritten);
		return 1;
	}
	printf("%llu lines are intact, and %llu were overwritten\n", lines, overwritten);
	return 0;
}
