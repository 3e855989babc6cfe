// SPDX-License-Identifier: MIT
/* Any text is either refused at a column within it, or gives a filter that writers can trust. */
#include <stdlib.h>
#include <string.h>

#include "core/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int is_sound(const struct gpf_filter *filter)
{
	int sound = filter->every >= 1 && filter->nplaces <= GPF_FILTER_PLACES &&
		    !filter->nplaces == !(filter->active & GPF_FILTER_PLACE);

	for (int axis = 0; axis < 3; axis++)
		sound &= filter->block[axis].low <= filter->block[axis].high &&
			 filter->thread[axis].low <= filter->thread[axis].high;
	for (unsigned int i = 0; sound && i < filter->nplaces; i++)
		sound = filter->places[i].file &&
			filter->places[i].lines.low <= filter->places[i].lines.high;
	return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct gpf_filter_error error;
	struct gpf_filter filter;

	if (gpf_filter_parse(text, &filter, &error) ?
		    !error.column || error.column > strlen(text) + 1 || !*error.reason :
		    !is_sound(&filter))
		abort();
	free(text);
	return 0;
}
