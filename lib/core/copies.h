/* SPDX-License-Identifier: MIT */
/*
 * Several copies of the library in one process, as a wheel beside a system install brings. The
 * first to start is the owner: it alone hooks GPU libraries and writes host lines. The other
 * copies pass those calls to gpf_owner.
 */
#ifndef GPF_CORE_COPIES_H
#define GPF_CORE_COPIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <gpuprintf.h>

struct VkNegotiateLayerInterface;

/*
 * All that one copy knows of another, which may be of any version. So a member never moves or
 * changes its meaning. Add new ones at the end, and check size before using them.
 */
struct gpf_copy {
	size_t size;
	struct gpf_copy *next;
	bool exiting; /* the owner's: see gpf_copies_claim_exit() */
	uint64_t (*threads)(void);
	int (*flush_rings)(void);
	__typeof__(gpuprintf_vprint) *vprint;
	__typeof__(gpuprintf_cuda_init) *cuda_init;
	__typeof__(gpuprintf_hip_init_version) *hip_init;
	__typeof__(gpuprintf_hip_forget) *hip_forget;
	__typeof__(gpuprintf_opencl_init) *opencl_init;
	void *(*cuda_front)(const char *name, void *real);
	const struct gpf_cl_layer *(*opencl_layer)(void);
	void (*takeover_start)(void);
	bool (*is_taken_over)(const void *address);
	__typeof__(gpuprintf_cuda_capture) *cuda_capture;
	const struct gpf_embedding *(*embedding)(void);
	void (*vulkan_layer)(struct VkNegotiateLayerInterface *layer);
};

/* NULL in the owner itself. */
extern const struct gpf_copy *gpf_owner __attribute__((visibility("hidden")));

#define GPF_OWNER_HAS(member) (gpf_owner && gpf_owner->size > offsetof(struct gpf_copy, member))

/* The sum of each copy's gpf_threads. */
uint64_t gpf_copies_threads(void);
/* True for one caller only, as each copy may see that the program has no thread left. */
bool gpf_copies_claim_exit(void);
/* gpuprintf_flush() for the rings of this copy alone. */
int gpf_flush_rings(void);

#endif
