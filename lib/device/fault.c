// SPDX-License-Identifier: MIT
/* Writes the line that says a device has died, for the back ends. */
#include <string.h>

#include "core/settings.h"
#include "device/device.h"

void gpf_write_fault(struct gpf_producer *ring, const char *text, const char *kernel)
{
	/* A program that did not ask for us keeps its own stderr, even on a terminal. */
	bool quiet = gpf_is_uninvited() && !(gpf_settings()->local & GPF_LOCAL_PREFIX);
	const struct gpf_site_desc site = { .format = "%s\n",
					    .format_length = 3,
					    .flags = GPF_SITE_FAULT | (quiet ? GPF_SITE_SHOWN : 0),
					    .level = GPF_LEVEL_ERROR,
					    .nargs = 1,
					    .types = (const uint8_t[]){ GPF_ARG_STR },
					    .kernel = kernel };
	const struct gpf_record header = { .site = GPF_SITE_INLINE,
					   .time = gpf_now(CLOCK_REALTIME) };

	gpf_ring_write(ring, &header, &site, &(struct gpf_value){ text, strlen(text) });
}
