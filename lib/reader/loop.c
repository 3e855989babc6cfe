// SPDX-License-Identifier: MIT
/* For the daemon's workers: a set of rings, and sleeping until one of them needs a turn. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <gpuprintf/ioctl.h>

#include "reader/heartbeat.h"
#include "reader/loop.h"
#include "reader/reader.h"

/* In the low bit of an epoll event's reader: this is its producer's end, not its doorbell. */
#define HANG_UP 1u

struct entry {
	struct gpf_reader reader;
	struct gpf_source source;
	int doorbell; /* the module's; a memfd's is its kick_fd */
};

struct gpf_loop {
	struct gpf_loop_config config;
	int epoll;
	struct gpf_pool *pool;
	struct gpf_heartbeat *heartbeat;
	pthread_mutex_t lock; /* keeps the heartbeat off the list while it changes */
	LIST_HEAD(, gpf_reader) readers;
	bool stopped;
};

static void beat_all(void *data)
{
	struct gpf_loop *loop = data;
	struct gpf_reader *reader;

	pthread_mutex_lock(&loop->lock);
	LIST_FOREACH(reader, &loop->readers, link)
		gpf_beat(reader);
	pthread_mutex_unlock(&loop->lock);
}

struct gpf_loop *gpf_loop_new(const struct gpf_loop_config *config)
{
	struct gpf_loop *loop = calloc(1, sizeof(*loop));

	if (!loop)
		return NULL;
	loop->config = *config;
	pthread_mutex_init(&loop->lock, NULL);
	loop->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (loop->epoll >= 0 && (loop->pool = gpf_pool_new(config->threads)) &&
	    (loop->heartbeat = gpf_heartbeat_new(beat_all, loop)))
		return loop;
	gpf_loop_free(loop);
	return NULL;
}

static int doorbell_fd(const struct entry *entry)
{
	return entry->doorbell >= 0 ? entry->doorbell : entry->source.kick_fd;
}

static int life_fd(const struct gpf_source *source)
{
	return source->life_fd >= 0 ? source->life_fd : source->ring_fd;
}

static void close_source(struct gpf_source source)
{
	gpf_close(&source.ring_fd);
	gpf_close(&source.kick_fd);
	gpf_close(&source.wake_fd);
	gpf_close(&source.life_fd);
}

static void destroy(struct gpf_loop *loop, struct entry *entry)
{
	/* Closing would not do it: other processes hold these files too. */
	epoll_ctl(loop->epoll, EPOLL_CTL_DEL, doorbell_fd(entry), NULL);
	epoll_ctl(loop->epoll, EPOLL_CTL_DEL, life_fd(&entry->source), NULL);
	if (entry->reader.map) {
		munmap(entry->reader.map, GPF_MAP_SIZE(entry->source.slots));
		gpf_reader_destroy(&entry->reader);
	}
	close_source(entry->source);
	gpf_close(&entry->doorbell);
	free(entry);
}

static void remove_reader(struct gpf_loop *loop, struct gpf_reader *reader)
{
	pthread_mutex_lock(&loop->lock);
	LIST_REMOVE(reader, link);
	pthread_mutex_unlock(&loop->lock);
	destroy(loop, (struct entry *)reader);
}

void gpf_loop_free(struct gpf_loop *loop)
{
	struct gpf_reader *reader, *next;
	int saved = errno;

	for (reader = LIST_FIRST(&loop->readers); reader; reader = next) {
		next = LIST_NEXT(reader, link);
		if (gpf_lines_force(reader, GPF_NEVER, GPF_NEVER))
			gpf_commit_batch(reader, false);
		remove_reader(loop, reader);
	}
	gpf_heartbeat_free(loop->heartbeat);
	gpf_pool_free(loop->pool);
	gpf_close(&loop->epoll);
	free(loop);
	errno = saved;
}

static const struct gpf_source *source_of(const struct gpf_reader *reader)
{
	return &((const struct entry *)reader)->source;
}

static void wake(struct gpf_reader *reader)
{
	if (source_of(reader)->wake_fd >= 0)
		eventfd_write(source_of(reader)->wake_fd, 1);
	else
		ioctl(source_of(reader)->ring_fd, GPF_IOC_WAKE);
}

static bool arm(struct gpf_reader *reader)
{
	return !ioctl(source_of(reader)->ring_fd, GPF_IOC_ARM, &(__u64){ reader->read });
}

