/* SPDX-License-Identifier: MIT */
/* Rings that gpuprintfd does not know of, found through /proc. */
#ifndef GPF_CLI_STATUS_RINGS_H
#define GPF_CLI_STATUS_RINGS_H

#include "cli/daemon.h"
#include "cli/process.h"

/* A gpf_ring_status.mode beside the daemon's two. */
#define GPF_MODE_PRIVATE 3u

/*
 * Adds those of the process's rings that are not among @rings, if we may look.
 * Where we may not read a ring's memory, its ring.info.magic is 0.
 */
void gpf_add_own_rings(struct gpf_rings *rings, const struct gpf_process *process);
const char *gpf_mode_name(uint32_t mode);
/* The user's name, or else the number, in new memory and printable. */
char *gpf_user_name(uid_t uid);

#endif
