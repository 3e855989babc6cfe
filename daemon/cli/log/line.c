// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/log/line.h"

struct gpf_log_line *gpf_line_copy(const struct gpf_log_line *line)
{
	size_t size = strlen(line->text) + strlen(line->file) + strlen(line->loss) + 3;
	struct gpf_log_line *copy = gpf_must(malloc(sizeof(*copy) + size));
	char *text = (char *)(copy + 1);
	char *file = stpcpy(text, line->text) + 1;
	char *loss = stpcpy(file, line->file) + 1;

	stpcpy(loss, line->loss);
	*copy = *line;
	copy->text = text;
	copy->file = file;
	copy->loss = loss;
	return copy;
}

int gpf_compare_rings(const struct gpf_log_ring *a, const struct gpf_log_ring *b)
{
	if (a == b)
		return 0;
	return strverscmp(a->job, b->job)	     ?:
		       gpf_compare(a->rank, b->rank) ?:
		       strverscmp(a->host, b->host)  ?:
						       gpf_compare(a->pid, b->pid);
}

int gpf_compare_threads(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	static const int axes[GPF_AXES] = { 2, 1, 0, 5, 4, 3 };
	int order =
		gpf_compare(a->ring->index, b->ring->index) ?: gpf_compare(a->launch, b->launch);

	for (int i = 0; !order && i < GPF_AXES; i++)
		order = gpf_compare(a->first[axes[i]], b->first[axes[i]]);
	return order;
}

void *gpf_stage_new(size_t size, struct gpf_stage stage)
{
	struct gpf_stage *memory = gpf_must(calloc(1, size));

	*memory = stage;
	return memory;
}
