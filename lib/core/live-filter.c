// SPDX-License-Identifier: MIT
/* The process's filter: GPUPRINTF_FILTER at first, then what "gpuprintf filter" writes. */
#include <string.h>
#include <sys/mman.h>

#include "core/filter.h"
#include "core/producer.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The filter in force. A forked child starts with its parent's. */
static struct gpf_filter_page current;
static struct gpf_filter_page *page = &current;
static int page_fd = -1;

/* Without the page the filter still works, but cannot be changed. */
static void share(void)
{
	void *map = MAP_FAILED;

	page_fd = gpf_sealed_memfd(GPF_FILTER_MEMFD, sizeof(current));
	if (page_fd >= 0 && write(page_fd, &current, sizeof(current)) == sizeof(current))
		map = mmap(NULL, sizeof(current), PROT_READ, MAP_SHARED, page_fd, 0);
	if (map == MAP_FAILED)
		gpf_close(&page_fd);
	else
		gpf_release(&page, map);
}

void gpf_filter_start(void)
{
	pthread_mutex_lock(&lock);
	if (!current.seq) {
		current.seq = 2;
		memcpy(current.text, gpf_settings()->filter, sizeof(current.text));
	}
	if (page_fd < 0)
		share();
	pthread_mutex_unlock(&lock);
}

void gpf_filter_forget(void)
{
	pthread_mutex_init(&lock, NULL);
	if (page != &current)
		munmap(page, sizeof(*page));
	page = &current;
	gpf_close(&page_fd);
}

void gpf_filter_apply(struct gpf_producer *ring)
{
	const struct gpf_filter_page *shared = gpf_acquire(&page);
	uint32_t seq = gpf_acquire(&shared->seq);
	struct gpf_filter_error error;
	struct gpf_filter_page copy;
	struct gpf_filter filter;
	bool taken = false;

	if (seq == gpf_acquire(&ring->filter_seq) || seq & 1)
		return;
	pthread_mutex_lock(&lock);
	copy = *shared;
	copy.text[GPF_FILTER_MAX_TEXT] = '\0';
	gpf_read_barrier();
	if (gpf_acquire(&shared->seq) == seq && seq != ring->filter_seq) {
		/* A malformed filter leaves the last good one in force. */
		if (gpf_filter_parse(copy.text, &filter, &error))
			gpf_filter_parse(current.text, &filter, &error);
		else
			current = copy;
		/* A call that races with this may see terms of both filters. */
		ring->writer.filter = filter;
		gpf_release(&ring->filter_seq, seq);
		taken = true;
	}
	pthread_mutex_unlock(&lock);
	if (taken && ring->ops.set_filter)
		ring->ops.set_filter(ring->device, &filter);
}
