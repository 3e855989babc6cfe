// SPDX-License-Identifier: MIT
#include "worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "channel.h"
#include "reader/loop.h"
#include "sandbox.h"

/* A batch this large is worth its entry; waiting for more would only slow the program. */
#define WORTHWHILE_LINES 128
/* After a smaller batch, more records only mean that the program is still printing. */
#define BACKLOG_LINES 1024
#define GATHER_MS_PER_BATCH 10
#define GATHER_MS_MAX 250

struct names {
	char bytes[GPFD_CHUNK_NAMES];
	size_t length;
	const char *names[GPFD_CHUNK_LINES];
	unsigned int count;
};

/* The chunk being filled. */
static struct {
	struct gpfd_chunk_header header;
	struct gpfd_line lines[GPFD_CHUNK_LINES];
	struct names files, kernels;
	char text[GPF_MAX_LINE];
} chunk;

static struct {
	bool open; /* something is sent or waiting that main has not answered for */
	size_t lines;
} batch;

/* One call of gpf_loop_serve(). */
static struct {
	unsigned int gathers; /* small batches that main would rather have larger */
	bool busy;
} pass;

static struct gpf_loop *loop;

static struct {
	bool ended;
	void *refused; /* a ring to tell main about, between batches; no more are taken till then */
} orders;

static void take_orders(void)
{
	while (!orders.ended && !orders.refused) {
		struct gpf_source source;
		struct gpfd_order order;
		struct gpf_fds fds;
		ssize_t size =
			gpf_receive(GPFD_ORDERS_FD, &order, sizeof(order), &fds, MSG_DONTWAIT);
		int r;

		orders.ended = !size;
		if (orders.ended)
			gpf_loop_stop(loop);
		if (size == -EAGAIN || !size)
			return;
		if (size < 0)
			_exit((int)-size);
		source = (struct gpf_source){
			.ring_fd = fds.fd[GPFD_FD_RING],
			.kick_fd = fds.fd[GPFD_FD_KICK],
			.wake_fd = fds.fd[GPFD_FD_WAKE],
			.life_fd = fds.fd[GPFD_FD_LIFE],
			.slots = order.slots,
			.owner = (void *)(uintptr_t)order.token,
		};
		r = gpf_loop_add(loop, &source);
		/* No fault of the ring's: leave it for the next worker. */
		if (r == -ENOMEM || r == -EMFILE || r == -ENFILE || r == -ENOSPC)
			_exit(-r);
		if (r < 0)
			orders.refused = source.owner;
	}
}

/*
 * Given the result of a call on the chunks' socket, says whether to make it
 * again. New rings are taken during the wait: without a heartbeat their
 * writers would think the daemon dead, and drop.
 */
static bool must_retry(ssize_t result, short events)
{
	struct pollfd watch[] = { { GPFD_CHUNKS_FD, events, 0 }, { GPFD_ORDERS_FD, POLLIN, 0 } };

	if (result > 0)
		return false;
	/* Main is gone, so leave at once: the cursor must not pass text that nobody has. */
	if (!result || errno != EAGAIN)
		_exit(result ? errno : EPIPE);
	poll(watch, orders.ended || orders.refused ? 1 : 2, -1);
	if (watch[1].revents)
		take_orders();
	return true;
}

static void send_chunk(const struct gpf_stream *stream, uint32_t flags)
{
	struct gpfd_chunk_header *header = &chunk.header;
	const struct iovec parts[] = {
		{ header, sizeof(*header) },
		{ chunk.lines, header->lines * sizeof(*chunk.lines) },
		{ chunk.files.bytes, chunk.files.length },
		{ chunk.kernels.bytes, chunk.kernels.length },
		{ chunk.text, header->text_length },
	};

	header->token = (uintptr_t)stream->owner;
	header->flags = flags;
	header->files_length = chunk.files.length;
	header->kernels_length = chunk.kernels.length;
	/* These two speak of stdout, which gets no events. */
	if (stream->flags & GPF_RING_COVERED && !header->event)
		header->flags |= GPFD_CHUNK_COVERED;
	if (stream->flags & GPF_RING_STDOUT_JOURNAL && !header->event)
		header->flags |= GPFD_CHUNK_STDOUT_JOURNAL;
	header->labels.api = stream->info.api;
	header->labels.gpu = stream->info.gpu;
	header->labels.rank = stream->info.rank;
	memcpy(header->labels.device, stream->info.device, sizeof(header->labels.device));
	memcpy(header->labels.job, stream->info.job, sizeof(header->labels.job));
	while (must_retry(writev(GPFD_CHUNKS_FD, parts, sizeof(parts) / sizeof(*parts)), POLLOUT))
		;
	memset(header, 0, sizeof(*header));
	chunk.files.length = chunk.kernels.length = 0;
	chunk.files.count = chunk.kernels.count = 0;
}

