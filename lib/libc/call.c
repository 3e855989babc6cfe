// SPDX-License-Identifier: MIT
/* Turns the parts of a printf that a client sends into its text. It trusts none of them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/scan.h>

#include "base/util.h"
#include "format/spec.h"
#include "libc/rpc.h"

#define WORD sizeof(uint64_t)

static size_t length_of(const struct gpf_text *data)
{
	return data->length ? strnlen(data->data, data->length) : 0;
}

static void append(struct gpf_rpc_call *call, struct gpf_text *text, const void *data,
		   size_t length)
{
	if (length && gpf_text_append(text, data, length))
		call->failed = true;
}

static void set_type(struct gpf_rpc_call *call, int arg, uint32_t type)
{
	if (arg >= (int)GPF_MAX_ARGS) {
		call->flags |= GPF_SITE_EXCESS;
	} else if (arg != GPF_NO_ARG) {
		/* A numbered format may leave gaps. */
		while (call->nargs <= (unsigned int)arg)
			call->types[call->nargs++] = GPF_ARG_I32;
		call->types[arg] = (uint8_t)type;
	}
}

/* Where argument @arg lies, if the one before it ends at @end. */
static size_t place(const struct gpf_rpc_call *call, unsigned int arg, size_t end)
{
	return GPF_CELL_SIZE(call->types[arg]) == WORD && !call->packed ? (end + 7) / 8 * 8 : end;
}

static void scan_format(struct gpf_rpc_formats *formats, const char *text, size_t length)
{
	struct gpf_scanner scanner = gpf_scanner_of(text, length, false);
	struct gpf_rpc_call *call = &formats->last;
	struct gpf_spec spec;

	call->format.length = call->nargs = call->flags = 0;
	call->failed = false;
	append(call, &call->format, text, length);
	while (gpf_spec_next(&scanner, &spec)) {
		set_type(call, spec.width_arg, GPF_ARG_I32);
		set_type(call, spec.precision_arg, GPF_ARG_I32);
		set_type(call, spec.arg,
			 gpf_scan_type(spec.conversion, spec.size == WORD ? 'l' : 0));
	}
	for (int packed = 0; packed < 2; packed++) {
		size_t size = 0;

		call->packed = packed;
		for (unsigned int i = 0; i < call->nargs; i++)
			size = place(call, i, size) + GPF_CELL_SIZE(call->types[i]);
		formats->sizes[packed] = size;
	}
}

size_t gpf_rpc_take_format(struct gpf_rpc_call *call, struct gpf_rpc_formats *formats,
			   const struct gpf_text *data, bool packed)
{
	size_t whole = length_of(data), length = gpf_clamp(whole, 0, GPF_MAX_TEXT);
	const struct gpf_rpc_call *last = &formats->last;

	call->format.length = call->body.length = call->nargs = 0;
	call->packed = packed;
	call->failed = false;
	append(call, &call->format, data->data, length);
	if (!call->format.length)
		return 0;
	if (last->format.length != length || memcmp(last->format.data, data->data, length) != 0)
		scan_format(formats, data->data, length);
	call->flags = last->flags | (whole > length ? GPF_SITE_CUT : 0);
	call->nargs = last->nargs;
	memcpy(call->types, last->types, sizeof(call->types));
	return formats->sizes[packed];
}

void gpf_rpc_take_args(struct gpf_rpc_call *call, const struct gpf_text *data)
{
	uint64_t values[GPF_MAX_ARGS];
	size_t end = 0;

	for (unsigned int i = 0; i < call->nargs; i++) {
		size_t at = place(call, i, end), size = GPF_CELL_SIZE(call->types[i]);
		uint64_t value = 0;

		end = at + size;
		/* The formatter marks the conversions that are left without. */
		if (end > data->length) {
			call->nargs = i;
			break;
		}
		if (size == WORD)
			memcpy(&value, data->data + at, WORD);
		else
			memcpy(&value, data->data + at, sizeof(uint32_t));
		/* It shows a null pointer under %s as a null string. */
		if (call->types[i] == GPF_ARG_STR && !value)
			call->types[i] = GPF_ARG_PTR;
		values[i] = value;
	}
	append(call, &call->body, values, call->nargs * WORD);
	call->unfetched = call->failed ? 0 : call->nargs;
}

/* Last first, as LLVM's server does. */
uint64_t gpf_rpc_next_string(struct gpf_rpc_call *call)
{
	uint64_t address = 0;

	while (call->unfetched && call->types[call->unfetched - 1] != GPF_ARG_STR)
		call->unfetched--;
	if (call->unfetched)
		memcpy(&address, call->body.data + (call->unfetched - 1) * WORD, WORD);
	return address;
}

void gpf_rpc_take_string(struct gpf_rpc_call *call, const struct gpf_text *data)
{
	struct gpf_string string = { (uint32_t)call->body.length, (uint32_t)length_of(data) };

	if (!call->unfetched)
		return;
	memcpy(call->body.data + --call->unfetched * WORD, &string, WORD);
	append(call, &call->body, data->data, string.length);
}

int gpf_rpc_format(const struct gpf_rpc_call *call, struct gpf_rpc_formats *formats,
		   struct gpf_text *text)
{
	const struct gpf_format *format;
	uint32_t end;

	text->length = 0;
	if (call->failed)
		return -ENOMEM;
	if (!call->format.length)
		return 0;
	format = gpf_format_find(&formats->compiled, call->format.data, call->format.length,
				 call->types, call->nargs, call->flags);
	if (!format)
		return -ENOMEM;
	return gpf_format_run(format, call->nargs ? call->body.data : "", call->body.length, 1,
			      text, &end);
}

void gpf_rpc_call_free(struct gpf_rpc_call *call)
{
	free(call->format.data);
	free(call->body.data);
}
