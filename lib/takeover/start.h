/* SPDX-License-Identifier: MIT */
/* What a door calls to begin a takeover: see takeover.h. */
#ifndef GPF_TAKEOVER_START_H
#define GPF_TAKEOVER_START_H

#include <stdbool.h>

/*
 * Takes over the table's libraries that are loaded now. Call it whenever one may have been loaded,
 * even from a constructor; with nothing new it costs a look at the first object. Nothing keeps a
 * library loaded, and one that comes back is taken over again. The library exports this.
 */
void gpf_takeover_start(void);
/* The same within the copy that owns the process, where no door may have let it in. */
void gpf_takeover_scan(void);
/* Has the object that holds @address been taken over? */
bool gpf_is_taken_over(const void *address);
/* For rocr/tool.c, at each hsa_init(). The library exports this too. */
void gpf_rocr_started(void);

#endif
