/* SPDX-License-Identifier: MIT */
/* Giving up privileges. These return 0 or a negative errno. */
#ifndef GPFD_SANDBOX_H
#define GPFD_SANDBOX_H

#include <stdbool.h>
#include <sys/types.h>

/* For a daemon started as root: becomes @name, or with NULL the usual user, as the unit would. */
int gpfd_leave_root(const char *name);
/* Can this process send entries, and run workers, as other users? */
bool gpfd_can_impersonate(void);

/* For a worker: caps its heap, and has the OOM killer prefer it to the main process. */
int gpfd_limit_memory(void);
/* For a worker, while it has one thread: becomes the user, with no capabilities. */
int gpfd_become(uid_t uid, gid_t gid);
/* Confines all threads to the descriptors that they have or are sent. */
int gpfd_confine(void);

#endif
