/* SPDX-License-Identifier: MIT */
/* The daemon's own messages, on stderr. */
#ifndef GPFD_LOG_H
#define GPFD_LOG_H

/* Both take %m, and return the negative errno that they were called with. */
int gpfd_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* For what a client can cause at will: at most one message a second, after a burst. */
int gpfd_log_limited(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
