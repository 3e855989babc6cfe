// SPDX-License-Identifier: GPL-2.0
/* The formatter against glibc, on seeded random calls. GPF_SEED picks other calls. */
#include <stdio.h>

#include <kselftest_harness.h>

#include "call.h"
#include "random.h"

#define PICK(array) (array)[below(ARRAY_SIZE(array))]

/* A call being built, and glibc's text for each of its lanes. */
struct trial {
	struct call call;
	char format[1024];
	struct gpf_text expected[GPF_MAX_LANES];
};

/* One conversion, less its length modifier and letter. */
struct head {
	char text[48];
	int stars;
	int amounts[2][GPF_MAX_LANES];
};

/* ASan's own reading of formats does not know all that glibc does. */
const char *__asan_default_options(void)
{
	return "check_printf=0";
}

__attribute__((constructor)) static void seed(void)
{
	srand48(strtol(getenv("GPF_SEED") ?: "1", NULL, 0));
}

static void expect(struct trial *t, unsigned int lane, const char *format, ...)
{
	static char text[8192];
	va_list ap;
	int n;

	va_start(ap, format);
	n = vsnprintf(text, sizeof(text), format, ap);
	va_end(ap);
	if (n < 0 || n >= (int)sizeof(text) || gpf_text_append(&t->expected[lane], text, n))
		abort();
}

#define EXPECT_VALUE(t, lane, h, spec, value)                                                 \
	((h)->stars == 2 ?                                                                    \
		 expect(t, lane, spec, (h)->amounts[0][lane], (h)->amounts[1][lane], value) : \
	 (h)->stars ? expect(t, lane, spec, (h)->amounts[0][lane], value) :                   \
		      expect(t, lane, spec, value))

static void add_amount(struct trial *t, struct head *h, bool stars, int usual)
{
	if (stars && !below(4)) {
		for (unsigned int i = 0; i < t->call.lanes; i++)
			h->amounts[h->stars][i] = below(2 * usual) - usual / 2;
		call_add(&t->call, GPF_ARG_I32, h->amounts[h->stars++]);
		strcat(h->text, "*");
	} else {
		sprintf(strchr(h->text, 0), "%.0d", below(below(100) ? usual : 1500));
	}
}

/* Half are bare or nearly so, since those have paths of their own. */
static void start_spec(struct trial *t, struct head *h, bool stars)
{
	bool bare = below(2);

	strcpy(h->text, "%");
	h->stars = 0;
	for (int i = 1; !bare && i < 8 && below(2); i++)
		strcat(h->text, (char[]){ "-+ #00'"[below(7)], 0 });
	if (!bare && below(4))
		add_amount(t, h, stars, 36);
	if (!below(3)) {
		strcat(h->text, ".");
		add_amount(t, h, stars, 22);
	}
}

static const char *end_spec(struct trial *t, struct head *h, const char *length,
			    const char *letters)
{
	strcat(h->text, length);
	strcat(h->text, (char[]){ letters[below(strlen(letters))], 0 });
	strcat(t->format, h->text);
	return h->text;
}

static void add_integer(struct trial *t, struct head *h)
{
	static const char *const lengths[] = { "", "", "", "", "", "hh", "h", "l", "ll", "z", "j" };
	const char *length = PICK(lengths), *spec = end_spec(t, h, length, "dddiuuxxXobB");
	uint8_t kind = below(2) ? below(8) : PICK(((uint8_t[]){ GPF_ARG_I32, GPF_ARG_U64 }));
	unsigned int size = GPF_CELL_SIZE(kind), unused = 64 - 8 * size;
	/* Lanes that are all small may take a path of their own. */
	uint64_t mask = below(2) ? UINT64_MAX : UINT64_MAX >> below(64);
	char cells[GPF_MAX_LANES * 8];

	for (unsigned int i = 0; i < t->call.lanes; i++) {
		uint64_t v = (random_integer() & mask) << unused;

		v = kind <= GPF_ARG_I64 ? (uint64_t)((int64_t)v >> unused) : v >> unused;
		memcpy(cells + (size_t)i * size, &v, size);
		if (*length && *length != 'h')
			EXPECT_VALUE(t, i, h, spec, v);
		else
			EXPECT_VALUE(t, i, h, spec, (int)v);
	}
	call_add(&t->call, kind, cells);
}

