// SPDX-License-Identifier: MIT
/*
 * Keeps socket-mode rings across a restart, in systemd's descriptor store. The
 * module keeps its own.
 *
 * What is stored is a socket with one unread message: the owner's identity and
 * the ring's descriptors. So a ring is stored whole or not at all, and its
 * identity outlives the producer. Each new daemon peeks at the message.
 */
#include "daemon.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <systemd/sd-daemon.h>

#include "log.h"

/* Starts each stored name. Change it with the message's layout, as stores outlast upgrades. */
#define LETTER 'r'
/* The rest is only for drivers. The size must stay, for rings that are held over an upgrade. */
#define STORED_SIZE offsetof(struct gpf_identity, kernel_subsystem)

void gpfd_store_add(const struct gpfd_ring *ring)
{
	const struct gpf_identity *identity = &ring->author.owner.identity;
	char state[64];
	int pair[2], r;

	if (!getenv("NOTIFY_SOCKET"))
		return;
	r = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair);
	if (!r) {
		snprintf(state, sizeof(state), "FDSTORE=1\nFDPOLL=0\nFDNAME=%c%" PRIx64, LETTER,
			 ring->token);
		r = gpf_send(pair[1], identity, STORED_SIZE, ring->fds, GPFD_FDS, MSG_DONTWAIT) <
			    0 ||
		    sd_pid_notify_with_fds(0, false, state, &pair[0], 1) < 0;
		gpf_close_all(pair, 2);
	}
	if (r)
		gpfd_log_limited("the ring of process %u will not outlast a restart: %m",
				 identity->pid);
}

void gpfd_store_remove(uint64_t token)
{
	sd_notifyf(false, "FDSTOREREMOVE=1\nFDNAME=%c%" PRIx64, LETTER, token);
}

bool gpfd_store_restore(struct gpfd *daemon, int fd, const char *name)
{
	struct gpf_identity identity = { 0 };
	struct gpfd_user *user = NULL;
	struct gpf_fds fds;
	uint64_t token;
	char *end;

	if (*name != LETTER)
		return false;
	token = strtoull(name + 1, &end, 16);
	if (*end || !token)
		return false;

	if (gpf_receive(fd, &identity, STORED_SIZE, &fds, MSG_PEEK | MSG_DONTWAIT) == STORED_SIZE &&
	    fds.count == GPFD_FDS)
		user = gpfd_user_get(daemon, identity.uid);
	/* Quotas were checked when the ring first arrived. */
	if (!user || !gpfd_ring_new(user, &identity, fds.fd, GPFD_FDS, token)) {
		gpfd_log_limited("cannot restore the ring stored as %s", name);
		gpf_close_all(fds.fd, fds.count);
		gpfd_store_remove(token);
	}
	close(fd);
	return true;
}
