// SPDX-License-Identifier: MIT
/*
 * To the driver a typed call is a printf, and the first launch of a kernel with one waits for all the
 * context's others. One of those may be waiting for that kernel. Such a program loads it beforehand,
 * as CUDA asks, so the driver is then given an idle kernel with a printf, ahead of the next launch.
 */
#include "cuda/hooks.h"

#define CU_LIMIT_PRINTF_FIFO_SIZE 1

static const char kernel[] =
	".version 6.3\n"
	".target sm_50\n"
	".address_size 64\n"
	".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n"
	".visible .entry gpuprintf_primer(.param .u64 none)\n"
	"{\n"
	"	.reg .u64 format;\n"
	"	.reg .u32 result;\n"
	"	.reg .pred given;\n"
	"	ld.param.u64 format, [none];\n"
	"	setp.ne.u64 given, format, 0;\n"
	"	@given call (result), vprintf, (format, format);\n"
	"}\n";

enum state {
	UNKNOWN,
	DUE,
	PRIMED
};

/* A context that has had typed calls. Launches read it with no lock, so it is never freed. */
struct entry {
	struct entry *next;
	void *context;
	int gpu;
	enum state state;
	size_t fifo_size; /* what the program asked for too late, or 0 */
};

static struct entry *entries;
/* For changes. It is held while priming, so that no other thread's kernel starts first. */
GPF_DEFINE_LOCK(lock)

static struct entry *find(const void *context)
{
	struct entry *entry = gpf_acquire(&entries);

	while (entry && entry->context != context)
		entry = entry->next;
	return entry;
}

void gpf_cuda_primer_expect(const struct gpf_cuda_driver *cu)
{
	void *current = cu ? gpf_cuda_current(cu) : NULL;
	struct entry *entry = find(current);

	if (!current || (entry && gpf_acquire(&entry->state) != UNKNOWN))
		return;
	gpf_lock_checked(&lock);
	entry = find(current);
	if (!entry && (entry = calloc(1, sizeof(*entry)))) {
		entry->context = current;
		entry->next = entries;
		gpf_release(&entries, entry);
	}
	if (entry && entry->state == UNKNOWN && !cu->CtxGetDevice(&entry->gpu)) {
		gpf_release(&entry->fifo_size, 0);
		gpf_release(&entry->state, DUE);
	}
	pthread_mutex_unlock(&lock);
}

static void launch(const struct gpf_cuda_driver *cu, void *current, void *stream)
{
	void *module, *function, *parameters[] = { &(uint64_t){ 0 } };
	int mode = gpf_cuda_enter(cu, current);

	if (!cu->ModuleLoadData(&module, kernel) &&
	    !cu->ModuleGetFunction(&function, module, "gpuprintf_primer"))
		cu->LaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL);
	gpf_cuda_leave(cu, mode);
}

void gpf_cuda_prime(const struct gpf_cuda_driver *cu, void *current, void *stream, bool prints)
{
	struct entry *entry = find(current);
	int capturing = 0;

	if (!entry || gpf_acquire(&entry->state) != DUE ||
	    (!prints && (cu->StreamIsCapturing(stream, &capturing) || capturing)))
		return;
	gpf_lock_checked(&lock);
	if (entry->state == DUE && !prints && !gpf_cuda_is_profiled())
		launch(cu, current, stream);
	gpf_release(&entry->state, PRIMED);
	pthread_mutex_unlock(&lock);
}

/* The current context's entry, if it is primed and @call is about the size of CUDA's FIFO. */
static struct entry *fixed_fifo(const struct gpf_hooked *call, int arg)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	struct entry *entry = cu ? find(gpf_cuda_current(cu)) : NULL;

	if ((int)(intptr_t)call->args[arg] != CU_LIMIT_PRINTF_FIFO_SIZE)
		return NULL;
	return entry && gpf_acquire(&entry->state) == PRIMED ? entry : NULL;
}

/* The primer or a typed call fixes that size, where the program itself may have run no printf. */
int gpf_cuda_on_set_limit(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);
	struct entry *entry = error == CUDA_ERROR_INVALID_VALUE ? fixed_fifo(call, 0) : NULL;

	if (!entry)
		return error;
	gpf_release(&entry->fifo_size, (size_t)call->args[1]);
	return 0;
}

int gpf_cuda_on_get_limit(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);
	struct entry *entry = error ? NULL : fixed_fifo(call, 1);

	if (entry && gpf_acquire(&entry->fifo_size))
		*(size_t *)call->args[0] = gpf_acquire(&entry->fifo_size);
	return error;
}

static bool has_primary(const struct gpf_cuda_driver *cu, int gpu)
{
	unsigned int flags;
	int active = 1;

	cu->DevicePrimaryCtxGetState(gpu, &flags, &active);
	return active;
}

/* A primary context keeps its handle through a reset. Any other may be primed twice. */
void gpf_cuda_primer_forget(const void *handle, int gpu)
{
	if (!gpf_acquire(&entries))
		return;
	gpf_lock_checked(&lock);
	for (struct entry *entry = entries; entry; entry = entry->next)
		if (entry->state == PRIMED &&
		    (handle ? entry->context == handle :
			      (gpu < 0 || entry->gpu == gpu) &&
				      !has_primary(gpf_cuda_driver(), entry->gpu)))
			gpf_release(&entry->state, UNKNOWN);
	pthread_mutex_unlock(&lock);
}
