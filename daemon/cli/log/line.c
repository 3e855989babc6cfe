// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/log/line.h"

struct gpf_log_line *gpf_line_copy(const struct gpf_log_line *line)
{
	size_t size = strlen(line->text) + strlen(line->file) + strlen(line->kernel) +
		      strlen(line->event) + strlen(line->loss) + 5;
	struct gpf_log_line *copy = gpf_must(malloc(sizeof(*copy) + size));
	const char **texts[] = { &copy->text, &copy->file, &copy->kernel, &copy->event,
				 &copy->loss };
	char *at = (char *)(copy + 1);

	*copy = *line;
	for (size_t i = 0; i < GPF_ARRAY_SIZE(texts); i++) {
		const char *text = *texts[i];

		*texts[i] = at;
		at = stpcpy(at, text) + 1;
	}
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
