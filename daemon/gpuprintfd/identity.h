/* SPDX-License-Identifier: MIT */
/* Whose ring it is. All of it comes from the kernel. */
#ifndef GPFD_IDENTITY_H
#define GPFD_IDENTITY_H

#include <stdbool.h>
#include <sys/socket.h>

#include <gpuprintf/ioctl.h>

struct gpfd_owner {
	struct gpf_identity identity; /* with its strings terminated */
	char unit[256]; /* "" if unknown, as is the next */
	char user_unit[256];
};

/* Only the module can say so, whatever the ring claims. */
static inline bool gpfd_is_driver(const struct gpfd_owner *owner)
{
	return owner->identity.flags & GPF_IDENTITY_KERNEL;
}

void gpfd_owner_init(struct gpfd_owner *owner, const struct gpf_identity *identity);
/* The first uid of the range in @subuid (see subuid(5)) that holds @uid; else @uid. */
uid_t gpfd_range_start(const char *subuid, uid_t uid);
/* Describes @connection's other end. If that is gone, only its numbers are known. */
void gpfd_identify_peer(struct gpf_identity *identity, int connection, const struct ucred *peer);

#endif
