/* SPDX-License-Identifier: MIT */
/* Makes any bytes into valid UTF-8 that is safe to show, for the journal, terminals and JSON. */
#ifndef GPF_BASE_ESCAPE_H
#define GPF_BASE_ESCAPE_H

#include <stddef.h>

/* The most that a byte grows to. */
#define GPF_ESCAPE_FACTOR 4
#define GPF_ESCAPE_JSON_FACTOR 6

/*
 * Writes @text at @out, and returns the end. Invalid UTF-8, noncharacters and all control
 * characters but tab become \xNN.
 */
char *gpf_escape(char *out, const char *text, size_t length);
/* How much of @text fits in @room bytes once escaped, in whole characters. */
size_t gpf_escape_fit(const char *text, size_t length, size_t room);
/* Writes the inside of a JSON string, in which only invalid UTF-8 reads back as \xNN. */
char *gpf_escape_json(char *out, const char *text, size_t length);

#endif
