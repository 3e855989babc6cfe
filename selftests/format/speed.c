// SPDX-License-Identifier: MIT
/* The formatter's CPU time per line beside snprintf's, which also checks every byte. */
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "format/format.h"
#include "random.h"

#define LINES (1u << 18)
#define BATCH 4096u /* lines between writes, in a reader */
#define ROUNDS 7

/* Each format takes a thread's number, a step and a value. */
static const char *const formats[] = {
	"thread %d step %d value %f\n",	     "thread %d step %d value %e\n",
	"thread %d step %d value %g\n",	     "thread %6d step %03u value %10.3f\n",
	"thread %#x step %08x value %.9g\n",
};

static struct line {
	int thread, step;
	float value;
} lines[LINES];

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* A warp sends a float, and a host thread a double. Returns the body's size. */
static size_t fill_body(char *body, const struct line *line, size_t lanes)
{
	size_t column = GPF_COLUMN_SIZE(GPF_ARG_I32, lanes);

	for (size_t i = 0; i < lanes; i++) {
		memcpy(body + 4 * i, &line[i].thread, 4);
		memcpy(body + column + 4 * i, &line[i].step, 4);
		memcpy(body + 2 * column + 4 * i, &line[i].value, 4);
	}
	if (lanes == 1)
		memcpy(body + 2 * column, &(double){ line->value }, 8);
	return 3 * column;
}

static double time_glibc(const char *format, char *text)
{
	double start = cpu_ns();

	for (const struct line *line = lines; line < lines + LINES; line++)
		text += snprintf(text, 128, format, line->thread, line->step, line->value);
	return (cpu_ns() - start) / LINES;
}

static double time_ours(const char *format, unsigned int lanes, const char *expected)
{
	const uint8_t types[] = { GPF_ARG_I32, GPF_ARG_I32, lanes > 1 ? GPF_ARG_F32 : GPF_ARG_F64 };
	struct gpf_format *program = gpf_format_compile(format, strlen(format), types, 3, 0);
	static char bodies[BATCH * 24];
	static struct gpf_text out;
	uint32_t ends[GPF_MAX_LANES];
	double spent = 0;

	if (!program)
		errx(1, "out of memory");
	for (size_t first = 0; first < LINES; first += BATCH) {
		size_t size = 0;

		for (size_t i = 0; i < BATCH / lanes; i++)
			size = fill_body(bodies + i * size, lines + first + i * lanes, lanes);
		out.length = 0;
		spent -= cpu_ns();
		for (size_t i = 0; i < BATCH / lanes; i++)
			if (gpf_format_run(program, bodies + i * size, size, lanes, &out, ends))
				errx(1, "a record was refused");
		spent += cpu_ns();
		if (memcmp(out.data, expected, out.length) != 0)
			errx(1, "the text differs from glibc's");
		expected += out.length;
	}
	if (*expected)
		errx(1, "the text is short");
	gpf_format_free(program);
	return spent / LINES;
}

int main(void)
{
	static char expected[LINES * 64];

	for (int i = 0; i < (int)LINES; i++)
		lines[i] = (struct line){ 4 * i, below(200),
					  (float)ldexp(drand48() - 0.3, below(16)) };

	printf("%-38s %9s %9s %9s\n", "ns a line, best of 7", "32 lanes", "1 lane", "snprintf");
	for (size_t i = 0; i < sizeof(formats) / sizeof(*formats); i++) {
		double glibc = INFINITY, warp = INFINITY, host = INFINITY;

		for (int round = 0; round < ROUNDS; round++) {
			glibc = fmin(glibc, time_glibc(formats[i], expected));
			warp = fmin(warp, time_ours(formats[i], 32, expected));
			host = fmin(host, time_ours(formats[i], 1, expected));
		}
		printf("%-38.*s %9.1f %9.1f %9.1f\n", (int)strlen(formats[i]) - 1, formats[i], warp,
		       host, glibc);
	}
	return 0;
}
