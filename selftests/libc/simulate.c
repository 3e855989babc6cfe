// SPDX-License-Identifier: MIT
/*
 * Usage: simulate CODE BLOCKS THREADS LOG
 * The example's loader, for nvptx64 code from wave/retarget. LOG is not buffered.
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpuprintf_rpc.h>

#include "core/ring.h"
#include "base/util.h"
#include "wave/sim.h"

static bool running = true;

static bool is_running(void *device)
{
	(void)device;
	return gpf_acquire(&running);
}

static void *run(void *launch)
{
	wave_run(launch);
	gpf_release(&running, false);
	return NULL;
}

int main(int argc, char **argv)
{
	const struct gpf_device_ops ops = { .is_running = is_running };
	struct gpf_producer *ring = gpf_ring_open(&(struct gpf_device_info){ .ops = &ops });
	void *code = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL;
	struct wave_launch launch = { .grid = { 1, 1, 1 }, .block = { 1, 1, 1 }, .width = 32 };
	struct gpuprintf_rpc_config config = { .ports = 3, .lanes = launch.width };
	static struct gpf_writer writer;
	struct gpuprintf_rpc *rpc;
	pthread_t thread;

	if (!code || !ring)
		errx(2, "cannot start: %s", dlerror());
	launch.grid[0] = strtoul(argv[2], NULL, 10);
	launch.block[0] = strtoul(argv[3], NULL, 10);
	launch.kernel = (void (*)(void *))dlsym(code, "start");
	launch.arg = fopen(argv[4], "w");
	setvbuf(launch.arg, NULL, _IONBF, 0);

	gpf_ring_init_writer(ring, &writer, (uintptr_t)gpf_ring_map(ring));
	wave_host_memory(gpf_ring_map(ring), GPF_MAP_SIZE(writer.slots));
	*(void **)dlsym(code, GPF_STATE_SYMBOL) = &writer;
	config.memory = malloc(gpuprintf_rpc_size(config.ports, config.lanes));
	config.address = (uintptr_t)config.memory;
	wave_host_memory(config.memory, gpuprintf_rpc_size(config.ports, config.lanes));
	rpc = gpuprintf_rpc_new(&config, dlsym(code, "gpuprintf_rpc_client"));

	gpf_ring_begin(ring);
	if (!rpc || pthread_create(&thread, NULL, run, &launch))
		err(1, "cannot start");
	while (gpf_acquire(&running))
		if (!gpuprintf_rpc_serve(rpc))
			usleep(10);
	pthread_join(thread, NULL);
	gpuprintf_rpc_free(rpc);
	gpf_ring_close(ring);
	free(config.memory);
	return 0;
}
