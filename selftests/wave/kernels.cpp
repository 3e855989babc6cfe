// SPDX-License-Identifier: MIT
/* Kernels for the simulator, compiled through the CUDA header. Each line starts with its thread. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wave/kernels.h"

#define __CUDACC__
#define __CUDACC_RTC__
#define __CUDA_ARCH__ 900
#define __constant__
#define __device__
#include "wave/arch.h"
#if !GPUPRINTF_INLINE
#include "wave/library.h"
#endif

#include <gpuprintf.h>
#include <gpuprintf/varargs.h>

const unsigned int kernel_width = WAVE_WIDTH;
FILE *kernel_expected;
unsigned long kernel_drops, kernel_printfs;
const char *wave_names[3];

#define PRINT(...)                                       \
	(gpuprintf(__VA_ARGS__) ? (void)kernel_drops++ : \
				  (void)fprintf(kernel_expected, __VA_ARGS__))

static gpf_writer *state;

void kernel_set_writer(struct gpf_writer *writer)
{
	state = writer;
	if (getenv("NAMED")) {
		wave_names[1] = "ns::forward<float, 2>";
		wave_names[2] = "backward";
	}
#if GPUPRINTF_INLINE
	gpuprintf_kernels<void>.names = (__u64)wave_names;
	GPF_WRITER = (__u64)writer;
#else
	library_connect(writer);
	/* Without this the calls are those of a program that was not rebuilt. */
	if (!getenv("UNTYPED"))
		gpuprintf_typed<void> = &writer->filter;
#endif
}

/* For grids of one dimension. */
static int id(void)
{
	return gpf_block(0) * gpf_block_size(0) + gpf_thread(0);
}

static void scalars(void *)
{
	int i = id();

	PRINT("%d no arguments but this\n", i);
	PRINT("%d %u %ld %llx %f %g %c %p %hhd\n", i, -i * 1u, -i * 5000000000l, ~0ull / (i + 1),
	      i * 0.5f, 1e100 / (i + 1), 'a' + i % 26, (void *)(i * 4096ul), (signed char)i);
	PRINT("%d [%*d] [%-*.*f]\n", i, i % 9 - 4, i, i % 12, i % 5, i / 7.0);
}

static void divergent(void *)
{
	int i = id();

	if (i % 7 == 3)
		return;
	for (int step = 0; step < i % 5; step++)
		if ((i * 2654435761u >> step * 3) & 1)
			PRINT("%d step %d\n", i, step);
	if (gpf_lane() == WAVE_WIDTH - 1)
		PRINT("%d is the top lane\n", i);
}

/* Calls with a pointer share a function, in which only their keys tell them apart. */
static void sites(void *)
{
	int i = id();

	for (int round = 0; round < 3; round++) {
		if ((i + round) % 3 == 0)
			PRINT("%d first %d\n", i, round);
		else if ((i + round) % 3 == 1)
			PRINT("%d second %x\n", i, round + 10);
		else
			PRINT("%d third %5d\n", i, round);
		if ((i + round) % 3 == 0)
			PRINT("%d first %s\n", i, "text");
		else if ((i + round) % 3 == 1)
			PRINT("%d second %p\n", i, (void *)&kernels);
		else
			PRINT("%d third %.2s\n", i, "text");
	}
}

/* Four letters with no terminator, and then a page that faults. */
static const char *unterminated(void)
{
	static char *text;
	long page = sysconf(_SC_PAGESIZE);

	if (!text) {
		text = (char *)mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		mprotect(text, page, PROT_READ | PROT_WRITE);
		text = (char *)memcpy(text + page - 4, "edge", 4);
	}
	return text;
}

static void strings(void *)
{
	const char *edge = unterminated();
	char made[40] = "";
	int i = id();

	memset(made, 'a' + i % 26, i % 40);
	PRINT("%d [%s] [%10s] [%s]\n", i, made, i % 2 ? "odd" : "", i % 3 ? made : NULL);
	PRINT("%d [%.4s] [%.*s] [%.0s] [%.*s]\n", i, edge, i % 5, edge, edge + 4, -1, made);
	PRINT("%d %p is not read\n", i, edge + 4);
	PRINT("%2$d [%1$.3s]\n", edge + 1, i);
	PRINT("%1$d [%2$.*3$s]\n", i, edge, i % 5);
	PRINT("%1$d [%2$.1s] [%2$.3s]\n", i, edge);
}

static void formats(void *)
{
	char format[64];
	int i = id();

	snprintf(format, sizeof(format), "%%d made %d: %%%dd %%s\n", i % 4, i % 4 + 1);
	PRINT(format, i, i, "text");
	PRINT(i % 2 ? "%d odd %s\n" : "%d even %p\n", i, "text");
	PRINT("-%d starts as a literal\n" + (i > 0), i);
}

/* More in all than a record of the smallest ring holds. */
static void large(void *)
{
	char text[6000] = "";
	long i = id();

	memset(text, 'A' + i % 26, i * 997 % sizeof(text));
	PRINT("%ld %s %s\n", i, text, text + strlen(text) / 2);
#define X8(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define F8 "%ld %ld %ld %ld %ld %ld %ld %ld "
	PRINT(F8 F8 F8 F8 F8 F8 F8 F8 "\n", X8(i), X8(i + 8), X8(i + 16), X8(i + 24), X8(i + 32),
	      X8(i + 40), X8(i + 48), X8(i + 56));
}

static void limits(void *)
{
	static char text[70000];
	long i = id();

	memset(text, 'x', sizeof(text) - 1);
	gpuprintf("%s\n", text);
	gpuprintf(text);
	for (int again = 0; again < 3; again++)
		gpuprintf("\n" F8 F8 F8 F8 F8 F8 F8 F8 "%ld\n", X8(i), X8(i), X8(i), X8(i), X8(i),
			  X8(i), X8(i), X8(i), i);
}

