// SPDX-License-Identifier: MIT
/*
 * Usage: launch lockstep|free KERNEL GRID BLOCK
 * Runs one kernel into a real ring. Sizes are X[,Y[,Z]]. Leaves the files "expected" and "counts".
 * With $NEXT_FILTER, it runs once more under that.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "core/ring.h"
#include "base/util.h"
#include "wave/kernels.h"
#include "wave/sim.h"

static struct gpf_writer writer;
static bool running = true;

static bool is_running(void *device)
{
	(void)device;
	return gpf_acquire(&running);
}

static void set_filter(void *device, const struct gpf_writer *from)
{
	(void)device;
	writer.rules = from->rules;
	writer.filter = from->filter;
}

static void parse_size(char *text, unsigned int *size)
{
	for (int axis = 0; axis < 3; axis++)
		size[axis] = *text ? strtoul(text + (*text == ','), &text, 10) : 1;
}

int main(int argc, char **argv)
{
	const struct gpf_device_ops ops = { .is_running = is_running, .set_filter = set_filter };
	const struct gpf_device_info info = { .api = GPF_API_CUDA,
					      .name = "wave",
					      .ops = &ops,
					      .recorder = !strcmp(getenv("GPUPRINTF_FULL") ?: "",
								  "overwrite") };
	struct wave_launch launch = { .width = kernel_width, .writer = &writer };
	FILE *counts = fopen("counts", "w");
	struct gpf_producer *ring;

	for (const struct kernel *kernel = kernels; argc == 5 && kernel->name; kernel++)
		if (!strcmp(kernel->name, argv[2]))
			launch.kernel = kernel->run;
	if (!launch.kernel)
		errx(2, "usage: lockstep|free KERNEL GRID BLOCK");
	launch.lockstep = !strcmp(argv[1], "lockstep");
	launch.seed = strtoul(getenv("GPF_SEED") ?: "1", NULL, 10);
	parse_size(argv[3], launch.grid);
	parse_size(argv[4], launch.block);
	kernel_expected = fopen("expected", "w");
	ring = gpf_ring_open(&info);
	if (!ring || !kernel_expected || !counts)
		err(1, "cannot start");

	gpf_ring_init_writer(ring, &writer, (uintptr_t)gpf_ring_map(ring));
	wave_host_memory(gpf_ring_map(ring), GPF_MAP_SIZE(writer.slots));
	kernel_set_writer(&writer);
	gpf_ring_begin(ring);
	wave_run(&launch);
	if (getenv("NEXT_FILTER")) {
		/* NOLINTNEXTLINE(cert-env33-c): the test wrote it */
		if (system("gpuprintf filter $PPID \"$NEXT_FILTER\" >/dev/null"))
			errx(1, "cannot change the filter");
		gpf_ring_begin(ring);
		wave_run(&launch);
	}
	gpf_release(&running, false);
	fprintf(counts, "slots=%llu table=%llu drops=%lu sealed=%lu printfs=%lu\n", writer.head,
		writer.table_used, kernel_drops, wave_sealed, kernel_printfs);
	fclose(counts);
	fclose(kernel_expected);
	if (info.recorder)
		gpf_ring_settle(ring, writer.head, writer.used);
	gpf_ring_close(ring);
	return 0;
}
