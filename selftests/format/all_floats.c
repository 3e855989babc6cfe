// SPDX-License-Identifier: MIT
/* Compares %f of all 2^32 floats with glibc's, as a warp's record and as single calls. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "format/format.h"

#define LANES 64

static void check(const struct gpf_format *format, const uint32_t *cells, unsigned int lanes,
		  char (*expected)[64])
{
	static struct gpf_text out;
	uint32_t ends[LANES], start = 0;

	out.length = 0;
	if (gpf_format_run(format, cells, GPF_COLUMN_SIZE(GPF_ARG_F32, lanes), lanes, &out, ends))
		errx(1, "a record was refused");
	for (unsigned int i = 0; i < lanes; start = ends[i++]) {
		const char *want = expected[i] + !(cells[i] >> 31);
		size_t length = ends[i] - start;

		if (length != strlen(want) || memcmp(out.data + start, want, length) != 0)
			errx(1, "%#x in %u lanes: %.*s, not %s", cells[i], lanes, (int)length,
			     out.data + start, want);
	}
}

int main(void)
{
	struct gpf_format *format = gpf_format_compile("%f", 2, &(uint8_t){ GPF_ARG_F32 }, 1, 0);
	uint32_t cells[LANES + 1] = {};
	char expected[LANES][64];
	unsigned long checked = 0;

	if (!format)
		errx(1, "out of memory");
	for (uint64_t first = 1u << 31; first < 1ull << 32; first += LANES) {
		/* A positive float's text is the negative one's, less the sign. */
		for (unsigned int i = 0; i < LANES; i++) {
			float value;

			cells[i] = first + i;
			memcpy(&value, &cells[i], sizeof(value));
			snprintf(expected[i], sizeof(expected[i]), "%f", value);
		}
		for (int sign = 0; sign < 2; sign++, checked += LANES) {
			check(format, cells, LANES, expected);
			for (unsigned int i = 0; i < LANES; i++) {
				check(format, cells + i, 1, expected + i);
				cells[i] ^= 1u << 31;
			}
		}
		if (!(checked % (1u << 28)))
			fprintf(stderr, "%lu of 16 parts done\n", checked >> 28);
	}
	printf("%lu floats match glibc\n", checked);
	gpf_format_free(format);
	return 0;
}
