/* SPDX-License-Identifier: MIT */
/* Keeps a socket-mode ring for the journal when neither its program nor the daemon does. */
#ifndef GPF_GUARDIAN_HOLD_H
#define GPF_GUARDIAN_HOLD_H

#include <stdint.h>

/* Call it while the working directory is still the program's. */
void gpf_hold_init(const char *socket);
/* Takes a ring's memfd, and a copy of its last connection to the daemon or -1. */
void gpf_hold_note(uint64_t id, uint32_t slots, int fd, int connection);
/*
 * The program is done with the ring. If no daemon has it, this starts a process that holds it for
 * the next one. The caller must have no other thread.
 */
void gpf_hold_release(uint64_t id);
void gpf_hold_release_all(void);

#endif
