/* SPDX-License-Identifier: MIT */
/*
 * The library's descriptors are in a table of their own, which only threads of its own use. So
 * the program cannot close or reuse their numbers, and its children do not inherit them. Code that
 * needs them, in the rest of lib/core/, is run on those threads through these calls.
 */
#ifndef GPF_CORE_DESCRIPTORS_H
#define GPF_CORE_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The thread's name, after GPF_THREAD_PREFIX. The command looks at its table in /proc. */
#define GPF_DESCRIPTOR_THREAD "fds"

/* Returns 0 or a negative errno, as do the calls that run it. It must not use stdout or stderr. */
typedef int gpf_job_fn(void *data);

int gpf_descriptors_start(void);
/* Runs @job with the library's descriptors, and waits for it. */
int gpf_with_descriptors(gpf_job_fn *job, void *data);
/* The same on the second thread, for a write that may block for long. One caller at a time. */
int gpf_with_descriptors_slowly(gpf_job_fn *job, void *data);
/* Runs @job in a new table, which starts with copies of the program's descriptors below @count. */
int gpf_with_copies(unsigned int count, gpf_job_fn *job, void *data);
/* For a job: has its caller gpf_warn() with this, unless *@told. Sets *@told. */
void gpf_job_warn(bool *told, const char *format, ...) __attribute__((format(printf, 2, 3)));
void gpf_descriptors_forget(void);

/* mailbox.c: a socket through which descriptors come from another table. */
struct gpf_mailbox {
	struct sockaddr_un address;
	uint64_t key; /* every message starts with it */
};

/*
 * Fills in @mailbox. Returns its socket, or a negative errno. Keep that open for as long as
 * anything may be sent, or another process could take its name.
 */
int gpf_mailbox_open(struct gpf_mailbox *mailbox);
/* Never blocks. Returns 0 or a negative errno. */
int gpf_mailbox_send(const struct gpf_mailbox *mailbox, const void *message, size_t size,
		     const int *fds, unsigned int nfds);

#endif
