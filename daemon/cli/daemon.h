/* SPDX-License-Identifier: MIT */
#ifndef GPF_CLI_DAEMON_H
#define GPF_CLI_DAEMON_H

#include <stddef.h>

#include <gpuprintf/socket.h>

/* free() its items. */
struct gpf_rings {
	struct gpf_ring_status *items;
	size_t count;
};

/* Likewise. */
struct gpf_totals {
	struct gpf_user_totals *items;
	size_t count;
};

/* The socket that the library would use. */
const char *gpf_daemon_socket(void);
/* Adds the rings that gpuprintfd lets this user see. Returns 0 or a negative errno. */
int gpf_daemon_rings(struct gpf_rings *rings);
/* Likewise for users' totals. */
int gpf_daemon_totals(struct gpf_totals *totals);
/* The index of the ring with the same identity as @ring, or rings->count. */
size_t gpf_find_ring(const struct gpf_rings *rings, const struct gpf_ring_status *ring);

#endif
