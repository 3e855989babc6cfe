/* SPDX-License-Identifier: MIT */
/*
 * Noticing a fork, for the core and the back ends. A child has none of its parent's threads,
 * rings or descriptors, and may have been forked while any lock was held.
 */
#ifndef GPF_CORE_PROCESS_H
#define GPF_CORE_PROCESS_H

#include <stdbool.h>

/*
 * Call on entry to the library. In a child of any kind of fork, even one that ran no
 * pthread_atfork() handler, the first call runs the handlers below. Later calls cost two loads.
 */
void gpf_process_check(void);
/* Has @handler run in each forked child. It should make its locks anew, and forget its threads. */
void gpf_on_fork(void (*handler)(void));
/* Call first in an exit handler. Returns false if this process has no rings of its own to end. */
bool gpf_process_ending(void);

#endif
