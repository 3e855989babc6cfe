// SPDX-License-Identifier: MIT
/*
 * Usage: edu_copy COPY_FILE
 * Exports a ring as a dma-buf, and has the edu device write a record to it. Then
 * stays its producer, with no further kick, until stdin ends.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <gpuprintf/record.h>

#include "../../examples/edu/copy.h"
#include "kmod/client.h"

#define TEXT "written by DMA into a dma-buf\n"

static void copy(int device, int dma_buf, uint64_t offset, const void *data, uint32_t size)
{
	struct edu_copy request = { .fd = dma_buf, .size = size, .offset = offset };

	memcpy(request.data, data, size);
	if (write(device, &request, sizeof(request)) != sizeof(request))
		err(1, "the device did not copy");
}

int main(int argc, char **argv)
{
	static const struct {
		struct gpf_record header;
		struct gpf_site site;
		char format[sizeof(TEXT)];
	} record = {
		.header = { .type = GPF_RECORD_CALL,
			    .size = sizeof(struct gpf_record),
			    .site = GPF_SITE_INLINE,
			    .lanes = 1 },
		.site = { .format_length = sizeof(TEXT) - 1, .level = GPF_LEVEL_INFO },
		.format = TEXT,
	};
	const uint64_t tag = GPF_TAG(0, 1);
	struct client client;
	int device, dma_buf;

	device = argc == 2 ? open(argv[1], O_WRONLY) : -1;
	if (device < 0)
		err(2, "name the edu device's copy file");
	errno = -client_open(&client, JOURNAL);
	if (errno)
		err(1, "cannot make a ring");
	client_describe(&client, GPF_API_HOST);
	client_set_busy(&client, true);

	dma_buf = call(client.fd, GPF_IOC_EXPORT, NULL);
	copy(device, dma_buf, GPF_DATA_OFFSET(GPF_MIN_SLOTS), &record, sizeof(record));
	copy(device, dma_buf, GPF_TAGS_OFFSET, &tag, sizeof(tag));
	while (getchar() != EOF)
		;
	return 0;
}
