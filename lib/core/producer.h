/* SPDX-License-Identifier: MIT */
/* What the files of lib/core/ share. Everything else uses ring.h and process.h. */
#ifndef GPF_CORE_PRODUCER_H
#define GPF_CORE_PRODUCER_H

#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/futex.h"
#include "base/thread.h"
#include "base/util.h"
#include "core/descriptors.h"
#include "core/process.h"
#include "core/ring.h"
#include "core/settings.h"
#include "core/tap.h"

/* ThreadSanitizer cannot see stdio's locks, nor a slot pass between writers through a reader. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_acquire(address) ((void)0)
#define __tsan_release(address) ((void)0)
#endif

/* How often the daemon and the guardian are checked on, while they are needed. */
#define GPF_CHECK_INTERVAL (250 * GPF_MS)

struct gpf_producer {
	/* For writes from the host. First, so that gpf_pause() finds the ring. */
	struct gpf_writer writer;
	struct gpf_producer *next;
	struct gpf_ring *map;
	uint64_t id; /* never used again in this process */
	unsigned int refs; /* its opener's, and the reader thread's */
	uint32_t slots;
	uint32_t readers;
	enum gpf_mode mode;
	bool inherited; /* this process is a forked child, and has no part in the ring */
	bool anonymous; /* see GPF_INFO_ANONYMOUS */
	bool recorder; /* see GPF_INFO_RECORDER */
	bool timed; /* some output shows the time of each line */
	bool direct; /* its writers are host threads that write stdout and stderr themselves */
	bool to_streams; /* the local reader writes its lines to stdout or stderr */
	bool is_read; /* false if every line is direct, and no other output wants it */
	struct gpf_device_ops ops;
	void *device;
	struct gpf_listener listener; /* zeroes if it has none */

	bool kick_local, kick_journal; /* that reader is to look at once */
	uint32_t woken; /* a futex: the local reader has freed space or served a flush */
	pthread_mutex_t room_lock; /* lets one host thread at a time poll for space */
	uint64_t launches;
	uint64_t settled; /* launches, as of the last wait that left nothing running */
	__u64 extra_slots; /* of the host's records in a recorder, beyond one each */
	uint64_t dumped; /* a recorder's activity, as of the last flush while it was idle */
	uint64_t kicked; /* the last gpf_ring.wanted that a host writer kicked for */
	uint64_t given_up; /* 1 + the reader's sign of life when a flush last gave up on it */
	uint32_t filter_seq; /* of the filter that the writers have */
	pthread_mutex_t filter_lock; /* held while they are given another */

	/* The monitor's. */
	uint64_t activity;
	uint64_t check_daemon_at;

	/* Only for jobs: see descriptors.h. */
	int fd; /* -1 if the ring is anonymous memory */
	int kick_fd;
	int wake_fd;
	int daemon_fd; /* socket mode; -1 while the daemon is away */
	uint64_t offer_at; /* the daemon is not offered the ring again before this */
	struct gpf_producer *next_guarded;
};

/*
 * gpf_lock guards the library's start and additions to gpf_rings. Nothing waits for a reader or a
 * GPU under it. To walk gpf_rings without it, hold gpf_rings_lock for reading.
 */
extern pthread_mutex_t gpf_lock;
extern pthread_rwlock_t gpf_rings_lock;
extern struct gpf_producer *gpf_rings;

#define gpf_for_each_ring(ring) \
	for ((ring) = gpf_acquire(&gpf_rings); (ring); (ring) = gpf_acquire(&(ring)->next))

/* False in a forked child. */
static inline bool gpf_is_ours(const struct gpf_producer *ring)
{
	gpf_process_check();
	return !ring->inherited;
}

static inline bool gpf_has_reader(const struct gpf_producer *ring, unsigned int reader)
{
	return gpf_acquire(&ring->readers) & 1u << reader;
}

/* Writers may be running, and readers are looking for records. */
static inline bool gpf_is_busy(const struct gpf_producer *ring)
{
	return __atomic_load_n(&ring->map->busy, __ATOMIC_SEQ_CST);
}

/* The cursor of the reader that frees space. */
static inline struct gpf_cursor *gpf_lead(const struct gpf_producer *ring)
{
	return &ring->map->cursor[gpf_has_reader(ring, GPF_READER_LOCAL) ? GPF_READER_LOCAL :
									   GPF_READER_JOURNAL];
}

static inline FILE *gpf_stream(unsigned int index)
{
	return index == GPF_STDOUT ? stdout : stderr;
}

/* process.c */
extern bool gpf_exiting;
/* Sets up gpf_client, the library's descriptors and the filter, once in each process. */
void gpf_process_start(void);

