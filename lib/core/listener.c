// SPDX-License-Identifier: MIT
/*
 * See listener.h. The reader thread never calls a listener: it may lack the program's descriptors,
 * and the listener may need a lock, such as Python's, that a waiting thread holds. So the reader
 * posts each batch, and a thread in gpf_attend() speaks it. If none comes, the courier thread does.
 * Until then the cursor stays where it is, so the guardian still has those calls after a kill.
 */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "core/producer.h"
#include "reader/sink.h"

/* How long a batch waits for a thread of the program, before the courier takes it. */
#define GRACE (100 * GPF_MS)
/* A speaker that has been in one call for this long may need a lock that an attendant holds. */
#define STUCK (500 * GPF_MS)
#define LOOK (50 * GPF_MS)

static struct post {
	pthread_mutex_t lock;
	uint32_t changes; /* a futex */
	/* These two are the reader's while nothing is posted. */
	struct gpf_listener listener;
	struct gpf_text calls; /* with a NUL after each */
	bool posted;
	size_t next; /* in calls */
	uint64_t moved_at; /* when the batch was posted, or its last call was taken */
	const void *speaker; /* there is one at a time, which keeps the calls in order */
	unsigned int attendants;
	bool unattended; /* the grace has run out, and no attendant has come since */
	bool has_courier;
	bool ended;
} post = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* For a call whose listener has gone since it was posted. The line may use its NUL's place. */
static void show(char *text, size_t length)
{
	uint32_t flags = gpf_client->flags;

	if (!length || text[length - 1] != '\n')
		text[length++] = '\n';
	if (flags & GPF_LOCAL_STREAMS)
		gpf_stream_print(flags & GPF_LOCAL_STDOUT ? GPF_STDOUT : GPF_STDERR, text, length,
				 NULL);
}

static bool has_ended(void)
{
	return gpf_acquire(&post.ended) || gpf_acquire(&gpf_exiting);
}

void gpf_listeners_end(void)
{
	gpf_release(&post.ended, true);
	/* A listener may be what has called exit(), and the reader is waiting for the rest of its batch. */
	gpf_attend_all();
}

/* This and the next four need the lock. */
static void await_change(uint64_t ns)
{
	uint32_t seen = gpf_acquire(&post.changes);

	pthread_mutex_unlock(&post.lock);
	gpf_futex_wait(&post.changes, seen, ns);
	pthread_mutex_lock(&post.lock);
}

static uint64_t stood_still(void)
{
	return gpf_now(CLOCK_MONOTONIC) - post.moved_at;
}

/* The listener may have printed, and what stays in stdio's buffer is lost in a kill. */
static void flush_stdout(void)
{
	pthread_mutex_unlock(&post.lock);
	if (!ftrylockfile(stdout)) {
		fflush_unlocked(stdout);
		funlockfile(stdout);
	}
	pthread_mutex_lock(&post.lock);
}

/* It passes a copy, as the batch may be gone before a stuck call returns. */
static void speak_next(struct gpf_text *copy)
{
	const struct gpf_listener listener = post.listener;
	const char *text = post.calls.data + post.next;
	size_t size = strlen(text) + 1;
	int err;

	copy->length = 0;
	err = gpf_text_append(copy, text, size);
	post.next += size;
	post.moved_at = gpf_now(CLOCK_MONOTONIC);
	pthread_mutex_unlock(&post.lock);
	if (err)
		gpf_warn_once("lines for the program's callback are lost: %s", strerror(-err));
	else if (has_ended() || !listener.hear(&listener, copy->data))
		show(copy->data, size - 1);
	pthread_mutex_lock(&post.lock);
}

/* The courier stops as soon as an attendant comes. */
static void speak(bool is_courier)
{
	struct gpf_text copy = { 0 };

	post.speaker = &copy;
	post.moved_at = gpf_now(CLOCK_MONOTONIC);
	while (post.speaker == &copy && post.next < post.calls.length &&
	       !(is_courier && post.attendants))
		speak_next(&copy);
	flush_stdout();
	if (post.speaker == &copy) {
		post.speaker = NULL;
		post.posted = post.next < post.calls.length;
		gpf_futex_wake(&post.changes);
	}
	free(copy.data);
}

static void *run_courier(void *unused)
{
	uselocale(LC_GLOBAL_LOCALE);
	pthread_mutex_lock(&post.lock);
	for (;;) {
		bool is_free = post.posted && !post.speaker && !post.attendants;

		post.unattended |= is_free && stood_still() >= GRACE;
		if (is_free && post.unattended)
			speak(true);
		else
			await_change(post.posted ? LOOK : GPF_FOREVER);
	}
	return unused;
}

