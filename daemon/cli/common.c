// SPDX-License-Identifier: MIT
/* Helpers for all of the gpuprintf command's subcommands: see cli.h. */
#include <ctype.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "core/filter.h"
#include "base/escape.h"
#include "base/self.h"

void *gpf_must(void *pointer)
{
	if (pointer)
		return pointer;
	gpf_warn("out of memory");
	exit(EXIT_FAILURE);
}

char *gpf_sprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return gpf_must(text);
}

char *gpf_printable(const char *text, size_t size)
{
	size_t length = strnlen(text, size);
	char *copy = gpf_must(malloc(length * GPF_ESCAPE_FACTOR + 1));

	*gpf_escape(copy, text, length) = '\0';
	return copy;
}

void gpf_grow(void *array, size_t count, size_t size)
{
	void **items = array;

	/* The room is the next power of two, so the count says when it is used up. */
	if (!(count & (count - 1)))
		*items = gpf_must(reallocarray(*items, count ? 2 * count : 1, size));
}

struct gpf_span gpf_map_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *data = MAP_FAILED;
	struct stat info;

	if (fd >= 0 && !fstat(fd, &info) && S_ISREG(info.st_mode))
		data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	gpf_close(&fd);
	return data == MAP_FAILED ? (struct gpf_span){ "", 0 } :
				    (struct gpf_span){ data, (size_t)info.st_size };
}

void gpf_unmap_file(struct gpf_span file)
{
	if (file.size)
		munmap((void *)file.data, file.size);
}

bool gpf_call(const char *const *argv)
{
	int error, status = -1;
	pid_t pid;

	/* If it were ignored, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	error = posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ);
	if (error)
		gpf_warn("%s: %s", argv[0], strerror(error));
	else if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status)
		gpf_warn("%s failed", argv[0]);
	return !status;
}

struct gpf_json gpf_json_start(void)
{
	static struct gpf_text text;

	text.length = 0;
	return gpf_json_begin(&text);
}

void gpf_json_print(FILE *out, struct gpf_json *json)
{
	gpf_must(gpf_json_end(json) ? NULL : json);
	fwrite(json->text->data, 1, json->text->length, out);
	fputc('\n', out);
}

bool gpf_wants_colour(void)
{
	return isatty(STDOUT_FILENO) && !*(getenv("NO_COLOR") ?: "") &&
	       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

const char *gpf_install_dir(void)
{
	static char self[PATH_MAX];
	static const char *dir;

	dir = dir ?: gpf_own_path(self) ? dirname(dirname(self)) : "/usr";
	return dir;
}

const char *gpf_private_dir(void)
{
	static char *dir;

	dir = dir ?: gpf_sprintf("%s/lib/gpuprintf", gpf_install_dir());
	return dir;
}

bool gpf_check_filter(const char *text)
{
	struct gpf_filter_error error;
	int indent = 0;

	if (!gpf_filter_check(text, &error))
		return true;
	gpf_warn("bad filter: column %zu: %s", error.column, error.reason);
	fputs("  ", stderr);
	for (size_t i = 0; text[i] && i <= GPF_FILTER_MAX_TEXT; i++) {
		fputc(iscntrl((unsigned char)text[i]) ? ' ' : text[i], stderr);
		/* UTF-8's continuation bytes take no room. */
		indent += i + 1 < error.column && (text[i] & 0xc0) != 0x80;
	}
	fprintf(stderr, "\n  %*s^\n", indent, "");
	return false;
}
