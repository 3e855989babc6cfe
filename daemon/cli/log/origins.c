// SPDX-License-Identifier: MIT
/* Reads GPUPRINTF_ORIGINS. */
#include <string.h>

#include "cli/cli.h"
#include "cli/log/unpack.h"

struct row {
	struct gpf_log_line line;
	uint32_t file, kernel, unfinished, count;
};

static bool take_value(const char **at, uint32_t *value)
{
	uint64_t number;

	if (!gpf_take_number(at, UINT32_MAX, &number))
		return false;
	*value = (uint32_t)number;
	return true;
}

static bool take_step(const char **at, uint64_t *value)
{
	bool down = **at == '-';
	uint64_t step;

	*at += down;
	if (!gpf_take_number(at, UINT64_MAX, &step))
		return false;
	*value += down ? -step : step;
	return true;
}

bool gpf_take_triple(const char **at, char separator, uint32_t xyz[3])
{
	for (int axis = 0; axis < 3; axis++)
		if ((axis && *(*at)++ != separator) || !take_value(at, &xyz[axis]))
			return false;
	return true;
}

static bool take_word(const char **at, struct row *row)
{
	struct gpf_log_line *line = &row->line;

	switch (*(*at)++) {
	case 'p':
		return take_step(at, &line->pos);
	case 't':
		return take_step(at, &line->time);
	case 'l':
		return take_value(at, &line->lane);
	case 'k':
		return take_value(at, &line->part);
	case 'b':
		return gpf_take_triple(at, ',', &line->first[GPF_BLOCK]);
	case 'h':
		return gpf_take_triple(at, ',', &line->first[GPF_THREAD]);
	case 'g':
		return take_value(at, &line->launch);
	case 'v':
		return take_value(at, &line->level);
	case 'f':
		return take_value(at, &row->file);
	case 'c':
		return take_value(at, &line->line);
	case 'e':
		return take_value(at, &row->kernel);
	case 'u':
		return take_value(at, &row->unfinished);
	case 'n':
		return take_value(at, &row->count);
	default:
		/* A later release's. */
		*at += strcspn(*at, " \n");
		return true;
	}
}

static bool take_row(const char **at, struct row *row)
{
	row->count = 1;
	while (*(*at += strspn(*at, " ")) && **at != '\n')
		if (!take_word(at, row) || !strchr(" \n", **at))
			return false;
	return true;
}

bool gpf_read_origins(const char *text, const struct gpf_log_list *files,
		      const struct gpf_log_list *kernels, struct gpf_log_line *lines, size_t count)
{
	struct row row = { 0 };

	do {
		if (!take_row(&text, &row) || !row.count || row.count > count ||
		    row.file >= files->count || (kernels && row.kernel >= kernels->count))
			return false;
		row.line.file = files->names[row.file];
		row.line.kernel = kernels ? kernels->names[row.kernel] : NULL;
		row.line.unfinished = row.unfinished;
		*lines++ = row.line;
		for (uint32_t i = 1; i < row.count; i++) {
			row.line.lane++;
			row.line.first[GPF_THREAD]++;
			*lines++ = row.line;
		}
		count -= row.count;
	} while (*text++);
	return !count;
}
