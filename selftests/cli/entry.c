// SPDX-License-Identifier: MIT
/* Usage: entry NAME=VALUE...  Sends one journal entry, as any program may. */
#include <string.h>
#include <systemd/sd-journal.h>

int main(int argc, char **argv)
{
	struct iovec fields[64];
	int count = 0;

	while (--argc && count < 64) {
		argv++;
		fields[count++] = (struct iovec){ *argv, strlen(*argv) };
	}
	return sd_journal_sendv(fields, count) < 0;
}
