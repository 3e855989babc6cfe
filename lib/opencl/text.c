// SPDX-License-Identifier: MIT
/* Splits OpenCL C into tokens, and build options into words, for scan.c and macros.c. */
#include <stdlib.h>
#include <string.h>

#include "opencl/text.h"

#define SPACE " \t\r\n"

/* Copies the next word of the options, without its quotes. Returns false at the end. */
static bool next_word(const char **at, char word[PATH_MAX])
{
	bool quoted = false;
	size_t length = 0;

	*at += strspn(*at, SPACE);
	if (!**at)
		return false;
	for (; **at && (quoted || !strchr(SPACE, **at)); ++*at) {
		if (**at == '"')
			quoted = !quoted;
		else if (length < PATH_MAX - 1)
			word[length++] = **at;
	}
	word[length] = 0;
	return true;
}

char *gpf_cl_next_option(const char **at, const char *flag, char word[PATH_MAX])
{
	size_t length = strlen(flag);

	while (next_word(at, word)) {
		if (strncmp(word, flag, length) != 0)
			continue;
		if (word[length])
			return word + length;
		return next_word(at, word) ? word : NULL;
	}
	return NULL;
}

/* Whatever the program's locale. */
static bool is_in_name(char c)
{
	return ((c | 32) >= 'a' && (c | 32) <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

size_t gpf_cl_name_length(const char *at)
{
	size_t length = 0;

	while (is_in_name(at[length]))
		length++;
	return length;
}

bool gpf_cl_is_name(const char *at, size_t length, const char *name)
{
	return length == strlen(name) && !strncmp(at, name, length);
}

size_t gpf_cl_token_length(const char *at)
{
	const char *end;

	if (at[0] == '#' && at[1] == '#')
		return 2;
	if (*at != '"' && *at != '\'')
		return gpf_cl_name_length(at) ?: *at != 0;
	for (end = at + 1; *end && *end != *at && *end != '\n'; end++)
		end += end[0] == '\\' && end[1];
	return *end == *at ? (size_t)(end + 1 - at) : 1;
}

static char *join_lines(const char *text)
{
	char *joined = calloc(1, strlen(text) + 1), *to = joined;

	while (to && *text) {
		const char *end = *text == '\\' ? text + 1 + strspn(text + 1, " \t") : text;

		if (*end != '\r' && *end != '\n') {
			*to++ = *text++;
			continue;
		}
		if (end == text)
			*to++ = '\n';
		text = end + 1 + (end[0] == '\r' && end[1] == '\n');
	}
	return joined;
}

/* Of the blank or comment at @at; 0 if there is none. */
static size_t blank_length(const char *at)
{
	const char *end;

	if (at[0] == '/' && at[1] == '/')
		return strcspn(at, "\n");
	if (at[0] == '/' && at[1] == '*')
		return (end = strstr(at + 2, "*/")) ? (size_t)(end + 2 - at) : strlen(at);
	return strspn(at, " \t\f\v");
}

char *gpf_cl_clean(const char *text)
{
	char *clean = join_lines(text), *to = clean;

	if (!clean)
		return NULL;
	for (const char *at = clean; *at;) {
		size_t length = blank_length(at);

		if (length) {
			if (to == clean || to[-1] != ' ')
				*to++ = ' ';
		} else if (at[0] == '%' && at[1] == ':') {
			length = 2;
			*to++ = '#';
		} else {
			length = gpf_cl_token_length(at);
			to = (char *)memmove(to, at, length) + length;
		}
		at += length;
	}
	*to = 0;
	return clean;
}
