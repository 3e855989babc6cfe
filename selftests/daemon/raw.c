// SPDX-License-Identifier: MIT
#include "raw.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "gpuprintfd/channel.h"
#include "line.h"

#define LANES 32
#define RECORD_SLOTS 3

int raw_connect(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s",
		 getenv("GPUPRINTF_SOCKET") ?: GPF_SOCKET_PATH);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(2, "%s", address.sun_path);
	return fd;
}

static void add_site(struct raw_ring *ring, const char *tag)
{
	static const char file[] = "warp.cu";
	struct gpf_site *site = (void *)((char *)ring->map + GPF_TABLE_OFFSET);
	char *end = (char *)(site + 1);

	*site = (struct gpf_site){ .line = 12, .nargs = 2, .level = GPF_LEVEL_INFO };
	*end++ = GPF_ARG_U32;
	*end++ = GPF_ARG_U32;
	site->file_length = strlen(file);
	site->format_length = sprintf(stpcpy(end, file), "%s%s", tag, LINE_AFTER_TAG);
}

void raw_init(struct raw_ring *ring, uint32_t slots, const char *tag, int seals)
{
	int memory = memfd_create("raw", MFD_ALLOW_SEALING);

	if (ftruncate(memory, (off_t)GPF_MAP_SIZE(slots)) || fcntl(memory, F_ADD_SEALS, seals))
		err(2, "memfd");
	*ring = (struct raw_ring){
		.request = { GPF_SOCKET_VERSION, GPF_REQUEST_RING, slots, 0 },
		.fds = { memory, eventfd(0, EFD_NONBLOCK), eventfd(0, EFD_NONBLOCK) },
		.map = mmap(NULL, GPF_MAP_SIZE(slots), PROT_READ | PROT_WRITE, MAP_SHARED, memory,
			    0),
	};
	if (ring->map == MAP_FAILED)
		err(2, "mmap");
	ring->map->info = (struct gpf_ring_info){
		.magic = GPF_RING_MAGIC,
		.version = GPF_RING_VERSION,
		.slots = slots,
		.readers = 1 << GPF_READER_JOURNAL,
		.api = GPF_API_CUDA,
		.gpu = 3,
		.rank = 5,
		/* Labels are the producer's to choose, so they try to add a field. */
		.device = "Card\nFORGED=1",
		.job = "job\033[2J",
	};
	ring->map->clock_scale = 1ull << 32;
	add_site(ring, tag);
}

int raw_request(const void *request, size_t size, const int *fds, unsigned int count)
{
	int connection = raw_connect();
	struct gpf_reply reply;

	gpf_send(connection, request, size, fds, count, MSG_DONTWAIT);
	if (recv(connection, &reply, sizeof(reply), 0) != sizeof(reply))
		err(2, "no reply");
	if (!reply.error)
		return connection;
	printf("%s: %s\n", strerrorname_np(reply.error), reply.reason);
	close(connection);
	return -1;
}

int raw_offer(const struct raw_ring *ring)
{
	return raw_request(&ring->request, sizeof(ring->request), ring->fds, 3);
}

void raw_kick(const struct raw_ring *ring)
{
	eventfd_write(ring->fds[1], 1);
}

static void wait_for_tail(const struct raw_ring *ring, int64_t tail)
{
	while ((int64_t)__atomic_load_n(&ring->map->tail, __ATOMIC_ACQUIRE) < tail) {
		__atomic_store_n(&ring->map->wanted, tail, __ATOMIC_RELAXED);
		raw_kick(ring);
		usleep(500);
	}
}

void raw_wait_drained(const struct raw_ring *ring)
{
	wait_for_tail(ring, (int64_t)ring->head);
}

void raw_print(struct raw_ring *ring)
{
	uint32_t slots = ring->request.slots;
	uint64_t *tags = (void *)((char *)ring->map + GPF_TAGS_OFFSET);
	char *data = (char *)ring->map + GPF_DATA_OFFSET(slots);
	struct timespec now;
	union {
		char slot[RECORD_SLOTS][GPF_SLOT_SIZE];
		struct {
			struct gpf_record header;
			uint32_t columns[2][LANES];
		};
	} record = { { { 0 } } };

	clock_gettime(CLOCK_REALTIME, &now);
	record.header = (struct gpf_record){
		.type = GPF_RECORD_CALL,
		.size = sizeof(record.header),
		.time = now.tv_sec * 1000000000ull + now.tv_nsec,
		.lanes = (1ull << LANES) - 1,
		.block = { ring->lines / 256 },
		.thread = ring->lines % 256,
	};
	for (int lane = 0; lane < LANES; lane++, ring->lines++) {
		record.columns[0][lane] = ring->lines;
		record.columns[1][lane] = LINE_CHECK(ring->lines);
	}

	wait_for_tail(ring, (int64_t)ring->head + RECORD_SLOTS - slots);
	for (int i = 0; i < RECORD_SLOTS; i++)
		memcpy(data + (ring->head + i) % slots * GPF_SLOT_SIZE, record.slot[i],
		       GPF_SLOT_SIZE);
	/* Pairs with the reader's acquire of the commit word. */
	__atomic_store_n(&tags[ring->head % slots], GPF_TAG(ring->head, RECORD_SLOTS),
			 __ATOMIC_RELEASE);
	ring->head += RECORD_SLOTS;
}
