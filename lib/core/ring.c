// SPDX-License-Identifier: MIT
/* A ring's life: opened, busy and idle by turns, closed. The device layer and print.c call it. */
#include <stdlib.h>
#include <string.h>

#include "core/producer.h"

#define HOST_SLOTS ((1u << 20) / GPF_SLOT_SIZE)
#define DEVICE_SLOTS ((32u << 20) / GPF_SLOT_SIZE)
/* A GPU reads the host's tail every 16 us at most. A CPU can afford to far more often. */
#define DEVICE_TICK_SHIFT 14
#define HOST_TICK_SHIFT 7

pthread_mutex_t gpf_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t gpf_rings_lock = PTHREAD_RWLOCK_INITIALIZER;
struct gpf_producer *gpf_rings;

static void configure(const struct gpf_producer *ring, struct gpf_writer *writer, uint64_t address,
		      uint32_t tick_shift)
{
	writer->ring = address;
	writer->slots = ring->slots;
	writer->flags = gpf_settings()->drop ? GPF_WRITER_DROP : 0;
	writer->patience = GPF_PATIENCE;
	writer->tick_shift = tick_shift;
	writer->tick_ns = 1u << tick_shift;
	if (ring->recorder) {
		writer->flags = GPF_WRITER_RECORDER;
		writer->used = GPF_RECORDER_USED;
		writer->patience = 0;
	}
}

void gpf_ring_init_writer(struct gpf_producer *ring, struct gpf_writer *writer, uint64_t address)
{
	memset(writer, 0, sizeof(*writer));
	configure(ring, writer, address, DEVICE_TICK_SHIFT);
	writer->filter = ring->writer.filter;
	writer->rules = ring->writer.rules;
	/*
	 * The local reader is silent only while the program is stopped, by Ctrl-Z or a debugger, so
	 * kernels wait for it. But amdgpu lets a job outlive its process, and that one must end.
	 */
	if (gpf_has_reader(ring, GPF_READER_LOCAL) && ring->map->info.api != GPF_API_AMDGPU &&
	    !ring->recorder)
		writer->patience = GPF_FOREVER;
}

bool gpf_ring_filters(const struct gpf_producer *ring)
{
	return gpf_acquire(&ring->writer.filter.active);
}

/* Decides who writes the ring's lines to which outputs. */
static void assign_outputs(struct gpf_producer *ring, bool host_calls)
{
	bool has_journal = gpf_has_reader(ring, GPF_READER_JOURNAL);
	bool streams =
		gpf_client->flags & GPF_LOCAL_STREAMS && gpf_has_reader(ring, GPF_READER_LOCAL);

	ring->timed = has_journal || gpf_settings()->timed;
	/* Under GPUPRINTF_FULL=drop a call must not block, as a write can. A runtime's does natively. */
	ring->direct = host_calls && streams && !ring->recorder &&
		       (ring->anonymous || !gpf_settings()->drop);
	/* Only on a CPU do a runtime's threads print pieces of lines at once. */
	if (ring->map->info.api == GPF_API_OPENCL && gpf_client->flags & GPF_LOCAL_LINES)
		ring->direct = false;
	/* Only the reader can join the pieces of a line, and still show one that is never finished. */
	ring->to_streams = streams && (!ring->direct ||
				       (!ring->anonymous && gpf_client->flags & GPF_LOCAL_LINES));
	ring->is_read =
		ring->to_streams || has_journal || gpf_client->nfiles || ring->listener.hear;
}

static int publish(struct gpf_producer *ring)
{
	static uint64_t last_id;
	int err = ring->is_read ? gpf_monitor_start() : 0;

	pthread_mutex_lock(&gpf_lock);
	ring->id = ++last_id;
	if (!err && ring->recorder)
		err = gpf_recorder_start();
	if (!err && ring->is_read && gpf_has_reader(ring, GPF_READER_LOCAL))
		err = gpf_local_add(ring);
	if (!err) {
		gpf_guardian_add(ring);
		ring->next = gpf_rings;
		gpf_release(&gpf_rings, ring);
	}
	pthread_mutex_unlock(&gpf_lock);
	return err;
}

void gpf_start_reading(struct gpf_producer *ring)
{
	if (gpf_acquire(&ring->is_read) || gpf_monitor_start())
		return;
	pthread_mutex_lock(&gpf_lock);
	if (!ring->is_read && !gpf_local_add(ring))
		gpf_release(&ring->is_read, true);
	pthread_mutex_unlock(&gpf_lock);
}

static int set_up(struct gpf_producer *ring, const struct gpf_device_info *info, bool host_calls)
{
	int err;

	ring->refs = 1;
	ring->anonymous = host_calls && info->api != GPF_API_HOST;
	ring->recorder = info->recorder;
	ring->room_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	ring->filter_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	ring->slots = gpf_settings()->slots				   ?:
			      ring->anonymous || info->api == GPF_API_HOST ? HOST_SLOTS :
									     DEVICE_SLOTS;
	/* Before the device's ops are in place: it takes its first filter with its state. */
	gpf_filter_apply(ring);
	if (info->ops)
		ring->ops = *info->ops;
	ring->device = info->device;
	ring->listener = info->listener;
	err = (ring->listener.hear ? gpf_listener_start() : 0) ?: gpf_memory_open(ring, info);
	if (err)
		return err;
	configure(ring, &ring->writer, (uintptr_t)ring->map, HOST_TICK_SHIFT);
	assign_outputs(ring, host_calls);
	return publish(ring);
}

