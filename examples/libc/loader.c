// SPDX-License-Identifier: MIT
/*
 * Usage: loader MODULE BLOCKS THREADS LOG
 * Runs a freestanding program's start(FILE *log) on the first GPU. Build it with cuda.c or hip.c.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

int main(int argc, char **argv)
{
	struct gpuprintf_rpc_config config = { .ports = 64 };
	struct gpuprintf_rpc_module module;
	struct gpuprintf_rpc *rpc;
	FILE *log;
	int served, unwritten;

	if (argc != 5)
		errx(2, "usage: loader MODULE BLOCKS THREADS LOG");
	log = strcmp(argv[4], "-") ? fopen(argv[4], "w") : stdout;
	if (!log)
		err(1, "%s", argv[4]);

	gpu_load(argv[1], &config, &module);
	rpc = gpuprintf_rpc_new(&config, NULL);
	if (!rpc)
		err(1, "cannot start the server");
	/* This call and gpuprintf_rpc_serve() say why they fail. */
	if (gpuprintf_rpc_connect(rpc, &module) < 0)
		exit(1);

	gpu_launch("start", strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10),
		   (void *[]){ &log });
	do {
		served = gpuprintf_rpc_serve(rpc);
	} while (served > 0 || (!served && gpu_is_running()));
	gpuprintf_rpc_free(rpc);
	unwritten = fflush(log) || ferror(log);
	if (unwritten)
		warnx("cannot write %s", argv[4]);
	/* The kernel still waits for its answer, and exit() would wait for the kernel. */
	if (served < 0)
		quick_exit(1);
	return unwritten;
}
