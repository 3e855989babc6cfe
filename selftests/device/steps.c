// SPDX-License-Identifier: MIT
/* The program that suite.sh runs on each back end. Each argument is a step: see step(). */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <gpuprintf.h>

#include "base/util.h"
#include "device/backend.h"

#define IS(text) (!strcmp(name, text))

struct job jobs[MAX_JOBS];
static struct job *last = jobs, *held;
static int queue;

/* Items are numbered on from those of the last launch. */
static void launch(int before, int after, bool released)
{
	if (++last == jobs + MAX_JOBS)
		errx(2, "too many launches");
	*last = (struct job){ last[-1].end, last[-1].end + before, last[-1].end + before + after, 0,
			      released };
	backend_launch(queue, last);
}

static void *release_soon(void *unused)
{
	usleep(50000);
	gpf_release(&held->released, 1);
	return unused;
}

/* Only a process that waits at exit lives to see the kernel's last lines. */
static void release_in_exit(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, release_soon, NULL) || pthread_detach(thread))
		abort();
}

/* The child exits at once, by way of every handler. */
static void fork_and_exit(const char *name)
{
	pid_t child = IS("fork")  ? fork() :
		      IS("_Fork") ? _Fork() :
				    (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	int status = -1;

	if (!child)
		exit(0);
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "the child of %s ended with status %#x", name, status);
}

static void step(const char *name, const char *value)
{
	int number = (int)strtol(value, NULL, 10);

	if (IS("run")) {
		launch(number, 0, true);
	} else if (IS("hold")) {
		/* That many items before it is released, and as many after. */
		launch(number, number, false);
		for (held = last; !gpf_acquire(&held->reached);)
			usleep(1000);
	} else if (IS("release")) {
		gpf_release(&held->released, 1);
	} else if (IS("release_in_exit")) {
		atexit(release_in_exit);
	} else if (IS("queue")) {
		queue = number % QUEUES;
	} else if (IS("wait")) {
		backend_wait(queue);
	} else if (IS("flush")) {
		gpuprintf_flush();
	} else if (IS("reset")) {
		backend_close();
		dprintf(STDOUT_FILENO, "closed\n");
		backend_open();
	} else if (IS("printf")) {
		printf("%s\n", value);
	} else if (IS("write")) {
		/* Past stdio, so that only the wait itself can have put a kernel's lines first. */
		dprintf(STDOUT_FILENO, "%s\n", value);
	} else if (IS("fork")) {
		fork_and_exit(value);
	} else if (IS("kill")) {
		raise(SIGKILL);
	} else if (!IS("shell") || system(value)) { /* NOLINT(cert-env33-c): the test wrote it */
		errx(2, "failed: %s=%s", name, value);
	}
}

int main(int argc, char **argv)
{
	backend_open();
	for (int i = 1; i < argc; i++) {
		char *value = argv[i], *name = strsep(&value, "=");

		step(name, value ?: "");
	}
	return 0;
}
