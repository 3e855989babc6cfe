/* SPDX-License-Identifier: MIT */
/*
 * The device layer, which every back end calls. A device is one ring, the state of the
 * kernels that write to it, and their launches. The back end reports launches and waits, and
 * supplies a table of operations. The layer does the rest: see docs/architecture.md.
 */
#ifndef GPF_DEVICE_DEVICE_H
#define GPF_DEVICE_DEVICE_H

#include <limits.h>
#include <pthread.h>
#include <sys/queue.h>

#include "base/util.h"
#include "core/process.h"
#include "core/ring.h"

/* A clock's scale is its ns per count, times 2^32. */
#define GPF_CLOCK_IN_NS (1ull << 32)
/* How long a kernel waits for room on a GPU with a display, whose driver ends it after 2 to 5 s. */
#define GPF_WATCHDOG_PATIENCE GPF_SECOND

struct gpf_device;
struct gpf_relay;

/* Something behind a launch in its queue, such as an event, that shows when it has ended. */
struct gpf_marker {
	TAILQ_ENTRY(gpf_marker) link;
	uint64_t queue; /* as given to gpf_device_begin() */
	void *event; /* these two are the back end's, and start as zeroes */
	uint64_t data;
};
TAILQ_HEAD(gpf_markers, gpf_marker);

enum gpf_marker_state {
	GPF_RUNNING,
	GPF_ENDED,
	GPF_CRASHED, /* perhaps in the middle of a record */
};

/* Each operation may be NULL. Those that return an int give 0 or the back end's own error. */
struct gpf_backend {
	/* Lets kernels reach @ring's memory at ring_address. Returns 0 or a negative errno. */
	int (*attach)(struct gpf_device *device, struct gpf_producer *ring);
	void (*detach)(struct gpf_device *device, struct gpf_producer *ring);
	/* Sets state, and adjusts the @writer that will be copied there. NULL if the host writes. */
	int (*allocate)(struct gpf_device *device, struct gpf_producer *ring,
			struct gpf_writer *writer);
	/* To the device, and from it, without waiting for its kernels. */
	int (*copy)(struct gpf_device *device, uint64_t to, const void *from, size_t size);
	int (*fetch)(struct gpf_device *device, void *to, uint64_t from, size_t size);
	/* Takes the place of copy for a new filter. The monitor calls it, so it must not wait. */
	void (*send_filter)(struct gpf_device *device, const struct gpf_writer *from);
	/* Puts @marker behind the launch that has just been queued. */
	int (*mark)(struct gpf_device *device, struct gpf_marker *marker, void *launch);
	/* Must not block. */
	enum gpf_marker_state (*poll)(struct gpf_device *device, const struct gpf_marker *marker);
	/*
	 * With this, each launch has its own marker, released once its records are in the ring.
	 * Without, each queue has one, which mark() moves; and markers are used again.
	 */
	void (*release)(struct gpf_marker *marker);
	/* Calls gpf_device_set_clock(). It is called every clock_interval ns, as kernels run. */
	void (*clock)(struct gpf_device *device);
	uint64_t clock_interval;
	/* Has the user told the runtime to wait for each kernel as it is launched? */
	bool (*launches_block)(void);
	/* At exit, ends the back end's own threads: the driver may soon be gone. */
	void (*finish)(struct gpf_device *device);
	/* The host fills the ring's table of sites, so a second ring has none to relay. */
	bool adds_sites;
	/* One queue's launches overlap, and a wait may return amid one. Its fetch must be quick. */
	bool unordered;

	/* The layer sets the rest. */
	pthread_mutex_t lock; /* see gpf_backend_lock() */
	pthread_rwlock_t list_lock; /* to walk the list without that */
	struct gpf_device *devices;
	bool forked; /* a parent of this process had devices, which few drivers survive */
	bool listed;
	bool has_exit_handler; /* a back end clears it if its driver may have been loaded again */
	int blocks; /* 1 + what launches_block() said, or 0 */
	struct gpf_backend *next;
};

/* The first member of a back end's own structure, which starts as zeroes. */
struct gpf_device {
	/* The back end sets these. */
	void *context; /* this and unit are the keys of gpf_device_find() */
	intptr_t unit;
	uint64_t ring_address; /* this and state are addresses as kernels see them */
	uint64_t state; /* of the struct gpf_writer */
	size_t state_extra; /* bytes after that, which start as zeroes */
	bool relayed; /* its allocate operation will call gpf_device_relay() */
	bool watchdog; /* the driver ends kernels that run long */
	struct gpf_listener listener; /* zeroes if the program has none */

	/* The layer sets the rest. */
	struct gpf_backend *backend;
	struct gpf_device *next;
	struct gpf_producer *ring; /* NULL unless kernels can print */
	struct gpf_relay *relay; /* NULL if they write the ring itself */
	pthread_mutex_t copy_lock; /* held for a change of filter, and to read the state */
	bool stopped; /* the driver may be gone; changed under both locks */
	bool keeps_looking;
	bool recorder; /* see GPF_INFO_RECORDER */

