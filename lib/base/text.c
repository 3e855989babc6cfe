// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

int gpf_text_grow(struct gpf_text *text, size_t more)
{
	size_t capacity;
	char *data;

	if (__builtin_add_overflow(text->length, more, &capacity))
		return -ENOMEM;
	if (capacity < 2 * text->capacity)
		capacity = 2 * text->capacity;

	data = realloc(text->data, capacity);
	if (!data)
		return -ENOMEM;
	text->data = data;
	text->capacity = capacity;
	return 0;
}

int gpf_text_append(struct gpf_text *text, const void *bytes, size_t length)
{
	if (!length)
		return 0;
	if (gpf_text_reserve(text, length))
		return -ENOMEM;
	memcpy(text->data + text->length, bytes, length);
	text->length += length;
	return 0;
}
