// SPDX-License-Identifier: MIT
/*
 * The notes of notes.h. There are no locks: threads that race on one note mix theirs, which only
 * blurs a fault's line.
 */
#include <pthread.h>
#include <stdlib.h>

#include "base/util.h"
#include "cuda/driver.h"
#include "cuda/notes.h"

#define WAIT_BITS 8
/* For one kernel. Beyond that, the last note is used again. */
#define MAX_NOTES 32

struct gpf_cuda_launch gpf_cuda_graph_launches;
static uint64_t launches;
/* The last wait for a stream, or for all of a context's. One that is displaced only lists more. */
static struct gpf_cuda_launch waits[1 << WAIT_BITS];

static void note(struct gpf_cuda_launch *to, uint64_t serial, void *context, void *stream)
{
	gpf_release(&to->context, context);
	gpf_release(&to->stream, stream);
	gpf_release(&to->serial, serial);
}

static bool is_about(const struct gpf_cuda_launch *note, const void *context, const void *stream)
{
	return gpf_acquire(&note->context) == context && gpf_acquire(&note->stream) == stream;
}

/* One handle stands for a stream of each thread's own. */
static void *distinct(void *stream)
{
	return stream == CU_STREAM_PER_THREAD ? (void *)pthread_self() : stream;
}

static struct gpf_cuda_launch *wait_of(const void *context, const void *stream)
{
	return &waits[((uintptr_t)context * 31 + (uintptr_t)stream) * 0x9e3779b97f4a7c15ull >>
		      (64 - WAIT_BITS)];
}

static bool has_waited(const void *context, const void *stream, uint64_t serial)
{
	const struct gpf_cuda_launch *wait = wait_of(context, stream);

	return gpf_acquire(&wait->serial) >= serial && is_about(wait, context, stream);
}

static bool is_running(const struct gpf_cuda_launch *launch)
{
	uint64_t serial = gpf_acquire(&launch->serial);
	void *context = gpf_acquire(&launch->context);

	return serial && !has_waited(context, NULL, serial) &&
	       !has_waited(context, gpf_acquire(&launch->stream), serial);
}

static struct gpf_cuda_launch *find_room(struct gpf_cuda_launch *list)
{
	struct gpf_cuda_launch *added, *none = NULL;
	unsigned int count = 1;

	for (; is_running(list) && gpf_acquire(&list->next); count++)
		list = gpf_acquire(&list->next);
	if (!is_running(list) || count >= MAX_NOTES || !(added = calloc(1, sizeof(*added))))
		return list;
	if (__atomic_compare_exchange_n(&list->next, &none, added, false, __ATOMIC_RELEASE,
					__ATOMIC_RELAXED))
		return added;
	free(added);
	return list;
}

void gpf_cuda_note_launch(struct gpf_cuda_launch *list, void *context, void *stream)
{
	struct gpf_cuda_launch *same = list;

	stream = distinct(stream);
	while (same && !is_about(same, context, stream))
		same = gpf_acquire(&same->next);
	note(same ?: find_room(list), __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED), context,
	     stream);
}

uint64_t gpf_cuda_launch_count(void)
{
	return gpf_acquire(&launches);
}

void gpf_cuda_note_wait(uint64_t count, void *context, void *stream)
{
	stream = distinct(stream);
	note(wait_of(context, stream), count, context, stream);
}

uint64_t gpf_cuda_last_running(const struct gpf_cuda_launch *list, const void *context)
{
	uint64_t last = 0;

	for (; list; list = gpf_acquire(&list->next))
		if (gpf_acquire(&list->context) == context && is_running(list))
			last = gpf_clamp(last, gpf_acquire(&list->serial), UINT64_MAX);
	return last;
}

void gpf_cuda_clear_launches(struct gpf_cuda_launch *list)
{
	for (; list; list = gpf_acquire(&list->next))
		note(list, 0, NULL, NULL);
}