/* ring.c */
/* gpf_ring_open(). @host_calls is for the rings of print.c and printed.c. */
struct gpf_producer *gpf_open(const struct gpf_device_info *info, bool host_calls);
/* Starts the local reader on a ring that no output has wanted so far. */
void gpf_start_reading(struct gpf_producer *ring);
void gpf_put(struct gpf_producer *ring);
/* Has the reader that frees space look at once. */
void gpf_kick_lead(struct gpf_producer *ring);
/* Marks the ring busy, so that its readers look for records. */
void gpf_activate(struct gpf_producer *ring);
/* Lets the readers sleep, unless the ring's activity is no longer @activity. */
void gpf_deactivate(struct gpf_producer *ring, uint64_t activity);
/* A count that moves with each launch, and as host threads write or wait for room. */
uint64_t gpf_activity(const struct gpf_producer *ring);
/* Has the cursor of the @reader passed every record? */
bool gpf_is_delivered(const struct gpf_producer *ring, unsigned int reader);

/* modes.c */
int gpf_memory_open(struct gpf_producer *ring, const struct gpf_device_info *info);
void gpf_memory_close(struct gpf_producer *ring);

/* journal.c */
/* NULL if the journal was asked for by name. */
struct gpf_patience *gpf_journal_patience(void);
/*
 * Offers a new ring to the daemon's socket, and returns whether the journal is to read it.
 * @error says why the ring has no descriptor to offer, if it has none.
 */
bool gpf_journal_join(struct gpf_producer *ring, int error);
/*
 * Kicks the daemon, having offered it the ring again if it has lost it. @last is for the thread
 * that exits or closes the ring: only that one is sure to live until it has warned of a loss.
 */
void gpf_call_daemon(struct gpf_producer *ring, bool last);
void gpf_journal_forget(void);

/* local.c */
/* Gives the ring to the reader thread. Hold gpf_lock. */
int gpf_local_add(struct gpf_producer *ring);
void gpf_local_kick(struct gpf_producer *ring);
/* Shows the ring's writers a heartbeat if the reader thread is blocked in an output. */
void gpf_local_heartbeat(struct gpf_producer *ring);
/* For the reader thread, while a sink holds it up: shows life in all of its rings. */
void gpf_local_beat(void);
/* For the reader thread: is a writer waiting for space in any ring? */
bool gpf_local_is_full(void);
void gpf_local_forget(void);

/* outputs.c */
/* If so the reader thread has the library's descriptors, and not the program's. */
static inline bool gpf_has_only_files(void)
{
	return !(gpf_client->flags & GPF_LOCAL_STREAMS);
}

/* A job: opens the files, and fills in gpf_client's list of them. @errors gets one for each. */
int gpf_open_files(void *errors);
/* For a job: the descriptor of the file that is output @index. */
int gpf_file_fd(unsigned int index);
/* Has the sinks write through this process's descriptors. Returns as gpf_local_sinks() does. */
struct gpf_sink *gpf_outputs_start(struct gpf_sink **files);
bool gpf_output_is_blocked(void);
/* Finds which file the first stream among the outputs is. Returns false if there is none. */
bool gpf_stat_stream(struct stat *stream);
/* Updates the ring's flags; and, if work is @starting, the guardian's copies of the streams. */
void gpf_follow_streams(struct gpf_producer *ring, bool starting);
/* 0, or the error of an output in the bit mask @outputs whose last write failed. */
int gpf_outputs_error(uint32_t outputs);
/* Keeps @error for gpuprintf_flush(). */
void gpf_note_error(int error);
/* Returns the last one kept since the previous call, or 0. */
int gpf_take_error(void);
void gpf_outputs_forget(void);

/* listener.c */
/* Call it from a thread of the program, before a ring with a listener is read. */
int gpf_listener_start(void);
/* As gpf_tap_sinks(), for the ring's listener. */
struct gpf_sink *gpf_listener_sinks(const struct gpf_producer *ring, struct gpf_sink *all,
				    struct gpf_sink *files);
void gpf_listener_forget(void);

/* tap.c */
/* For the reader thread: the sinks that @ring has now. @all ends with @files. */
struct gpf_sink *gpf_tap_sinks(const struct gpf_producer *ring, struct gpf_sink *all,
			       struct gpf_sink *files);
/* The GPF_TAP_* flags of the present tap. */
unsigned int gpf_tap_flags(void);
/* Offers the tap text for stdout or stderr. Returns how much it took; the rest is the caller's. */
size_t gpf_tap_text(const char *text, size_t length);
void gpf_tap_forget(void);

