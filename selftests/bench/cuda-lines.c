// SPDX-License-Identifier: MIT
/*
 * Usage: cuda-lines THREADS STEPS TIMES [prefix|json]
 * Succeeds if stdin is "thread T step S value T/2" exactly TIMES for every T and S. With a prefix
 * or as JSON, each line must also name its thread, in blocks of 256, and agree with the first line
 * on the process, the device, the kernel and the call site.
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK 256
#define WARP 32

static char line[4096];
static const char *at;
static long thread, step;

static void need(bool right)
{
	if (!right)
		errx(1, "wrong at byte %td of: %s", at - line, line);
}

static void words(const char *text)
{
	need(!strncmp(at, text, strlen(text)));
	at += strlen(text);
}

/* After @before, a number of @width digits; or, if that is 0, of any with no leading zero. */
static long number(const char *before, int width)
{
	const char *start;
	long value = 0;

	words(before);
	for (start = at; *at >= '0' && *at <= '9' && at - start < 19; at++)
		value = (long)((unsigned long)value * 10 + (unsigned long)(*at - '0'));
	need(width ? at - start == width : at > start && (*start != '0' || at - start == 1));
	return value;
}

/* What lies before @next must be as in the first line, from which *@first is taken. */
static void as_before(char **first, const char *next)
{
	if (!*first) {
		need(strstr(at, next));
		*first = strndup(at, (size_t)(strstr(at, next) - at));
	}
	words(*first);
}

static void message(void)
{
	thread = number("thread ", 0);
	step = number(" step ", 0);
	need(number(" value ", 0) == thread / 2);
	words(thread % 2 ? ".500000" : ".000000");
}

static void prefixed(void)
{
	static char *labels;
	long block, within;

	need(number("[", 2) < 24 && number(":", 2) < 60 && number(":", 2) <= 60);
	number(".", 6);
	as_before(&labels, " block ");
	block = number(" block ", 0);
	within = number(",0,0 thread ", 0);
	words(",0,0] ");
	message();
	need(block == thread / BLOCK && within == thread % BLOCK);
}

static void json(void)
{
	static char *labels, *kernel, *site;
	long lane;

	words("{\"message\":\"");
	message();
	as_before(&labels, ",\"time\":");
	number(",\"time\":", 19);
	words(",\"priority\":6");
	as_before(&kernel, ",\"block\":");
	need(number(",\"block\":[", 0) == thread / BLOCK);
	need(number(",0,0],\"thread\":[", 0) == thread % BLOCK);
	number(",0,0],\"launch\":", 0);
	number(",\"position\":", 0);
	lane = number(",\"lane\":", 0);
	need(lane == (strstr(labels, "\"opencl\"") ? 0 : thread % WARP));
	words(",\"part\":0");
	as_before(&site, ",\"args\":");
	need(number(",\"args\":[", 0) == thread && number(",", 0) == step &&
	     number(",", 0) == thread / 2);
	words(thread % 2 ? ".5]}" : ".0]}");
}

int main(int argc, char **argv)
{
	void (*parse)(void) = argc != 5 ? message : strcmp(argv[4], "json") ? prefixed : json;
	long threads, steps, times;
	uint8_t *seen;

	if (argc < 4 || argc > 5 || (parse == prefixed && strcmp(argv[4], "prefix") != 0))
		errx(2, "usage: cuda-lines THREADS STEPS TIMES [prefix|json]");
	threads = atol(argv[1]);
	steps = atol(argv[2]);
	times = atol(argv[3]);
	seen = calloc((size_t)threads, (size_t)steps);
	if (!seen)
		err(2, "no memory");
	while ((at = fgets_unlocked(line, sizeof(line), stdin))) {
		parse();
		words("\n");
		need(thread >= 0 && thread < threads && step >= 0 && step < steps);
		seen[step * threads + thread]++;
	}
	for (long i = 0; i < threads * steps; i++)
		if (seen[i] != times)
			errx(1, "thread %ld step %ld came %d times", i % threads, i / threads,
			     seen[i]);
	free(seen);
	return 0;
}
