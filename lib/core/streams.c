// SPDX-License-Identifier: MIT
/*
 * Writes to the program's stdout and stderr, in step with its own stdio: host calls from print.c,
 * and kernels' lines from the reader thread. Both hold the stream's lock, and come after what is
 * in its buffer. The members of FILE used here are in glibc's public headers.
 */
#include <limits.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>

#include "core/producer.h"

/* How long kernels' lines wait for the program to finish a line of its own. */
#define LINE_WAIT (500 * GPF_MS)
#define SHORT_LINE_WAIT (20 * GPF_MS)
/* How long they wait for the stream's lock, if its holder may be waiting for them. */
#define LOCK_WAIT GPF_SECOND
#define PAUSE (100 * GPF_US)
/* A thread that prints without a break leaves the lock free only for moments. */
#define LOCK_TRIES 1000

struct stream {
	/* The stream's lock guards these. */
	bool host_mid_line; /* a host call has written part of a line */
	bool open_at_launch; /* the buffer's unfinished line was begun before the last launch */

	/* The reader's: it has waited in vain, and will not again until things change. */
	bool line_overdue;
	bool lock_overdue;
	uint64_t hurry_until;

	unsigned int waiting_holders; /* the lock's holder is waiting for the reader */
};

/* What FILE._lock points at. glibc has not changed it since 2.3, but no longer declares it. */
struct stdio_lock {
	int word;
	int count;
	pthread_t owner;
};

static struct stream streams[GPF_STREAMS];
static unsigned int waiters;
static bool detached;
static pthread_t reader_thread;

static void lock(FILE *file)
{
	flockfile(file);
	__tsan_acquire(file);
}

static bool try_lock(FILE *file)
{
	if (ftrylockfile(file))
		return false;
	__tsan_acquire(file);
	return true;
}

static void unlock(FILE *file)
{
	__tsan_release(file);
	funlockfile(file);
}

/* The thread that has the stream's lock, or 0. */
static pthread_t holder_of(FILE *file)
{
	return gpf_acquire(&((struct stdio_lock *)file->_lock)->owner);
}

/*
 * Returns -1 if text must go through stdio: the stream has no descriptor, or has read ahead of
 * its position. FILE._fileno will not do, as open_memstream() leaves it unset.
 */
static int descriptor_of(FILE *file)
{
	return file->_IO_read_ptr == file->_IO_read_end ? fileno_unlocked(file) : -1;
}

/* The bytes in the buffer after its last newline. Wide streams are taken to have none. */
__attribute__((no_sanitize("thread"))) static size_t unfinished(FILE *file)
{
	size_t pending = __fpending(file), tail = 0;

	if (!pending || file->_mode > 0 || fileno_unlocked(file) < 0)
		return 0;
	/* Not memrchr(): ThreadSanitizer would see that, but not the lock that printf holds. */
	while (tail < pending && file->_IO_write_base[pending - tail - 1] != '\n')
		tail++;
	return tail;
}

/* Flushes all but the last @keep bytes, which stay in the buffer. */
__attribute__((no_sanitize("thread"))) static void flush_except(FILE *file, size_t keep)
{
	const char *kept = file->_IO_write_ptr - keep;

	if (__fpending(file) == keep)
		return;
	file->_IO_write_ptr -= keep;
	fflush_unlocked(file);
	while (keep--)
		*file->_IO_write_ptr++ = *kept++;
}

/* Would a kernel's line, written now, land inside one of the program's, or pass one begun before? */
static bool is_mid_line(struct stream *stream, FILE *file)
{
	size_t pending = __fpending(file), tail = unfinished(file);

	if (tail < pending)
		stream->host_mid_line = false;
	if (tail < pending || !pending)
		stream->open_at_launch = false;
	/* With no newline in the buffer, the start of its line may have been written already. */
	return stream->host_mid_line || (pending && tail == pending);
}

/* Writes what must come before a kernel's lines. A line begun since the launch can follow them. */
static void flush_for_kernel(struct stream *stream, FILE *file)
{
	is_mid_line(stream, file);
	flush_except(file, stream->open_at_launch || stream->host_mid_line ? 0 : unfinished(file));
}

