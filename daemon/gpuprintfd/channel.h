/* SPDX-License-Identifier: MIT */
/*
 * The protocol between gpuprintfd's main process (supervisor.c) and a worker (worker.c). It has
 * two SOCK_SEQPACKET pairs, so that an order never delays an acknowledgement.
 *
 * orders	The main process passes each ring with a struct gpfd_order. End of file means stop.
 * chunks	The worker sends lines in chunks. One marked GPFD_CHUNK_COMMIT is answered with a
 *		struct gpfd_ack, once journald has it and all before it.
 *
 * Both ends are the same program, so nothing here has a version.
 */
#ifndef GPFD_CHANNEL_H
#define GPFD_CHANNEL_H

#include "base/fd.h"
#include "journal/origins.h"
#include "reader/sink.h"

#define GPFD_ORDERS_FD 3
#define GPFD_CHUNKS_FD 4

/* A ring's descriptors. One from the module has only the first. */
enum {
	GPFD_FD_RING,
	GPFD_FD_KICK,
	GPFD_FD_WAKE,
	GPFD_FD_LIFE,
	GPFD_FDS
};

struct gpfd_order {
	uint64_t token; /* names the ring in chunks */
	uint64_t slots;
};

/* Enough for several entries, since a chunk's last one is seldom full. */
#define GPFD_CHUNK_LINES 1024u
#define GPFD_CHUNK_NAMES (8u << 10) /* for each enum gpf_list, in up to GPF_ENTRY_LINES names */
/* A longer line has a chunk to itself. */
#define GPFD_CHUNK_TEXT (64u << 10)

#define GPFD_CHUNK_COMMIT (1u << 0)
#define GPFD_CHUNK_BACKLOG (1u << 1) /* with COMMIT: more is waiting in the ring */
#define GPFD_CHUNK_COVERED (1u << 2) /* as GPF_RING_COVERED */
#define GPFD_CHUNK_STDOUT_JOURNAL (1u << 3) /* as GPF_RING_STDOUT_JOURNAL */
#define GPFD_CHUNK_FINISHED (1u << 4) /* the worker is done with the ring; no labels or lines */
#define GPFD_CHUNK_REFUSED (1u << 5) /* with FINISHED: the memory was not a valid ring */
#define GPFD_CHUNK_FLAGS ((1u << 6) - 1)

/* Followed by the lines, each list's names with a NUL after each, and the lines' raw text. */
struct gpfd_chunk_header {
	uint64_t loss[GPF_LOSS_KINDS]; /* counts of losses that came before these lines */
	uint64_t token;
	uint32_t flags;
	uint32_t lines;
	uint32_t names_length[GPF_LISTS];
	uint32_t text_length;
	struct gpf_ring_info
		labels; /* as the producer claims; the strings need not be terminated */
};

struct gpfd_line {
	struct gpf_origin origin; /* with each name's number in its list, in place of the pointer */
	uint32_t length;
};

#define GPFD_CHUNK_MAX                                                                    \
	(sizeof(struct gpfd_chunk_header) + GPFD_CHUNK_LINES * sizeof(struct gpfd_line) + \
	 (size_t)GPF_LISTS * GPFD_CHUNK_NAMES + GPF_MAX_LINE)

struct gpfd_ack {
	uint32_t gather; /* the user sends too many small entries: let lines pile up */
};

/* A chunk that has been checked. Its header, text and names point into the message. */
struct gpfd_chunk {
	const struct gpfd_chunk_header *header;
	const char *text;
	struct gpf_name_list lists[GPF_LISTS];
	struct gpf_origin origins[GPFD_CHUNK_LINES];
	uint32_t lengths[GPFD_CHUNK_LINES];
};

/* @message is aligned to 8 bytes. Returns 0 or -EBADMSG. */
int gpfd_chunk_parse(struct gpfd_chunk *chunk, const void *message, size_t size);

/* Takes the task and the CPU from the lines of a process, which can write what it likes. */
void gpfd_chunk_drop_callers(struct gpfd_chunk *chunk);

/* Runs the worker's end. It has nowhere to log, so its exit status is 0 or an errno. */
_Noreturn void gpfd_worker_main(uid_t uid, gid_t gid);

#endif
