// SPDX-License-Identifier: MIT
#include <limits.h>
#include <string.h>

#include "spec.h"

static char peek(const struct gpf_scanner *s)
{
	if (s->at == s->end)
		return '\0';
	return *s->at;
}

static bool accept(struct gpf_scanner *s, char c)
{
	if (peek(s) != c)
		return false;
	s->at++;
	return true;
}

static int scan_number(struct gpf_scanner *s)
{
	int64_t n = 0;

	while (peek(s) >= '0' && peek(s) <= '9') {
		n = n * 10 + (*s->at++ - '0');
		if (n > INT_MAX)
			n = INT_MAX;
	}
	return (int)n;
}

/* "N$" */
static int scan_position(struct gpf_scanner *s)
{
	const char *start = s->at;
	int n = scan_number(s);

	if (n && accept(s, '$'))
		return n - 1;
	s->at = start;
	return GPF_NO_ARG;
}

static int scan_amount(struct gpf_scanner *s, int *arg)
{
	if (!accept(s, '*'))
		return scan_number(s);
	*arg = scan_position(s);
	if (*arg == GPF_NO_ARG)
		*arg = s->next_arg++;
	return 0;
}

static uint8_t scan_flags(struct gpf_scanner *s)
{
	static const char chars[] = GPF_FLAG_CHARS;
	const char *flag;
	uint8_t flags = 0;

	for (; peek(s) && (flag = strchr(chars, peek(s))); s->at++)
		flags |= 1u << (flag - chars);
	return flags;
}

static uint8_t scan_vector(struct gpf_scanner *s)
{
	const char *start = s->at;
	int n = (s->opencl || s->vulkan) && accept(s, 'v') ? scan_number(s) : 0;

	if (n == 2 || n == 3 || n == 4 || n == 8 || n == 16)
		return n;
	s->at = start;
	return 0;
}

static void scan_length(struct gpf_scanner *s, struct gpf_spec *spec)
{
	if (accept(s, 'h')) {
		if (accept(s, 'h'))
			spec->size = 1;
		else
			spec->size = s->opencl && accept(s, 'l') ? 4 : 2;
	} else if (peek(s) && strchr("lLqjzZt", peek(s))) {
		char c = *s->at++;

		spec->size = 8;
		spec->long_double = c == 'L' || c == 'q' || (c == 'l' && accept(s, 'l'));
	}
}

void gpf_spec_scan(struct gpf_scanner *s, struct gpf_spec *spec)
{
	int position = scan_position(s);

	*spec = (struct gpf_spec){
		.precision = -1,
		.arg = GPF_NO_ARG,
		.width_arg = GPF_NO_ARG,
		.precision_arg = GPF_NO_ARG,
	};
	spec->flags = scan_flags(s);
	spec->width = scan_amount(s, &spec->width_arg);
	if (accept(s, '.'))
		spec->precision = scan_amount(s, &spec->precision_arg);
	spec->vector = scan_vector(s);
	spec->spaced = s->vulkan;
	/* A common slip for %.2v3f. Refusing it would shift all later arguments. */
	if (s->vulkan && spec->vector && accept(s, '.'))
		spec->precision = scan_number(s);
	scan_length(s, spec);

	spec->conversion = peek(s);
	if (!spec->conversion)
		return;
	s->at++;
	/* Vulkan's %ul is hexadecimal. */
	if (s->vulkan && spec->conversion == 'u' && !spec->size && accept(s, 'l')) {
		spec->conversion = 'x';
		spec->size = 8;
	}
	if (strchr("diouxXbBfFeEgGaAcCsSpn", spec->conversion))
		spec->arg = position == GPF_NO_ARG ? s->next_arg++ : position;
}

const char *gpf_spec_next(struct gpf_scanner *s, struct gpf_spec *spec)
{
	const char *percent = memchr(s->at, '%', s->end - s->at);

	if (percent) {
		s->at = percent + 1;
		gpf_spec_scan(s, spec);
	}
	return percent;
}
