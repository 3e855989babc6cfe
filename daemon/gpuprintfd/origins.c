// SPDX-License-Identifier: MIT
#include "origins.h"

#include <string.h>

char *gpfd_put_number(char *out, uint64_t number)
{
	char digits[20], *first = digits + sizeof(digits);

	do {
		*--first = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	while (first < digits + sizeof(digits))
		*out++ = *first++;
	return out;
}

char *gpfd_put_triple(char *out, const uint32_t xyz[3])
{
	for (int i = 0; i < 3; i++) {
		if (i)
			*out++ = ',';
		out = gpfd_put_number(out, xyz[i]);
	}
	return out;
}

/* Each of these writes a word and a space, or nothing if the value is as it was. */

static char *put_value(char *out, char letter, uint32_t was, uint32_t is)
{
	if (is == was)
		return out;
	*out++ = letter;
	out = gpfd_put_number(out, is);
	*out++ = ' ';
	return out;
}

static char *put_step(char *out, char letter, uint64_t was, uint64_t is)
{
	uint64_t step = is - was;

	if (!step)
		return out;
	*out++ = letter;
	if (step >> 63) {
		*out++ = '-';
		step = -step;
	}
	out = gpfd_put_number(out, step);
	*out++ = ' ';
	return out;
}

static char *put_place(char *out, char letter, const uint32_t was[3], const uint32_t is[3])
{
	if (!memcmp(was, is, 3 * sizeof(*is)))
		return out;
	*out++ = letter;
	out = gpfd_put_triple(out, is);
	*out++ = ' ';
	return out;
}

static char *put_row(char *row, const struct gpfd_line *was, const struct gpfd_line *is,
		     unsigned int lines)
{
	char *out = row;

	out = put_step(out, 'p', was->pos, is->pos);
	out = put_step(out, 't', was->time, is->time);
	out = put_value(out, 'l', was->lane, is->lane);
	out = put_value(out, 'k', was->part, is->part);
	out = put_place(out, 'b', was->block, is->block);
	out = put_place(out, 'h', was->thread, is->thread);
	out = put_value(out, 'g', was->launch, is->launch);
	out = put_value(out, 'v', was->level, is->level);
	out = put_value(out, 'f', was->file, is->file);
	out = put_value(out, 'c', was->line, is->line);
	out = put_value(out, 'e', was->kernel, is->kernel);
	out = put_value(out, 'u', was->unfinished, is->unfinished);
	out = put_value(out, 'n', 1, lines);
	return out > row ? out - 1 : out;
}

static bool is_next_lane(const struct gpfd_line *a, const struct gpfd_line *b)
{
	return b->pos == a->pos && b->time == a->time && b->lane == a->lane + UINT64_C(1) &&
	       b->part == a->part && !memcmp(b->block, a->block, sizeof(a->block)) &&
	       b->thread[0] == a->thread[0] + UINT64_C(1) && b->thread[1] == a->thread[1] &&
	       b->thread[2] == a->thread[2] && b->launch == a->launch && b->level == a->level &&
	       b->file == a->file && b->line == a->line && b->kernel == a->kernel &&
	       b->unfinished == a->unfinished;
}

char *gpfd_put_origins(char *out, const struct gpfd_line *lines, unsigned int count)
{
	static const struct gpfd_line zeroes;
	unsigned int run;

	for (unsigned int i = 0; i < count; i += run) {
		run = 1;
		while (i + run < count && is_next_lane(&lines[i + run - 1], &lines[i + run]))
			run++;
		if (i)
			*out++ = '\n';
		out = put_row(out, i ? &lines[i - 1] : &zeroes, &lines[i], run);
	}
	return out;
}
