// SPDX-License-Identifier: MIT
#include "events.h"

#include "base/util.h"

uint64_t gpfd_now(void)
{
	return gpf_now(CLOCK_MONOTONIC) / GPF_US;
}

int gpfd_watch(sd_event *event, sd_event_source **source, int fd, uint32_t events,
	       sd_event_io_handler_t handler, void *context)
{
	int r = sd_event_add_io(event, source, fd, events, handler, context);

	if (r < 0) {
		close(fd);
		return r;
	}
	return sd_event_source_set_io_fd_own(*source, true);
}

int gpfd_timer_new(sd_event *event, sd_event_source **timer, sd_event_time_handler_t handler,
		   void *context)
{
	int r = sd_event_add_time(event, timer, CLOCK_MONOTONIC, UINT64_MAX, GPFD_MS, handler,
				  context);

	return r < 0 ? r : sd_event_source_set_enabled(*timer, SD_EVENT_OFF);
}

void gpfd_timer_set(sd_event_source *timer, uint64_t delay)
{
	sd_event_source_set_time(timer, gpfd_now() + delay);
	sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

void gpfd_source_free(sd_event_source **source)
{
	*source = sd_event_source_disable_unref(*source);
}
