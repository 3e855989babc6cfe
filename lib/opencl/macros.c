// SPDX-License-Identifier: MIT
/* Keeps every definition of a program's macros, for scan.c. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/macros.h"
#include "opencl/text.h"

static int compare_macros(const void *first, const void *second)
{
	const struct gpf_cl_macro *a = first, *b = second;

	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return memcmp(a->name, b->name, a->length);
}

struct gpf_cl_macro *gpf_cl_macros_find(const struct gpf_cl_macros *macros, const char *at)
{
	struct gpf_cl_macro key = { .name = at, .length = gpf_cl_name_length(at) };
	struct gpf_cl_macro **found =
		key.length ? tfind(&key, &macros->tree, compare_macros) : NULL;

	return found ? *found : NULL;
}

static struct gpf_cl_definition *parse(const char *line)
{
	size_t length = strcspn(line, "\n");
	struct gpf_cl_definition *definition = calloc(1, sizeof(*definition) + length + 1);
	const char *at;

	if (!definition)
		return NULL;
	memcpy(definition->line, line, length - (length && line[length - 1] == ' '));
	at = definition->line + gpf_cl_name_length(line);
	if (*at == '(') {
		definition->parameters = at;
		at = strchrnul(at, ')');
		at += *at == ')';
	}
	definition->body = at + (*at == ' ');
	return definition;
}

bool gpf_cl_macros_define(struct gpf_cl_macros *macros, const char *line)
{
	struct gpf_cl_definition *definition = parse(line + (*line == ' '));
	struct gpf_cl_macro *macro;

	if (!definition)
		return false;
	if (!gpf_cl_name_length(definition->line)) {
		free(definition);
		return true;
	}
	macro = gpf_cl_macros_find(macros, definition->line);
	if (!macro) {
		macro = malloc(sizeof(*macro));
		if (macro)
			*macro = (struct gpf_cl_macro){ .next = macros->list,
							.name = definition->line,
							.length = gpf_cl_name_length(
								definition->line) };
		if (!macro || !tsearch(macro, &macros->tree, compare_macros)) {
			free(macro);
			free(definition);
			return false;
		}
		macros->list = macro;
	}
	definition->next = macro->definitions;
	macro->definitions = definition;
	return true;
}

int gpf_cl_parameter(const struct gpf_cl_definition *definition, const char *at)
{
	size_t length = gpf_cl_name_length(at);
	const char *each = length ? definition->parameters : NULL;
	int number = 0;

	for (; each && each < definition->body; each += gpf_cl_token_length(each)) {
		if (gpf_cl_name_length(each) == length && !memcmp(each, at, length))
			return number;
		number += *each == ',';
	}
	return -1;
}

static void free_macro(void *data)
{
	struct gpf_cl_macro *macro = data;

	for (struct gpf_cl_definition *each = macro->definitions, *next; each; each = next) {
		next = each->next;
		free(each);
	}
	free(macro);
}

void gpf_cl_macros_free(struct gpf_cl_macros *macros)
{
	tdestroy(macros->tree, free_macro);
}
