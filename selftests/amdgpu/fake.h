/* SPDX-License-Identifier: MIT */
/*
 * The amdgpu kernel driver, faked at the ioctl level under the real libdrm. A
 * regular file stands in for the render node, and holds the buffers' memory.
 * The fake aborts on anything that the driver or the GPU would not accept.
 *
 * It shows that the right requests are made. It cannot show that a GPU is coherent.
 */
#ifndef GPF_SELFTESTS_AMDGPU_FAKE_H
#define GPF_SELFTESTS_AMDGPU_FAKE_H

#include <stdbool.h>
#include <stdint.h>

#define FAKE_CLOCK_KHZ 100000
#define FAKE_CLOCK_NOW 0x123456789abcull
#define FAKE_ERROR ENOSPC

struct fake_amdgpu {
	/* The test sets these. */
	const char *node; /* at first $FAKE_AMDGPU_NODE */
	uint32_t family;
	unsigned int
		fail_at; /* that request, counting from 1, gets FAKE_ERROR; releases never do */
	bool hangs; /* submissions never run */
	bool loses_writes;
	uint32_t compute_queues, gfx_queues; /* masks; none while $FAKE_AMDGPU_NO_QUEUES is set */

	unsigned int objects; /* buffers, mappings, lists and contexts that exist */
};

extern struct fake_amdgpu fake_amdgpu;

/* What the GPU would find at @address, for a test that plays the shader; NULL if unmapped. */
void *fake_amdgpu_at(uint64_t address);

#endif
