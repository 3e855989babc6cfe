// SPDX-License-Identifier: MIT
/*
 * Stands in for a GPU: writes a record for each warp that its input describes.
 * Usage: grid [GPU], with lines of
 *	LAUNCH X,Y,Z FIRST-LAST LEVEL FILE LINE TEXT
 * Blocks are 64 threads wide; FIRST and LAST are linear. FILE "-" is unknown.
 * A %d in TEXT shows the thread, and a final backslash leaves the newline out.
 * The lines "kernel [NAME]" and "event assert|fault|none" apply to all that follow.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <gpuprintf.h>

#include "core/ring.h"

static char kernel[GPF_MAX_KERNEL + 1];
static __u16 flags;

static int print(struct gpf_producer *ring, const char *spec)
{
	union {
		struct gpf_record header;
		char bytes[4096];
	} record = { .bytes = { 0 } };
	struct gpf_record *header = &record.header;
	struct gpf_site *site = (struct gpf_site *)(header + 1);
	char file[256], text[1024], *at = (char *)(site + 1);
	unsigned int first, last;
	__u32 *cell;

	if (sscanf(spec, "%u %u,%u,%u %u-%u %hhu %255s %u %1000[^\n]", &header->launch,
		   &header->block[0], &header->block[1], &header->block[2], &first, &last,
		   &site->level, file, &site->line, text) != 10)
		return -1;
	site->nargs = !!strstr(text, "%d");
	site->file_length = strcmp(file, "-") ? strlen(file) : 0;
	if (text[strlen(text) - 1] == '\\')
		text[strlen(text) - 1] = '\0';
	else
		strcpy(strchr(text, '\0'), "\n");
	site->format_length = strlen(text);
	site->kernel_length = strlen(kernel);
	site->flags = flags;
	*at = GPF_ARG_U32;
	sprintf(at + site->nargs, "%.*s%s%s", site->file_length, file, text, kernel);
	header->type = GPF_RECORD_CALL;
	header->size = sizeof(*header);
	header->site = GPF_SITE_INLINE;
	header->dim[0] = header->dim[1] = 64;
	at = (char *)site + GPF_SITE_SIZE(site->nargs, site->file_length,
					  site->format_length + site->kernel_length);

	while (first <= last) {
		struct timespec now;

		clock_gettime(CLOCK_REALTIME, &now);
		header->time = now.tv_sec * 1000000000ull + now.tv_nsec;
		header->thread = first & ~31u;
		header->lanes = 0;
		for (cell = (__u32 *)at; first <= last && first < header->thread + 32; first++) {
			header->lanes |= 1ull << first % 32;
			*cell++ = first;
		}
		if (gpf_ring_relay(ring, header, GPF_ALIGN8((char *)cell - record.bytes)))
			return -1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct gpf_device_info info = { .api = GPF_API_CUDA,
					.gpu = argc > 1 ? atoi(argv[1]) : 0,
					.name = "Test GPU" };
	struct gpf_producer *ring = gpf_ring_open(&info);
	char spec[4096];

	while (ring && fgets(spec, sizeof(spec), stdin)) {
		if (!strncmp(spec, "kernel", 6)) {
			kernel[0] = '\0';
			sscanf(spec + 6, " %2048[^\n]", kernel);
		} else if (!strncmp(spec, "event ", 6)) {
			flags = spec[6] == 'a' ? GPF_SITE_ASSERT :
				spec[6] == 'f' ? GPF_SITE_FAULT :
						 0;
		} else if (print(ring, spec)) {
			return 1;
		}
	}
	return !ring || gpuprintf_flush();
}