static void add_float(struct trial *t, struct head *h)
{
	bool extended = !below(16), narrow = below(2), tame = below(2);
	const char *spec = end_spec(t, h, extended ? "L" : below(8) ? "" : "l", "ffffFeeEggGaA");
	double doubles[GPF_MAX_LANES];
	float floats[GPF_MAX_LANES];

	for (unsigned int i = 0; i < t->call.lanes; i++) {
		do
			doubles[i] = random_double();
		while (tame && !(fabs(doubles[i]) < 1e7));
		floats[i] = (float)doubles[i];
		if (narrow)
			doubles[i] = floats[i];
		if (extended)
			EXPECT_VALUE(t, i, h, spec, (long double)doubles[i]);
		else
			EXPECT_VALUE(t, i, h, spec, doubles[i]);
	}
	call_add(&t->call, narrow ? GPF_ARG_F32 : GPF_ARG_F64, narrow ? (void *)floats : doubles);
}

static const char *random_text(void)
{
	static const char text[] =
		"The quick brown fox, \xc2\xb5s \\n \t jumps over\nthe lazy dog, "
		"and goes on for longer than any block that is copied whole\n";

	return text + sizeof(text) - 1 - below(below(4) ? 10 : sizeof(text));
}

static void add_string(struct trial *t, struct head *h)
{
	const char *spec = end_spec(t, h, "", "s"), *strings[GPF_MAX_LANES];

	for (unsigned int i = 0; i < t->call.lanes; i++) {
		strings[i] = below(8) ? random_text() : NULL;
		EXPECT_VALUE(t, i, h, spec, strings[i]);
	}
	call_add_strings(&t->call, strings, 0);
}

static void add_character(struct trial *t, struct head *h)
{
	const char *spec = end_spec(t, h, "", "c");
	int cells[GPF_MAX_LANES];

	for (unsigned int i = 0; i < t->call.lanes; i++) {
		cells[i] = (int)random_integer();
		EXPECT_VALUE(t, i, h, spec, cells[i]);
	}
	call_add(&t->call, GPF_ARG_I32, cells);
}

static void add_pointer(struct trial *t, struct head *h)
{
	const char *spec = end_spec(t, h, "", "p");
	uint64_t cells[GPF_MAX_LANES];

	for (unsigned int i = 0; i < t->call.lanes; i++) {
		cells[i] = random_integer();
		EXPECT_VALUE(t, i, h, spec, cells[i]);
	}
	call_add(&t->call, GPF_ARG_PTR, cells);
}

static void add_literal(struct trial *t, const char *text)
{
	strcat(t->format, text);
	for (unsigned int i = 0; i < t->call.lanes; i++)
		expect(t, i, text);
}

static void add_anything(struct trial *t, struct head *h)
{
	static void (*const adders[])(struct trial *, struct head *) = {
		add_integer, add_integer, add_integer,	 add_float,
		add_float,   add_string,  add_character, add_pointer,
	};

	PICK(adders)(t, h);
}

static bool agrees(struct trial *t)
{
	const char *text = call_render(&t->call, t->format);
	uint32_t start = 0;
	bool same = true;

	for (unsigned int i = 0; i < t->call.lanes; start = t->call.ends[i++]) {
		struct gpf_text *want = &t->expected[i];
		size_t length = t->call.ends[i] - start;

		if (length != want->length ||
		    (length && memcmp(text + start, want->data, length))) {
			printf("# [%s], lane %u\n# glibc [%.*s]\n# ours  [%.*s]\n", t->format, i,
			       (int)want->length, want->data, (int)length, text + start);
			same = false;
		}
		free(want->data);
	}
	call_free(&t->call);
	return same;
}

static bool calls_agree(void (*add)(struct trial *, struct head *), int count)
{
	static const unsigned int lanes[] = { 1, 1, 1, 2, 7, 8, 9, 17, 31, 32, 64 };

	while (count--) {
		struct trial t = { .call.lanes = PICK(lanes) };
		struct head h;

		for (int n = 1 + below(4); n; n--) {
			add_literal(&t, random_text());
			start_spec(&t, &h, !below(2));
			add(&t, &h);
		}
		add_literal(&t, random_text());
		if (!agrees(&t))
			return false;
	}
	return true;
}

TEST(integers_match)
{
	ASSERT_TRUE(calls_agree(add_integer, 15000));
}

TEST(floats_match)
{
	ASSERT_TRUE(calls_agree(add_float, 25000));
}

TEST(mixed_calls_match)
{
	ASSERT_TRUE(calls_agree(add_anything, 20000));
}

/* Rows too wide for one sheet of columns.c, and those just within it. */
TEST(wide_rows_match)
{
	for (int n = 0; n < 150; n++) {
		struct trial t = { .call.lanes = 1 + below(GPF_MAX_LANES) };
		struct head h;

		for (int args = 15 + below(GPF_MAX_ARGS - 14); args; args--) {
			add_literal(&t, "|");
			start_spec(&t, &h, false);
			add_anything(&t, &h);
		}
		ASSERT_TRUE(agrees(&t));
	}
}

