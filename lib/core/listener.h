/* SPDX-License-Identifier: MIT */
/*
 * A listener is code of the program's own that takes a ring's calls in place of stdout and stderr,
 * as a Vulkan program's debug callback does. Files and the journal still get them.
 */
#ifndef GPF_CORE_LISTENER_H
#define GPF_CORE_LISTENER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gpf_producer;

/* It is copied, and may be called after its ring has been closed. */
struct gpf_listener {
	/* Asked by the reader thread at each turn, so it must not wait for the program. */
	bool (*listens)(const struct gpf_listener *listener);
	/* Takes one call's text, with no newline added, or else returns false. It may block. */
	bool (*hear)(const struct gpf_listener *listener, const char *text);
	uint64_t id, object; /* for those two */
};

/*
 * Runs @wait, which may wait for the writers or the reader of @ring. If the ring has a listener,
 * @wait runs in another thread, and this one calls the listener meanwhile. @ring may be NULL.
 */
void gpf_attend(struct gpf_producer *ring, void (*wait)(void *data), void *data);
/* Delivers what all rings hold, in the same way. Call it around a change in what listens() says. */
void gpf_attend_all(void);
/* For exit handlers: the program may have freed what its listeners need, so none is called again. */
void gpf_listeners_end(void);

#endif
