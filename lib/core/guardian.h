/* SPDX-License-Identifier: MIT */
/*
 * What the library (guardian.c) tells the guardian (daemon/guardian/), the process that delivers
 * what is left when the program dies. The two are installed together, so this may change freely.
 */
#ifndef GPF_CORE_GUARDIAN_H
#define GPF_CORE_GUARDIAN_H

#include <pthread.h>

#include "reader/output.h"

#define GPF_GUARDIAN_PROGRAM "gpuprintf-guard"
/* A SOCK_SEQPACKET socket. The library's end closes when the program dies or calls exec. */
#define GPF_GUARDIAN_FD 3

/* How long a ring that no daemon has is kept for the next one, and what is said if it cannot be. */
#define GPF_HOLD_SECONDS 60
#define GPF_STRANDED "gpuprintfd is not running, so the journal is missing the last lines"

/* A page of memory that the two share. */
struct gpf_shared {
	struct gpf_client client;
	char socket[128]; /* the daemon's */
	/* Robust, and held by the program's reader thread: the kernel frees it once that has stopped. */
	pthread_mutex_t reader_alive;
};

enum gpf_guardian_op {
	/* First, with the shared page and a mailbox. id is the mailbox's key. */
	GPF_GUARDIAN_START,
	/* With the descriptor of the output whose index is id. */
	GPF_GUARDIAN_FILE,
	/* With the descriptor of a ring that has lines for the local outputs. */
	GPF_GUARDIAN_RING,
	/* With a socket-mode ring's, and its connection if it has one. It replaces any earlier one. */
	GPF_GUARDIAN_OFFER,
	/* The ring is closed, and the local outputs have all of it. */
	GPF_GUARDIAN_FORGET,
	/* Through the mailbox, with its key: the streams that flags names replace all earlier ones. */
	GPF_GUARDIAN_STREAMS,
};

/* With a ring: the host threads that write to it write their own lines to the streams. */
#define GPF_GUARDIAN_FILES_ONLY 1u

struct gpf_guardian_message {
	uint64_t id;
	uint32_t op;
	uint32_t flags;
	uint32_t slots;
	uint32_t reserved;
};

#endif
