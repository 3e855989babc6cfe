/* SPDX-License-Identifier: MIT */
/* The client's side of GPF_REQUEST_RING, for the library and the guardian. */
#ifndef GPF_CORE_OFFER_H
#define GPF_CORE_OFFER_H

#include <stdbool.h>
#include <stdint.h>

#include <gpuprintf/socket.h>

#include "base/util.h"

/* The ring's memfd, and its two eventfds. */
#define GPF_OFFER_FDS 3
/* A daemon that is slower than this to answer is presumed to agree. */
#define GPF_OFFER_WAIT GPF_SECOND

/* Waits up to @ns for room in the daemon's backlog. Returns a connection or a negative errno. */
int gpf_offer_connect(const char *path, uint64_t ns);
/* Returns @connection; or closes it, and returns a negative errno. */
int gpf_offer_send(int connection, uint32_t slots, const int fds[GPF_OFFER_FDS]);
/* Never blocks. Has the daemon hung up, or refused? @reply's error says which. */
bool gpf_offer_is_over(int connection, struct gpf_reply *reply);

#endif
