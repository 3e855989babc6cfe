// SPDX-License-Identifier: MIT
/*
 * The rows of DPC++'s SYCL library. When a kernel with a sycl::stream has ended, on any back end, a
 * thread of the library prints the stream's whole buffer with one printf("%s"). The library's
 * traces and warnings go through C++'s streams.
 */
#include <string.h>

#include "core/printed.h"
#include "takeover/takeover.h"

__attribute__((format(printf, 1, 0))) static int take_vprintf(const char *format, va_list args)
{
	int length;

	if (strcmp(format, "%s") != 0)
		return vprintf(format, args);
	length = gpf_takeover_vprintf(&gpf_sycl_takeover, GPF_WHOLE_MESSAGE, stdout, format, args);
	/* A wait for the kernel also waits for this call. */
	gpf_printed_drain(GPF_API_SYCL, false);
	return length;
}

__attribute__((format(printf, 1, 2))) static int take_printf(const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = take_vprintf(format, args);
	va_end(args);
	return length;
}

__attribute__((format(printf, 2, 3))) static int take_printf_chk(int level, const char *format, ...)
{
	va_list args;
	int length;

	(void)level;
	va_start(args, format);
	length = take_vprintf(format, args);
	va_end(args);
	return length;
}

static const struct gpf_stand_in imports[] = {
	{ .name = "printf", .function = take_printf },
	{ .name = "__printf_chk", .function = take_printf_chk },
	{ 0 },
};

const struct gpf_takeover gpf_sycl_takeover = {
	.library = "libsycl",
	.api = GPF_API_SYCL,
	.imports = imports,
};

/* For programs that are built with -fpreview-breaking-changes. */
const struct gpf_takeover gpf_sycl_preview_takeover = {
	.library = "libsycl-preview",
	.api = GPF_API_SYCL,
	.imports = imports,
};
