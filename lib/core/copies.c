// SPDX-License-Identifier: MIT
/*
 * Chooses the owner among the copies of the library in a process; copies.h says what follows
 * from that. The dynamic linker runs it as each copy is loaded.
 */
#include "base/thread.h"
#include "base/util.h"
#include "core/copies.h"
#include "core/process.h"
#include "cuda/front/front.h"
#include "core/embed.h"
#include "opencl/stub/stub.h"
#include "takeover/start.h"
#include "vulkan/stub/stub.h"

/*
 * The list of copies, owner first. The dynamic linker binds a "unique" symbol to one definition
 * for the whole process, even in objects loaded with RTLD_LOCAL. C has no way to ask for that.
 */
extern struct gpf_copy *gpf_copies;
__asm__(".pushsection .bss; .p2align 3\n"
	".globl gpf_copies; .type gpf_copies, %gnu_unique_object; .size gpf_copies, 8\n"
	"gpf_copies: .zero 8; .popsection");

const struct gpf_copy *gpf_owner;

static uint64_t threads(void)
{
	gpf_process_check();
	return __atomic_load_n(&gpf_threads, __ATOMIC_SEQ_CST);
}

/* -Bsymbolic-functions makes these this copy's own functions. */
static struct gpf_copy self = {
	.size = sizeof(self),
	.threads = threads,
	.flush_rings = gpf_flush_rings,
	.vprint = gpuprintf_vprint,
	.cuda_init = gpuprintf_cuda_init,
	.cuda_capture = gpuprintf_cuda_capture,
	.hip_init = gpuprintf_hip_init_version,
	.hip_forget = gpuprintf_hip_forget,
	.opencl_init = gpuprintf_opencl_init,
	.cuda_front = gpf_cuda_front,
	.opencl_layer = gpf_opencl_layer,
	.takeover_start = gpf_takeover_start,
	.is_taken_over = gpf_is_taken_over,
	.embedding = gpf_embedding,
	.vulkan_layer = gpf_vulkan_layer,
};

/* The dynamic linker runs one constructor at a time, and never unloads a copy. */
__attribute__((constructor(101))) static void join_copies(void)
{
	struct gpf_copy **link = &gpf_copies;

	gpf_owner = gpf_copies;
	while (*link)
		link = &(*link)->next;
	gpf_release(link, &self);
}

/* Any copy may have rings: an RPC server and libgpuprintf-vendor and -amdgpu use their own. */
int gpuprintf_flush(void)
{
	int result = 0;

	for (const struct gpf_copy *copy = gpf_copies; copy; copy = gpf_acquire(&copy->next))
		result |= copy->flush_rings();
	return result;
}

bool gpf_copies_claim_exit(void)
{
	return !__atomic_exchange_n(&gpf_copies->exiting, true, __ATOMIC_RELAXED);
}

uint64_t gpf_copies_threads(void)
{
	uint64_t sum = 0;

	for (const struct gpf_copy *copy = gpf_copies; copy; copy = gpf_acquire(&copy->next))
		sum += copy->threads();
	return sum;
}
