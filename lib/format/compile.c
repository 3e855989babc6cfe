// SPDX-License-Identifier: MIT
/*
 * Compiles a format for one list of types. Types never change between calls,
 * so every mismatch is found here and becomes part of a literal.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "program.h"

#define EXCESS_MARKER GPF_MARKER("more than 64 arguments")
_Static_assert(GPF_MAX_ARGS == 64, "the marker names the limit");

struct compiler {
	struct gpf_format *format;
	const uint8_t *types; /* as they were given */
	struct gpf_text steps;
	struct gpf_text pool;
	size_t literal; /* where the next step's literal starts in the pool */
	bool vulkan; /* the grammar is that of Khronos' validation layer */
	bool excess; /* the call had too many arguments */
	bool excess_shown;
	bool failed;
};

static void add_text(struct compiler *c, const char *text, size_t length)
{
	c->failed |= gpf_text_append(&c->pool, text, length) < 0;
}

__attribute__((format(printf, 2, 3))) static void add_printf(struct compiler *c, const char *fmt,
							     ...)
{
	char text[128];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	add_text(c, text, strlen(text));
}

static void add_step(struct compiler *c, struct gpf_step *step)
{
	step->literal = c->literal;
	step->literal_length = c->pool.length - c->literal;
	c->literal = c->pool.length;
	c->failed |= gpf_text_append(&c->steps, step, sizeof(*step)) < 0;
}

/* glibc repeats what it does not know, tidied: this is what makes "100%\n" work. */
static void add_unknown(struct compiler *c, const struct gpf_spec *spec)
{
	unsigned int flags = spec->flags;

	if (flags & GPF_FLAG_PLUS)
		flags &= ~GPF_FLAG_SPACE;
	if (flags & GPF_FLAG_LEFT)
		flags &= ~GPF_FLAG_ZERO;

	add_text(c, "%", 1);
	for (; flags; flags &= flags - 1)
		add_text(c, &GPF_FLAG_CHARS[__builtin_ctz(flags)], 1);
	if (spec->width)
		add_printf(c, "%d", spec->width);
	if (spec->precision >= 0)
		add_printf(c, ".%d", spec->precision);
	add_text(c, &spec->conversion, 1);
}

/* NULL if no conversion can show the type. */
static const char *kind_name(uint8_t type)
{
	unsigned int kind = GPF_ARG_KIND(type);

	if (type == GPF_ARG_PTR)
		return "pointer";
	if (type == GPF_ARG_STR)
		return "string";
	if (GPF_ARG_WIDTH(type) > 16)
		return NULL;
	if (kind <= GPF_ARG_U64)
		return "integer";
	return gpf_kind_is_float(kind) ? "float" : NULL;
}

static bool accepts(char conversion, unsigned int kind)
{
	if (gpf_conversion_is_float(conversion))
		return gpf_kind_is_float(kind);
	/* Whether a pointer is null, as %s needs it to be, shows only at run time. */
	if (conversion == 's')
		return kind == GPF_ARG_STR || kind == GPF_ARG_PTR;
	return kind <= GPF_ARG_U64 || kind == GPF_ARG_PTR;
}

static bool fits(const struct compiler *c, uint8_t type, char conversion, unsigned int vector)
{
	unsigned int kind = GPF_ARG_KIND(type), width = GPF_ARG_WIDTH(type);

	if (!c->vulkan || conversion == '*')
		return width == (vector ?: 1) && accepts(conversion, kind);
	/* %v2f shows the start of a longer vector. */
	return (vector ? width >= vector : width == 1) &&
	       accepts(conversion, gpf_kind_under(conversion, kind));
}

/* The bytes that an argument had before a shader widened it; 0 if it did not. */
static unsigned int first_size(const struct compiler *c, unsigned int arg)
{
	unsigned int kind = c->vulkan ? GPF_ARG_KIND(c->types[arg]) : GPF_ARG_OTHER;

	return kind == GPF_ARG_WAS_I8 ? 1 : kind == GPF_ARG_WAS_I16 ? 2 : 0;
}

/* Can argument @arg serve @conversion? If not, adds the marker that says why. */
static bool check_arg(struct compiler *c, int arg, char conversion, unsigned int vector)
{
	char name[16];
	const char *kind;
	uint8_t type;

	if (arg == GPF_NO_ARG)
		return true;
	if ((unsigned int)arg >= c->format->nargs && c->excess) {
		add_printf(c, EXCESS_MARKER);
		c->excess_shown = true;
		return false;
	}

	type = (unsigned int)arg < c->format->nargs ? c->format->types[arg] : GPF_ARG_OTHER;
	kind = kind_name(type);
	if (kind && fits(c, type, conversion, vector))
		return true;

	snprintf(name, sizeof(name), "%%%s%.0u%c", vector ? "v" : "", vector, conversion);
	if ((unsigned int)arg >= c->format->nargs)
		add_printf(c, GPF_MARKER("%s has no argument"), name);
	else if (!kind)
		add_printf(c, GPF_MARKER("%s given an unprintable type"), name);
	else if (GPF_ARG_WIDTH(type) > 1)
		add_printf(c, GPF_MARKER("%s given a vector of %u %ss"), name, GPF_ARG_WIDTH(type),
			   kind);
	else
		add_printf(c, GPF_MARKER("%s given %s %s"), name, *kind == 'i' ? "an" : "a", kind);
	return false;
}

