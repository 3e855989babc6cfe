// SPDX-License-Identifier: MIT
/* The formatter's CPU time per line beside snprintf's, which also checks every byte. */
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "base/util.h"
#include "call.h"
#include "random.h"

#define VALUES (3u << 15) /* too many for a branch predictor to learn */
#define BATCH 96u /* records of each size fill this many lines exactly */
#define ROUNDS 5
#define HEAD "thread %d step %d value"

union value {
	double real;
	long integer;
	const char *string;
};

static union value usual(void)
{
	return (union value){ .real = (float)ldexp(drand48() - 0.3, below(16)) };
}

static union value any_double(void)
{
	return (union value){ .real = ldexp(drand48() - 0.3, below(2000) - 1000) };
}

static union value large(void)
{
	return (union value){ .real = ldexp(drand48() - 0.3, below(120)) };
}

static union value diverged(void)
{
	return (union value){ .real = below(2) ? NAN : below(2) ? INFINITY : usual().real };
}

static union value small(void)
{
	return (union value){ .integer = below(2000) - 500 };
}

static union value any_integer(void)
{
	return (union value){ .integer = (long)random_bits() };
}

static union value letter(void)
{
	return (union value){ .integer = 'a' + below(26) };
}

static union value word(void)
{
	return (union value){ .string = &"attention_forward"[below(16)] };
}

static union value sentence(void)
{
	static char text[300];

	return (union value){ .string = (char *)memset(text, 'x', sizeof(text) - 1) + below(250) };
}

/* A line has a thread's number, a step, and @count values. */
static const struct row {
	const char *head, *conversion;
	uint8_t type;
	unsigned int count;
	union value (*make)(void);
	const char *note;
	const char *vector; /* stands for all of the conversions */
} rows[] = {
	{ HEAD, " %f", GPF_ARG_F32, 1, usual, "", NULL },
	{ HEAD, " %e", GPF_ARG_F32, 1, usual, "", NULL },
	{ HEAD, " %g", GPF_ARG_F32, 1, usual, "", NULL },
	{ "thread %6d step %03u value", " %10.3f", GPF_ARG_F32, 1, usual, "widths", NULL },
	{ "thread %#x step %08x value", " %.9g", GPF_ARG_F32, 1, usual, "after %x", NULL },
	{ "thread %d value", " %*f", GPF_ARG_F32, 1, usual, "", NULL },
	{ HEAD, " %a", GPF_ARG_F64, 1, usual, "", NULL },
	{ HEAD, " %#g", GPF_ARG_F64, 1, usual, "", NULL },
	{ HEAD, " %.15f", GPF_ARG_F64, 1, usual, "", NULL },
	{ HEAD, " %.20f", GPF_ARG_F64, 1, usual, "", NULL },
	{ HEAD, " %.17g", GPF_ARG_F64, 1, usual, "", NULL },
	{ HEAD, " %.20e", GPF_ARG_F64, 1, usual, "", NULL },
	{ HEAD, " %f", GPF_ARG_F32, 1, diverged, "nan and inf", NULL },
	{ HEAD, " %f", GPF_ARG_F64, 1, large, "up to 1e36", NULL },
	{ HEAD, " %f", GPF_ARG_F64, 1, any_double, "any double", NULL },
	{ HEAD, " %e", GPF_ARG_F64, 1, any_double, "any double", NULL },
	{ HEAD, " %.17g", GPF_ARG_F64, 1, any_double, "any double", NULL },
	{ HEAD, " %lu", GPF_ARG_U64, 1, any_integer, "64 bits", NULL },
	{ HEAD, " %016lx", GPF_ARG_U64, 1, any_integer, "64 bits", NULL },
	{ HEAD, " %hd", GPF_ARG_I32, 1, small, "", NULL },
	{ HEAD, " %o", GPF_ARG_I32, 1, small, "", NULL },
	{ HEAD, " %c", GPF_ARG_I32, 1, letter, "", NULL },
	{ HEAD, " %s", GPF_ARG_STR, 1, word, "a word", NULL },
	{ HEAD, " %-20s", GPF_ARG_STR, 1, word, "a word", NULL },
	{ HEAD, " %s", GPF_ARG_STR, 1, sentence, "to 300 bytes", NULL },
	{ HEAD, ",%f", GPF_ARG_F32, 4, usual, "as a vector", ",%v4hlf" },
	{ HEAD, ",%d", GPF_ARG_I32, 16, small, "as a vector", ",%v16hld" },
	{ HEAD, " %d", GPF_ARG_I32, 6, small, "", NULL },
	{ HEAD, " %d", GPF_ARG_I32, 62, small, "", NULL },
	{ HEAD, " %8.3f", GPF_ARG_F32, 6, usual, "", NULL },
	{ HEAD, " %8.3f", GPF_ARG_F32, 62, usual, "", NULL },
	{ HEAD, " %g", GPF_ARG_F32, 6, usual, "", NULL },
	{ HEAD, " %g", GPF_ARG_F32, 62, usual, "", NULL },
};

