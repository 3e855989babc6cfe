// SPDX-License-Identifier: MIT
/*
 * The line for a context that has died. A dead context answers no questions, so each launch and
 * each wait is noted beforehand. A kernel is in flight until a wait has shown that it ended.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/context.h"

#define WAIT_BITS 8
/* The line must fit in a field of the journal. */
#define MAX_LISTED 12
#define LISTED_NAME 240
#define MAX_DEAD 64

struct gpf_cuda_launch gpf_cuda_last_graph;
static uint64_t launches;
/* The last wait for a stream, or for all of a context's. One that is displaced only lists more. */
static struct gpf_cuda_launch waits[1 << WAIT_BITS];
/* The contexts that have had their line. */
static void *dead[MAX_DEAD];
static unsigned int ndead;
static pthread_mutex_t dead_lock = PTHREAD_MUTEX_INITIALIZER;
static void *last_context;

/* The kernels in flight that were launched last, oldest first. */
struct suspects {
	void *context;
	unsigned int count; /* of all */
	unsigned int listed;
	bool asserts; /* one of them has had its asserts captured */
	struct {
		uint64_t serial;
		char *name;
	} list[MAX_LISTED + 1];
};

/* Threads may race on one note, which then mixes theirs. */
static void note(struct gpf_cuda_launch *to, uint64_t serial, void *context, void *stream)
{
	gpf_release(&to->context, context);
	gpf_release(&to->stream, stream);
	gpf_release(&to->serial, serial);
}

static struct gpf_cuda_launch *wait_of(const void *context, const void *stream)
{
	return &waits[((uintptr_t)context * 31 + (uintptr_t)stream) * 0x9e3779b97f4a7c15ull >>
		      (64 - WAIT_BITS)];
}

static void *current_context(const struct gpf_cuda_driver *cu)
{
	void *context = NULL;

	cu->CtxGetCurrent(&context);
	return context;
}

uint64_t gpf_cuda_launch_count(void)
{
	return gpf_acquire(&launches);
}

static bool has_waited(const void *context, const void *stream, uint64_t serial)
{
	const struct gpf_cuda_launch *wait = wait_of(context, stream);

	return gpf_acquire(&wait->serial) >= serial && gpf_acquire(&wait->context) == context &&
	       gpf_acquire(&wait->stream) == stream;
}

/* A program may end without ever asking how its last kernels did. */
static void check_at_exit(void)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *context = gpf_acquire(&last_context);
	size_t limit;

	if (context && !has_waited(context, NULL, gpf_cuda_launch_count())) {
		int mode = gpf_cuda_enter(cu, context);

		gpf_cuda_check(cu->CtxGetLimit(&limit, CU_LIMIT_STACK_SIZE));
		gpf_cuda_leave(cu, mode);
	}
}

static void after_fork(void)
{
	last_context = NULL;
	pthread_mutex_init(&dead_lock, NULL);
}

bool gpf_cuda_note_launch(const struct gpf_cuda_driver *cu, struct gpf_cuda_launch *last,
			  void *stream)
{
	uint64_t serial = __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED);
	void *context = current_context(cu);
	bool is_first = gpf_acquire(&last->context) != context;

	/* Now, so that it runs before the runtime's and the driver's own handlers. */
	if (serial == 1 && !atexit(check_at_exit))
		pthread_atfork(NULL, NULL, after_fork);
	if (gpf_acquire(&last_context) != context)
		gpf_release(&last_context, context);
	note(last, serial, context, stream);
	return is_first;
}

void gpf_cuda_note_wait(uint64_t count, void *stream)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *context = cu && count ? current_context(cu) : NULL;

	if (context)
		note(wait_of(context, stream), count, context, stream);
}

void gpf_cuda_note_end(void)
{
	gpf_release(&last_context, NULL);
}

static bool is_in_flight(const struct gpf_cuda_launch *last, const void *context)
{
	uint64_t serial = gpf_acquire(&last->serial);

	return serial && gpf_acquire(&last->context) == context &&
	       !has_waited(context, NULL, serial) &&
	       !has_waited(context, gpf_acquire(&last->stream), serial);
}

static void suspect(struct suspects *suspects, uint64_t serial, const char *name)
{
	unsigned int at = suspects->listed++;

	suspects->count++;
	for (; at && suspects->list[at - 1].serial > serial; at--)
		suspects->list[at] = suspects->list[at - 1];
	suspects->list[at].serial = serial;
	suspects->list[at].name = strdup(name);
	if (suspects->listed > MAX_LISTED) {
		free(suspects->list[0].name);
		memmove(suspects->list, suspects->list + 1,
			--suspects->listed * sizeof(*suspects->list));
	}
}