/* For a stream with no descriptor, or with text to go in the same write. */
static int write_through_stdio(FILE *file, const char *text, size_t length)
{
	int earlier = file->_flags & _IO_ERR_SEEN, err = 0, cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	errno = EBADF; /* a closed stream sets none */
	/* If the flush at a newline fails, fwrite() shows that only in the stream's error flag. */
	file->_flags &= ~_IO_ERR_SEEN;
	if (fwrite_unlocked(text, 1, length, file) < length || fflush_unlocked(file) ||
	    ferror_unlocked(file))
		err = -errno;
	file->_flags |= earlier;
	pthread_setcancelstate(cancel, NULL);
	return err;
}

/* Leaves @file as a write through stdio would have. */
static int note_write(FILE *file, int err)
{
	file->_offset = -1;
	if (err)
		file->_flags |= _IO_ERR_SEEN;
	return err;
}

/* Sets an empty buffer up as printf would, which decides when later text is flushed. */
static void set_up_buffer(FILE *file)
{
	if (file->_mode > 0 || (file->_IO_buf_base && file->_IO_write_end == file->_IO_buf_end))
		return;
	if (!__overflow(file, EOF) && !__flbf(file) && __fbufsize(file) > 1)
		file->_IO_write_end = file->_IO_buf_end;
}

int gpf_stream_print(unsigned int index, const char *text, size_t length, __u64 *calls)
{
	FILE *file = gpf_stream(index);
	int err, fd;

	lock(file);
	fd = descriptor_of(file);
	if (__fpending(file) || fd < 0) {
		err = write_through_stdio(file, text, length);
	} else {
		set_up_buffer(file);
		err = note_write(file, gpf_write_all(fd, text, length, true) < length ? -errno : 0);
	}
	if (length)
		streams[index].host_mid_line = text[length - 1] != '\n';
	if (calls)
		__atomic_store_n(calls, *calls + 1, __ATOMIC_RELAXED);
	unlock(file);
	return err;
}

/* Returns whether a write would block, having waited up to @ms for that to change. */
static bool is_full(FILE *file, int ms)
{
	return !poll(&(struct pollfd){ fileno_unlocked(file), POLLOUT, 0 }, 1, ms);
}

static void pause_briefly(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = PAUSE }, NULL);
}

/*
 * Returns false if the reader must do without the lock. flockfile() cannot be used: the program
 * may hold the lock while it waits for a kernel, which is waiting for the reader.
 */
static bool lock_for_reader(struct stream *stream, FILE *file)
{
	uint64_t since = gpf_now(CLOCK_MONOTONIC);

	while (!gpf_acquire(&detached) && !gpf_acquire(&stream->waiting_holders)) {
		for (int i = 0; i < LOCK_TRIES; i++) {
			if (try_lock(file)) {
				stream->lock_overdue = false;
				return true;
			}
		}
		if (stream->lock_overdue)
			break;
		/* A holder that is blocked in a write is not waiting for us. */
		if (is_full(file, 0)) {
			is_full(file, 10);
			since = gpf_now(CLOCK_MONOTONIC);
			continue;
		}
		stream->lock_overdue = gpf_now(CLOCK_MONOTONIC) - since > LOCK_WAIT &&
				       (gpf_acquire(&waiters) || gpf_local_is_full());
		pause_briefly();
	}
	return false;
}

/*
 * The same, once the program is between two lines. A thread that waits for the reader cannot end a
 * line of its own, and which thread began one is not known. So then the pause is short, and after
 * one in vain there is none for a while.
 */
static bool lock_between_lines(struct stream *stream, FILE *file)
{
	uint64_t start = gpf_now(CLOCK_MONOTONIC);

	while (lock_for_reader(stream, file)) {
		bool mid_line = is_mid_line(stream, file);
		uint64_t now = mid_line ? gpf_now(CLOCK_MONOTONIC) : 0;

		stream->line_overdue =
			mid_line && (stream->line_overdue || now > start + LINE_WAIT);
		if (!mid_line || stream->line_overdue)
			return true;
		if (gpf_acquire(&waiters) && now < stream->hurry_until)
			return true;
		if (gpf_acquire(&waiters) && now > start + SHORT_LINE_WAIT) {
			stream->hurry_until = now + 100 * SHORT_LINE_WAIT;
			return true;
		}
		unlock(file);
		pause_briefly();
	}
	return false;
}

