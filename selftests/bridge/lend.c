// SPDX-License-Identifier: MIT
/*
 * In the guest: makes a ring, prints its physical page numbers, and stays its
 * producer until killed. It never kicks again, as for a kernel that is still running.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bridge/bridge.h"
#include "kmod/client.h"

#define PAGEMAP_PFN ((1ull << 55) - 1)

int main(int argc, char **argv)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	struct client client;

	if (argc != 2)
		errx(2, "usage: lend gpu|cpu");
	errno = -(client_prepare(&client, BRIDGE_SLOTS, JOURNAL) ?: client_create(&client));
	if (errno)
		err(1, "cannot make a ring");

	client_describe(&client, strcmp(argv[1], "gpu") ? GPF_API_HOST : GPF_API_CUDA);
	client_set_busy(&client, true);

	for (size_t offset = 0; offset < GPF_MAP_SIZE(BRIDGE_SLOTS); offset += BRIDGE_PAGE) {
		volatile char *page = (char *)client.map + offset;
		uint64_t entry;

		(void)*page;
		if (pread(pagemap, &entry, sizeof(entry),
			  (off_t)((uintptr_t)page / BRIDGE_PAGE * sizeof(entry))) != sizeof(entry))
			err(1, "cannot read /proc/self/pagemap");
		printf("page %llu\n", entry & PAGEMAP_PFN);
	}
	puts("lent");
	fflush(stdout);
	return pause();
}