static void consider(const struct gpf_cuda_handle *kernel, void *data)
{
	struct suspects *suspects = data;
	bool flying = is_in_flight(&kernel->last, suspects->context);

	if (flying)
		suspect(suspects, gpf_acquire(&kernel->last.serial),
			kernel->name ?: "an unnamed kernel");
	/* A graph may hold any of them. */
	if (flying || is_in_flight(&gpf_cuda_last_graph, suspects->context))
		suspects->asserts |= kernel->calls & GPF_CALLS_ASSERT &&
				     gpf_acquire(&kernel->code->links) &&
				     !gpf_acquire(&kernel->code->why_native);
}

static void describe(FILE *out, const struct gpf_cuda_driver *cu, int error,
		     const struct suspects *suspects)
{
	const char *code = NULL;

	cu->GetErrorName(error, &code);
	fprintf(out, "%s: %s", code ?: "CUDA", gpf_cuda_error(error));
	fputs(suspects->count ? "; in flight: " : "; no kernel was in flight", out);
	if (suspects->count > suspects->listed)
		fprintf(out, "%u earlier kernels; ", suspects->count - suspects->listed);
	for (unsigned int i = 0; i < suspects->listed; i++) {
		char *name = gpf_demangle(suspects->list[i].name ?: "", LISTED_NAME);

		fprintf(out, "%s%s", i ? "; " : "", name ?: "");
		free(name);
	}
}

/* Into a ring of its own, as the host cannot write to the GPU's. */
static void write_line(const struct gpf_cuda_driver *cu, const char *text, const char *kernel)
{
	const struct gpf_site_desc site = { .format = "%s\n",
					    .format_length = 3,
					    .flags = GPF_SITE_FAULT,
					    .level = GPF_LEVEL_ERROR,
					    .nargs = 1,
					    .types = (const uint8_t[]){ GPF_ARG_STR },
					    .kernel = kernel };
	const struct gpf_record header = { .site = GPF_SITE_INLINE,
					   .time = gpf_now(CLOCK_REALTIME) };
	char name[128] = "";
	struct gpf_device_info info = { .api = GPF_API_CUDA, .name = name };
	struct gpf_producer *ring;

	cu->CtxGetDevice(&info.gpu);
	cu->DeviceGetName(name, sizeof(name), info.gpu);
	ring = gpf_ring_open(&info);
	if (!ring)
		return;
	gpf_ring_write(ring, &header, &site, &(struct gpf_value){ text, strlen(text) });
	gpf_ring_close(ring);
}

static void report(const struct gpf_cuda_driver *cu, void *context, int error)
{
	struct suspects suspects = { .context = context };
	bool graph = is_in_flight(&gpf_cuda_last_graph, context);
	char *text = NULL, *kernel = NULL;
	FILE *out;
	size_t size;

	gpf_cuda_for_each_handle(consider, &suspects);
	if (graph)
		suspect(&suspects, gpf_acquire(&gpf_cuda_last_graph.serial), "a graph");
	else if (suspects.count == 1)
		kernel = gpf_demangle(suspects.list[0].name ?: "", GPF_MAX_KERNEL);
	/* The asserts' own lines say more. */
	if ((error != CUDA_ERROR_ASSERT || !suspects.asserts) &&
	    (out = open_memstream(&text, &size))) {
		describe(out, cu, error, &suspects);
		if (!fclose(out))
			write_line(cu, text, kernel);
	}
	for (unsigned int i = 0; i < suspects.listed; i++)
		free(suspects.list[i].name);
	free(kernel);
	free(text);
}

/* The errors after which a context can never be used again. */
static bool is_fatal(int error)
{
	static const int fatal[] = {
		214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(fatal); i++)
		if (error == fatal[i])
			return true;
	return false;
}

/* Returns ndead if it is not there. Hold dead_lock. */
static unsigned int find_dead(const void *context)
{
	unsigned int i = 0;

	while (i < ndead && dead[i] != context)
		i++;
	return i;
}

void gpf_cuda_note_alive(void)
{
	unsigned int i;
	void *context;

	if (!gpf_acquire(&ndead))
		return;
	context = current_context(gpf_cuda_driver());
	pthread_mutex_lock(&dead_lock);
	i = find_dead(context);
	if (i < ndead) {
		dead[i] = dead[ndead - 1];
		gpf_release(&ndead, ndead - 1);
	}
	pthread_mutex_unlock(&dead_lock);
}

/* Threads that learn of it together all wait for the line, as any of them may abort. */
void gpf_cuda_failed(int error)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *context;
	gpf_keep_errno();

	if (!cu || !is_fatal(error))
		return;
	context = current_context(cu) ?: gpf_acquire(&last_context);
	pthread_mutex_lock(&dead_lock);
	if (context && find_dead(context) == ndead && ndead < MAX_DEAD) {
		dead[ndead] = context;
		gpf_release(&ndead, ndead + 1);
		gpf_cuda_collect();
		report(cu, context, error);
	}
	/* Nothing is in flight there any more. */
	note(wait_of(context, NULL), gpf_cuda_launch_count(), context, NULL);
	pthread_mutex_unlock(&dead_lock);
}
