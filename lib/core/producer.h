/* SPDX-License-Identifier: MIT */
/* What the files behind ring.h share. */
#ifndef GPF_CORE_PRODUCER_H
#define GPF_CORE_PRODUCER_H

#include <pthread.h>
#include <stdarg.h>

#include "core/ring.h"
#include "core/settings.h"
#include "base/util.h"

#define GPF_PATIENCE (5 * GPF_SECOND)

struct gpf_producer {
	/* For writes from the host. First, so that gpf_pause() finds the ring. */
	struct gpf_writer writer;
	struct gpf_producer *next;
	struct gpf_ring *map; /* NULL in a forked child, which has no part in the ring */
	uint32_t slots;
	uint32_t readers;
	enum gpf_mode mode;
	bool timed; /* some output shows the time of each line */
	int fd;
	int kick_fd;
	int wake_fd;
	struct gpf_device_ops ops;
	void *device;

	bool busy; /* gpf_ring.busy; changes under gpf_lock */
	bool ready; /* busy, and stdout has not been due for lending since it was lent */
	uint64_t launches;
	uint64_t settled; /* launches, as of the last wait that left nothing running */
	uint64_t synced; /* the local cursor at the last gpf_ring_sync() */
	uint64_t kicked; /* the last gpf_ring.wanted that a host writer kicked for */
	uint64_t given_up; /* 1 + the reader's sign of life when a flush last gave up on it */
	uint32_t filter_seq; /* of the filter that the writers have */
	uint64_t beat_when_sent; /* the local cursor's, which moves once the reader has the ring */

	/* The monitor's. */
	uint64_t vouched; /* beats that it has made on the local reader's behalf */
	uint64_t activity;
	uint64_t owed; /* the host writers' head when stdout was seen to have changed */
	int daemon_fd; /* socket mode; -1 while the daemon is away */
	uint64_t offer_at;
};

/*
 * gpf_lock guards the local reader, each ring's change between busy and idle,
 * and additions to gpf_rings. Nothing waits for a reader or a GPU under it.
 * To walk gpf_rings without it, hold gpf_rings_lock for reading.
 */
extern pthread_mutex_t gpf_lock;
extern pthread_rwlock_t gpf_rings_lock;
extern struct gpf_producer *gpf_rings;

#define gpf_for_each_ring(ring) \
	for ((ring) = gpf_acquire(&gpf_rings); (ring); (ring) = gpf_acquire(&(ring)->next))

static inline bool gpf_has_reader(const struct gpf_producer *ring, unsigned int reader)
{
	return gpf_acquire(&ring->readers) & 1u << reader;
}

static inline struct gpf_cursor *gpf_lead(const struct gpf_producer *ring)
{
	return &ring->map->cursor[gpf_has_reader(ring, GPF_READER_LOCAL) ? GPF_READER_LOCAL :
									   GPF_READER_JOURNAL];
}

/* ring.c */
void gpf_kick(struct gpf_producer *ring);
/* Marks the ring busy, and lends stdout if that is due. */
void gpf_activate(struct gpf_producer *ring);
/* Parks the readers, unless the ring's activity is no longer @activity. */
void gpf_deactivate(struct gpf_producer *ring, uint64_t activity);
/* Likewise as things stand, unless gpf_lock is taken: this thread may be holding it. */
void gpf_try_deactivate(struct gpf_producer *ring);
/* A count that moves with each launch, and as host threads write or wait for room. */
uint64_t gpf_activity(struct gpf_producer *ring);

/* modes.c: finds memory for a ring, and gives it up. */
int gpf_memory_open(struct gpf_producer *ring, const struct gpf_device_info *info);
void gpf_memory_close(struct gpf_producer *ring);
/* Connects to the daemon and sends it the ring. Returns 0 or a negative errno. */
int gpf_daemon_offer(struct gpf_producer *ring);
/*
 * Reads what the daemon's connection has to say. Returns false, having closed it,
 * if it is over: errno is then ECONNREFUSED after a refusal, and otherwise 0.
 */
bool gpf_daemon_answer(struct gpf_producer *ring);

/* spawn.c. Hold gpf_lock. */
extern char gpf_reader_path[];
/* Starts the local reader with @socket as its GPF_LOCAL_FD. Returns 0 or a negative errno. */
int gpf_spawn_reader(int socket);
void gpf_spawn_forget(void);

/* local.c: the local reader. Hold gpf_lock. */
/* The lent stdout is one to which the program's own printf writes each line at once. */
extern bool gpf_stdout_is_prompt;
/* The lent stdout is no longer the program's, but is owed earlier calls. New ones wait for that. */
extern bool gpf_stdout_has_changed;
int gpf_local_add(struct gpf_producer *ring);
/* Takes over an open ring that was for the journal alone, which the daemon has refused. */
void gpf_local_adopt(struct gpf_producer *ring);
int gpf_local_fd(void);
void gpf_local_restart(void);
void gpf_local_forget(void);
/* Lends stdout and stderr if @always, or if stdout has changed. Returns GPF_RING_* flags. */
uint32_t gpf_local_lend(bool always);
/* Likewise if it has changed, but only once the old one has what was printed until now. */
uint32_t gpf_local_follow(void);

/* flush.c */
/* Sleeps until the reader signals, or for @ns. */
void gpf_await_reader(struct gpf_producer *ring, uint64_t ns);
/* Flushes if the ring holds anything that its local reader has not delivered. */
void gpf_drain(struct gpf_producer *ring, unsigned int omit);
/* After a call from the host: keeps it ahead of a printf that is written at once. */
void gpf_keep_pace(struct gpf_producer *ring);
/* Puts what host threads have printed, by either means, ahead of what comes next. */
void gpf_flush_host(void);

/* monitor.c. Hold gpf_lock to start it. */
int gpf_monitor_start(void);
void gpf_monitor_wake(void);
void gpf_monitor_forget(void);
/* Offers the ring to the daemon now, unless the daemon has it. */
void gpf_monitor_hand_over(struct gpf_producer *ring);

/* last-thread.c */
/* Does nothing in another thread. */
void gpf_watch_main_thread(void);
/* For the monitor: exits if the program has no thread left. Returns whether to ask again soon. */
bool gpf_end_if_alone(void);

/* live-filter.c */
void gpf_filter_start(void);
void gpf_filter_forget(void);
/* Brings the ring's writers up to date with the process's filter. */
void gpf_filter_apply(struct gpf_producer *ring);

/* write.c */
/* Writes a call of at most GPF_SLOT_ARGS numbers and pointers, whose site is in the table. */
int gpf_write_scalars(struct gpf_producer *ring, uint32_t site, const uint8_t *types,
		      unsigned int nargs, va_list args);
/* The time and thread of a call from this thread. */
void gpf_stamp(const struct gpf_producer *ring, struct gpf_record *header);
void gpf_write_forget(void);

#define GPF_SLOT_ARGS ((GPF_SLOT_SIZE - sizeof(struct gpf_record)) / 8)

/* print.c */
extern struct gpf_producer *gpf_host_ring;
void gpf_print_forget(void);

/* process.c */
extern bool gpf_exiting;

#endif
