/* SPDX-License-Identifier: MIT */
/* What the files of the device layer call in each other. Back ends use device.h. */
#ifndef GPF_DEVICE_PRIVATE_H
#define GPF_DEVICE_PRIVATE_H

#include "device/device.h"

/* launch.c */
/* Moves the markers that have been passed to @ended, and returns how many. Hold the lock. */
unsigned int gpf_markers_poll(struct gpf_device *device, struct gpf_markers *ended, bool *crashed);
/* Releases and frees them. Do not hold the lock, as the driver may call the program back. */
void gpf_markers_free(struct gpf_device *device, struct gpf_markers *markers);

/* The position up to which writers have reserved slots, or 0 if it cannot be read. */
uint64_t gpf_fetch_head(struct gpf_device *device);

/* clock.c: runs the clock operation if that is due. Hold the lock. */
void gpf_clock_update(struct gpf_device *device);

/* relay.c. Each of these does nothing for a NULL @relay. */
/* A marker has been added. */
void gpf_relay_wake(struct gpf_relay *relay);
/* Relays the records of launches that have ended; with @all, also those of running ones. */
void gpf_relay_collect(struct gpf_relay *relay, bool all);
/* Collects, and ends the relay's thread. */
void gpf_relay_stop(struct gpf_relay *relay);
void gpf_relay_free(struct gpf_relay *relay);

#endif
