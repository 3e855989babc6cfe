// SPDX-License-Identifier: MIT
/* Shortens and matches a demangled name, which can be pages long, and may have been cut anywhere. */
#include <string.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/rules.h>

#include "cli/log/line.h"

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

size_t gpf_shorten_kernel(char shown[static GPF_SHORT_KERNEL + 3], const char *name)
{
	size_t length = shorten(name, shown, GPF_SHORT_KERNEL + 1);

	if (!length)
		memcpy(shown, name, length = strnlen(name, GPF_SHORT_KERNEL + 1));
	if (length <= GPF_SHORT_KERNEL)
		return length;
	/* Between two characters. */
	for (length = GPF_SHORT_KERNEL; length && (shown[length] & 0xc0) == 0x80; length--)
		;
	memset(shown + length, '.', 3);
	return length + 3;
}

/* By the rule of the filter's kernel= term. */
bool gpf_kernel_matches(const char *name, const char *pattern)
{
	char shown[GPF_SHORT_KERNEL + 3];

	if (!*name || gpf_matches(pattern, name, NULL, 0))
		return *name;
	/* Text is what people copy a name from. Only with a scope left out is it no part of the whole. */
	return strstr(pattern, "::") && (strstr(name, ")::") || strstr(name, ">::")) &&
	       gpf_matches(pattern, NULL, shown, (uint32_t)gpf_shorten_kernel(shown, name));
}
