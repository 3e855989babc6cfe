// SPDX-License-Identifier: MIT
/* What becomes of the rings at fork and at exit. */
#include "core/producer.h"

bool gpf_exiting;

static void before_fork(void)
{
	struct gpf_producer *host = gpf_acquire(&gpf_host_ring);

	/* The child starts with the filter in force, which an idle ring has yet to take up. */
	if (host)
		gpf_filter_apply(host);
	/* The child has a reader of its own, and its lines belong after these. */
	if (host && !gpf_settings()->drop)
		gpf_drain(host, GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED);
	pthread_mutex_lock(&gpf_lock);
}

static void in_parent(void)
{
	pthread_mutex_unlock(&gpf_lock);
}

/* Holding the parent's descriptors would keep its readers waiting for this process too. */
static void in_child(void)
{
	/* The structures stay, for whoever points at them. */
	static struct gpf_producer *volatile inherited;

	while (gpf_rings) {
		struct gpf_producer *ring = gpf_rings;

		gpf_rings = ring->next;
		ring->next = inherited;
		inherited = ring;
		/* The mapping was not inherited. */
		ring->map = NULL;
		gpf_memory_close(ring);
	}
	gpf_local_forget();
	gpf_monitor_forget();
	gpf_filter_forget();
	gpf_print_forget();
	gpf_write_forget();
	gpf_watch_main_thread();
	pthread_rwlock_init(&gpf_rings_lock, NULL);
	pthread_mutex_unlock(&gpf_lock);
}

__attribute__((constructor)) static void watch_process(void)
{
	gpf_watch_main_thread();
	pthread_atfork(before_fork, in_parent, in_child);
}

/*
 * This runs after the program's exit handlers and before stdio is flushed. The
 * rings stay open, as other threads may still print. The journal is not waited
 * for: the daemon or the module keeps the ring.
 */
__attribute__((destructor)) static void drain_at_exit(void)
{
	struct gpf_producer *ring;

	gpf_release(&gpf_exiting, true);
	/* Only for reading: a signal's handler may have called exit() from inside a flush. */
	pthread_rwlock_rdlock(&gpf_rings_lock);
	gpf_for_each_ring(ring)
		gpf_monitor_hand_over(ring);
	gpf_for_each_ring(ring) {
		gpf_drain(ring, gpf_acquire(&ring->busy) ? 0 : GPF_OMIT_SEARCH);
		/* The readers would give a busy GPU time to stop, holding stdout meanwhile. */
		if (ring->ops.in_flight &&
		    gpf_acquire(&ring->settled) == gpf_acquire(&ring->launches))
			gpf_try_deactivate(ring);
	}
	pthread_rwlock_unlock(&gpf_rings_lock);
}
