// SPDX-License-Identifier: MIT
/* Run by "gpuprintf decode", with its checked arguments: BINARY BUFFER STRIDE ADDRESS. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bulk.h"
#include "base/util.h"
#include "vendor/vendor.h"

/* Both vendors count a buffer's bytes in 32 bits. */
#define MAX_FILE (4ull << 30)

struct printer {
	struct gpf_decoder decoder;
	struct gpf_format_cache formats;
	struct gpf_text body, text;
};

static bool read_file(const char *path, struct gpf_text *text)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	int error = file ? 0 : errno;

	while (!error && !feof(file)) {
		error = text->length > MAX_FILE ? EFBIG : -gpf_text_reserve(text, 1 << 20);
		if (error)
			break;
		text->length += fread(text->data + text->length, 1, 1 << 20, file);
		error = ferror(file) ? errno : 0;
	}
	if (file && file != stdin)
		fclose(file);
	if (error)
		gpf_warn("cannot read %s: %s", path, strerror(error));
	return !error;
}

/* The body of a record with one lane */
static int lay_out(struct gpf_text *body, const struct gpf_call *call)
{
	size_t column = 0, columns = 0;

	for (unsigned int i = 0; i < call->site.nargs; i++)
		columns += GPF_COLUMN_SIZE(call->types[i], 1);
	body->length = 0;
	if (gpf_text_reserve(body, columns + 1))
		return -ENOMEM;
	body->length = columns;

	for (unsigned int i = 0; i < call->site.nargs; i++) {
		const struct gpf_value *value = &call->values[i];
		struct gpf_string string = { body->length, GPF_STRING_NULL };
		bool is_string = call->types[i] == GPF_ARG_STR;
		size_t size = GPF_CELL_SIZE(call->types[i]);

		if (is_string && value->data) {
			string.length = gpf_clamp(value->length, 0, GPF_MAX_TEXT + 1);
			if (gpf_text_append(body, value->data, string.length))
				return -ENOMEM;
		}
		/* The common sizes are spelled out so that they become single moves. */
		if (size == 8)
			memcpy(body->data + column, is_string ? &string : value->data, 8);
		else if (size == 4)
			memcpy(body->data + column, value->data, 4);
		else
			memcpy(body->data + column, value->data, size);
		column += GPF_COLUMN_SIZE(call->types[i], 1);
	}
	return 0;
}

static int print_call(struct gpf_decoder *decoder, const struct gpf_call *call)
{
	const struct gpf_site_desc *site = &call->site;
	struct printer *p = (struct printer *)decoder;
	const struct gpf_format *format =
		gpf_format_find(&p->formats, site->format, site->format_length, site->types,
				site->nargs, site->flags);
	uint32_t end;
	int r = format ? lay_out(&p->body, call) : -ENOMEM;

	p->text.length = 0;
	r = r ?: gpf_format_run(format, p->body.data, p->body.length, 1, &p->text, &end);
	if (!r)
		fwrite(p->text.data, 1, p->text.length,
		       site->flags & GPF_SITE_STDERR ? stderr : stdout);
	return r;
}

static bool print_buffer(const struct gpuprintf_binary *binary,
			 const struct gpuprintf_buffer *buffer, const char *path)
{
	struct gpuprintf_fault fault = {};
	struct printer printer = { .decoder = {
					   .binary = binary,
					   .buffer = buffer,
					   .fault = &fault,
					   .deliver = print_call,
				   } };
	int r = gpf_vendor_decode(&printer.decoder);
	/* Before any message, so that it comes last where both go to one file. */
	bool written = !fflush(stdout) && !ferror(stdout);

	if (!written)
		gpf_warn("cannot write the output: %s", strerror(errno));
	if (printer.decoder.dropped)
		gpf_warn("%llu calls were dropped because the buffer was full",
			 (unsigned long long)printer.decoder.dropped);
	if (r == -EBADMSG)
		gpf_warn("%s: at byte offset %zu: %s", path, fault.offset, fault.message);
	else if (r < 0)
		gpf_warn("%s", fault.message);
	gpf_format_cache_free(&printer.formats);
	free(printer.body.data);
	free(printer.text.data);
	return !r && written;
}

int main(int argc, char **argv)
{
	struct gpf_text image = {}, dump = {};
	struct gpuprintf_binary *binary = NULL;
	struct gpuprintf_fault fault;
	bool ok;

	if (argc != 5) {
		gpf_warn("this program is run by \"gpuprintf decode\"");
		return EXIT_FAILURE;
	}
	gpf_buffer_output(stdout);
	ok = read_file(argv[1], &image);
	if (ok && gpuprintf_binary_open(image.data, image.length, &binary, &fault) < 0)
		gpf_warn("%s: %s", argv[1], fault.message);

	ok = binary && read_file(argv[2], &dump) &&
	     print_buffer(binary,
			  &(struct gpuprintf_buffer){
				  .data = dump.data,
				  .size = dump.length,
				  .stride = strtoull(argv[3], NULL, 0),
				  .strings_address = strtoull(argv[4], NULL, 0),
			  },
			  argv[2]);
	gpuprintf_binary_close(binary);
	free(image.data);
	free(dump.data);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