static union value values[VALUES + GPF_MAX_ARGS];
static int steps[VALUES];

static double cpu_ns(void)
{
	return (double)gpf_now(CLOCK_THREAD_CPUTIME_ID);
}

static size_t lines_of(const struct row *row)
{
	return VALUES / 3 / BATCH / (row->count / 3 + 1) * BATCH;
}

static const char *format_of(const struct row *row, bool vector)
{
	static char format[1024];
	char *at = stpcpy(format, row->head);

	for (unsigned int i = 0; i < (vector ? 1 : row->count); i++)
		at = stpcpy(at, vector ? row->vector : row->conversion);
	strcpy(at, "\n");
	return format;
}

#define TWO(m, i) v[i].m, v[(i) + 1].m
#define EIGHT(m, i) TWO(m, i), TWO(m, (i) + 2), TWO(m, (i) + 4), TWO(m, (i) + 6)
#define MANY(m, i) EIGHT(m, i), EIGHT(m, (i) + 8), EIGHT(m, (i) + 16), EIGHT(m, (i) + 24)
#define PRINT_WITH(...) snprintf(text, 2048, format, 4 * (int)line, steps[line], __VA_ARGS__)
#define PRINT(m)                                     \
	(row->count == 1 ? PRINT_WITH(v->m) :        \
	 row->count <= 8 ? PRINT_WITH(EIGHT(m, 0)) : \
			   PRINT_WITH(MANY(m, 0), MANY(m, 32)))

static double time_glibc(const struct row *row, char *text)
{
	const char *format = format_of(row, false);
	double start = cpu_ns();

	for (size_t line = 0; line < lines_of(row); line++) {
		const union value *v = &values[line * row->count];

		if (row->type == GPF_ARG_F32 || row->type == GPF_ARG_F64)
			text += PRINT(real);
		else
			text += PRINT(integer);
	}
	return (cpu_ns() - start) / (double)lines_of(row);
}

static void add_values(struct call *call, const struct row *row, size_t first)
{
	unsigned int width = row->vector ? row->count : 1, size = GPF_CELL_SIZE(row->type);
	uint8_t type = row->type | (width == 4 ? GPF_ARG_V4 : width == 16 ? GPF_ARG_V16 : 0);

	for (unsigned int arg = 0; arg < row->count; arg += width) {
		_Alignas(8) char cells[GPF_MAX_LANES * 16 * 8];

		for (size_t i = 0; i < (size_t)call->lanes * width; i++) {
			union value v = values[(first + i / width) * row->count + arg + i % width];

			if (row->type == GPF_ARG_F32)
				memcpy(&v, &(float){ (float)v.real }, sizeof(float));
			memcpy(cells + i * size, &v, size);
		}
		if (type == GPF_ARG_STR)
			call_add_strings(call, (const char *const *)cells, 0);
		else
			call_add(call, type, cells);
	}
}

/* Lays out the row's records end to end, each after its size. Returns their compiled format. */
static struct gpf_format *make_records(const struct row *row, unsigned int lanes,
				       struct gpf_text *records)
{
	const char *format = format_of(row, row->vector);
	struct gpf_format *program = NULL;

	for (size_t first = 0; first < lines_of(row); first += lanes) {
		struct call call = { .lanes = lanes };
		int threads[GPF_MAX_LANES];
		struct gpf_text body;

		for (unsigned int i = 0; i < lanes; i++)
			threads[i] = 4 * (int)(first + i);
		call_add(&call, GPF_ARG_I32, threads);
		call_add(&call, GPF_ARG_I32, steps + first);
		add_values(&call, row, first);
		body = call_body(&call);
		program = program ?:
				    gpf_format_compile(format, strlen(format), call.types, call.nargs,
						       GPF_SITE_OPENCL);
		if (!program || gpf_text_append(records, &body.length, sizeof(size_t)) ||
		    gpf_text_append(records, body.data, body.length))
			errx(1, "out of memory");
		free(body.data);
		call_free(&call);
	}
	return program;
}

