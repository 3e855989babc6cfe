// SPDX-License-Identifier: MIT
/*
 * Connects a module, in one context, to that context's ring. launch.c calls it, and what the module
 * needs is written into its __constant__ variables before the first launch that can print.
 */
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/kernels.h>

#include "cuda/context.h"
#include "cuda/image/door.h"

/* A module with so few kernels has them all named at once, for those that the GPU launches. */
#define FEW_KERNELS 64
#define NOTICE_NAME 200

/* A module in a context. */
struct gpf_cuda_link {
	struct gpf_cuda_link *next;
	struct gpf_cuda_context *context;
	bool works;
	uint64_t names; /* as in struct gpf_kernels. The word before them is the writers' state. */
	bool named[]; /* by number */
};

bool gpf_cuda_any_prints;

static struct gpf_cuda_link *find_link(const struct gpf_cuda_code *code, const void *handle)
{
	struct gpf_cuda_link *link = gpf_acquire(&code->links);

	while (link && gpf_acquire(&link->context->device.context) != handle)
		link = link->next;
	return link;
}

void gpf_cuda_unlink(struct gpf_cuda_code *code)
{
	for (struct gpf_cuda_link *link = code->links, *next; link; link = next) {
		next = link->next;
		free(link);
	}
	code->links = NULL;
}

/* An assert that stays native loses nothing, so that alone is not worth a line on stderr. */
static void tell_native(const struct gpf_cuda_handle *kernel, const char *why)
{
	gpf_scoped char *name = NULL;

	if (!(kernel->calls & GPF_CALLS_PRINTF) ||
	    __atomic_exchange_n(&kernel->code->told, true, __ATOMIC_RELAXED))
		return;
	name = gpf_demangle(kernel->name ?: "that is starting", NOTICE_NAME);
	gpf_warn(
		"the kernel %s and the rest of its module keep CUDA's printf, which can lose lines: %s",
		name ?: "", why);
}

/* Copies the names of @count kernels, from the number @first on. */
static void send_names(struct gpf_cuda_link *link, const struct gpf_survey *survey,
		       unsigned int first, unsigned int count)
{
	uint64_t addresses[FEW_KERNELS], start = 0;
	gpf_scoped_bytes texts = { 0 };
	bool ok = true;

	for (unsigned int i = 0; ok && i < count; i++) {
		gpf_scoped char *name =
			gpf_demangle(survey->kernels[first + i - 1].name, GPF_MAX_KERNEL);

		addresses[i] = texts.size;
		ok = name && gpf_bytes_add(&texts, name, strlen(name) + 1);
	}
	if (ok)
		start = gpf_cuda_place(link->context, texts.data, texts.size);
	for (unsigned int i = 0; start && i < count; i++)
		addresses[i] += start;
	if (start)
		gpf_cuda_copy(&link->context->device, link->names + first * sizeof(*addresses),
			      addresses, count * sizeof(*addresses));
	/* After a failure the lines still arrive, without a kernel name. */
	for (unsigned int i = 0; i < count; i++)
		gpf_release(&link->named[first + i], true);
}

static int set_variable(struct gpf_cuda_context *context, void *module, const char *name,
			const void *value, size_t size)
{
	uint64_t address;
	size_t room;
	int error = context->cu->ModuleGetGlobal_v2(&address, &room, module, name);

	if (!error && room != size)
		return CUDA_ERROR_NOT_FOUND;
	return error ?: gpf_cuda_copy(&context->device, address, value, size);
}

/* Points the module's doors (see door.h) at the writer. Returns NULL, or else why it cannot. */
static const char *open_doors(const struct gpf_cuda_link *link, void *module)
{
	struct gpf_cuda_context *context = link->context;
	const char *why = gpf_cuda_load_writer(context);
	struct gpf_doors doors = { .state = context->device.state, .names = link->names };
	size_t limit = 0;

	if (why)
		return why;
	memcpy(doors.entries, context->entries, sizeof(doors.entries));
	/* Either leads to the other, so a later change of filter only costs a call some time. */
	doors.first = doors.entries[gpf_ring_filters(context->device.ring) ? GPF_ENTRY_FILTER :
									     GPF_ENTRY_FEW];
	context->cu->CtxGetLimit(&limit, CU_LIMIT_STACK_SIZE);
	gpf_doors_set_stack(&doors, context->writer_stack, (uint32_t)limit);
	if (set_variable(context, module, GPF_DOORS_SYMBOL, &doors, sizeof(doors)))
		return "the driver has not kept the changes to its code";
	return NULL;
}