/* streams.c */
/* Writes a host call's text, as printf and fflush would. Returns 0 or a negative errno. */
int gpf_stream_print(unsigned int index, const char *text, size_t length, __u64 *calls);
/* For the reader thread: a struct gpf_output's write(). */
int gpf_stream_deliver(struct gpf_output *output, const char *text, size_t length);
void gpf_streams_before_launch(void);
/* Call these around a wait for the reader. Pass the first one's result to the second. */
uint32_t gpf_streams_begin_wait(void);
void gpf_streams_end_wait(uint32_t held);
/* The reader thread must leave stdio alone from now on, as exit() is about to flush it. */
void gpf_streams_detach(void);
void gpf_streams_forget(void);

/* guardian.c */
/* A job: makes the page that the guardian will share, and points gpf_client into it. */
int gpf_guardian_share(void *unused);
/* The reader thread calls this first. The guardian starts its work once that thread has died. */
void gpf_guardian_watch_reader(void);
/* Does nothing if the program's death would leave no work. Call it again if the readers change. */
void gpf_guardian_add(struct gpf_producer *ring);
/* These three are for a job. */
void gpf_guardian_remove(struct gpf_producer *ring);
/* The ring has a new connection to the daemon. */
void gpf_guardian_follow_offer(const struct gpf_producer *ring);
/* Is there a guardian, and will it survive this process? */
bool gpf_guardian_will_outlast(void);
/* Sees that the guardian has copies of the streams. @stream tells which file the first is. */
void gpf_guardian_pass_streams(const struct stat *stream);
/* For the monitor: is a ring active, and one with lines for the streams? Returns ns to sleep. */
uint64_t gpf_guardian_tend(bool active, bool needs_streams);
void gpf_guardian_forget(void);

/* spawn.c, for a job */
/* Starts the guardian with @socket as its GPF_GUARDIAN_FD. Returns 0 or a negative errno. */
int gpf_spawn_guardian(int socket, bool own_session);
void gpf_spawn_forget(void);

/* flush.c */
/* Flushes if the ring holds anything that its local reader has not delivered. */
void gpf_drain(struct gpf_producer *ring, unsigned int omit);
/* Delivers all that the rings of this copy of the library hold. Returns 0 or a negative errno. */
int gpf_drain_all(void);
/* The same for a program that may hang, with a driver's lock held: it calls no device's ops. */
int gpf_drain_without_drivers(void);
/* Puts the host calls that went through their ring ahead of what comes next. */
void gpf_drain_host(void);

/* recorder.c */
/* Starts the thread that dumps on request. Hold gpf_lock. */
int gpf_recorder_start(void);
/* Writers may be running, so no flush so far has had everything. */
void gpf_recorder_may_grow(struct gpf_producer *ring);
void gpf_recorder_before_flush(struct gpf_producer *ring);
bool gpf_recorder_is_delivered(const struct gpf_producer *ring, unsigned int reader);
void gpf_recorder_forget(void);

/* monitor.c */
int gpf_monitor_start(void);
void gpf_monitor_wake(void);
void gpf_monitor_forget(void);

/* last-thread.c */
/* Does nothing in another thread. */
void gpf_watch_main_thread(void);
/* A job. Returns 1 if the main thread has ended, and so the monitor is needed at once. */
int gpf_open_proc(void *unused);
/* For the monitor: exits if the program has no thread left. Returns whether to ask again soon. */
bool gpf_end_if_alone(void);

/* live-filter.c */
/* A job: lets "gpuprintf filter" reach this process. */
int gpf_filter_share(void *unused);
/* Brings the filter of the ring's writers up to date. */
void gpf_filter_apply(struct gpf_producer *ring);
void gpf_filter_forget(void);

/* write.c */
#define GPF_SLOT_ARGS ((GPF_SLOT_SIZE - sizeof(struct gpf_record)) / 8)

/* Writes a call of at most GPF_SLOT_ARGS numbers and pointers, whose site is in the table. */
int gpf_write_scalars(struct gpf_producer *ring, uint32_t site, const uint64_t *cells,
		      unsigned int nargs);
/* Replaces @body with a call's columns and strings, for the formatter. Returns 0 or -ENOMEM. */
int gpf_pack_body(struct gpf_text *body, const struct gpf_site_desc *desc,
		  const struct gpf_value *values);
/* The thread of a call from this thread, and its time if @timed. */
void gpf_stamp(struct gpf_record *header, bool timed);
void gpf_write_forget(void);

/* direct.c, for text that the calling thread writes to the streams. @ring may be NULL. */
/* What gpf_stream_print() is to count the call in; NULL if it has a record. */
__u64 *gpf_direct_calls(struct gpf_producer *ring);
/* Takes the write's result, and returns it. */
int gpf_note_direct(struct gpf_producer *ring, int err);

/* printed.c */
void gpf_printed_forget(void);

/* print.c */
extern struct gpf_producer *gpf_host_ring;
void gpf_print_forget(void);

#endif
