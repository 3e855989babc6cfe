/* SPDX-License-Identifier: MIT */
/* A worker: the reader core, with a sink that sends chunks to the main process. */
#ifndef GPFD_WORKER_H
#define GPFD_WORKER_H

#include <sys/types.h>

/* Its exit status is 0 or an errno, for it has nowhere to write. */
_Noreturn void gpfd_worker_main(uid_t uid, gid_t gid);

#endif
