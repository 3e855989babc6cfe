// SPDX-License-Identifier: MIT
/*
 * Loads libraries and calls them, for copies_test.sh. Each argument is a step, NAME or NAME=VALUE:
 * see step(). A call goes to the library that was last named in "local" or "global".
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <gpuprintf.h>

#include "core/ring.h"

#define IS(text) (!strcmp(name, text))
#define FIND(function) ((__typeof__(&(function)))find(#function))

static void *library;
static const char *last_words;

static void *find(const char *name)
{
	void *symbol = dlsym(library, name);

	if (!symbol)
		errx(2, "%s", dlerror());
	return symbol;
}

static void print(int level, const char *text)
{
	if (FIND(gpuprintf_print)(level, __FILE__, __LINE__, 1, "%s\n", text))
		errx(2, "dropped: %s", text);
}

static void print_last_words(void)
{
	print(GPUPRINTF_INFO, last_words);
}

/* In a ring of this very copy, as libgpuprintf-vendor has. */
static void print_directly(const char *text)
{
	struct gpf_site_desc site = { .format = text,
				      .format_length = strlen(text),
				      .level = GPUPRINTF_INFO };
	struct gpf_producer *ring =
		FIND(gpf_ring_open)(&(struct gpf_device_info){ .api = GPF_API_HOST, .gpu = -1 });

	if (!ring || FIND(gpf_ring_write)(ring, &(struct gpf_record){ .site = GPF_SITE_INLINE },
					  &site, NULL))
		errx(2, "dropped: %s", text);
}

/* FUNCTION[,NUMBER] */
static void call(char *text)
{
	void (*function)(long) = find(strsep(&text, ","));

	function(text ? strtol(text, NULL, 10) : 0);
}

/* ARGUMENT,... */
static void call_main(char *text)
{
	char *argv[32] = { "main" };
	int argc = 1;

	while (text && argc < 31)
		argv[argc++] = strsep(&text, ",");
	((int (*)(int, char **))find("main"))(argc, argv);
}

static void step(const char *name, char *value)
{
	if (IS("local") || IS("global")) {
		library = dlopen(value, RTLD_NOW | (IS("global") ? RTLD_GLOBAL : RTLD_LOCAL));
		if (!library)
			errx(2, "%s", dlerror());
	} else if (IS("print") || IS("error")) {
		print(IS("error") ? GPUPRINTF_ERROR : GPUPRINTF_INFO, value);
	} else if (IS("direct")) {
		print_directly(value);
	} else if (IS("atexit")) {
		last_words = value;
		atexit(print_last_words);
	} else if (IS("call")) {
		call(value);
	} else if (IS("main")) {
		call_main(value);
	} else if (IS("shell")) {
		if (system(value)) /* NOLINT(cert-env33-c) */
			errx(2, "failed: %s", value);
	} else if (IS("pthread_exit")) {
		pthread_exit(NULL);
	} else {
		errx(2, "no step %s", name);
	}
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		char *value = argv[i], *name = strsep(&value, "=");

		step(name, value ?: "");
	}
	return 0;
}
