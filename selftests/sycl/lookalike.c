// SPDX-License-Identifier: MIT
/* Prints as Intel's runtimes do, under whichever of their names it is given. */
#include <pthread.h>
#include <stdio.h>

#pragma GCC visibility push(default)
void stream(const char *text);
void cpu_call(const char *text);
void cpu_error(const char *text);
void cpu_assert(const char *text);
void gpu_error(const char *text);
void trace(const char *text);
#pragma GCC visibility pop

void stream(const char *text)
{
	printf("%s", text);
	fflush(stdout);
}

void cpu_call(const char *text)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	while (*text)
		fputc(*text++, stdout);
	pthread_mutex_unlock(&lock);
}

void cpu_error(const char *text)
{
	fprintf(stderr, "error: %s", text);
	fputc('\n', stderr);
}

void cpu_assert(const char *text)
{
	fprintf(stderr, "local id: [0,0,0] Assertion `%s` failed.\n", text);
}

void gpu_error(const char *text)
{
	fputs(text, stderr);
}

void trace(const char *text)
{
	printf("trace: %s\n", text);
}