	pthread_mutex_t lock; /* guards what follows */
	unsigned int running; /* unmarked launches, and markers not known to have been passed */
	unsigned int unmarked;
	bool overlapped; /* launches may have run at once, since none was running */
	uint64_t last_queue;
	uint64_t shared; /* rises with gpf_device_share(); 0 once that work has ended */
	struct gpf_markers markers, spare;
	uint64_t clock_set_at;
};

/* The driver is calling back on this thread, which must not wait for the device. */
extern __thread bool gpf_in_callback;

/* Defines a static mutex that a forked child finds unlocked, if it takes it with the next. */
#define GPF_DEFINE_LOCK(name)                                             \
	static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER;          \
	static void name##_after_fork(void)                               \
	{                                                                 \
		pthread_mutex_init(&(name), NULL);                        \
	}                                                                 \
	__attribute__((constructor)) static void name##_watch_forks(void) \
	{                                                                 \
		gpf_on_fork(name##_after_fork);                           \
	}

static inline void gpf_lock_checked(pthread_mutex_t *lock)
{
	gpf_process_check();
	pthread_mutex_lock(lock);
}

/* device.c */

/* Hold it to add, open or close a device. It also keeps the list of devices still. */
void gpf_backend_lock(struct gpf_backend *backend);
void gpf_backend_unlock(struct gpf_backend *backend);
/* Calls @visit for each device, none of which is closed meanwhile. */
void gpf_backend_visit(struct gpf_backend *backend,
		       void (*visit)(struct gpf_device *device, void *data), void *data);
struct gpf_device *gpf_device_find(struct gpf_backend *backend, const void *context, intptr_t unit);
/* From now on its launches can be followed. */
void gpf_device_add(struct gpf_backend *backend, struct gpf_device *device);
/*
 * Gives an added device its ring and its writers' state. @api is a GPF_API_*. Returns 0, an
 * operation's error, or GPF_NO_RING with errno set, having told the user why. After
 * GPF_UNREACHABLE from the attach operation, it may be called again with relayed set.
 */
#define GPF_NO_RING INT_MIN
int gpf_device_open(struct gpf_device *device, uint32_t api, int gpu, const char *name);
/* While it is stopped, the layer does not call the driver of its own accord. */
void gpf_device_stop(struct gpf_device *device, bool stopped);
/* If a recorder's kernels have ended, notes their exact count of calls while it can be read. */
void gpf_device_settle(struct gpf_device *device);
/* What exit does: waits a while for kernels, delivers their lines, and stops every device. */
void gpf_backend_finish(struct gpf_backend *backend);
/* Waits up to @ns for every launch that can print to end. Returns whether they have. */
bool gpf_devices_await(uint64_t ns);
/* No kernel can print any more. Delivers what is left, and undoes gpf_device_add(). */
void gpf_device_close(struct gpf_device *device);
/* Tells the user, once, that some code was built for another GPF_STATE_VERSION. */
void gpf_device_refuse_version(void);

/* launch.c */

/*
 * Call before a launch that may print, and one of the next two after it. Launches with the same
 * @queue run in order, unless it is 0. Returns whether this one follows all that are running.
 */
bool gpf_device_begin(struct gpf_device *device, uint64_t queue);
/* It has been queued. @launch is for the mark operation. */
void gpf_device_mark(struct gpf_device *device, uint64_t queue, void *launch);
/* It has been refused, or is known to have ended. */
void gpf_device_end(struct gpf_device *device);
/* Keeps polls out while the back end changes a marker, which may block. Launches count as running. */
void gpf_device_hold(struct gpf_device *device);
void gpf_device_let_go(struct gpf_device *device);
/* A launch that has begun on another device of the back end, such as a graph, may print here. */
void gpf_device_share(struct gpf_device *device);
/* Launches may go unseen from now on. Readers never park, or one could wait for room for ever. */
void gpf_device_keep_looking(struct gpf_device *device);
bool gpf_device_is_running(struct gpf_device *device);
/* After a wait: puts what ended launches printed on the outputs. After @failed, one may be dead. */
void gpf_device_sync(struct gpf_device *device, bool failed);
void gpf_backend_sync(struct gpf_backend *backend, bool failed);
/* If so, a launch is a wait too. */
bool gpf_backend_blocks(struct gpf_backend *backend);

/* clock.c */

/* The device's clock read @count at @ns of CLOCK_REALTIME. */
void gpf_device_set_clock(struct gpf_producer *ring, uint64_t scale, uint64_t count, uint64_t ns);
/* For writers whose clock has that @scale, and does not count ns. */
void gpf_device_set_tick(struct gpf_writer *writer, uint64_t scale);

/* demangle.c */

/* At most @limit bytes of a kernel's name as people write it, from malloc(); or NULL. */
char *gpf_demangle(const char *name, size_t limit);

/* fault.c */

/* Writes a line whose event is "fault", to a ring that only the host writes. @kernel may be NULL. */
void gpf_write_fault(struct gpf_producer *ring, const char *text, const char *kernel);

/* relay.c */

/*
 * For the allocate operation, where kernels cannot reach the ring's pages. They write a second
 * ring of the same size at writer->ring, which the layer relays. @mapping shows their stores as
 * they run; if it is NULL, the fetch operation is used as each ends. Returns false on failure.
 */
bool gpf_device_relay(struct gpf_device *device, struct gpf_producer *ring,
		      struct gpf_writer *writer, void *mapping);

#endif
