/* SPDX-License-Identifier: MIT */
/* What the loader needs of a GPU's API. cuda.c and hip.c have it, and exit on an error. */
#ifndef GPU_H
#define GPU_H

#include <stdbool.h>

#include <gpuprintf_rpc.h>

/* Loads a module on the first GPU. Fills in @config, given its ports, and @module. */
void gpu_load(const char *path, struct gpuprintf_rpc_config *config,
	      struct gpuprintf_rpc_module *module);
void gpu_launch(const char *kernel, unsigned int blocks, unsigned int threads, void **args);
bool gpu_is_running(void);

#endif
