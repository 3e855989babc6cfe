/* SPDX-License-Identifier: MIT */
/* The main process's clock, timers and descriptor watches, on sd-event. */
#ifndef GPFD_EVENTS_H
#define GPFD_EVENTS_H

#include <systemd/sd-event.h>

#define GPFD_MS 1000ull
#define GPFD_SECOND (1000 * GPFD_MS)

/* CLOCK_MONOTONIC, in microseconds. */
uint64_t gpfd_now(void);
/* Takes @fd, even on failure. */
int gpfd_watch(sd_event *event, sd_event_source **source, int fd, uint32_t events,
	       sd_event_io_handler_t handler, void *context);
/* Makes a timer that is off. */
int gpfd_timer_new(sd_event *event, sd_event_source **timer, sd_event_time_handler_t handler,
		   void *context);
void gpfd_timer_set(sd_event_source *timer, uint64_t delay);
void gpfd_source_free(sd_event_source **source);

#endif
