/* SPDX-License-Identifier: MIT */
/*
 * Reads other processes' rings into one list of sinks, each ring in turn.
 * A worker of the daemon runs
 *
 *	for (;;) {
 *		if (gpf_loop_wait(loop))
 *			read the control descriptor;
 *		gpf_loop_serve(loop);
 *	}
 */
#ifndef GPF_READER_LOOP_H
#define GPF_READER_LOOP_H

#include "reader/sink.h"

/* A ring to read. The loop takes the descriptors, even if it refuses the ring. */
struct gpf_source {
	int ring_fd; /* the module's reader descriptor, or a sealed memfd */
	int kick_fd; /* with a memfd; -1 with the module */
	int wake_fd; /* with a memfd; -1 with the module */
	int life_fd; /* with a memfd: hangs up when the producer is gone; -1 with the module */
	uint32_t slots; /* the caller has checked a memfd's size against it */
	void *owner;
};

struct gpf_loop_config {
	unsigned int cursor; /* GPF_READER_* */
	struct gpf_sink *sinks;
	int control_fd;
	unsigned int threads; /* started under backlog to help with formatting; may be 0 */
	/*
	 * The ring is closed or its producer gone, and the sinks have all of it.
	 * The loop has retired it with the module, and closed its descriptors.
	 */
	void (*finished)(void *owner);
};

struct gpf_loop;

/* Starts the heartbeat's thread. Returns NULL with errno set. */
struct gpf_loop *gpf_loop_new(const struct gpf_loop_config *config);
/* Delivers unfinished lines and saves the cursors, so that a successor repeats nothing. */
void gpf_loop_free(struct gpf_loop *loop);

/*
 * Returns 0 or a negative errno. Reading resumes at the ring's own cursor. A sink
 * may call this while it is blocked, so that the new ring gets the heartbeat too.
 */
int gpf_loop_add(struct gpf_loop *loop, const struct gpf_source *source);

/* Sleeps until a ring needs serving; returns true if control_fd is readable or hung up. */
bool gpf_loop_wait(struct gpf_loop *loop);
/* Gives a turn of a few milliseconds to each ring that needs one. */
void gpf_loop_serve(struct gpf_loop *loop);
/* No ring gets another turn. A sink may call this. */
void gpf_loop_stop(struct gpf_loop *loop);

#endif
