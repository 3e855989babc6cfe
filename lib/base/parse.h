/* SPDX-License-Identifier: MIT */
/* Numbers and sizes as text, for the library's settings, gpuprintfd.conf and the command. */
#ifndef GPF_BASE_PARSE_H
#define GPF_BASE_PARSE_H

#include <stdbool.h>
#include <stdint.h>

#define GPF_SIZE_ROOM 24

/* Cuts white space off the end of @text, and returns its first other character. */
char *gpf_trim(char *text);
/* Takes a decimal number of at most @max from *@at. Returns false, having taken nothing, if none. */
bool gpf_take_number(const char **at, uint64_t max, uint64_t *number);
/* Reads "4096", or "4K", "4 kB" or "4KiB", up to T. A size past 64 bits becomes UINT64_MAX. */
bool gpf_parse_size(const char *text, uint64_t *size);
/* Writes @size in the largest unit that divides it, as in "64K". Returns @text. */
const char *gpf_spell_size(char text[static GPF_SIZE_ROOM], uint64_t size);

#endif
