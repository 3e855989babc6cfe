// SPDX-License-Identifier: MIT
/* On the host: maps the guest's ring in one piece, and prints to it. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/site.h>

#include "bridge/bridge.h"

#define RING_SIZE GPF_MAP_SIZE(BRIDGE_SLOTS)

void gpf_pause(struct gpf_writer *w __attribute__((unused)), int full __attribute__((unused)))
{
	usleep(100);
}

/* A rehearsal, for machines with no GPU: a record for each line. */
int write_on_cpu(struct gpf_writer *writer)
{
	static const __u8 types[] = { GPF_ARG_U32, GPF_ARG_U32, GPF_ARG_STR };
	const struct gpf_call call = { .format = BRIDGE_FORMAT, .key = 1, .level = GPF_LEVEL_INFO };
	struct {
		struct gpf_record header;
		__u64 thread, block;
		struct gpf_string place;
		char text[8];
	} record = {
		.header = { .type = GPF_RECORD_CALL,
			    .size = sizeof(record.header),
			    .site = gpf_site_id(writer, &call, types, sizeof(types)),
			    .lanes = 1 },
		.place = { .offset = 3 * sizeof(__u64), .length = 3 },
		.text = "cpu",
	};
	__u8 *data = gpf_ring_at(writer, GPF_DATA_OFFSET(BRIDGE_SLOTS));

	for (unsigned int i = 0; i < BRIDGE_BLOCKS * BRIDGE_THREADS; i++) {
		__u64 position = gpf_reserve(writer, 1);

		if (position == GPF_NO_ROOM)
			return -1;
		record.thread = record.header.thread = i % BRIDGE_THREADS;
		record.block = record.header.block[0] = i / BRIDGE_THREADS;
		memcpy(data + position % BRIDGE_SLOTS * GPF_SLOT_SIZE, &record, sizeof(record));
		gpf_commit(writer, position, 1);
	}
	return 0;
}

/* Below 2 GiB, a guest's physical address is its offset in the file. */
static struct gpf_ring *map_pages(const char *ram_path, char **pages)
{
	char *ring = mmap(NULL, RING_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int ram = open(ram_path, O_RDWR);

	if (ram < 0 || ring == MAP_FAILED)
		err(1, "cannot open %s", ram_path);
	for (size_t i = 0; i < RING_SIZE / BRIDGE_PAGE; i++) {
		if (mmap(ring + i * BRIDGE_PAGE, BRIDGE_PAGE, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED | MAP_POPULATE, ram,
			 strtol(pages[i], NULL, 10) * BRIDGE_PAGE) == MAP_FAILED)
			err(1, "cannot map page %s", pages[i]);
	}
	return (struct gpf_ring *)ring;
}

int main(int argc, char **argv)
{
	static struct gpf_writer writer = {
		.slots = BRIDGE_SLOTS,
		.patience = 30000000000, /* the reader is emulated */
		.tick_shift = 14,
		.tick_ns = 1u << 14,
	};
	struct gpf_ring *ring;

	if (argc != 3 + RING_SIZE / BRIDGE_PAGE)
		errx(2, "usage: writer gpu|cpu RAM_FILE PAGE...");
	setlinebuf(stdout);
	ring = map_pages(argv[2], argv + 3);
	if (ring->info.magic != GPF_RING_MAGIC)
		errx(1, "those pages are not a ring");
	writer.ring = (uintptr_t)ring;

	if (strcmp(argv[1], "gpu") ? write_on_cpu(&writer) : write_on_gpu(&writer))
		errx(1, "calls were dropped");
	printf("wrote %llu slots to a ring of %u, waiting %.2f s for the guest's reader\n",
	       writer.head, BRIDGE_SLOTS, (double)writer.waited / 1e9);
	return 0;
}
