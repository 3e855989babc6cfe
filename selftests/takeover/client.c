// SPDX-License-Identifier: MIT
/* Usage: client RUNTIME STEP... It loads runtime.c from that file. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpuprintf.h>

#include "base/util.h"
#include "takeover/start.h"

#define THREADS 4

static void (*print_line)(int number);
static int (*query)(void *event);
static int count;

static void *print_lines(void *unused)
{
	for (int i = 0; i < count; i++)
		print_line(i);
	return unused;
}

static void in_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, print_lines, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void in_child(void)
{
	fflush(stdout);
	if (!fork()) {
		print_lines(NULL);
		exit(0);
	}
	wait(NULL);
}

static void timed(void)
{
	uint64_t start = gpf_now(CLOCK_MONOTONIC);

	print_lines(NULL);
	fflush(stdout);
	fprintf(stderr, "%.0f ns\n", (double)(gpf_now(CLOCK_MONOTONIC) - start) / count);
}

/* By the same function as the runtime's. */
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stdout, format, args);
	va_end(args);
}

static void interrupt(void)
{
	say("mine\n");
}

static void *query_and_say(void *unused)
{
	query(NULL);
	interrupt();
	return unused;
}

static void query_in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, query_and_say, NULL);
	pthread_join(thread, NULL);
}

static void leave(void)
{
	exit(0);
}

static void *leave_too(void *unused)
{
	leave();
	return unused;
}

/* Another thread exits in the middle of this one's message. */
static void overtake(void)
{
	pthread_t thread;

	flockfile(stdout);
	pthread_create(&thread, NULL, leave_too, NULL);
	usleep(300000);
}

/* The next write to stdout has a signal's handler call exit(). */
static void break_pipe(void)
{
	int ends[2];

	if (pipe(ends) || dup2(ends[1], STDOUT_FILENO) < 0)
		abort();
	close(ends[0]);
	signal(SIGPIPE, exit); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do */
}

int main(int argc, char **argv)
{
	void *runtime = NULL;

	for (int i = 2; i < argc; i++) {
		const char *step = argv[i];

		count = strchr(step, '=') ? (int)strtol(strchr(step, '=') + 1, NULL, 10) : 1;
		if (!strcmp(step, "load")) {
			runtime = dlopen(argv[1], RTLD_LAZY);
			*(void **)&print_line = dlsym(runtime, "print_line");
		} else if (!strcmp(step, "unload") && runtime) {
			dlclose(runtime);
		} else if (!strcmp(step, "start")) {
			gpf_takeover_start();
		} else if (!strcmp(step, "log")) {
			((void (*)(void))dlsym(runtime, "log_line"))();
		} else if (!strcmp(step, "interrupt")) {
			*(void (**)(void))dlsym(runtime, "meanwhile") = interrupt;
		} else if (!strcmp(step, "leave")) {
			*(void (**)(void))dlsym(runtime, "meanwhile") = leave;
		} else if (!strcmp(step, "overtake")) {
			*(void (**)(void))dlsym(runtime, "meanwhile") = overtake;
		} else if (!strcmp(step, "query")) {
			gpuprintf_hip_init(NULL);
			*(void **)&query = dlsym(runtime, "hipEventQuery");
			*(void (**)(void))dlsym(runtime, "meanwhile") = query_in_thread;
			query(&query);
		} else if (!strcmp(step, "break")) {
			break_pipe();
		} else if (!strcmp(step, "unlock")) {
			funlockfile(stdout);
			pause();
		} else if (!strncmp(step, "lines", 5)) {
			print_lines(NULL);
		} else if (!strncmp(step, "threads", 7)) {
			in_threads();
		} else if (!strcmp(step, "fork")) {
			in_child();
		} else if (!strncmp(step, "time", 4)) {
			timed();
		} else {
			say("%s\n", step);
		}
	}
	return 0;
}
