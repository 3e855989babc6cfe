/* SPDX-License-Identifier: MIT */
/* For loop.c: calls @beat a few times a second while the reader is at work, even if it is blocked. */
#ifndef GPF_READER_HEARTBEAT_H
#define GPF_READER_HEARTBEAT_H

#include <stdbool.h>

struct gpf_heartbeat;
struct gpf_heartbeat *gpf_heartbeat_new(void (*beat)(void *data), void *data);
void gpf_heartbeat_free(struct gpf_heartbeat *heartbeat);
void gpf_heartbeat_set(struct gpf_heartbeat *heartbeat, bool working);

#endif
