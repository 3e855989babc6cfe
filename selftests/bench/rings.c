// SPDX-License-Identifier: MIT
/*
 * Usage: rings devices|processes|printf COUNT LINES
 * Prints LINES of the daemon tests' lines through each of COUNT rings, which are all open at once:
 * a process's GPUs, or one ring in each of many processes. "printf" prints them with no ring.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <gpuprintf.h>

#include "core/ring.h"
#include "daemon/line.h"

#define FORMAT "line" LINE_AFTER_TAG
#define BURST 100
#define MAX_RINGS 1000

static unsigned int count, lines;

static void from_devices(void)
{
	static const uint8_t types[] = { GPF_ARG_U32, GPF_ARG_U32 };
	static const struct gpf_site_desc desc = { FORMAT, sizeof(FORMAT) - 1,
						   .level = GPF_LEVEL_INFO, .nargs = 2,
						   .types = types };
	struct {
		struct gpf_producer *ring;
		struct gpf_record header;
	} devices[MAX_RINGS];

	for (unsigned int i = 0; i < count; i++) {
		devices[i].ring = gpf_ring_open(
			&(struct gpf_device_info){ .api = GPF_API_CUDA, .gpu = (int)i });
		if (!devices[i].ring)
			errx(1, "cannot open a ring");
		devices[i].header =
			(struct gpf_record){ .site = gpf_ring_add_site(devices[i].ring, &desc) };
	}
	for (unsigned int n = 0; n < count * lines; n++) {
		unsigned int i = n / BURST % count, check = LINE_CHECK(n);

		gpf_ring_write(devices[i].ring, &devices[i].header, &desc,
			       (struct gpf_value[]){ { &n, 0 }, { &check, 0 } });
	}
}

static void from_process(unsigned int first, const int gate[2])
{
	char byte;

	for (unsigned int n = first; n < first + lines; n++) {
		gpuprintf(FORMAT, n, LINE_CHECK(n));
		/* The pipe ends once every process has its ring. */
		if (n == first && (close(gate[1]) || read(gate[0], &byte, 1)))
			err(1, "cannot wait for the others");
	}
	exit(0);
}

static void from_processes(void)
{
	int gate[2], status;

	if (pipe(gate))
		err(1, "pipe");
	for (unsigned int i = 0; i < count; i++)
		if (!fork())
			from_process(i * lines, gate);
	close(gate[1]);
	while (wait(&status) > 0)
		if (status)
			errx(1, "a process failed");
}

int main(int argc, char **argv)
{
	if (argc != 4 || !(count = strtoul(argv[2], NULL, 10)) || count > MAX_RINGS)
		errx(2, "usage: rings devices|processes|printf COUNT LINES");
	lines = strtoul(argv[3], NULL, 10);
	if (!strcmp(argv[1], "devices"))
		from_devices();
	else if (!strcmp(argv[1], "processes"))
		from_processes();
	else
		for (unsigned int n = 0; n < count * lines; n++)
			printf(FORMAT, n, LINE_CHECK(n));
	return 0;
}
