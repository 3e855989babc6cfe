// SPDX-License-Identifier: MIT
/*
 * Joins the pieces that the stand-ins get into messages, for core/printed.c.
 *
 * A runtime may end a message with no sign: HIP's does where the arguments run out. So any thread
 * may deliver another's text, when a call of the program's into the runtime returns and at exit.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "core/printed.h"
#include "core/process.h"
#include "hook/hook.h"
#include "takeover/takeover.h"

/* The pieces of a message come within microseconds of each other. */
#define LONGEST_PAUSE (2 * GPF_MS)
#define USUAL_SIZE 256

/* One for each thread that prints. It is never freed, but passes to another when that one ends. */
struct message {
	struct message *next;
	bool has_thread;
	uint64_t begun; /* when the text's first piece came; 0 if there is no text */
	bool in_call; /* its thread will end it, when a call of the program's returns */

	pthread_mutex_t lock;
	const struct gpf_takeover *row;
	uint32_t thread; /* that printed the text */
	bool to_stderr;
	struct gpf_text text;
	struct gpf_text format; /* the kernel's, as far as the pieces have come */
	bool lacks_format;
};

static struct message *messages;
static __thread struct message *own;
static pthread_key_t key;
static unsigned int held; /* the messages that have text */
/* Held to end a message that has no end, so that others can wait for that. A handler may re-enter. */
static pthread_mutex_t ending = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static void deliver(struct message *message)
{
	const struct gpf_text *text = &message->text;
	uint32_t flags = message->to_stderr ? GPF_SITE_STDERR : 0;

	if (message->begun) {
		const char *mark = message->row->assert_mark;

		if (flags && mark && memmem(text->data, text->length, mark, strlen(mark)))
			flags |= GPF_SITE_ASSERT;
		gpf_printed(message->row->api, message->thread, flags, text->data, text->length,
			    message->lacks_format ? NULL : &message->format);
		message->text.length = 0;
		gpf_release(&message->begun, 0);
		__atomic_fetch_sub(&held, 1, __ATOMIC_RELEASE);
	}
	message->format.length = 0;
	message->lacks_format = false;
}

static void finish(struct message *message, bool ends)
{
	if (message->text.length && !message->begun) {
		gpf_release(&message->in_call, gpf_hook_in_call());
		gpf_release(&message->begun, gpf_now(CLOCK_MONOTONIC));
		__atomic_fetch_add(&held, 1, __ATOMIC_RELEASE);
	}
	if (ends)
		deliver(message);
	pthread_mutex_unlock(&message->lock);
}

static void end_thread(void *message)
{
	gpf_takeover_end();
	own = NULL;
	gpf_release(&((struct message *)message)->has_thread, false);
}

