// SPDX-License-Identifier: MIT
/*
 * The process's filter: GPUPRINTF_FILTER at first, then what "gpuprintf filter" writes. Host calls,
 * launches and the monitor take their copies from here.
 */
#include <string.h>
#include <sys/mman.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/rules.h>

#include "core/filter.h"
#include "core/judge.h"
#include "core/producer.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The filter in force. A forked child starts with its parent's. */
static struct gpf_filter_page current;
static struct gpf_filter_page *page = &current;

static void read_environment(void)
{
	if (!current.seq) {
		memcpy(current.text, gpf_settings()->filter, sizeof(current.text));
		gpf_release(&current.seq, 2);
	}
}

/* Without the page the filter still works, but cannot be changed. */
int gpf_filter_share(void *unused)
{
	int fd = gpf_sealed_memfd(GPF_FILTER_MEMFD, sizeof(current));
	void *map = MAP_FAILED;

	(void)unused;
	read_environment();
	if (fd >= 0 && write(fd, &current, sizeof(current)) == sizeof(current))
		map = mmap(NULL, sizeof(current), PROT_READ, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		gpf_close(&fd);
	else
		gpf_release(&page, map);
	return 0;
}

void gpf_filter_forget(void)
{
	pthread_mutex_init(&lock, NULL);
	if (page == &current)
		return;
	/* An idle parent may not have taken up the filter in force. */
	gpf_judge_now();
	munmap(page, sizeof(*page));
	page = &current;
}

/* Hold the lock. Returns false if @text is malformed. */
static bool load(const char *text, uint32_t serial, struct gpf_filter *filter,
		 struct gpf_rules *rules)
{
	static struct gpf_judge parsed; /* too large for the stack of a signal's handler */
	struct gpf_filter_error error;

	if (gpf_filter_parse(text, gpf_settings()->rank, &parsed.filter, &parsed.rules, &error))
		return false;
	parsed.rules.serial = serial;
	parsed.rules.edition = gpf_rules_edition(&parsed.rules);
	if (parsed.filter.active & GPF_FILTER_SITE_RULES)
		parsed.filter.active |= serial << GPF_FILTER_SERIAL_SHIFT;
	/* A call that races with this may see terms of both filters. */
	*rules = parsed.rules;
	*filter = parsed.filter;
	return true;
}

/* Brings a copy, which is of *@version, up to date. Returns whether it changed. */
__attribute__((noinline)) static bool take(struct gpf_filter *filter, struct gpf_rules *rules,
					   uint32_t *version)
{
	gpf_hold_signals(); /* a handler that printed would wait for the lock for ever */
	struct gpf_filter_page copy;
	bool changed;
	uint32_t seq;

	pthread_mutex_lock(&lock);
	read_environment();
	seq = gpf_acquire(&page->seq);
	copy = *page;
	copy.text[GPF_FILTER_MAX_TEXT] = '\0';
	gpf_read_barrier();
	changed = !(seq & 1) && gpf_acquire(&page->seq) == seq && seq != *version;
	if (changed) {
		/* A malformed filter leaves the last good one in force. */
		if (!load(copy.text, seq, filter, rules))
			load(current.text, seq, filter, rules);
		else if (page != &current)
			current = copy;
		gpf_release(version, seq);
	}
	pthread_mutex_unlock(&lock);
	return changed;
}

static bool is_outdated(const uint32_t *version)
{
	uint32_t seq = gpf_acquire(&gpf_acquire(&page)->seq);

	return !seq || seq != gpf_acquire(version);
}

const struct gpf_judge *gpf_judge_now(void)
{
	static struct gpf_judge judge;
	static uint32_t version;

	if (is_outdated(&version))
		take(&judge.filter, &judge.rules, &version);
	return &judge;
}

/* filter_seq changes last: a launch must not go ahead while the monitor is still copying. */
void gpf_filter_apply(struct gpf_producer *ring)
{
	uint32_t version;

	if (!is_outdated(&ring->filter_seq) || pthread_mutex_lock(&ring->filter_lock))
		return;
	version = ring->filter_seq;
	if (take(&ring->writer.filter, &ring->writer.rules, &version) && ring->ops.set_filter)
		ring->ops.set_filter(ring->device, &ring->writer);
	gpf_release(&ring->filter_seq, version);
	pthread_mutex_unlock(&ring->filter_lock);
}
