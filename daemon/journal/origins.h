/* SPDX-License-Identifier: MIT */
/*
 * Origins as the journal stores them: see gpuprintf.journal-fields(7). gpuprintfd writes them,
 * and "gpuprintf log" reads them back.
 */
#ifndef GPF_JOURNAL_ORIGINS_H
#define GPF_JOURNAL_ORIGINS_H

#include "base/origin.h"

/* The most lines in one entry. */
#define GPF_ENTRY_LINES 256u
/* The most bytes in a field, with its name and "=". "journalctl -o json" shows null past it. */
#define GPF_ENTRY_FIELD 4095u
/* No row of GPUPRINTF_ORIGINS is longer: a word has a letter, a space and 3 characters a byte. */
#define GPF_ORIGINS_ROW (2 * GPF_ORIGIN_FIELDS + 3 * sizeof(struct gpf_origin))

/* An entry's files or kernels. They count from 1, and names[0] is "". */
struct gpf_name_list {
	unsigned int count;
	const char *names[1 + GPF_ENTRY_LINES];
};

/*
 * Writes GPUPRINTF_ORIGINS at @out, and returns the end. All names must be pointers in @lists.
 * *@count is lowered to the lines whose rows fit in @room bytes. Up to a row more is written over.
 */
char *gpf_put_origins(char *out, size_t room, const struct gpf_origin *origins, unsigned int *count,
		      const struct gpf_name_list lists[GPF_LISTS]);
/*
 * Reads the origins of exactly @count lines. Returns false if malformed. If a list's names[0] is
 * NULL, the entry's numbers for it do not count, and those names are left NULL.
 */
bool gpf_take_origins(const char *text, struct gpf_origin *origins, unsigned int count,
		      const struct gpf_name_list lists[GPF_LISTS]);
/* Takes "A<separator>B<separator>C" from *@at, where A is at most @max and the others 32 bits. */
bool gpf_take_triple(const char **at, char separator, uint64_t max, uint64_t numbers[3]);
/* Takes the value of @field, which is a number, a flag or a triple, from *@at. */
bool gpf_take_value(const char **at, const struct gpf_origin_field *field,
		    struct gpf_origin *origin);

#endif
