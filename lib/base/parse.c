// SPDX-License-Identifier: MIT
#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/digits.h"

static const char units[] = "KMGT";

char *gpf_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool gpf_take_number(const char **at, uint64_t max, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	errno = 0;
	*number = strtoull(*at, &end, 10);
	if (errno || *number > max)
		return false;
	*at = end;
	return true;
}

bool gpf_parse_size(const char *text, uint64_t *size)
{
	const char *unit;
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	*size = strtoull(text, &end, 10);
	while (isspace((unsigned char)*end))
		end++;
	unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	if (unit) {
		if (__builtin_mul_overflow(*size, UINT64_C(1024) << 10 * (unit - units), size))
			*size = UINT64_MAX;
		end += end[1] == 'i' || end[1] == 'I' ? 2 : 1;
	}
	return !*end || !strcasecmp(end, "B");
}

const char *gpf_spell_size(char text[static GPF_SIZE_ROOM], uint64_t size)
{
	char suffix[2] = "";

	for (const char *unit = units; size && size % 1024 == 0 && *unit; size /= 1024)
		suffix[0] = *unit++;
	memcpy(gpf_put_unsigned(text, size), suffix, sizeof(suffix));
	return text;
}
