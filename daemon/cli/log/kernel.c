// SPDX-License-Identifier: MIT
/* Shortens a demangled name, which can be pages long, and may have been cut anywhere. */
#include <string.h>

#include "cli/log/line.h"

#define MAX_SHOWN 80
#define ANONYMOUS "(anonymous namespace)::"

/*
 * Keeps what lies outside all brackets, from the last space there that comes before
 * the parameters. Brackets that "::" follows belong to a scope, such as a lambda's.
 */
static size_t shorten(const char *at, char *shown, size_t room)
{
	size_t length = 0, depth = 0;

	for (; *at; at++) {
		if (!depth && !strncmp(at, ANONYMOUS, strlen(ANONYMOUS))) {
			at += strlen(ANONYMOUS) - 1;
		} else if (strchr("<([{", *at)) {
			depth++;
		} else if (depth) {
			/* "->" closes nothing. */
			depth -= strchr(">)]}", *at) && !(*at == '>' && at[-1] == '-');
			if (!depth && *at == ')' && (!at[1] || !strncmp(at + 1, " [", 2)))
				break;
		} else if (*at == ' ') {
			length = 0;
		} else if (length < room) {
			shown[length++] = *at;
		}
	}
	return length;
}

void gpf_print_kernel(FILE *out, const char *name)
{
	char shown[MAX_SHOWN + 1];
	size_t length = shorten(name, shown, sizeof(shown));

	if (!length)
		memcpy(shown, name, length = strnlen(name, sizeof(shown)));
	if (length <= MAX_SHOWN) {
		fwrite(shown, 1, length, out);
		return;
	}
	/* Between two characters. */
	for (length = MAX_SHOWN; length && (shown[length] & 0xc0) == 0x80; length--)
		;
	fprintf(out, "%.*s...", (int)length, shown);
}
