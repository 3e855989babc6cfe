/* SPDX-License-Identifier: MIT */
/*
 * AMD GPUs in software, for selftests/lib/with-amdgpu to preload under the real ROCr and HIP.
 * driver/ stands in for /dev/kfd, and isa/ interprets the machine code. This is what they share.
 */
#ifndef AMDSIM_SIM_H
#define AMDSIM_SIM_H

#include <hsa/hsa.h>

#include "base/util.h"

#define MAX_GPUS 2
/* Flat addresses that start so are in a group's shared memory, and in a lane's own. */
#define SHARED_APERTURE (1ull << 48)
#define PRIVATE_APERTURE (2ull << 48)
#define APERTURE_SIZE (1ull << 32)

/* machine.c */
struct gpu {
	int index;
	char name[8];
	char isa[16];
	int generation; /* 9, 11 or 12 */
};

extern struct machine {
	struct gpu gpus[MAX_GPUS];
	int count;
	bool no_atomics;
	bool one_kernel;
	const char *counts;
} machine;

#define CLOCK_KHZ 100000

/* Reads with-amdgpu's settings. */
void machine_start(void);
uint64_t gpu_clock(const struct gpu *gpu);
/* Ends the process, since nothing that follows could be trusted. */
__attribute__((noreturn, format(printf, 1, 2))) void halt(const char *format, ...);
/* Zeroed memory, or else a halt. */
void *must_allocate(size_t size);

/* driver/memory.c */
struct place {
	char *at; /* NULL if the GPU would fault */
	bool on_host;
};

struct place translate(const struct gpu *gpu, uint64_t address, size_t size);
/* The same, but it halts at a bad address. */
void *must_translate(const struct gpu *gpu, uint64_t address, size_t size);

/* driver/events.c */
void raise_event(uint32_t id);

/* isa/code.c. Each queue keeps the instructions that it has decoded. */
struct code;

void load_disassembler(void);
struct code *code_new(const struct gpu *gpu);
void code_free(struct code *code);
/* Makes every queue decode afresh, from its next kernel on. */
void code_invalidate(void);

/* isa/dispatch.c */
struct dispatch {
	const struct gpu *gpu;
	struct code *code;
	hsa_kernel_dispatch_packet_t packet;
	uint64_t packet_address, queue_address, index;
	const bool *cancelled;

	/* Results */
	bool trapped;
	uint64_t instructions, interrupts, host_atomics;
};

void run_dispatch(struct dispatch *dispatch);

#endif
