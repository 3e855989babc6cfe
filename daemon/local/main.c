// SPDX-License-Identifier: MIT
/*
 * The local reader's process. The library starts it with every signal blocked
 * and a socket at GPF_LOCAL_FD; it ends when that has closed and the rings are empty.
 * Its argument is the program's pid, for whoever looks for it in /proc.
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/util.h"
#include "local/local.h"
#include "reader/loop.h"

/* Past this many, the write is the limit. */
#define MAX_HELPERS 6

struct gpf_client gpf_client;
struct gpf_output gpf_streams[2] = { { .fd = -1, .name = "stdout" },
				     { .fd = -1, .name = "stderr" } };

/* Messages only change these, as they are also read in the middle of a ring's turn. */
static struct gpf_sink *sinks;
static struct gpf_text new_rings; /* of struct gpf_source */
static bool has_loan;
static bool client_gone;

static void *checked(void *pointer)
{
	if (!pointer)
		exit(EXIT_FAILURE);
	return pointer;
}

static void add_sink(struct gpf_sink *sink)
{
	((struct gpf_sink *)checked(sink))->next = sinks;
	sinks = sink;
}

static void start(const struct gpf_local_message *message)
{
	bool to_stderr = message->flags & GPF_LOCAL_STDERR;

	gpf_client.pid = (pid_t)message->value;
	gpf_client.flags = message->flags;
	memcpy(gpf_client.command, message->name, sizeof(gpf_client.command) - 1);
	if (to_stderr)
		add_sink(gpf_text_sink(&gpf_streams[1], &gpf_streams[1]));
	if (message->flags & GPF_LOCAL_STDOUT)
		add_sink(gpf_text_sink(&gpf_streams[0], &gpf_streams[!to_stderr]));
}

static void add_file(const struct gpf_local_message *message, int fd)
{
	struct gpf_output *output = checked(calloc(1, sizeof(*output)));

	output->fd = -1;
	output->name = checked(strdup(message->name));
	gpf_output_set(output, fd);
	add_sink(message->op == GPF_LOCAL_JSON ? gpf_json_sink(output) :
						 gpf_text_sink(output, output));
}

static void queue_ring(uint32_t slots, const int *fds)
{
	struct gpf_source source = { fds[0], fds[1], fds[2], -1, slots, NULL };

	if (source.kick_fd >= 0)
		source.life_fd = dup(GPF_LOCAL_FD);
	if (gpf_text_append(&new_rings, &source, sizeof(source)))
		exit(EXIT_FAILURE);
}

static void borrow(uint32_t flags, const int *fds)
{
	gpf_output_set(&gpf_streams[0], flags & GPF_LOCAL_STDOUT ? *fds++ : -1);
	gpf_output_set(&gpf_streams[1], flags & GPF_LOCAL_STDERR ? *fds : -1);
}

/* Returns false if there was no message. */
static bool receive(int flags)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(GPF_MAX_FDS * sizeof(int))];
	} control;
	struct gpf_local_message message;
	struct iovec iov = { &message, sizeof(message) };
	struct msghdr msg = { NULL, 0, &iov, 1, &control, sizeof(control), 0 };
	int fds[GPF_MAX_FDS + 1] = { -1, -1, -1, -1 };
	ssize_t size = client_gone ? 0 : TEMP_FAILURE_RETRY(recvmsg(GPF_LOCAL_FD, &msg, flags));

	if (size != sizeof(message)) {
		client_gone = size >= 0 || errno != EAGAIN;
		return false;
	}
	if (CMSG_FIRSTHDR(&msg))
		memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	switch (message.op) {
	case GPF_LOCAL_START:
		start(&message);
		break;
	case GPF_LOCAL_RING:
		queue_ring(message.value, fds);
		break;
	case GPF_LOCAL_LEND:
		borrow(message.flags, fds);
		has_loan = true;
		break;
	default:
		add_file(&message, fds[0]);
	}
	return true;
}

void gpf_update_streams(void)
{
	while (receive(has_loan ? MSG_DONTWAIT : 0))
		;
}

void gpf_raise_sigpipe(void)
{
	if (!client_gone)
		kill(gpf_client.pid, SIGPIPE);
}

static void add_rings(struct gpf_loop *loop)
{
	for (size_t at = 0; at < new_rings.length; at += sizeof(struct gpf_source))
		if (gpf_loop_add(loop, (const struct gpf_source *)(new_rings.data + at)))
			exit(EXIT_FAILURE);
	new_rings.length = 0;
}

static unsigned int count_helpers(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return MAX_HELPERS;
	/* One CPU is for this thread. Under backlog the program is usually asleep, waiting for it. */
	return (unsigned int)gpf_clamp((uint64_t)CPU_COUNT(&cpus), 1, 1 + MAX_HELPERS) - 1;
}

/* Holds nothing of the program's that it was not handed: no pipe, no terminal, no directory. */
static int detach(void)
{
	int null = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (null < 0 || dup2(null, fd) < 0)
			close(fd);
	if (null > STDERR_FILENO)
		close(null);
	return chdir("/");
}

int main(void)
{
	struct gpf_loop_config config = { .cursor = GPF_READER_LOCAL, .control_fd = GPF_LOCAL_FD };
	struct gpf_loop *loop;

	if (!receive(0)) {
		fprintf(stderr, GPF_LOCAL_PROGRAM ": only libgpuprintf starts this program\n");
		return EXIT_FAILURE;
	}
	if (detach())
		return EXIT_FAILURE;
	/* Every output is named before the first ring. */
	while (!new_rings.length && receive(0))
		;
	config.sinks = sinks;
	config.threads = count_helpers();
	loop = checked(gpf_loop_new(&config));

	for (add_rings(loop); !client_gone || gpf_loop_count(loop); add_rings(loop)) {
		if (client_gone) {
			gpf_loop_forget_control(loop);
		} else if (has_loan && gpf_loop_idle(loop)) {
			borrow(0, NULL);
			has_loan = false;
		}
		if (gpf_loop_wait(loop))
			while (receive(MSG_DONTWAIT))
				;
		gpf_loop_serve(loop);
	}
	gpf_loop_free(loop);
	return EXIT_SUCCESS;
}