static void flood(void *)
{
	for (int step = 0; step < 40; step++)
		PRINT("%d step %d of %s\n", id(), step, &"a long enough flood"[step % 16]);
}

/* Each site is used until it is known, in each of the shapes that has code of its own. */
static void numbers(void *)
{
	int i = id();

	for (int step = 0; step < 6; step++) {
		PRINT("%d few %f %u %g\n", i, i / 4.0f, -step * 1u, -0.5f * step);
		PRINT("%d floats last %d %f\n", i, step, i * 0.25f);
		PRINT("%d wide %ld %f %d %a\n", i, i * -5000000000l, step * 0.5f, step, i / 3.0);
		PRINT("%d %p\n", i, (void *)(4096ul * (step + 1)));
		PRINT("%d " F8 F8 "%f\n", i, X8(1l * i), X8(7l * step), 1.5f);
		PRINT("%d %f " F8 F8 F8 F8 "\n", i, 0.5f, X8(1l * i), X8(2l * i), X8(3l),
		      X8(7l * step));
		PRINT("%d " F8 F8 F8 F8 "%f\n", i, X8(1l * i), X8(2l * i), X8(3l), X8(7l * step),
		      0.5f);
		PRINT("%d %s\n", i, step % 2 ? "the same in every lane" : "");
		if (i % 32 == 5)
			PRINT("%d alone %f %ld\n", i, step * 0.5f, -1l * step);
		/* Nothing else here brings the lanes together, as a GPU does after a branch. */
		gpf_converge(~0u);
		if (i % 32 < step * 3)
			PRINT("%d some %f %ld %d\n", i, step * 0.5f, -1l * step, step);
		gpf_converge(~0u);
	}
}

static void print_block(const char *format, const void *block, __u32 align)
{
	gpf_call call = { format, NULL, 0, 0, 0, GPF_LEVEL_INFO, 0 };
	gpf_varargs room;
	gpf_args args = gpf_read_varargs(&room, &call, block, align);

	if (!gpf_is_muted(state, &call) && gpf_write_call(state, &call, &args))
		kernel_drops++;
}

#define FIELDS    \
	int a;    \
	double b; \
	int c;    \
	long d;   \
	int e;    \
	const char *f;

static void varargs(void *)
{
	const char *format = "%d %f %d %ld %.*s\n", *edge = unterminated();
	int i = id();
	struct {
		FIELDS
	} aligned = { i, i / 4.0, -i, i * 5000000000l, i % 5, edge };
	struct __attribute__((packed, aligned(4))) {
		FIELDS
	} packed = { i, i / 4.0, -i, i * 5000000000l, i % 5, edge };
	/* A va_list from which one int has been taken. */
	struct {
		int taken, a;
		double b;
	} rest = { 0, i, i / 8.0 };

	print_block(format, &aligned, 8);
	print_block(format, &packed, 4);
	for (int copy = 0; copy < 2; copy++)
		fprintf(kernel_expected, format, i, i / 4.0, -i, i * 5000000000l, i % 5, edge);
	print_block("%d then %f\n", &rest.a, 8);
	fprintf(kernel_expected, "%d then %f\n", i, i / 8.0);
}

/* Each thread has 40 formats of its own, of at least @Width bytes. */
template <int Width> static void many_sites(void *)
{
	char format[Width + 32];
	int i = id();

	for (int site = 0; site < 40; site++) {
		snprintf(format, sizeof(format), "%%d site %0*d\n", Width, i * 40 + site);
		print_block(format, &i, 8);
		fprintf(kernel_expected, format, i);
	}
}

static void where(void *)
{
	gpuprintf_warn("%u,%u,%u %u,%u,%u %d\n", gpf_block(0), gpf_block(1), gpf_block(2),
		       gpf_thread(0), gpf_thread(1), gpf_thread(2), __LINE__ - 1);
}

static void own_levels(void *)
{
	int level = id() % 3 ? GPUPRINTF_INFO : GPUPRINTF_ERROR;

	gpuprintf_at(level, "%d\n", level);
}

/* Each thread has 40 formats of its own, at addresses that never change. */
static void own_formats(void *)
{
	static char formats[200][40][16];
	int i = id();

	for (int site = 0; site < 40; site++) {
		snprintf(formats[i][site], sizeof(formats[i][site]), "site %d\n", i * 40 + site);
		gpuprintf(formats[i][site]);
	}
}

/* Often enough that most calls find a verdict. Each must still return what printf does. */
static void repeated(void *)
{
	for (int step = 0; step < 5; step++) {
		gpuprintf("overflow at %d\n", step);
		gpuprintf("fine %s\n", "text");
#if !GPUPRINTF_INLINE
		if (library_printf("plain overflow %d %.2s %f\n", step, "text", 0.5) != 3)
			abort();
#endif
	}
}

#line 1000 "folder/levels.cu"
static void levels(void *)
{
	gpuprintf_debug("debug\n");
	gpuprintf_info("info\n");
	gpuprintf_warn("warn\n");
	gpuprintf_error(id() >= 0 ? "error\n" : "");
}

const struct kernel kernels[] = {
	{ "scalars", scalars },
	{ "divergent", divergent },
	{ "sites", sites },
	{ "strings", strings },
	{ "formats", formats },
	{ "large", large },
	{ "limits", limits },
	{ "flood", flood },
	{ "numbers", numbers },
	{ "varargs", varargs },
	{ "long_sites", many_sites<400> },
	{ "short_sites", many_sites<1> },
	{ "where", where },
	{ "levels", levels },
	{ "own_levels", own_levels },
	{ "own_formats", own_formats },
	{ "repeated", repeated },
	{},
};
