/* SPDX-License-Identifier: MIT */
/* Makes any bytes into text that journalctl shows, and that a terminal takes no order from. */
#ifndef GPF_BASE_ESCAPE_H
#define GPF_BASE_ESCAPE_H

#include <stddef.h>

/* The most that a byte grows to. */
#define GPF_ESCAPE_FACTOR 4

/* Writes the escaped text at @out, and returns its end. A newline is escaped too. */
char *gpf_escape(char *out, const char *text, size_t length);
/* How much of @text fits in @room bytes once escaped, in whole characters. */
size_t gpf_escape_fit(const char *text, size_t length, size_t room);

#endif