static double time_ours(const struct gpf_format *program, const struct gpf_text *records,
			unsigned int lanes, const char *expected)
{
	const char *at = records->data, *end = at + records->length;
	static struct gpf_text out;
	uint32_t ends[GPF_MAX_LANES];
	double spent = 0;

	while (at < end) {
		spent -= cpu_ns();
		/* As much as a reader formats between writes. */
		for (out.length = 0; at < end && out.length < 256u << 10;) {
			size_t size;

			memcpy(&size, at, sizeof(size));
			if (gpf_format_run(program, at + sizeof(size), size, lanes, &out, ends))
				errx(1, "a record was refused");
			at += sizeof(size) + size;
		}
		spent += cpu_ns();
		if (memcmp(out.data, expected, out.length) != 0)
			errx(1, "the text differs from glibc's");
		expected += out.length;
	}
	if (*expected)
		errx(1, "the text is short");
	return spent;
}

static void measure(const struct row *row)
{
	static const unsigned int lanes[] = { 32, 3, 1 };
	static char expected[VALUES * 128];
	double glibc = INFINITY;

	for (size_t i = 0; i < GPF_ARRAY_SIZE(values); i++)
		values[i] = row->make();
	for (int round = 0; round < ROUNDS; round++)
		glibc = fmin(glibc, time_glibc(row, expected));
	printf("%2u of %-7s %-13s %8.0f", row->count, row->conversion + 1, row->note, glibc);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(lanes); i++) {
		struct gpf_text records = {};
		struct gpf_format *program = make_records(row, lanes[i], &records);
		double ours = INFINITY;

		for (int round = 0; round < ROUNDS; round++)
			ours = fmin(ours, time_ours(program, &records, lanes[i], expected));
		ours /= (double)lines_of(row);
		printf(" %8.1f %5.1fx", ours, glibc / ours);
		gpf_format_free(program);
		free(records.data);
	}
	putchar('\n');
}

/* Lone calls that take turns among @count formats, each of which comes with its call. */
static void measure_made(unsigned int count)
{
	static const uint8_t types[] = { GPF_ARG_I32, GPF_ARG_I32, GPF_ARG_F64 };
	static char formats[VALUES][48], expected[VALUES * 64];
	double glibc = INFINITY, ours = INFINITY;
	struct gpf_text out = {};

	for (size_t i = 0; i < VALUES; i++) {
		snprintf(formats[i], sizeof(*formats), "%zu %s %%f\n", i, HEAD);
		values[i] = usual();
	}
	for (int round = 0; round < ROUNDS; round++) {
		struct gpf_format_cache cache = {};
		double start = cpu_ns();
		char *end = expected;

		for (unsigned int i = 0; i < VALUES; i++)
			end += snprintf(end, 64, formats[i % count], i, steps[i], values[i].real);
		glibc = fmin(glibc, (cpu_ns() - start) / VALUES);
		start = cpu_ns();
		out.length = 0;
		for (unsigned int i = 0, length; i < VALUES; i++) {
			const union value body[] = { { .integer = i },
						     { .integer = steps[i] },
						     values[i] };
			const char *text = formats[i % count];
			const struct gpf_format *format =
				gpf_format_find(&cache, text, strlen(text), types, 3, 0);

			if (!format || gpf_format_run(format, body, sizeof(body), 1, &out, &length))
				errx(1, "a record was refused");
		}
		ours = fmin(ours, (cpu_ns() - start) / VALUES);
		if (out.length != (size_t)(end - expected) ||
		    memcmp(out.data, expected, out.length) != 0)
			errx(1, "the text differs from glibc's");
		gpf_format_cache_free(&cache);
	}
	printf("%5u formats made at run time %5.0f %40.1f %5.1fx\n", count, glibc, ours,
	       glibc / ours);
	free(out.data);
}

int main(void)
{
	for (size_t i = 0; i < VALUES; i++)
		steps[i] = below(30);
	printf("ns a line of \"%s\" and some values, best of %d\n", HEAD, ROUNDS);
	printf("%36s %15s %15s %15s\n", "snprintf", "32 lanes", "3 lanes", "1 lane");
	for (size_t i = 0; i < GPF_ARRAY_SIZE(rows); i++)
		measure(&rows[i]);
	for (unsigned int count = 1; count <= 10000; count *= 10)
		measure_made(count);
	return 0;
}
