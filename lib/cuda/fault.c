// SPDX-License-Identifier: MIT
/* Notices that a context has died, from a hook's error or at exit, and writes a line about it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/context.h"

/* The line must fit in a field of the journal. */
#define MAX_LISTED 12
#define LISTED_NAME 240
#define MAX_CONTEXTS 64

struct contexts {
	unsigned int count;
	void *list[MAX_CONTEXTS];
};

/* Those that have had a launch since any was last destroyed, and those that have had their line. */
static struct contexts used, dead;
/* Threads that learn of a death together all wait for its line, as any of them may abort. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The running kernels that were launched last, oldest first. */
struct suspects {
	void *context;
	uint64_t graph; /* the serial of the last one running, or 0 */
	unsigned int count; /* of all */
	unsigned int listed;
	bool asserts; /* one of them has had its asserts captured */
	struct {
		uint64_t serial;
		char name[GPF_MAX_KERNEL + 1];
	} list[MAX_LISTED + 1];
};

static void suspect(struct suspects *suspects, uint64_t serial, const char *name)
{
	unsigned int at = suspects->listed++;
	gpf_scoped char *plain = gpf_demangle(name, GPF_MAX_KERNEL);

	suspects->count++;
	for (; at && suspects->list[at - 1].serial > serial; at--)
		suspects->list[at] = suspects->list[at - 1];
	suspects->list[at].serial = serial;
	snprintf(suspects->list[at].name, sizeof(suspects->list[at].name), "%s", plain ?: name);
	if (suspects->listed > MAX_LISTED)
		memmove(suspects->list, suspects->list + 1,
			--suspects->listed * sizeof(*suspects->list));
}

static void consider(const struct gpf_cuda_handle *kernel, void *data)
{
	struct suspects *suspects = data;
	uint64_t serial = gpf_cuda_last_running(&kernel->launches, suspects->context);

	if (serial)
		suspect(suspects, serial, kernel->name ?: "an unnamed kernel");
	/* A graph may hold any of them. */
	if (serial || suspects->graph)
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
	for (unsigned int i = 0; i < suspects->listed; i++)
		fprintf(out, "%s%.*s%s", i ? "; " : "", LISTED_NAME, suspects->list[i].name,
			strlen(suspects->list[i].name) > LISTED_NAME ? "..." : "");
}

static void write_fault(struct gpf_producer *ring, const struct gpf_cuda_driver *cu, int error,
			const struct suspects *suspects, const char *kernel)
{
	gpf_scoped char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return;
	describe(out, cu, error, suspects);
	if (!fclose(out))
		gpf_write_fault(ring, text, kernel);
}

/* Into a ring of their own, as the host cannot write to the GPU's. */
static void write_lines(const struct gpf_cuda_driver *cu, int error,
			const struct suspects *suspects)
{
	const char *kernel =
		suspects->count == 1 && !suspects->graph ? suspects->list[0].name : NULL;
	char name[128] = "";
	struct gpf_device_info info = { .api = GPF_API_CUDA, .name = name };
	struct gpf_producer *ring;

	cu->CtxGetDevice(&info.gpu);
	cu->DeviceGetName(name, sizeof(name), info.gpu);
	ring = gpf_ring_open(&info);
	if (!ring)
		return;
	if (error != CUDA_ERROR_ASSERT || !gpf_cuda_write_overheard(ring, kernel))
		write_fault(ring, cu, error, suspects, kernel);
	gpf_ring_close(ring);
}

/* Hold the lock. */
static void report(const struct gpf_cuda_driver *cu, void *context, int error)
{
	/* Too large for the stack of any thread that might come here. */
	static struct suspects suspects;

	suspects = (struct suspects){ .context = context,
				      .graph = gpf_cuda_last_running(&gpf_cuda_graph_launches,
								     context) };
	gpf_cuda_for_each_handle(consider, &suspects);
	if (suspects.graph)
		suspect(&suspects, suspects.graph, "a graph");
	/* The asserts' own lines say more. */
	if (error != CUDA_ERROR_ASSERT || !suspects.asserts)
		write_lines(cu, error, &suspects);
}

bool gpf_cuda_is_fatal(int error)
{
	static const int fatal[] = {
		214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(fatal); i++)
		if (error == fatal[i])
			return true;
	return false;
}

/* Returns -1 if it is not there. It needs no lock. */
static int find(const struct contexts *contexts, const void *context)
{
	unsigned int i = 0, count = gpf_acquire(&contexts->count);

	while (i < count && gpf_acquire(&contexts->list[i]) != context)
		i++;
	return i < count ? (int)i : -1;
}

/* Returns false if it was there already, or there is no room. */
static bool add(struct contexts *contexts, void *context)
{
	if (find(contexts, context) >= 0 || contexts->count == MAX_CONTEXTS)
		return false;
	gpf_release(&contexts->list[contexts->count], context);
	gpf_release(&contexts->count, contexts->count + 1);
	return true;
}

/* A kernel that can only assert is not tracked, so its ring may seem idle. */
static void wake_readers(struct gpf_device *device, void *unused)
{
	(void)unused;
	gpf_device_share(device);
}

/* The program's call may have been about any context, so each is asked. Hold the lock. */
static void examine(const struct gpf_cuda_driver *cu, void *context)
{
	int mode, error;
	void *same;

	if (find(&dead, context) >= 0)
		return;
	mode = gpf_cuda_enter(cu, context);
	error = cu->StreamGetCtx(NULL, &same);
	if (gpf_cuda_is_fatal(error) && add(&dead, context)) {
		gpf_backend_visit(&gpf_cuda_backend, wake_readers, NULL);
		gpf_backend_sync(&gpf_cuda_backend, true);
		gpf_recorders_dump();
		report(cu, context, error);
		gpf_cuda_note_wait(gpf_cuda_launch_count(), context, NULL);
	}
	gpf_cuda_leave(cu, mode);
}

/* @also may be NULL. */
static void examine_all(void *also, bool forget)
{
	gpf_keep_errno();

	gpf_lock_checked(&lock);
	for (unsigned int i = 0; i < used.count; i++)
		examine(gpf_cuda_driver(), used.list[i]);
	if (also)
		examine(gpf_cuda_driver(), also);
	if (forget)
		gpf_release(&used.count, 0);
	pthread_mutex_unlock(&lock);
}

void gpf_cuda_failed(int error)
{
	if (gpf_cuda_is_fatal(error) && gpf_cuda_driver())
		examine_all(gpf_cuda_current(gpf_cuda_driver()), false);
}

void gpf_cuda_last_check(void)
{
	examine_all(NULL, true);
}

static void after_fork(void)
{
	used.count = 0;
	pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
	gpf_on_fork(after_fork);
}

void gpf_cuda_watch(void *context)
{
	static bool registered;
	int at;

	if (!context || find(&used, context) >= 0)
		return;
	gpf_lock_checked(&lock);
	/* Now, so that it runs before the runtime's and the driver's own handlers. */
	if (!registered)
		registered = !atexit(gpf_cuda_last_check);
	/* A launch has worked since it was destroyed, so it has been made anew. */
	if (add(&used, context) && (at = find(&dead, context)) >= 0)
		dead.list[at] = dead.list[--dead.count];
	pthread_mutex_unlock(&lock);
}
