/* SPDX-License-Identifier: MIT */
/* A producer that speaks to the daemon with no library, and so can do it wrongly. */
#ifndef SELFTESTS_DAEMON_RAW_H
#define SELFTESTS_DAEMON_RAW_H

#include <stddef.h>
#include <stdint.h>

#include <gpuprintf/socket.h>

struct raw_ring {
	struct gpf_request request;
	int fds[3];
	struct gpf_ring *map;
	uint64_t head;
	unsigned int lines;
};

/* All of these exit on failure. */
int raw_connect(void);
/* A ring whose only call site prints line.h's line. */
void raw_init(struct raw_ring *ring, uint32_t slots, const char *tag, int seals);
/* Returns the connection; or -1, having printed the reason for the refusal. */
int raw_request(const void *request, size_t size, const int *fds, unsigned int count);
int raw_offer(const struct raw_ring *ring);
/* Prints a line from each of 32 lanes, as a warp would, waiting for room if need be. */
void raw_print(struct raw_ring *ring);
void raw_kick(const struct raw_ring *ring);
void raw_wait_drained(const struct raw_ring *ring);

#endif
