/* SPDX-License-Identifier: MIT */
/*
 * The daemon's socket: SOCK_SEQPACKET, one request and one reply for each
 * connection. The client's identity is the connection's SO_PEERCRED. A refusal
 * may come before the request is sent, so read the reply even after EPIPE.
 */
#ifndef GPUPRINTF_SOCKET_H
#define GPUPRINTF_SOCKET_H

#include <linux/types.h>

#include <gpuprintf/ioctl.h>
#include <gpuprintf/ring.h>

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
/*
 * Lists the client's rings, or all of them for root. After a reply with no
 * error come one struct gpf_ring_status per message, and the connection's end.
 * Rings in private mode, or with no journal cursor, are unknown to the daemon.
 */
#define GPF_REQUEST_STATUS 2u
/* Likewise, with a struct gpf_user_totals for the client, or for root for each user, by uid. */
#define GPF_REQUEST_TOTALS 3u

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

/* gpf_ring_status.mode */
#define GPF_MODE_MODULE 1u
#define GPF_MODE_SOCKET 2u

/* The start of struct gpf_identity. That may grow, but this cannot: other fields follow it. */
struct gpf_status_identity {
	__u64 id;
	__u64 start_time;
	__u32 flags;
	__u32 slots;
	__u32 readers;
	__u32 pid;
	__u32 inner_pid;
	__u32 uid;
	__u32 gid;
	__u32 pad;
	char comm[16];
	char cgroup[512];
};
GPF_PIN_SIZE(gpf_status_identity, 576);

/*
 * The daemon writes this. It may grow at the end. For a rate, ask twice and
 * compare a cursor's calls.
 */
struct gpf_ring_status {
	/* From the kernel; comm and cgroup may hold any bytes. */
	struct gpf_status_identity identity;
	__u32 mode;
	__u32 worker; /* the pid of the process that reads the ring, or 0 */
	__u64 time; /* of this sample: CLOCK_MONOTONIC, ns */
	__u64 lines; /* sent to the journal since the daemon started */
	__u64 suppressed; /* lines past the journal budget, likewise */
	/* The rest comes from the ring: it is the producer's claim. */
	__u64 used; /* slots from the tail to the end of the last committed record */
	__u64 dropped; /* the sum of the drop cells */
	struct gpf_ring ring; /* an unchecked copy */
};

/* The daemon writes this. It may grow at the end. */
struct gpf_user_totals {
	__u32 uid; /* for a range of subordinate uids, its first */
	__u32 reserved;
	__u64 rings; /* open now */
	__u64 budget; /* UserJournalBudget= */
	__u64 budget_left;
	/* Counters since the daemon started, over rings that are open or gone. */
	__u64 lines; /* sent to the journal */
	__u64 bytes; /* of their text, unescaped and without newlines */
	__u64 entries; /* loss entries too */
	__u64 suppressed; /* lines past the journal budget */
	/* These three are the producers' claims. */
	__u64 dropped; /* calls */
	__u64 missed; /* calls */
	__u64 waited; /* ns */
};

#endif