struct gpf_producer *gpf_open(const struct gpf_device_info *info, bool host_calls)
{
	struct gpf_producer *ring = calloc(1, sizeof(*ring));
	int err, cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	gpf_process_check();
	gpf_process_start();
	err = ring ? set_up(ring, info, host_calls) : -ENOMEM;
	/* Host calls reach stdout without a ring, so only another output's loss is news. */
	if (err && err != GPF_UNREACHABLE &&
	    (!host_calls || gpf_client->nfiles || gpf_settings()->journal_named))
		gpf_warn("cannot make a ring for %s: %s", info->name ?: "this process",
			 strerror(-err));
	if (err && ring)
		gpf_put(ring);
	pthread_setcancelstate(cancel, NULL);
	if (err)
		errno = -err;
	return err ? NULL : ring;
}

struct gpf_producer *gpf_ring_open(const struct gpf_device_info *info)
{
	return gpf_open(info, false);
}

void gpf_put(struct gpf_producer *ring)
{
	if (__atomic_sub_fetch(&ring->refs, 1, __ATOMIC_ACQ_REL))
		return;
	gpf_memory_close(ring);
	free(ring);
}

void gpf_ring_close(struct gpf_producer *ring)
{
	struct gpf_producer **link;

	if (!gpf_is_ours(ring))
		return;
	gpf_release(&ring->map->closed, 1);
	gpf_call_daemon(ring, true);
	gpf_local_kick(ring);
	gpf_ring_sync(ring, true);

	pthread_rwlock_wrlock(&gpf_rings_lock);
	pthread_mutex_lock(&gpf_lock);
	for (link = &gpf_rings; *link != ring;)
		link = &(*link)->next;
	gpf_release(link, ring->next);
	pthread_mutex_unlock(&gpf_lock);
	pthread_rwlock_unlock(&gpf_rings_lock);
	gpf_put(ring);
}

struct gpf_ring *gpf_ring_map(const struct gpf_producer *ring)
{
	return gpf_is_ours(ring) ? ring->map : NULL;
}

void gpf_ring_set_clock(struct gpf_producer *ring, uint64_t scale, int64_t offset)
{
	if (!gpf_is_ours(ring))
		return;
	gpf_release(&ring->map->clock_scale, scale);
	gpf_release(&ring->map->clock_offset, offset);
}

void gpf_kick_lead(struct gpf_producer *ring)
{
	if (gpf_has_reader(ring, GPF_READER_LOCAL))
		gpf_local_kick(ring);
	else
		gpf_call_daemon(ring, gpf_acquire(&gpf_exiting));
}

bool gpf_is_delivered(const struct gpf_producer *ring, unsigned int reader)
{
	const struct gpf_cursor *cursor = &ring->map->cursor[reader];
	uint64_t seq = gpf_acquire(&cursor->at.seq), pos = gpf_mark_load(&cursor->at).pos;

	if (ring->recorder)
		return gpf_recorder_is_delivered(ring, reader);
	return pos >= gpf_acquire(&ring->writer.head) && !gpf_acquire(&cursor->loose) &&
	       !GPF_TAG_NAMES(gpf_acquire(gpf_tag_at(ring->map, ring->slots, pos)), pos) &&
	       /* The tag may be a lap ahead, if the reader has moved on since pos was read. */
	       gpf_acquire(&cursor->at.seq) == seq;
}

uint64_t gpf_activity(const struct gpf_producer *ring)
{
	return __atomic_load_n(&ring->launches, __ATOMIC_SEQ_CST) +
	       __atomic_load_n(&ring->writer.head, __ATOMIC_SEQ_CST) +
	       gpf_acquire(&ring->writer.waited);
}

/* Tells the readers that gpf_ring.busy has changed. The monitor passes it on to the daemon. */
static void kick_all(struct gpf_producer *ring)
{
	gpf_local_kick(ring);
	gpf_release(&ring->kick_journal, true);
	gpf_monitor_wake();
}

/* There is no private copy of the flag: with no lock, two words could end up disagreeing. */
static void set_busy(struct gpf_producer *ring, bool busy)
{
	__atomic_store_n(&ring->map->busy, busy, __ATOMIC_SEQ_CST);
	if (busy)
		gpf_recorder_may_grow(ring);
}

void gpf_activate(struct gpf_producer *ring)
{
	if (!gpf_is_ours(ring))
		return;
	gpf_follow_streams(ring, true);
	if (!gpf_is_busy(ring)) {
		set_busy(ring, true);
		kick_all(ring);
	}
	gpf_filter_apply(ring);
}

/*
 * A writer counts its activity and then reads busy; this clears busy and then reads the activity.
 * So one of the two sees the other, and sets busy again, with no lock.
 */
void gpf_deactivate(struct gpf_producer *ring, uint64_t activity)
{
	set_busy(ring, false);
	if (gpf_activity(ring) != activity)
		set_busy(ring, true);
	kick_all(ring);
}

void gpf_ring_begin(struct gpf_producer *ring)
{
	if (!gpf_is_ours(ring))
		return;
	__atomic_fetch_add(&ring->launches, 1, __ATOMIC_SEQ_CST);
	gpf_drain_host();
	if (ring->to_streams)
		gpf_streams_before_launch();
	/* Even amid a burst: after a kill, the guardian writes to the stdout that it was last given. */
	gpf_activate(ring);
}
