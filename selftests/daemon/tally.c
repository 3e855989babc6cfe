// SPDX-License-Identifier: MIT
/*
 * Usage: tally TAG COUNT
 * Reads text that should hold COUNT of line.h's lines, and says how it differs.
 * "reported" is the sum of the counts in loss messages.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "line.h"

int main(int argc, char **argv)
{
	unsigned long count, found = 0, repeated = 0, wrong = 0, late = 0, reported = 0, next = 0;
	char line[256], expected[256], *seen;
	size_t length;

	if (argc != 3)
		errx(2, "needs a tag and a count");
	length = strlen(argv[1]);
	count = strtoul(argv[2], NULL, 10);
	seen = calloc(count + 1, 1);
	if (!seen)
		err(2, "calloc");

	while (fgets(line, sizeof(line), stdin)) {
		unsigned int number;

		if (!strncmp(line, "gpuprintf: ", 11))
			reported += strtoul(line + 11, NULL, 10);
		if (strncmp(line, argv[1], length) != 0 || line[length] != ' ')
			continue;
		number = strtoul(line + length, NULL, 10);
		snprintf(expected, sizeof(expected), LINE_AFTER_TAG, number, LINE_CHECK(number));
		if (number >= count || strcmp(line + length, expected) != 0) {
			wrong++;
		} else if (seen[number]) {
			repeated++;
		} else {
			seen[number] = 1;
			found++;
			late += number < next;
			next = number + 1;
		}
	}
	free(seen);
	printf("missing=%lu reported=%lu repeated=%lu late=%lu wrong=%lu\n", count - found,
	       reported, repeated, late, wrong);
	return 0;
}
