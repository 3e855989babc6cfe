// SPDX-License-Identifier: MIT
/*
 * Usage: speed TEST COUNT. The lines go to stdout, and one figure to stderr.
 * selftests/bench/host_bench.sh runs it and checks the lines.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>

#include "core/ring.h"
#include "base/util.h"

#define FORMAT "thread %d step %d value %f\n"
#define ARGS(i) (int)(i), (int)((i) % 200), (float)((i) % 100003) * 0.37f
#define LANES 32

/* What the CUDA writer stores for a full warp. */
struct warp {
	struct gpf_record header;
	char pad[GPF_SLOT_SIZE - sizeof(struct gpf_record)];
	int thread[LANES], step[LANES];
	float value[LANES];
};

#define WARP_SLOTS (sizeof(struct warp) / GPF_SLOT_SIZE)

static long count;
static uint64_t start;

static double ms_so_far(void)
{
	return (double)(gpf_now(CLOCK_MONOTONIC) - start) / GPF_MS;
}

static double native(void)
{
	for (long i = 0; i < count; i++)
		printf(FORMAT, ARGS(i));
	fflush(stdout);
	return ms_so_far();
}

static bool is_running(void *device)
{
	(void)device;
	return true;
}

/* A GPU's ring, whose kernel never ends. */
static struct gpf_producer *open_ring(uint32_t *site)
{
	static const uint8_t types[] = { GPF_ARG_I32, GPF_ARG_I32, GPF_ARG_F32 };
	static const struct gpf_site_desc desc = { FORMAT, sizeof(FORMAT) - 1,
						   .level = GPF_LEVEL_INFO, .nargs = 3,
						   .types = types };
	static const struct gpf_device_ops ops = { .is_running = is_running };
	struct gpf_producer *ring =
		gpf_ring_open(&(struct gpf_device_info){ .api = GPF_API_CUDA, .ops = &ops });

	if (!ring)
		exit(1);
	*site = gpf_ring_add_site(ring, &desc);
	return ring;
}

static void set_lane(struct warp *warp, int lane, int thread, int step, float value)
{
	warp->thread[lane] = thread;
	warp->step[lane] = step;
	warp->value[lane] = value;
}

/* Stores the record of threads @index * LANES on, but for its commit word. */
static void store_warp(struct gpf_ring *map, uint32_t site, uint64_t index)
{
	uint32_t slots = map->info.slots;
	struct warp *warp = (struct warp *)((char *)map + GPF_DATA_OFFSET(slots)) + index;

	if ((index + 1) * WARP_SLOTS > slots)
		errx(1, "the lines do not fit the ring");
	warp->header =
		(struct gpf_record){ GPF_RECORD_CALL, GPF_SLOT_SIZE, site, .lanes = UINT32_MAX };
	for (int lane = 0; lane < LANES; lane++)
		set_lane(warp, lane, ARGS(index * LANES + lane));
}

static void commit_warp(struct gpf_ring *map, uint64_t index)
{
	uint64_t pos = index * WARP_SLOTS;

	gpf_release(gpf_tag_at(map, map->info.slots, pos), GPF_TAG(pos, WARP_SLOTS));
}

/* From the launch of an instant kernel until its wait returns. */
static double warps(void)
{
	uint32_t site;
	struct gpf_producer *ring = open_ring(&site);

	for (long i = 0; i < count / LANES; i++)
		store_warp(gpf_ring_map(ring), site, i);
	start = gpf_now(CLOCK_MONOTONIC);
	gpf_ring_begin(ring);
	for (long i = 0; i < count / LANES; i++)
		commit_warp(gpf_ring_map(ring), i);
	gpf_ring_sync(ring, false);
	return ms_so_far();
}

/* Launch, print and wait, over and over. */
static double rounds(void)
{
	uint32_t site;
	struct gpf_producer *ring = open_ring(&site);

	gpuprintf_flush();
	start = gpf_now(CLOCK_MONOTONIC);
	for (long i = 0; i < count / LANES; i++) {
		gpf_ring_begin(ring);
		store_warp(gpf_ring_map(ring), site, i);
		commit_warp(gpf_ring_map(ring), i);
		gpf_ring_sync(ring, false);
	}
	return ms_so_far() * LANES / (double)count;
}

static double set_up(void)
{
	uint32_t site;

	open_ring(&site);
	gpuprintf_flush();
	return ms_so_far();
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* The median time from a commit, which nobody announces, until the text is out of a pipe. */
static double latency(useconds_t pause)
{
	long total = count / LANES;
	double *times = calloc(total, sizeof(*times)), median;
	int out = dup(STDOUT_FILENO), ends[2];
	struct gpf_producer *ring;
	uint32_t site;

	if (!times || pipe(ends) || dup2(ends[1], STDOUT_FILENO) < 0)
		err(1, "cannot make a pipe");
	ring = open_ring(&site);
	gpf_ring_begin(ring);
	for (long i = 0; i < total; i++) {
		char text[4096];
		ssize_t size;

		usleep(pause + (useconds_t)lrand48() % (pause / 4));
		store_warp(gpf_ring_map(ring), site, i);
		start = gpf_now(CLOCK_MONOTONIC);
		commit_warp(gpf_ring_map(ring), i);
		size = read(ends[0], text, sizeof(text));
		times[i] = ms_so_far();
		if (size <= 0 || write(out, text, size) != size)
			err(1, "cannot pass the text on");
	}
	qsort(times, total, sizeof(*times), compare);
	median = times[total / 2];
	free(times);
	return median;
}

static double flowing(void)
{
	return latency(1000);
}

static double after_silence(void)
{
	return latency(250000);
}

static const struct {
	const char *name;
	double (*run)(void);
} tests[] = {
	{ "native", native }, { "warps", warps },     { "rounds", rounds },
	{ "set-up", set_up }, { "flowing", flowing }, { "after-silence", after_silence },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < GPF_ARRAY_SIZE(tests); i++) {
		if (strcmp(tests[i].name, argv[1]) != 0)
			continue;
		count = atol(argv[2]);
		start = gpf_now(CLOCK_MONOTONIC);
		fprintf(stderr, "%.3f\n", tests[i].run());
		/* Stays for whoever measures its memory, until stdin ends. */
		getchar();
		return 0;
	}
	errx(2, "usage: speed TEST COUNT");
}
