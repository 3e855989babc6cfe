// SPDX-License-Identifier: MIT
/*
 * The guardian. libgpuprintf starts it (core/spawn.c) with every signal blocked. It only collects
 * descriptors while the program lives; then it writes out what is left in the rings, and ends.
 * What is left for the journal is hold.c's.
 * Its argument is the program's pid, by which "gpuprintf run" finds it and waits for it.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "core/guardian.h"
#include "core/notice.h"
#include "guardian/hold.h"
#include "reader/reader.h"

struct ring {
	struct gpf_guardian_message message;
	struct gpf_ring *map;
	struct gpf_reader *reader;
	struct ring *next;
};

static struct gpf_shared *shared;
static struct ring *rings;
static int mailbox = -1, outputs[GPF_OUTPUTS];
static uint64_t mailbox_key;

static void *checked(void *pointer)
{
	if (!pointer || pointer == MAP_FAILED)
		exit(EXIT_FAILURE);
	return pointer;
}

static void *map_and_close(int fd, size_t size)
{
	void *map = checked(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));

	close(fd);
	return map;
}

static void forget_ring(uint64_t id)
{
	gpf_hold_release(id);
	for (struct ring **link = &rings, *ring; (ring = *link); link = &ring->next) {
		if (ring->message.id == id) {
			*link = ring->next;
			munmap(ring->map, GPF_MAP_SIZE(ring->message.slots));
			free(ring);
			return;
		}
	}
}

/* The program may go on to give up its privileges, so its later changes to the page are suspect. */
static void copy_client(void)
{
	gpf_client = checked(mmap(NULL, sizeof(*gpf_client), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	*gpf_client = shared->client;
}

static bool is_ring_size(uint32_t slots)
{
	return slots >= GPF_MIN_SLOTS && slots <= GPF_MAX_SLOTS && !(slots & (slots - 1));
}

static void take_streams(uint32_t flags, const int *fds)
{
	for (unsigned int i = 0; i < GPF_STREAMS; i++) {
		gpf_close(&outputs[i]);
		outputs[i] = flags & 1u << i ? *fds++ : -1;
	}
}

/* Returns false if there was no message. */
static bool receive(int socket, int flags)
{
	struct gpf_guardian_message message;
	struct gpf_fds fds;
	struct ring *ring;

	if (gpf_receive(socket, &message, sizeof(message), &fds, flags) != sizeof(message)) {
		gpf_close_all(fds.fd, fds.count);
		return false;
	}
	if (socket == mailbox && message.id == mailbox_key) {
		take_streams(message.flags, fds.fd);
	} else if (socket == mailbox) {
		gpf_close_all(fds.fd, fds.count);
	} else if (message.op == GPF_GUARDIAN_START && !shared) {
		shared = map_and_close(fds.fd[0], sizeof(*shared));
		copy_client();
		gpf_hold_init(shared->socket);
		mailbox = fds.fd[1];
		mailbox_key = message.id;
	} else if (message.op == GPF_GUARDIAN_FILE && message.id < GPF_OUTPUTS) {
		outputs[message.id] = fds.fd[0];
	} else if (message.op == GPF_GUARDIAN_RING && is_ring_size(message.slots)) {
		ring = checked(malloc(sizeof(*ring)));
		*ring = (struct ring){ message,
				       map_and_close(fds.fd[0], GPF_MAP_SIZE(message.slots)), NULL,
				       rings };
		rings = ring;
		/* A holder must keep no ring alive but its own. */
		madvise(ring->map, GPF_MAP_SIZE(message.slots), MADV_DONTFORK);
	} else if (message.op == GPF_GUARDIAN_OFFER && is_ring_size(message.slots)) {
		gpf_hold_note(message.id, message.slots, fds.fd[0], fds.fd[1]);
	} else {
		forget_ring(message.id);
	}
	return true;
}

/* Returns false if it cannot tell when the program dies, as under a seccomp filter. */
static bool wait_for_death(void)
{
	struct pollfd watch[] = { { GPF_GUARDIAN_FD, POLLIN, 0 }, { mailbox, POLLIN, 0 } };

	do {
		if (TEMP_FAILURE_RETRY(poll(watch, GPF_ARRAY_SIZE(watch), -1)) < 0)
			return false;
		while (receive(mailbox, MSG_DONTWAIT))
			;
	} while (!watch[0].revents || receive(GPF_GUARDIAN_FD, 0));
	/* The program's threads die one by one, and its reader may still be in a write. */
	(void)!pthread_mutex_lock(&shared->reader_alive);
	while (receive(mailbox, MSG_DONTWAIT))
		;
	return true;
}

/*
 * Only the program's process group is told of Ctrl-C, and the guardian must leave that group to
 * survive a kill of it. So a child stays behind and counts. Returns its pid, or -1.
 */
static pid_t count_interrupts(void)
{
	pid_t guardian = getpid(), child = fork();
	const struct timespec follow = gpf_timespec(50 * GPF_MS);
	int terminal = -1;
	sigset_t keys;

	if (child)
		return child;
	prctl(PR_SET_NAME, "gpuprintf-tty");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(GPF_GUARDIAN_FD);
	close(mailbox);
	sigemptyset(&keys);
	sigaddset(&keys, SIGINT);
	sigaddset(&keys, SIGQUIT);
	while (getppid() == guardian) {
		siginfo_t info = { .si_code = SI_USER };

		/* Once the program is dead, Ctrl-C goes to the shell, or to its next job. */
		if (terminal < 0 && gpf_acquire(&gpf_client->ending))
			terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK);
		if (terminal >= 0)
			setpgid(0, tcgetpgrp(terminal));
		if (sigtimedwait(&keys, &info, terminal < 0 ? NULL : &follow) < 0 &&
		    errno != EAGAIN && errno != EINTR)
			break;
		if (info.si_code != SI_KERNEL)
			continue;
		__atomic_fetch_add(&shared->client.interrupts, 1, __ATOMIC_SEQ_CST);
		__atomic_fetch_add(&gpf_client->interrupts, 1, __ATOMIC_SEQ_CST);
	}
	_exit(EXIT_SUCCESS);
}

static int output_fd(unsigned int index)
{
	return outputs[index];
}

static int write_output(struct gpf_output *output, const char *text, size_t length)
{
	/* The program may have opened the same file anew, and left this copy's offset behind. */
	lseek(outputs[output->index], 0, SEEK_END);
	return gpf_output_put(output, outputs[output->index], text, length);
}

static void start_reading(struct ring *ring, struct gpf_sink *sinks)
{
	uint64_t batch = 1 + gpf_mark_load(&ring->map->cursor[GPF_READER_LOCAL].at).read;

	ring->reader = checked(calloc(1, sizeof(*ring->reader)));
	gpf_reader_init(ring->reader, ring->map, ring->message.slots, GPF_READER_LOCAL);
	ring->reader->stream.owner = (void *)(uintptr_t)ring->message.id;
	ring->reader->sinks = sinks;
	ring->reader->gone_at = gpf_now(CLOCK_MONOTONIC);
	/* A ring that was in mid-batch goes first, as an output may be in the middle of its line. */
	ring->reader->due = 1;
	for (unsigned int i = 0; i < GPF_OUTPUTS; i++) {
		const struct gpf_progress *progress = &gpf_client->progress[i];

		if (progress->ring == ring->message.id && progress->batch == batch) {
			gpf_outputs[i].resume = *progress;
			ring->reader->due = 0;
		}
	}
}

/* The driver's memory went with the program, and so did the count of what was in it. */
static void tell_of_unrelayed(void)
{
	for (const struct ring *ring = rings; ring; ring = ring->next)
		if (gpf_acquire(&ring->map->unrelayed) && !gpf_acquire(&ring->map->closed) &&
		    gpf_acquire(&ring->map->info.readers) & 1u << GPF_READER_JOURNAL)
			gpf_notice(
				"ended while a kernel was running, whose last lines may be lost");
}

static struct gpf_reader *next_due(void)
{
	struct gpf_reader *first = NULL;

	for (const struct ring *ring = rings; ring; ring = ring->next)
		if (!ring->reader->finished && (!first || ring->reader->due < first->due))
			first = ring->reader;
	return first;
}

static void deliver(pid_t counter)
{
	struct gpf_pool *pool = checked(gpf_pool_new(gpf_pool_useful_threads()));
	struct gpf_sink *files, *sinks = gpf_local_sinks(&files);
	struct gpf_reader *reader;

	gpf_release(&gpf_client->ending, true);
	/* This only wakes it: it counts no signal but the terminal's. */
	if (counter > 0)
		kill(counter, SIGINT);
	gpf_release(&gpf_client->interrupts, gpf_acquire(&shared->client.interrupts));
	gpf_client->since_interrupt = shared->client.since_interrupt;
	memcpy(gpf_client->progress, shared->client.progress, sizeof(gpf_client->progress));
	dup2(outputs[GPF_STDERR], STDERR_FILENO);
	for (unsigned int i = 0; i < GPF_OUTPUTS; i++) {
		gpf_outputs[i].write = write_output;
		gpf_outputs[i].fileno = output_fd;
		gpf_outputs[i].cut = gpf_client->progress[i].write;
	}
	for (struct ring *ring = rings; ring; ring = ring->next)
		start_reading(ring, ring->message.flags & GPF_GUARDIAN_FILES_ONLY ? files : sinks);
	while ((reader = next_due())) {
		struct timespec due = gpf_timespec(reader->due == GPF_NEVER ? 0 : reader->due);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		gpf_reader_serve(reader, pool);
	}
	gpf_outputs_report();
	gpf_pool_free(pool);
}

int main(void)
{
	pid_t counter = -1;

	for (unsigned int i = 0; i < GPF_OUTPUTS; i++)
		outputs[i] = -1;
	if (!receive(GPF_GUARDIAN_FD, 0) || !shared) {
		fprintf(stderr, GPF_GUARDIAN_PROGRAM ": only libgpuprintf starts this program\n");
		return EXIT_FAILURE;
	}
	/* The library leaves it in the program's session only where there is a terminal. */
	if (getsid(0) != getpid())
		counter = count_interrupts();
	setsid();
	/* So that it keeps no file system from being unmounted. */
	(void)!chdir("/");
	if (wait_for_death()) {
		gpf_hold_release_all();
		tell_of_unrelayed();
		deliver(counter);
	}
	if (counter > 0 && !kill(counter, SIGKILL))
		waitpid(counter, NULL, 0);
	return EXIT_SUCCESS;
}