int gpf_listener_start(void)
{
	int err = 0;

	pthread_mutex_lock(&post.lock);
	if (!post.has_courier)
		err = gpf_thread_start(NULL, "calls", run_courier, NULL);
	post.has_courier = !err;
	pthread_mutex_unlock(&post.lock);
	return err;
}

struct errand {
	void (*wait)(void *data);
	void *data;
	bool done;
};

static void *run_errand(void *data)
{
	struct errand *errand = data;

	errand->wait(errand->data);
	pthread_mutex_lock(&post.lock);
	errand->done = true;
	gpf_futex_wake(&post.changes);
	pthread_mutex_unlock(&post.lock);
	return NULL;
}

static void speak_during(const struct errand *errand)
{
	pthread_mutex_lock(&post.lock);
	post.attendants++;
	post.unattended = false;
	/* At least once, as a program that only polls keeps the courier away. */
	for (bool last = false; !last;) {
		last = errand->done;
		if (post.posted && (!post.speaker || has_ended() || stood_still() >= STUCK))
			speak(false);
		else if (!last)
			await_change(post.posted ? LOOK : GPF_FOREVER);
	}
	post.attendants--;
	pthread_mutex_unlock(&post.lock);
}

static void attend(void (*wait)(void *data), void *data)
{
	gpf_keep_errno();
	struct errand errand = { wait, data, false };
	pthread_t thread;
	int cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (gpf_thread_start(&thread, "wait", run_errand, &errand)) {
		/* The courier speaks instead. */
		wait(data);
	} else {
		speak_during(&errand);
		pthread_join(thread, NULL);
	}
	pthread_setcancelstate(cancel, NULL);
}

void gpf_attend(struct gpf_producer *ring, void (*wait)(void *data), void *data)
{
	if (ring && ring->listener.hear && gpf_is_ours(ring) &&
	    ring->listener.listens(&ring->listener))
		attend(wait, data);
	else
		wait(data);
}

static void drain(void *unused)
{
	(void)unused;
	gpf_drain_all();
}

void gpf_attend_all(void)
{
	gpf_process_check();
	if (gpf_acquire(&post.has_courier))
		attend(drain, NULL);
}

/* The sinks that this one stands in for, up to its next. They still report losses. */
static struct gpf_sink *streams;

static void add_call(struct gpf_sink *sink, const char *text, size_t length)
{
	(void)sink;
	/* The listener takes C strings, and %c can print a NUL. */
	length = strnlen(text, length);
	if (gpf_text_reserve(&post.calls, length + 1)) {
		gpf_warn_once("lines for the program's callback are lost: %s", strerror(ENOMEM));
		return;
	}
	*(char *)mempcpy(post.calls.data + post.calls.length, text, length) = '\0';
	post.calls.length += length + 1;
}

static void pass_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		      const struct gpf_loss *loss)
{
	for (struct gpf_sink *other = streams; other != sink->next; other = other->next) {
		other->loss(other, stream, loss);
		other->commit(other, stream, false);
	}
}

static void post_calls(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog)
{
	(void)sink;
	(void)stream;
	(void)backlog;
	if (!post.calls.length)
		return;
	pthread_mutex_lock(&post.lock);
	post.posted = true;
	post.moved_at = gpf_now(CLOCK_MONOTONIC);
	gpf_futex_wake(&post.changes);
	while (post.posted) {
		await_change(LOOK);
		/* Others may give up on a stuck courier, as it could be waiting for one of them. */
		if (post.attendants || stood_still() < STUCK)
			gpf_local_beat();
	}
	post.calls.length = post.next = 0;
	pthread_mutex_unlock(&post.lock);
}

struct gpf_sink *gpf_listener_sinks(const struct gpf_producer *ring, struct gpf_sink *all,
				    struct gpf_sink *files)
{
	static struct gpf_sink sink = { .call = add_call, .loss = pass_loss, .commit = post_calls };
	const struct gpf_listener *listener = &ring->listener;

	if (!listener->hear || has_ended() || !listener->listens(listener))
		return all;
	post.listener = *listener;
	streams = all;
	sink.next = files;
	return &sink;
}

void gpf_listener_forget(void)
{
	post = (struct post){ .lock = PTHREAD_MUTEX_INITIALIZER };
}
