/* SPDX-License-Identifier: MIT */
/*
 * The daemon's socket: SOCK_SEQPACKET, one request and one reply for each
 * connection. The client's identity is the connection's SO_PEERCRED.
 */
#ifndef GPUPRINTF_SOCKET_H
#define GPUPRINTF_SOCKET_H

#include <linux/types.h>

#define GPF_SOCKET_PATH "/run/gpuprintf/socket"
#define GPF_SOCKET_VERSION 1u

/*
 * Hands over a ring, with three descriptors: its memfd (GPF_MAP_SIZE(slots)
 * bytes, sealed against shrinking and growing), the eventfd that the producer
 * kicks, and the eventfd that wakes the producer. Both readers share the kick,
 * so they watch it edge-triggered and never read it.
 *
 * The client keeps the connection open; its end says that the producer is gone.
 * If the daemon's end closes first, the client offers the same ring again.
 */
#define GPF_REQUEST_RING 1u

/* The client writes this. */
struct gpf_request {
	__u32 version;
	__u32 op;
	__u32 slots;
	__u32 reserved;
};

/* The daemon writes this. */
struct gpf_reply {
	__s32 error; /* 0, or a positive errno */
	char reason[124]; /* for the user, NUL-terminated; names the limit that was hit */
};

#endif
