/* SPDX-License-Identifier: MIT */
/* Short ways to build and print json-c objects. Keys must be constants, and text valid UTF-8. */
#ifndef GPF_CLI_JSON_H
#define GPF_CLI_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "cli/cli.h"

static inline struct json_object *gpf_json_new(void)
{
	return gpf_must(json_object_new_object());
}

static inline void gpf_json_add(struct json_object *object, const char *key,
				struct json_object *value)
{
	json_object_object_add_ex(object, key, gpf_must(value), JSON_C_OBJECT_KEY_IS_CONSTANT);
}

/* Leaves the key out if @text is NULL or empty. */
static inline void gpf_json_text(struct json_object *object, const char *key, const char *text)
{
	if (text && *text)
		gpf_json_add(object, key, json_object_new_string(text));
}

static inline void gpf_json_number(struct json_object *object, const char *key, uint64_t number)
{
	gpf_json_add(object, key, json_object_new_uint64(number));
}

/* Leaves the key out if @number is negative. */
static inline void gpf_json_known(struct json_object *object, const char *key, int64_t number)
{
	if (number >= 0)
		gpf_json_number(object, key, (uint64_t)number);
}

/* Writes @object on a line, and frees it. */
static inline void gpf_json_print(FILE *out, struct json_object *object)
{
	fputs(gpf_must((void *)json_object_to_json_string_ext(object,
							      JSON_C_TO_STRING_NOSLASHESCAPE)),
	      out);
	fputc('\n', out);
	json_object_put(object);
}

#endif
