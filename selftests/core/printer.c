// SPDX-License-Identifier: MIT
/* A host program that does what its arguments say, in order. See steps[]. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpuprintf.h>

#include "core/ring.h"

static long threads = 1, count, dropped;
static int pieces;
static long *returned; /* in a file, so that it outlasts a SIGKILL */

static void *flood_thread(void *data)
{
	long id = (long)data, lost = 0;

	for (long i = 0; i < count; i++) {
		if (pieces) {
			gpuprintf("thread %ld", id);
			gpuprintf(" line %ld", i);
			gpuprintf("\n");
		} else {
			lost -= gpuprintf("thread %ld line %ld\n", id, i);
		}
		if (returned)
			__atomic_fetch_add(returned, 1, __ATOMIC_RELAXED);
	}
	__atomic_fetch_add(&dropped, lost, __ATOMIC_RELAXED);
	return NULL;
}

static void flood(const char *arg)
{
	pthread_t ids[64];

	count = atol(arg);
	for (long i = 0; i < threads; i++)
		pthread_create(&ids[i], NULL, flood_thread, (void *)i);
	for (long i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
}

static void flood_pieces(const char *arg)
{
	pieces = 1;
	flood(arg);
}

static void set_threads(const char *arg)
{
	threads = atol(arg);
}

static void line(const char *arg)
{
	gpuprintf("%s\n", arg);
}

static void piece(const char *arg)
{
	gpuprintf("%s", arg);
}

static void levels(const char *arg)
{
	gpuprintf_debug("debug %s\n", arg);
	gpuprintf_info("info %s\n", arg);
	gpuprintf_warn("warn %s\n", arg);
	gpuprintf_error("error %s\n", arg);
}

/* Three rounds over that many call sites. */
static void many_sites(const char *arg)
{
	for (long i = 0; i < 3 * atol(arg); i++)
		gpuprintf_print(GPUPRINTF_INFO, "many.c", 1 + i % atol(arg), 1, "site %ld\n", i);
}

/* As from a plugin that is loaded where another one was. */
static void from_file(const char *arg)
{
	static char file[32];

	snprintf(file, sizeof(file), "%s", arg);
	gpuprintf_print(GPUPRINTF_INFO, file, 1, 1, "from %s\n", arg);
}

static void limit_files(const char *arg)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = (rlim_t)atol(arg);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void native(const char *arg)
{
	printf("%s\n", arg);
}

static void flush(const char *arg)
{
	(void)arg;
	if (gpuprintf_flush())
		fprintf(stderr, "flush failed\n");
}

static void redirect(const char *arg)
{
	int fd = open(arg, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	dup2(fd, STDOUT_FILENO);
	close(fd);
}

static void touch(const char *arg)
{
	close(open(arg, O_WRONLY | O_CREAT, 0644));
}

static void await_file(const char *arg)
{
	while (access(arg, F_OK))
		usleep(2000);
}

static void sleep_ms(const char *arg)
{
	usleep(1000 * (useconds_t)atol(arg));
}

static void die(const char *arg)
{
	(void)arg;
	raise(SIGKILL);
}

static void report(const char *arg)
{
	(void)arg;
	fprintf(stderr, "dropped %ld\n", dropped);
}

static bool is_child;

/* After a fork, LeakSanitizer complains that it cannot stop the parent's threads. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return is_child;
}

static void child(const char *arg)
{
	if (!fork()) {
		is_child = true;
		line(arg);
		exit(0);
	}
	wait(NULL);
}

/* As a daemon does: its own file gets every number that the library had. */
static void tidy_child(const char *arg)
{
	if (!fork()) {
		is_child = true;
		closefrom(3);
		for (int i = 0; i < 20; i++)
			open("own", O_WRONLY | O_CREAT, 0644);
		if (!chdir("/"))
			line(arg);
		exit(0);
	}
	wait(NULL);
}

static void wide(const char *arg)
{
	for (long i = 0; i < atol(arg); i++)
		gpuprintf("%60000ld\n", i);
}

static void reap(const char *arg)
{
	(void)arg;
	fprintf(stderr, "wait %d\n", wait(NULL));
}

static void replace(const char *arg)
{
	execlp(arg, arg, NULL);
}

static void tally(const char *arg)
{
	int fd = open(arg, O_RDWR | O_CREAT, 0644);

	if (ftruncate(fd, sizeof(*returned)))
		exit(2);
	returned = mmap(NULL, sizeof(*returned), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
}

/* Unlike "await", it sleeps without waking: on a FIFO, until a writer comes. */
static void open_to_read(const char *arg)
{
	close(open(arg, O_RDONLY));
}

static void close_fd(const char *arg)
{
	close(atoi(arg));
}

static void unbuffer(const char *arg)
{
	(void)arg;
	setvbuf(stdout, NULL, _IONBF, 0);
}

static void adopt_orphans(const char *arg)
{
	(void)arg;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void leave(int number)
{
	exit(number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do this */
}

static void exit_on_sigterm(const char *arg)
{
	(void)arg;
	signal(SIGTERM, leave);
}

static void *print_until_cancelled(void *data)
{
	for (long i = 0;; i++) {
		gpuprintf("thread %ld line %ld\n", (long)data, i);
		if (i % 1000 == 999)
			gpuprintf_flush();
		if (i % 100000 == 99999)
			pthread_testcancel();
	}
	return NULL;
}

static void cancel(const char *arg)
{
	for (long i = 0; i < atol(arg); i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, print_until_cancelled, (void *)i);
		usleep(300 * (useconds_t)i);
		pthread_cancel(thread);
		pthread_join(thread, NULL);
	}
}

static void say_goodbye(void)
{
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	gpuprintf("goodbye%s\n", sigismember(&blocked, SIGINT) ? ", deaf to signals" : "");
}

static void *print_late(void *text)
{
	await_file(text);
	line(text);
	return NULL;
}

/* Ends the main thread alone, leaving another to print the name @arg once that file exists. */
static void leave_thread(const char *arg)
{
	pthread_t thread;

	atexit(say_goodbye);
	if (*arg && !pthread_create(&thread, NULL, print_late, (void *)arg))
		pthread_detach(thread);
	pthread_exit(NULL);
}

/* Floods a ring of its own as thread 1, as a second GPU would. */
static void second_ring(const char *arg)
{
	static const char format[] = "thread 1 line %ld\n";
	const struct gpf_site_desc site = { format, sizeof(format) - 1, .level = GPF_LEVEL_INFO,
					    .nargs = 1, .types = (const uint8_t[]){ GPF_ARG_I64 } };
	struct gpf_producer *ring = gpf_ring_open(&(struct gpf_device_info){ .api = GPF_API_HOST });
	struct gpf_record header = { .site = gpf_ring_add_site(ring, &site) };

	for (long i = 0; i < atol(arg); i++)
		dropped -= gpf_ring_write(ring, &header, &site, &(struct gpf_value){ &i, 0 });
	gpf_ring_close(ring);
}

static const struct {
	const char *name;
	void (*run)(const char *arg);
} steps[] = {
	{ "threads", set_threads },
	{ "flood", flood },
	{ "pieces", flood_pieces },
	{ "line", line },
	{ "piece", piece },
	{ "levels", levels },
	{ "native", native },
	{ "flush", flush },
	{ "redirect", redirect },
	{ "touch", touch },
	{ "await", await_file },
	{ "sleep", sleep_ms },
	{ "die", die },
	{ "report", report },
	{ "child", child },
	{ "tidy-child", tidy_child },
	{ "wide", wide },
	{ "reap", reap },
	{ "exec", replace },
	{ "tally", tally },
	{ "read", open_to_read },
	{ "close", close_fd },
	{ "unbuffer", unbuffer },
	{ "subreaper", adopt_orphans },
	{ "exit-on-sigterm", exit_on_sigterm },
	{ "cancel", cancel },
	{ "second-ring", second_ring },
	{ "leave-thread", leave_thread },
	{ "sites", many_sites },
	{ "from", from_file },
	{ "files", limit_files },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *arg = argv[i];
		const char *name = strsep(&arg, "=");
		size_t step = 0;

		while (strcmp(steps[step].name, name) != 0)
			if (++step == sizeof(steps) / sizeof(steps[0]))
				return 2;
		steps[step].run(arg ? arg : "");
	}
	return 0;
}