/* Returns where the names of @count kernels will be, or 0. */
static uint64_t place_names(struct gpf_cuda_context *context, unsigned int count)
{
	/* The writers' state, and then no name for the number 0. */
	uint64_t *table = calloc(count + 2, sizeof(*table)), start = 0;

	if (table && context->device.ring) {
		table[0] = context->device.state;
		start = gpf_cuda_place(context, table, (count + 2) * sizeof(*table));
	}
	free(table);
	return start ? start + sizeof(*table) : 0;
}

/* See GPF_MUTED_FORMAT(). With no filter, whatever is there is of one that is over. */
static int forget_muted_formats(struct gpf_cuda_context *context)
{
	static __typeof__(((struct gpf_writer *)0)->verdicts) zeroes;

	if (!gpf_ring_filters(context->device.ring))
		return 0;
	return gpf_cuda_copy(&context->device,
			     context->device.state + offsetof(struct gpf_writer, verdicts), zeroes,
			     sizeof(zeroes));
}

static void set_up(struct gpf_cuda_link *link, struct gpf_cuda_code *code, void *module)
{
	struct gpf_cuda_context *context = link->context;
	const struct gpf_survey *survey = &code->survey;
	const struct gpf_kernels kernels = { .names = place_names(context, survey->count) };
	uint64_t filter = context->device.state + GPF_FILTER_OFFSET;
	const char *why;

	link->names = kernels.names;
	if (link->names && survey->calls & GPF_CALLS_RING)
		link->works = !set_variable(context, module, GPF_STATE_SYMBOL,
					    &context->device.state, sizeof(context->device.state));
	if (link->names && survey->has_stand_in)
		set_variable(context, module, GPF_KERNELS_SYMBOL, &kernels, sizeof(kernels));
	if (!code->changed || !(survey->calls & GPF_CALLS_NATIVE))
		return;
	why = link->names ? open_doors(link, module) : "its context could not be given a ring";
	link->works |= !why;
	/* Should this fail, the calls still arrive, as printf's. */
	if (!why && survey->typed && !forget_muted_formats(context))
		set_variable(context, module, GPF_TYPED_SYMBOL, &filter, sizeof(filter));
	if (why)
		gpf_release(&code->why_native, why);
}

/* Hold the context's setup lock. */
static struct gpf_cuda_link *add_link(struct gpf_cuda_context *context,
				      const struct gpf_cuda_handle *kernel, void *module)
{
	struct gpf_cuda_code *code = kernel->code;
	struct gpf_cuda_link *link = calloc(1, sizeof(*link) + code->survey.count + 1);

	if (!link)
		return NULL;
	link->context = context;
	link->named[0] = true;
	set_up(link, code, module);
	if (link->works && code->survey.count && code->survey.count <= FEW_KERNELS)
		send_names(link, &code->survey, 1, code->survey.count);
	link->next = gpf_acquire(&code->links);
	while (!__atomic_compare_exchange_n(&code->links, &link->next, link, false,
					    __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
		;
	return link;
}

/* Its context is current. */
static struct gpf_cuda_link *connect_slowly(const struct gpf_cuda_driver *cu, void *handle,
					    const struct gpf_cuda_handle *kernel)
{
	void *function = kernel->value, *module;
	struct gpf_cuda_context *context;
	struct gpf_cuda_link *link;

	/* The launch itself is about to meet the same error, and tell the program. */
	if ((kernel->is_kernel && cu->KernelGetFunction(&function, kernel->value)) ||
	    cu->FuncGetModule(&module, function) ||
	    !(context = gpf_cuda_context_get(cu, handle, true)))
		return NULL;
	pthread_mutex_lock(&context->setup_lock);
	link = find_link(kernel->code, handle) ?: add_link(context, kernel, module);
	if (link && link->works && !link->named[kernel->number])
		send_names(link, &kernel->code->survey, kernel->number, 1);
	pthread_mutex_unlock(&context->setup_lock);
	return link;
}

struct gpf_cuda_context *gpf_cuda_connect(const struct gpf_cuda_driver *cu, void *handle,
					  const struct gpf_cuda_handle *kernel)
{
	struct gpf_cuda_code *code = kernel->code;
	struct gpf_cuda_link *link = handle ? find_link(code, handle) : NULL;
	const char *why;

	if (handle && (code->changed || code->survey.calls & GPF_CALLS_RING) &&
	    (!link || (link->works && !gpf_acquire(&link->named[kernel->number])))) {
		int mode = gpf_cuda_enter(cu, handle);
		gpf_keep_errno();

		link = connect_slowly(cu, handle, kernel);
		gpf_cuda_leave(cu, mode);
	}
	why = gpf_acquire(&code->why_native);
	if (why)
		tell_native(kernel, why);
	if (!link || !link->works)
		return NULL;
	if (kernel->calls != GPF_CALLS_ASSERT && !gpf_acquire(&link->context->prints)) {
		gpf_release(&gpf_cuda_any_prints, true);
		gpf_release(&link->context->prints, true);
	}
	return link->context;
}