/* The parent delivers what is held. */
static void forget_parent(void)
{
	for (struct message *message = messages; message; message = message->next) {
		/* The lock's holder may have been moving the text. */
		if (pthread_mutex_trylock(&message->lock))
			message->text = message->format = (struct gpf_text){ 0 };
		else
			pthread_mutex_unlock(&message->lock);
		pthread_mutex_init(&message->lock, NULL);
		message->text.length = message->format.length = 0;
		message->lacks_format = false;
		message->begun = 0;
	}
	held = 0;
	ending = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

/* The lock's holder may be waiting for this thread, or be this thread, in a signal's handler. */
static void try_to_end(struct message *message, uint64_t begun)
{
	if (!pthread_mutex_trylock(&message->lock))
		finish(message, message->begun == begun);
}

/* If another thread has a stream locked, the text is left for later. */
static void end_if_free(struct message *message, uint64_t begun)
{
	if (gpf_acquire(&message->begun) != begun || pthread_mutex_lock(&ending))
		return;
	if (!ftrylockfile(stdout)) {
		if (!ftrylockfile(stderr)) {
			try_to_end(message, begun);
			funlockfile(stderr);
		}
		funlockfile(stdout);
	}
	pthread_mutex_unlock(&ending);
}

/* Its thread may only have paused. */
static void end_anothers(struct message *message, uint64_t begun)
{
	while (gpf_acquire(&message->begun) == begun &&
	       gpf_now(CLOCK_MONOTONIC) < begun + LONGEST_PAUSE)
		sched_yield();
	end_if_free(message, begun);
}

/* Ends each message that its thread has stopped adding to. One load, if there is none. */
__attribute__((destructor)) static void settle(void)
{
	if (!gpf_acquire(&held))
		return;
	gpf_process_check();
	for (struct message *message = gpf_acquire(&messages); message; message = message->next) {
		uint64_t begun = gpf_acquire(&message->begun);

		if (begun && message == own)
			try_to_end(message, begun);
		else if (begun && !gpf_acquire(&message->in_call))
			end_anothers(message, begun);
	}
}

/* What the kernels have printed comes before what the program does next. */
static void after_call(void)
{
	settle();
	gpf_printed_catch_up();
}

static void set_up(void)
{
	pthread_key_create(&key, end_thread);
	gpf_on_fork(forget_parent);
	gpf_release(&gpf_hook_after_call, after_call);
}

/* Returns NULL without memory. */
static struct message *claim(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct message *message = gpf_acquire(&messages);

	pthread_once(&once, set_up);
	while (message && __atomic_exchange_n(&message->has_thread, true, __ATOMIC_ACQUIRE))
		message = message->next;
	if (!message && (message = malloc(sizeof(*message)))) {
		*message =
			(struct message){ .has_thread = true, .lock = PTHREAD_MUTEX_INITIALIZER };
		while (!__atomic_compare_exchange_n(&messages, &message->next, message, false,
						    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			;
	}
	pthread_setspecific(key, message);
	return own = message;
}

/* Returns the thread's message, locked, for finish(); or NULL if the call must stay native. */
static struct message *start(const struct gpf_takeover *row, unsigned int flags, FILE *stream)
{
	bool to_stderr = stream != stdout;
	struct message *message;

	gpf_process_check();
	message = to_stderr && stream != stderr ? NULL : own ?: claim();
	if (!message)
		return NULL;
	pthread_mutex_lock(&message->lock);
	if (flags & GPF_FIRST_PIECE || message->row != row || message->to_stderr != to_stderr)
		deliver(message);
	message->row = row;
	message->thread = gpf_thread_id();
	message->to_stderr = to_stderr;
	return message;
}

size_t gpf_takeover_write(const struct gpf_takeover *row, unsigned int flags, FILE *stream,
			  const void *text, size_t length)
{
	struct message *message = start(row, flags, stream);
	bool taken = message && !gpf_text_append(&message->text, text, length);

	if (message) {
		message->lacks_format = true;
		finish(message, !taken || flags & GPF_LAST_PIECE);
	}
	return taken ? length : fwrite(text, 1, length, stream);
}

/* Returns the length that was added, or -1. */
__attribute__((format(printf, 2, 0))) static int append_formatted(struct gpf_text *text,
								  const char *format, va_list args)
{
	for (int length = USUAL_SIZE; length >= 0 && !gpf_text_reserve(text, (size_t)length + 1);) {
		size_t room = text->capacity - text->length;
		va_list copy;

		va_copy(copy, args);
		length = vsnprintf(text->data + text->length, room, format, copy);
		va_end(copy);
		if ((size_t)length < room) {
			text->length += (size_t)length;
			return length;
		}
	}
	return -1;
}

/* For a piece that has made the last @length bytes of the text from @format. */
static void note_format(struct message *message, unsigned int flags, const char *format,
			size_t length)
{
	const char *text = message->text.data + message->text.length - length;

	if (flags & GPF_KERNELS_FORMAT)
		message->lacks_format |=
			!!gpf_text_append(&message->format, format, strlen(format));
	else if (flags & GPF_KERNELS_TEXT)
		message->lacks_format |= !!gpf_text_append(&message->format, text, length);
	else
		message->lacks_format = true;
}

int gpf_takeover_vprintf(const struct gpf_takeover *row, unsigned int flags, FILE *stream,
			 const char *format, va_list args)
{
	struct message *message = start(row, flags, stream);
	int length = message ? append_formatted(&message->text, format, args) : -1;

	if (length >= 0)
		note_format(message, flags, format, (size_t)length);
	if (message)
		finish(message, length < 0 || flags & GPF_LAST_PIECE);
	/* A format that libc refuses fails again, and leaves what it does natively. */
	return length < 0 ? vfprintf(stream, format, args) : length;
}

void gpf_takeover_end(void)
{
	gpf_process_check();
	if (!own)
		return;
	pthread_mutex_lock(&own->lock);
	finish(own, true);
}

void gpf_takeover_idle(void)
{
	uint64_t begun = own ? gpf_acquire(&own->begun) : 0;

	if (!begun)
		return;
	gpf_process_check();
	end_if_free(own, begun);
}