static void add_vector(struct trial *t, struct head *h)
{
	static const char *const lengths[] = { "hh", "h", "hl", "l" };
	static const char *const scalar_lengths[] = { "hh", "h", "", "l" };
	uint8_t shape = GPF_ARG_V2 * (1 + below(5)), log_size = below(4);
	bool real = log_size >= 2 && below(2);
	char letter = real ? "fega"[below(4)] : "duxo"[below(4)], spec[64];
	unsigned int width = GPF_ARG_WIDTH(shape), size = 1u << log_size;
	char cells[GPF_MAX_LANES * 16 * 8];

	sprintf(strchr(t->format, 0), "%sv%u%s%c", h->text, width, lengths[log_size], letter);
	sprintf(spec, ",%s%s%c", h->text, scalar_lengths[log_size], letter);
	for (size_t i = 0; i < (size_t)t->call.lanes * width; i++) {
		double v = size == 4 ? (float)random_double() : random_double();
		uint64_t n = random_integer();

		if (real)
			memcpy(&n, size == 4 ? (void *)&(float){ (float)v } : &v, size);
		memcpy(cells + i * size, &n, size);
		if (real)
			expect(t, i / width, spec + !(i % width), v);
		else
			expect(t, i / width, spec + !(i % width), n);
	}
	t->call.flags = GPF_SITE_OPENCL;
	call_add(&t->call, shape | (real ? GPF_ARG_F32 + (size == 8) : GPF_ARG_U8 + log_size),
		 cells);
}

TEST(vectors_match)
{
	for (int n = 0; n < 2000; n++) {
		struct trial t = { .call.lanes = 1 + below(below(4) ? 5 : GPF_MAX_LANES) };
		struct head h;

		do
			start_spec(&t, &h, false);
		while (strlen(h.text) > 8 ||
		       strspn(h.text + strcspn(h.text, "123456789"), "0123456789.") > 5);
		add_vector(&t, &h);
		ASSERT_TRUE(agrees(&t));
	}
}

/* Each entry of the tables of powers, and each length of a whole part and a fraction. */
TEST(every_exponent_matches)
{
	for (int exponent = -1074; exponent < 1024; exponent++) {
		struct trial t = { .call.lanes = 4 };
		int digits = below(19), places = below(4) ? below(400) : below(1200);
		double cells[] = { ldexp(1, exponent), ldexp(1 + drand48(), exponent),
				   nextafter(ldexp(1, exponent), 0),
				   pow(10, trunc(exponent * 0.3)) };

		sprintf(t.format, "%%1$.%de %%1$.17e %%1$.%df %%1$.%dg %%1$#.%dg %%1$.%da", digits,
			places, places, digits, digits);
		for (unsigned int i = 0; i < t.call.lanes; i++)
			expect(&t, i, t.format, cells[i]);
		call_add(&t.call, GPF_ARG_F64, cells);
		ASSERT_TRUE(agrees(&t));
	}
}

TEST(percent_signs_and_unknown_conversions_match)
{
	for (int n = 0; n < 3000; n++) {
		struct trial t = { .call.lanes = 1 };
		struct head h;

		start_spec(&t, &h, false);
		expect(&t, 0, end_spec(&t, &h, below(4) ? "" : "l", "%%\n,)!ykv\xc2"));
		ASSERT_TRUE(agrees(&t));
	}
}

TEST(positional_arguments_match)
{
	static const char *const formats[] = {
		"%4$s %3$f %2$d %1$d",
		"%3$*1$.*2$e|%4$-*1$s|%1$x %1$d",
		"%2$d%%%1$05d %3$g %4$.1s",
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct trial t = { .call.lanes = 1 };

		call_add(&t.call, GPF_ARG_I32, &(int){ 14 });
		call_add(&t.call, GPF_ARG_I32, &(int){ 3 });
		call_add(&t.call, GPF_ARG_F64, &(double){ 2.71828 });
		call_add_strings(&t.call, (const char *[]){ "warp" }, 0);
		strcpy(t.format, formats[i]);
		expect(&t, 0, t.format, 14, 3, 2.71828, "warp");
		ASSERT_TRUE(agrees(&t));
	}
}

TEST(every_half_matches)
{
	for (unsigned int first = 0; first < 1u << 16; first += GPF_MAX_LANES) {
		struct trial t = { .call.lanes = GPF_MAX_LANES, .format = "%1$f %1$a %1$g" };
		uint16_t cells[GPF_MAX_LANES];

		for (unsigned int i = 0; i < GPF_MAX_LANES; i++) {
			_Float16 half;

			cells[i] = first + i;
			memcpy(&half, &cells[i], sizeof(half));
			expect(&t, i, t.format, (double)half);
		}
		call_add(&t.call, GPF_ARG_F16, cells);
		ASSERT_TRUE(agrees(&t));
	}
}

TEST_HARNESS_MAIN