static int attach(struct gpf_loop *loop, struct entry *entry)
{
	struct epoll_event bell = { EPOLLIN | EPOLLET, { .u64 = (uintptr_t)entry } };
	struct epoll_event end = { EPOLLRDHUP | EPOLLONESHOT,
				   { .u64 = (uintptr_t)entry | HANG_UP } };
	struct gpf_reader *reader = &entry->reader;
	const struct gpf_source *source = &entry->source;
	void *map = mmap(NULL, GPF_MAP_SIZE(source->slots), PROT_READ | PROT_WRITE, MAP_SHARED,
			 source->ring_fd, 0);

	if (map == MAP_FAILED)
		return -errno;
	gpf_reader_init(reader, map, source->slots, loop->config.cursor);
	reader->stream.owner = source->owner;
	reader->sinks = loop->config.sinks;
	reader->wake = wake;
	if (source->kick_fd < 0) {
		reader->arm = arm;
		entry->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		if (entry->doorbell < 0 ||
		    ioctl(source->ring_fd, GPF_IOC_SET_DOORBELL, &entry->doorbell))
			return -errno;
	}
	if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, doorbell_fd(entry), &bell) ||
	    epoll_ctl(loop->epoll, EPOLL_CTL_ADD, life_fd(source), &end))
		return -errno;
	return 0;
}

int gpf_loop_add(struct gpf_loop *loop, const struct gpf_source *source)
{
	bool valid = source->slots >= GPF_MIN_SLOTS && source->slots <= GPF_MAX_SLOTS &&
		     !(source->slots & (source->slots - 1));
	struct entry *entry = valid ? calloc(1, sizeof(*entry)) : NULL;
	struct gpf_reader *reader;
	int err;

	if (!entry) {
		close_source(*source);
		return valid ? -ENOMEM : -EINVAL;
	}
	entry->doorbell = -1;
	reader = &entry->reader;
	entry->source = *source;
	err = attach(loop, entry);
	if (err) {
		destroy(loop, entry);
		return err;
	}
	pthread_mutex_lock(&loop->lock);
	LIST_INSERT_HEAD(&loop->readers, reader, link);
	pthread_mutex_unlock(&loop->lock);
	return 0;
}

static uint64_t next_due(const struct gpf_loop *loop)
{
	const struct gpf_reader *reader;
	uint64_t due = GPF_NEVER;

	LIST_FOREACH(reader, &loop->readers, link)
		due = gpf_clamp(reader->due, 0, due);
	return due;
}

static void take_events(struct gpf_loop *loop)
{
	struct epoll_event events[64];
	int count = epoll_wait(loop->epoll, events, GPF_ARRAY_SIZE(events), 0);
	uint64_t now = gpf_now(CLOCK_MONOTONIC);

	for (int i = 0; i < count; i++) {
		struct gpf_reader *reader =
			(void *)(uintptr_t)(events[i].data.u64 & ~(uint64_t)HANG_UP);

		reader->due = 0;
		reader->active_at = now;
		if (events[i].data.u64 & HANG_UP)
			reader->gone_at = now;
	}
}

bool gpf_loop_wait(struct gpf_loop *loop)
{
	struct pollfd watch[] = { { loop->epoll, POLLIN, 0 },
				  { loop->config.control_fd, POLLIN, 0 } };
	uint64_t due = next_due(loop), now = gpf_now(CLOCK_MONOTONIC);
	struct timespec timeout = gpf_timespec(due > now ? due - now : 0);

	/* epoll_wait() counts in milliseconds, which is too coarse. */
	ppoll(watch, GPF_ARRAY_SIZE(watch), due == GPF_NEVER ? NULL : &timeout, NULL);
	if (watch[0].revents)
		take_events(loop);
	return watch[1].revents;
}

void gpf_loop_stop(struct gpf_loop *loop)
{
	loop->stopped = true;
}

void gpf_loop_serve(struct gpf_loop *loop)
{
	uint64_t now = gpf_now(CLOCK_MONOTONIC);
	struct gpf_reader *reader, *next;

	if (next_due(loop) > now)
		return;
	gpf_heartbeat_set(loop->heartbeat, true);
	for (reader = LIST_FIRST(&loop->readers); reader && !loop->stopped; reader = next) {
		void *owner = reader->stream.owner;

		next = LIST_NEXT(reader, link);
		if (reader->due <= now)
			gpf_reader_serve(reader, loop->pool);
		/* The worker's heap is at its limit. The daemon starts another, which goes on from here. */
		if (reader->starved)
			_exit(ENOMEM);
		if (!reader->finished)
			continue;
		if (source_of(reader)->kick_fd < 0 && reader->index == GPF_READER_JOURNAL)
			ioctl(source_of(reader)->ring_fd, GPF_IOC_RETIRE);
		remove_reader(loop, reader);
		if (loop->config.finished)
			loop->config.finished(owner);
	}
	gpf_heartbeat_set(loop->heartbeat, false);
}