static int deliver(struct gpf_output *output, FILE *file, const char *text, size_t length)
{
	struct stream *stream = &streams[output->index];
	int err, fd;

	if (!lock_between_lines(stream, file))
		/* A holder that is waiting for us is not using the stream meanwhile. */
		return fileno_unlocked(file) < 0 && gpf_acquire(&stream->waiting_holders) ?
			       write_through_stdio(file, text, length) :
			       gpf_output_put(output, fileno_unlocked(file), text, length);
	flush_for_kernel(stream, file);
	stream->host_mid_line = false;
	fd = descriptor_of(file);
	err = fd < 0 ? write_through_stdio(file, text, length) :
		       note_write(file, gpf_output_put(output, fd, text, length));
	unlock(file);
	return err;
}

int gpf_stream_deliver(struct gpf_output *output, const char *text, size_t length)
{
	int err = 0;

	gpf_release(&reader_thread, pthread_self());
	for (size_t size = length; length && !err; text += size, length -= size) {
		FILE *file = gpf_stream(output->index);

		/* Under GPUPRINTF_FULL=drop, exit() must not find the lock held by a blocked write. */
		if (gpf_settings()->drop) {
			size = gpf_whole_lines(text, length, PIPE_BUF);
			if (fileno_unlocked(file) >= 0)
				is_full(file, -1);
		}
		err = deliver(output, file, text, size);
	}
	return err;
}

void gpf_streams_before_launch(void)
{
	gpf_keep_errno();
	FILE *file = stdout;
	pthread_t holder;
	int cancel;

	if (!(gpf_client->flags & GPF_LOCAL_STDOUT) || !__fpending(file))
		return;
	/* Another of the program's threads may keep the lock until this launch is over. */
	holder = holder_of(file);
	if (holder && holder != pthread_self() && holder != gpf_acquire(&reader_thread))
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	/* The reader will not be able to flush a stream that this thread keeps locked. */
	if (holder == pthread_self())
		fflush_unlocked(file);
	lock(file);
	/* The reader tells an unfinished line from before the launch by its being alone in the buffer. */
	streams[GPF_STDOUT].open_at_launch = unfinished(file);
	if (streams[GPF_STDOUT].open_at_launch)
		flush_except(file, unfinished(file));
	unlock(file);
	pthread_setcancelstate(cancel, NULL);
}

uint32_t gpf_streams_begin_wait(void)
{
	uint32_t held = 0;

	for (unsigned int i = 0; i < GPF_STREAMS; i++) {
		FILE *file = gpf_stream(i);
		bool holds = holder_of(file) == pthread_self();

		/* The reader will write without the lock, and so cannot flush. */
		if ((holds || gpf_acquire(&detached)) && try_lock(file)) {
			flush_for_kernel(&streams[i], file);
			unlock(file);
		}
		held |= (uint32_t)holds << i;
		__atomic_fetch_add(&streams[i].waiting_holders, holds, __ATOMIC_RELEASE);
	}
	__atomic_fetch_add(&waiters, 1, __ATOMIC_RELEASE);
	return held;
}

void gpf_streams_end_wait(uint32_t held)
{
	__atomic_fetch_sub(&waiters, 1, __ATOMIC_RELEASE);
	for (unsigned int i = 0; i < GPF_STREAMS; i++) {
		if (!(held & 1u << i))
			continue;
		note_write(gpf_stream(i), gpf_outputs_error(1u << i));
		__atomic_fetch_sub(&streams[i].waiting_holders, 1, __ATOMIC_RELEASE);
	}
}

void gpf_streams_detach(void)
{
	gpf_release(&detached, true);
}

void gpf_streams_forget(void)
{
	/* fork() frees stdio's locks in the child, but _Fork() and clone() do not. */
	for (unsigned int i = 0; reader_thread && i < GPF_STREAMS; i++)
		if (holder_of(gpf_stream(i)) == reader_thread || !holder_of(gpf_stream(i)))
			*(struct stdio_lock *)gpf_stream(i)->_lock = (struct stdio_lock){ 0 };
	memset(streams, 0, sizeof(streams));
	waiters = 0;
	reader_thread = 0;
}
