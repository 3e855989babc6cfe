// SPDX-License-Identifier: MIT
/* The main process's hold on a ring, from its arrival until a worker has drained it. */
#include "daemon.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/util.h"

struct gpfd_usage gpfd_ring_usage(uint32_t slots)
{
	return (struct gpfd_usage){ .rings = 1, .ring_bytes = GPF_MAP_SIZE(slots) };
}

unsigned int gpfd_ring_fd_count(const struct gpfd_ring *ring)
{
	return ring->mode == GPF_MODE_SOCKET ? GPFD_FDS : 1;
}

bool gpfd_ring_is_orphan(const struct gpfd_ring *ring)
{
	/* With no events asked for, only a hang-up counts. */
	struct pollfd life = { .fd = ring->fds[gpfd_ring_fd_count(ring) - 1] };

	return poll(&life, 1, 0) > 0;
}

static void account(struct gpfd_ring *ring, int sign)
{
	struct gpfd_usage usage = gpfd_ring_usage(ring->author.owner.identity.slots);

	if (ring->mode == GPF_MODE_SOCKET)
		gpfd_user_account(ring->user, &usage, sign);
}

static struct gpfd_ring *find(struct gpfd_user *user, uint64_t id)
{
	struct gpfd_ring *ring;

	TAILQ_FOREACH(ring, &user->rings, link)
		if (ring->author.owner.identity.id == id)
			break;
	return ring;
}

/* Call when the ring's turn to be read has come. */
static void adopt(struct gpfd_ring *ring)
{
	struct gpf_ring *head = mmap(NULL, sizeof(*head), PROT_READ | PROT_WRITE, MAP_SHARED,
				     ring->fds[GPFD_FD_RING], 0);

	ring->duplicate = false;
	if (head == MAP_FAILED)
		return;
	ring->head = head;
	/* If it has had a reader, its waits so far belong to that one's totals. */
	if (gpf_acquire(&head->cursor[GPF_READER_JOURNAL].beat))
		ring->waited = gpf_acquire(&head->waited);
	gpfd_sender_adopt(ring);
}

struct gpfd_ring *gpfd_ring_new(struct gpfd_user *user, const struct gpf_identity *identity,
				const int *fds, unsigned int count, uint64_t token)
{
	struct gpfd_ring *ring = calloc(1, sizeof(*ring));
	struct gpfd *daemon = user->daemon;

	if (!ring)
		return NULL;
	ring->user = user;
	ring->token = token ?: daemon->last_token + 1;
	if (ring->token > daemon->last_token)
		daemon->last_token = ring->token;
	ring->mode = count == GPFD_FDS ? GPF_MODE_SOCKET : GPF_MODE_MODULE;
	memcpy(ring->fds, fds, count * sizeof(*fds));
	gpfd_owner_init(&ring->author.owner, identity);
	/* Two readers on one cursor would repeat every line. */
	ring->duplicate = find(user, identity->id);
	TAILQ_INSERT_TAIL(&user->rings, ring, link);
	account(ring, 1);
	if (!ring->duplicate)
		adopt(ring);
	return ring;
}

static void ring_free(struct gpfd_ring *ring)
{
	account(ring, -1);
	gpfd_totals_add_waits(ring);
	if (ring->head)
		munmap(ring->head, sizeof(*ring->head));
	TAILQ_REMOVE(&ring->user->rings, ring, link);
	if (ring->mode == GPF_MODE_SOCKET)
		gpfd_close_connection(ring->fds[GPFD_FD_LIFE]);
	gpf_close_all(ring->fds, ring->mode == GPF_MODE_SOCKET ? GPFD_FD_LIFE : 1);
	free(ring);
}

void gpfd_ring_retire(struct gpfd_ring *ring)
{
	uint64_t id = ring->author.owner.identity.id;
	struct gpfd_user *user = ring->user;

	if (ring->mode == GPF_MODE_SOCKET)
		gpfd_store_remove(ring->token);
	else
		ioctl(ring->fds[GPFD_FD_RING], GPF_IOC_RETIRE);
	ring_free(ring);

	ring = find(user, id);
	if (ring && ring->duplicate)
		adopt(ring);
}