/* Settles the defaults, so that running needs to know none of them. */
static void add_conversion(struct compiler *c, const struct gpf_spec *given)
{
	struct gpf_step step = { .op = GPF_OP_GENERAL, .spec = *given };
	struct gpf_spec *spec = &step.spec;
	uint8_t type = c->format->types[spec->arg];

	spec->flags &= ~(GPF_FLAG_GROUP | GPF_FLAG_I18N);
	if (spec->conversion == 'C')
		spec->conversion = 'c';
	if (spec->conversion == 'p' || given->conversion == 'C')
		spec->size = 8;
	if (!spec->size && strchr("ouxX", spec->conversion))
		spec->size = first_size(c, spec->arg);
	if (!spec->size)
		spec->size = spec->vector ? GPF_CELL_SIZE(GPF_ARG_KIND(type)) : 4;
	if (spec->precision < 0 && strchr("eEfFgG", spec->conversion))
		spec->precision = 6;

	gpf_quick_plan(&step, type);
	add_step(c, &step);
}

static void compile_spec(struct compiler *c, struct gpf_scanner *scanner)
{
	const char *start = scanner->at - 1;
	struct gpf_spec spec;

	gpf_spec_scan(scanner, &spec);
	if (!spec.conversion)
		add_text(c, start, scanner->at - start);
	else if (spec.conversion == '%')
		add_text(c, "%", 1);
	else if (spec.conversion == 'n' || spec.conversion == 'm')
		add_printf(c, GPF_MARKER("%%%c is refused"), spec.conversion);
	else if (spec.conversion == 'S' || (spec.conversion == 's' && spec.size == 8))
		add_printf(c, GPF_MARKER("%%ls is refused"));
	else if (spec.arg == GPF_NO_ARG)
		add_unknown(c, &spec);
	else if (check_arg(c, spec.width_arg, '*', 0) && check_arg(c, spec.precision_arg, '*', 0) &&
		 check_arg(c, spec.arg, spec.conversion, spec.vector))
		add_conversion(c, &spec);
}

static void compile_text(struct compiler *c, struct gpf_scanner *scanner)
{
	/* Markers are longer than what they replace; nothing past the limit is ever shown. */
	while (scanner->at < scanner->end && c->pool.length <= GPF_MAX_TEXT) {
		const char *percent = memchr(scanner->at, '%', scanner->end - scanner->at);

		add_text(c, scanner->at, (percent ?: scanner->end) - scanner->at);
		if (!percent)
			break;
		scanner->at = percent + 1;
		compile_spec(c, scanner);
	}
}

/* Marks the limits that the writer met, ahead of the final newline. */
static void compile_end(struct compiler *c, uint32_t flags)
{
	static const char padding[GPF_LITERAL_BLOCK];
	struct gpf_step end = { .op = GPF_OP_END };
	bool newline = c->pool.length > c->literal && c->pool.data[c->pool.length - 1] == '\n';

	c->pool.length -= newline;
	if (c->excess && !c->excess_shown)
		add_printf(c, EXCESS_MARKER);
	if (flags & GPF_SITE_CUT)
		add_printf(c, GPF_MARKER("format cut"));
	add_text(c, "\n", newline || c->vulkan);
	add_step(c, &end);
	add_text(c, padding, sizeof(padding));
}

struct gpf_format *gpf_format_compile(const char *text, size_t length, const uint8_t *types,
				      unsigned int nargs, uint32_t flags)
{
	struct gpf_format *format = calloc(1, sizeof(*format));
	struct compiler c = {
		.format = format,
		.types = types,
		.vulkan = GPF_SITE_STAGE(flags),
		.excess = flags & GPF_SITE_EXCESS || nargs > GPF_MAX_ARGS,
	};

	if (!format)
		return NULL;
	format->nargs = nargs < GPF_MAX_ARGS ? nargs : GPF_MAX_ARGS;
	for (unsigned int i = 0; i < format->nargs; i++) {
		format->types[i] = first_size(&c, i) ?
					   types[i] - GPF_ARG_KIND(types[i]) + GPF_ARG_I32 :
					   types[i];
		format->cell_sizes[i] = GPF_CELL_SIZE(types[i]);
	}
	gpf_find_columns(format, 1, format->lone_columns);

	/* Most formats then need no more. */
	gpf_text_reserve(&c.pool, 2 * gpf_clamp(length, 0, GPF_MAX_TEXT) + GPF_LITERAL_BLOCK);
	gpf_text_reserve(&c.steps, (format->nargs + 1) * sizeof(struct gpf_step));
	if (length && *text) {
		struct gpf_scanner scanner = {
			.at = text,
			.end = text + strnlen(text, length),
			.opencl = flags & GPF_SITE_OPENCL,
			.vulkan = c.vulkan,
		};

		format->ends_line = scanner.end[-1] == '\n';
		format->source_length = gpf_clamp(scanner.end - text, 0, GPF_MAX_TEXT);
		compile_text(&c, &scanner);
	}
	format->adds_newline = c.vulkan && !format->ends_line;
	format->ends_line |= c.vulkan;
	compile_end(&c, flags);
	format->source = c.pool.length;
	if (format->source_length)
		add_text(&c, text, format->source_length);

	format->steps = (struct gpf_step *)c.steps.data;
	format->pool = c.pool.data;
	format->conversions = c.steps.length / sizeof(struct gpf_step) - 1;
	format->literal_length = c.literal;
	if (c.failed) {
		gpf_format_free(format);
		return NULL;
	}
	return format;
}

bool gpf_format_adds_newline(const struct gpf_format *format)
{
	return format->adds_newline;
}

void gpf_format_free(struct gpf_format *format)
{
	if (!format)
		return;
	free(format->steps);
	free(format->pool);
	free(format);
}
