/* SPDX-License-Identifier: MIT */
/* The daemon's own messages, on stderr. */
#ifndef GPFD_LOG_H
#define GPFD_LOG_H

#include <stdbool.h>

void gpfd_say(bool limited, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Both take %m. */
#define gpfd_log(...) gpfd_say(false, __VA_ARGS__)
/* For what a client can cause at will: at most one message a second, after a burst. */
#define gpfd_log_limited(...) gpfd_say(true, __VA_ARGS__)

#endif
