// SPDX-License-Identifier: MIT
/*
 * Usage: warps THREADS RUNS COMMAND
 * Stands in for the kernel lines() of cuda.cu, with a record for each warp. Writes to stderr how
 * many microseconds each run took, until its lines were on the outputs, and then runs COMMAND.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "core/ring.h"

#define BLOCK 256
#define WARP 32

static void print(struct gpf_producer *ring, uint32_t site, uint32_t first)
{
	struct {
		struct gpf_record header;
		uint32_t thread[WARP], step[WARP];
		float value[WARP];
	} record = { .header = { .type = GPF_RECORD_CALL,
				 .size = sizeof(record.header),
				 .site = site,
				 .time = gpf_now(CLOCK_REALTIME),
				 .lanes = UINT32_MAX,
				 .block = { first / BLOCK },
				 .thread = first % BLOCK,
				 .dim = { BLOCK, 1 },
				 .launch = 1 } };

	for (uint32_t lane = 0; lane < WARP; lane++) {
		record.thread[lane] = first + lane;
		record.value[lane] = (float)(first + lane) / 2;
	}
	if (gpf_ring_relay(ring, &record.header, sizeof(record)))
		errx(1, "a record was dropped");
}

int main(int argc, char **argv)
{
	static const char format[] = "thread %d step %d value %f\n";
	static const uint8_t types[] = { GPF_ARG_I32, GPF_ARG_I32, GPF_ARG_F32 };
	const struct gpf_device_info info = { .api = GPF_API_CUDA, .name = "NVIDIA H200" };
	const struct gpf_site_desc desc = { .format = format,
					    .format_length = sizeof(format) - 1,
					    .file = "selftests/bench/cuda.cu",
					    .line = 69,
					    .level = GPF_LEVEL_INFO,
					    .nargs = sizeof(types),
					    .types = types,
					    .kernel = "lines(int, int, int)" };
	struct gpf_producer *ring = argc == 4 ? gpf_ring_open(&info) : NULL;
	uint32_t site, threads;

	if (!ring)
		errx(2, "usage: warps THREADS RUNS COMMAND");
	site = gpf_ring_add_site(ring, &desc);
	threads = (uint32_t)atol(argv[1]);
	for (long runs = atol(argv[2]); runs; runs--) {
		uint64_t start = gpf_now(CLOCK_MONOTONIC);

		for (uint32_t first = 0; first < threads; first += WARP)
			print(ring, site, first);
		gpf_ring_sync(ring, false);
		fprintf(stderr, "us %llu\n", (gpf_now(CLOCK_MONOTONIC) - start) / GPF_US);
		if (system(argv[3]))
			errx(1, "%s failed", argv[3]);
	}
	gpf_ring_close(ring);
	return 0;
}
