// SPDX-License-Identifier: MIT
/* The threads that hold the library's descriptors. descriptors.h says why, and who calls them. */
#include <dirent.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/futex.h"
#include "base/thread.h"
#include "core/descriptors.h"
#include "core/process.h"

struct job {
	gpf_job_fn *run;
	void *data;
	struct job *next;
	pid_t pid;
	int result;
	uint32_t done;
	char warning[256];
};

/* Its list takes no lock, so that a signal's handler can add a job too. */
struct server {
	struct job *jobs;
	uint32_t added;
	bool running;
};

static struct server quick, slow;
static __thread struct job *current;

/* ThreadSanitizer's, if the program has it. It takes our descriptors' numbers for the program's. */
__attribute__((weak)) void AnnotateHappensBefore(const char *file, int line, void *address);
__attribute__((weak)) void AnnotateHappensAfter(const char *file, int line, void *address);

static void run(struct job *job)
{
	current = job;
	job->result = job->run(job->data);
	if (AnnotateHappensBefore)
		AnnotateHappensBefore(__FILE__, __LINE__, job);
	gpf_futex_wake(&job->done);
}

/* If a signal's handler forks meanwhile, nothing will run the job in the child. */
static int await(struct job *job)
{
	while (!gpf_acquire(&job->done)) {
		if (job->pid != getpid())
			return -ECHILD;
		/* Without a timeout, SA_RESTART would resume the sleep. */
		gpf_futex_wait(&job->done, 0, GPF_SECOND);
	}
	if (AnnotateHappensAfter)
		AnnotateHappensAfter(__FILE__, __LINE__, job);
	if (*job->warning)
		gpf_warn("%s", job->warning);
	return job->result;
}

static void *serve(void *data)
{
	struct server *server = data;

	for (;;) {
		uint32_t added = gpf_acquire(&server->added);
		struct job *job = __atomic_exchange_n(&server->jobs, NULL, __ATOMIC_ACQUIRE);

		for (struct job *next; job; job = next) {
			next = job->next;
			run(job);
		}
		gpf_futex_wait(&server->added, added, GPF_FOREVER);
	}
	return NULL;
}

static int submit(struct server *server, gpf_job_fn *function, void *data)
{
	struct job job = { .run = function, .data = data, .pid = getpid() };

	gpf_process_check();
	if (!gpf_acquire(&server->running))
		return -ENOTSUP;
	while (!__atomic_compare_exchange_n(&server->jobs, &job.next, &job, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	gpf_futex_wake(&server->added);
	return await(&job);
}

/* Gives this thread a table of its own, with copies of the descriptors below @count. */
static int leave_table(unsigned int count)
{
	const struct dirent *entry;
	DIR *dir;

	if (!close_range(count, UINT_MAX, CLOSE_RANGE_UNSHARE))
		return 0;
	/* Before Linux 5.9. It is not the first choice, since containers often forbid it. */
	if (unshare(CLONE_FILES))
		return -errno;
	dir = opendir("/proc/thread-self/fd");
	if (!dir)
		return -errno;
	while ((entry = readdir(dir))) {
		long fd = strtol(entry->d_name, NULL, 10);

		if (*entry->d_name != '.' && fd >= count && fd != dirfd(dir))
			close((int)fd);
	}
	return closedir(dir);
}

static int make_table(void *unused)
{
	int err = leave_table(0);

	(void)unused;
	/* Were 0 to 2 free, a message for stderr from libc or an allocator could land in our files. */
	for (int fd = 0; !err && fd <= STDERR_FILENO; fd++)
		err = syscall(SYS_eventfd2, 0, EFD_NONBLOCK) < 0 ? -errno : 0;
	gpf_release(&quick.running, !err);
	return err;
}

static void *start_serving(void *job)
{
	run(job);
	return gpf_acquire(&quick.running) ? serve(&quick) : NULL;
}

int gpf_descriptors_start(void)
{
	struct job job = { .run = make_table, .pid = getpid() };

	return gpf_thread_start(NULL, GPF_DESCRIPTOR_THREAD, start_serving, &job) ?: await(&job);
}

int gpf_with_descriptors(gpf_job_fn *job, void *data)
{
	return submit(&quick, job, data);
}

/* A thread shares its creator's table. */
static int start_slow(void *unused)
{
	int err = gpf_thread_start(NULL, "files", serve, &slow);

	(void)unused;
	gpf_release(&slow.running, !err);
	return err;
}

int gpf_with_descriptors_slowly(gpf_job_fn *job, void *data)
{
	bool has_thread = gpf_acquire(&slow.running) || !submit(&quick, start_slow, NULL);

	return submit(has_thread ? &slow : &quick, job, data);
}

struct copying {
	unsigned int count;
	struct job job;
};

static void *run_with_copies(void *data)
{
	struct copying *copying = data;

	copying->job.result = leave_table(copying->count) ?: copying->job.run(copying->job.data);
	/* Now, since the kernel closes a thread's descriptors only after its joiner has gone on. */
	for (unsigned int fd = 0; !copying->job.result && fd < copying->count; fd++)
		syscall(SYS_close, fd); /* a sanitizer would take close() to be the program's */
	return NULL;
}

int gpf_with_copies(unsigned int count, gpf_job_fn *job, void *data)
{
	gpf_hold_signals();
	struct copying copying = { count, { .run = job, .data = data } };
	pthread_t thread;
	int err = gpf_thread_start(&thread, "copy", run_with_copies, &copying), cancel;

	if (err)
		return err;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_join(thread, NULL);
	pthread_setcancelstate(cancel, NULL);
	return copying.job.result;
}

void gpf_job_warn(bool *told, const char *format, ...)
{
	va_list args;

	if (*told)
		return;
	*told = true;
	va_start(args, format);
	vsnprintf(current->warning, sizeof(current->warning), format, args);
	va_end(args);
}

void gpf_descriptors_forget(void)
{
	quick = slow = (struct server){ 0 };
}
