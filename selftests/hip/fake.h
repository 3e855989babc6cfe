/* SPDX-License-Identifier: MIT */
/*
 * A libamdhip64 for machines with no AMD GPU. Its code objects come from
 * selftests/wave/retarget, and each kernel takes two 8-byte arguments. Device 0
 * has waves of 64 and device 1 of 32. Misuse aborts the program.
 *
 * FAKE_HIP_FAIL names a function that fails. With FAKE_HIP_STICKY an error stays
 * until it is asked for, as from ROCm 7 on; otherwise every call replaces it. With
 * FAKE_HIP_BLOCKING a launch returns only when its kernel has ended.
 */
#ifndef HIP_FAKE_H
#define HIP_FAKE_H

#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "wave/sim.h"

#define DEVICES 2

/* A kernel, or else a copy from a buffer of its own. */
struct command {
	struct wave_launch launch;
	void (*kernel)(uint64_t, uint64_t);
	uint64_t args[2];
	void *to;
	size_t size;
	struct command *next;
	char bytes[];
};

struct ihipStream_t {
	int device;
	bool blocking;
	struct ihipStream_t *capturing; /* the stream whose capture this one is part of */
	struct command *queue, *captured;
	uint64_t issued, done;
	struct ihipStream_t *next;
};

extern __thread int fake_device;
extern pthread_mutex_t fake_lock;

void fake_require(bool condition, const char *fault);
hipError_t fake_return(hipError_t error);
bool fake_fails(const char *function);
/* For calls that a capture in global mode forbids, on any stream. */
void fake_unsafe_call(void);
hipStream_t fake_stream(hipStream_t stream);
void fake_submit(hipStream_t stream, struct command *command);
void fake_add_device_memory(void *start, size_t size, int device);

#define ENTER()                                                  \
	do {                                                     \
		if (fake_fails(__func__))                        \
			return fake_return(hipErrorOutOfMemory); \
	} while (0)

#endif
