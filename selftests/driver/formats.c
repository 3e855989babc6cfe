// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module's quick formatter must agree with the running kernel's vsnprintf(). */
#include "../../kmod/format.c"

#include "test.h"

#define ROOM 128

/* In buffers of several sizes, so that each conversion also meets the end. */
static __printf(1, 2) int compare(const char *format, ...)
{
	static const size_t sizes[] = { ROOM, 50, 36, 35, 34, 10, 1 };
	char ours[ROOM + 1], theirs[ROOM];
	size_t size, length, expected;
	va_list args;
	int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		size = sizes[i];
		memset(ours, '?', sizeof(ours));
		va_start(args, format);
		length = gpf_format(ours, size, format, &args);
		va_end(args);
		va_start(args, format);
		expected = vsnprintf(theirs, size, format, args);
		va_end(args);
		if (length != expected || memcmp(ours, theirs, min(length, size - 1)) ||
		    ours[size] != '?') {
			pr_err("\"%s\" in %zu bytes gave \"%.*s\", and not \"%s\"\n", format, size,
			       (int)min(length, size), ours, theirs);
			return -EBADMSG;
		}
	}
	return 0;
}

static int compare_numbers(const char *flags, const char *size, char conversion)
{
	static const u64 values[] = {
		0,
		9,
		10,
		16,
		-1,
		-10,
		S32_MAX,
		S32_MIN,
		1ULL << 32,
		S64_MIN,
		9999999999999999999ULL,
		10000000000000000000ULL,
	};
	char format[32];
	int i;

	snprintf(format, sizeof(format), "a %%%s%s%c %%d.", flags, size, conversion);
	for (i = 0; i < ARRAY_SIZE(values); i++) {
		if (*size && *size != 'h')
			EXPECT(!compare(format, values[i], i));
		else
			EXPECT(!compare(format, (int)values[i], i));
	}
	return 0;
}

int test_formats(int unused, int unused2)
{
	static const char *const flags[] = { "",    "#",   "0",	 "4",  "08", "#010", "#6",
					     "0#6", "032", "33", "-5", ".3", "+" };
	static const char *const sizes[] = { "", "l", "ll", "z", "h" };
	const char *const strings[] = {
		"",   "short",	 "a string that is longer than the widest number is",
		NULL, (char *)8, ERR_PTR(-EIO),
	};
	const dma_addr_t zero = 0, some = 0xabc000, all = -1;
	const dma_addr_t *const addresses[] = { &zero, &some, &all, NULL, ERR_PTR(-EIO) };
	const char *conversion;
	int i, j;

	for (conversion = "duxX"; *conversion; conversion++) {
		for (i = 0; i < ARRAY_SIZE(flags); i++) {
			for (j = 0; j < ARRAY_SIZE(sizes); j++)
				EXPECT(!compare_numbers(flags[i], sizes[j], *conversion));
			cond_resched();
		}
	}
	for (i = 0; i < ARRAY_SIZE(strings); i++)
		EXPECT(!compare("%s|%d|%s|%8s|%.2s", strings[i], i, strings[i], strings[i],
				strings[i]));
	for (i = 0; i < ARRAY_SIZE(addresses); i++) {
		EXPECT(!compare("%pad+%d %pad", addresses[i], i, addresses[i]));
		EXPECT(!compare("%padx2 %d", addresses[i], i));
		EXPECT(!compare("%24pad %pa", addresses[i], addresses[i]));
	}
	EXPECT(!compare("%u%% of %pI4, %c %*d", 5, (u8[]){ 10, 0, 0, 1 }, 'x', 4, 2));
	return 0;
}
