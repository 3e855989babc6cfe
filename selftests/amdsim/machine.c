// SPDX-License-Identifier: MIT
/* Which GPUs there are, and their clocks. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "amdsim/sim.h"

#define HALT_STATUS 99
#define TICK_NS (GPF_MS / CLOCK_KHZ)
/* Each clock is days away from the host's and from the other's, so that a mix-up shows. */
#define EPOCH_STEP_NS (1000000 * GPF_SECOND)

struct machine machine;

void machine_start(void)
{
	const char *names = getenv("AMDSIM_GPUS") ?: "";

	for (; *names && machine.count < MAX_GPUS; machine.count++) {
		struct gpu *gpu = &machine.gpus[machine.count];
		int length = (int)strcspn(names, ",");

		gpu->index = machine.count;
		snprintf(gpu->name, sizeof(gpu->name), "sim%c", '0' + gpu->index);
		snprintf(gpu->isa, sizeof(gpu->isa), "%.*s", length, names);
		/* The last two digits are the minor version and the stepping. */
		gpu->generation = gpu->isa[3] == '9' ? 9 : atoi(gpu->isa + 3) / 100;
		names += length + !!names[length];
	}
	machine.no_atomics = getenv("AMDSIM_NO_ATOMICS");
	machine.one_kernel = getenv("AMDSIM_ONE_KERNEL");
	machine.counts = getenv("AMDSIM_COUNTS");
}

uint64_t gpu_clock(const struct gpu *gpu)
{
	return (gpf_now(CLOCK_MONOTONIC_RAW) + (gpu->index + 1) * EPOCH_STEP_NS) / TICK_NS;
}

void halt(const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "with-amdgpu: %s\n", text);
	_exit(HALT_STATUS);
}

void *must_allocate(size_t size)
{
	void *memory = calloc(1, size ?: 1);

	if (!memory)
		halt("out of memory");
	return memory;
}
