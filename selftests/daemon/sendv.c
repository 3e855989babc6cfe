// SPDX-License-Identifier: MIT
/* Usage: sendv TAG COUNT. The benchmark's peer: line.h's lines, one sd_journal_sendv() each. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <systemd/sd-journal.h>

#include "line.h"

int main(int argc, char **argv)
{
	/* Fewer fields than the daemon's entries have, which flatters the peer. */
	char fields[4][96] = { "GPUPRINTF_FORMAT=1" };
	struct iovec iov[4];
	unsigned int count;

	if (argc != 3)
		errx(2, "needs a tag and a count");
	count = strtoul(argv[2], NULL, 10);
	for (unsigned int i = 0; i < count; i++) {
		snprintf(fields[1], sizeof(*fields), "MESSAGE=%s" LINE_AFTER_TAG, argv[1], i,
			 LINE_CHECK(i));
		snprintf(fields[2], sizeof(*fields), "GPUPRINTF_BLOCK=%u,0,0", i / 256);
		snprintf(fields[3], sizeof(*fields), "GPUPRINTF_THREAD=%u,0,0", i % 256);
		for (int f = 0; f < 4; f++)
			iov[f] = (struct iovec){ fields[f], strcspn(fields[f], "\n") };
		if (sd_journal_sendv(iov, 4) < 0)
			errx(1, "cannot send");
	}
	return 0;
}