/* Returns the name's number in the chunk, or -1 if there is no room for it. */
static int number_name(struct names *list, const char *name)
{
	char *end = list->bytes + list->length;
	size_t size;

	if (!*name)
		return 0;
	for (unsigned int i = list->count; i; i--)
		if (!strcmp(list->names[i - 1], name))
			return (int)i;
	size = strlen(name) + 1;
	if (list->length + size > sizeof(list->bytes))
		return -1;
	list->length += size;
	list->names[list->count++] = memcpy(end, name, size);
	return (int)list->count;
}

static bool can_take(const struct gpf_line *line)
{
	const struct gpfd_chunk_header *header = &chunk.header;

	return !header->lines ||
	       (header->lines < GPFD_CHUNK_LINES && header->event == line->origin.event &&
		header->text_length + line->length <= GPFD_CHUNK_TEXT);
}

static void on_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		    const struct gpf_line *line)
{
	struct gpfd_chunk_header *header = &chunk.header;
	const struct gpf_origin *origin = &line->origin;
	int file, kernel;

	while (!can_take(line) || (file = number_name(&chunk.files, origin->file)) < 0 ||
	       (kernel = number_name(&chunk.kernels, origin->kernel)) < 0)
		send_chunk(stream, 0);
	header->event = origin->event;
	chunk.lines[header->lines++] = (struct gpfd_line){
		.pos = origin->pos,
		.time = origin->time,
		.lane = origin->lane,
		.part = origin->part,
		.block = { origin->block[0], origin->block[1], origin->block[2] },
		.thread = { origin->thread[0], origin->thread[1], origin->thread[2] },
		.launch = origin->launch,
		.line = origin->line,
		.length = line->length,
		.file = file,
		.kernel = kernel,
		.level = origin->level,
		.unfinished = origin->unfinished,
	};
	if (line->length)
		memcpy(chunk.text + header->text_length, line->text, line->length);
	header->text_length += line->length;
	batch.open = true;
	batch.lines++;
}

static void on_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		    const struct gpf_loss *loss)
{
	if (chunk.header.lines)
		send_chunk(stream, 0);
	chunk.header.loss[loss->kind] += loss->count;
	batch.open = true;
}

static void on_commit(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog)
{
	struct gpfd_ack ack;

	pass.busy |= backlog || batch.lines >= WORTHWHILE_LINES;
	if (!batch.open)
		return;
	backlog &= batch.lines >= BACKLOG_LINES;
	send_chunk(stream, GPFD_CHUNK_COMMIT | (backlog ? GPFD_CHUNK_BACKLOG : 0));
	while (must_retry(read(GPFD_CHUNKS_FD, &ack, sizeof(ack)), POLLIN))
		;
	pass.gathers += ack.gather;
	memset(&batch, 0, sizeof(batch));
}

static void on_finished(void *owner)
{
	send_chunk(&(struct gpf_stream){ .owner = owner }, GPFD_CHUNK_FINISHED);
}

/* A steady trickle would cost an entry for each line. After a pause, lines share one. */
static void serve(void)
{
	long ms;

	memset(&pass, 0, sizeof(pass));
	gpf_loop_serve(loop);
	ms = (long)pass.gathers * GATHER_MS_PER_BATCH;
	if (ms > GATHER_MS_MAX)
		ms = GATHER_MS_MAX;
	if (ms && !pass.busy)
		nanosleep(&(struct timespec){ .tv_nsec = ms * 1000000 }, NULL);
}

void gpfd_worker_main(uid_t uid, gid_t gid)
{
	struct gpf_sink sink = { .line = on_line, .loss = on_loss, .commit = on_commit };
	const struct gpf_loop_config config = {
		.cursor = GPF_READER_JOURNAL,
		.sinks = &sink,
		.control_fd = GPFD_ORDERS_FD,
		.finished = on_finished,
	};
	int r;

	/* SIGTERM and SIGINT stay blocked, as in main, which says when to stop. */
	prctl(PR_SET_NAME, "gpuprintfd-work");
	r = gpfd_limit_memory() ?: gpfd_become(uid, gid);
	if (r < 0)
		_exit(-r);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	loop = gpf_loop_new(&config);
	if (!loop)
		_exit(errno);
	r = gpfd_confine();
	if (r < 0)
		_exit(-r);

	while (!orders.ended) {
		if (gpf_loop_wait(loop))
			take_orders();
		serve();
		while (orders.refused) {
			struct gpf_stream stream = { .owner = orders.refused };

			orders.refused = NULL;
			send_chunk(&stream, GPFD_CHUNK_FINISHED | GPFD_CHUNK_REFUSED);
		}
	}
	gpf_loop_free(loop);
	_exit(0);
}
