// SPDX-License-Identifier: MIT
/*
 * A worker: the sandboxed process that reads one user's rings. supervisor.c starts it. Its sink
 * packs lines into chunks, which it sends to the main process.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"
#include "channel.h"
#include "reader/loop.h"
#include "sandbox.h"

/* After a batch of this many lines the worker does not pause to let more gather. */
#define WORTHWHILE_LINES 128
/* Waiting records count as a backlog only after a batch of this many lines. */
#define BACKLOG_LINES 1024
#define GATHER_MS_PER_BATCH 10
#define GATHER_MS_MAX 250

/* The chunk being filled. */
static struct {
	struct gpfd_chunk_header header;
	struct gpfd_line lines[GPFD_CHUNK_LINES];
	struct gpf_name_list lists[GPF_LISTS];
	char names[GPF_LISTS][GPFD_CHUNK_NAMES];
	char text[GPF_MAX_LINE];
} chunk;

static struct {
	bool open; /* it has lines or losses that the main process has not acknowledged */
	size_t lines;
} batch;

/* One call of gpf_loop_serve(). */
static struct {
	unsigned int gathers; /* acknowledgements that asked for larger batches */
	bool busy;
} pass;

static struct gpf_loop *loop;

static struct {
	bool ended;
	void *refused; /* an invalid ring to report between batches; orders wait until then */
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
		/* Out of resources, with a ring that may be good: exit, and the next worker gets it. */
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
	/* The main process is gone. Exit before the cursor moves past undelivered text. */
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
	struct iovec parts[3 + GPF_LISTS] = {
		{ header, sizeof(*header) },
		{ chunk.lines, header->lines * sizeof(*chunk.lines) },
		[2 + GPF_LISTS] = { chunk.text, header->text_length },
	};
	/* Events never go to stdout, so what the ring's flags say of stdout does not hold for them. */
	uint32_t ring_flags = header->lines && chunk.lines->origin.event ? 0 : stream->flags;

	for (int list = 0; list < GPF_LISTS; list++) {
		parts[2 + list] = (struct iovec){ chunk.names[list], header->names_length[list] };
		chunk.lists[list].count = 0;
	}
	header->token = (uintptr_t)stream->owner;
	header->flags = flags | (ring_flags & GPF_RING_COVERED ? GPFD_CHUNK_COVERED : 0) |
			(ring_flags & GPF_RING_STDOUT_JOURNAL ? GPFD_CHUNK_STDOUT_JOURNAL : 0);
	header->labels = stream->info;
	while (must_retry(writev(GPFD_CHUNKS_FD, parts, GPF_ARRAY_SIZE(parts)), POLLOUT))
		;
	memset(header, 0, sizeof(*header));
}

/* Returns the name's number in the chunk, or -1 if there is no room for it. */
static int number_name(enum gpf_list which, const char *name)
{
	struct gpf_name_list *list = &chunk.lists[which];
	uint32_t *length = &chunk.header.names_length[which];
	size_t size;

	if (!*name)
		return 0;
	for (unsigned int i = list->count; i; i--)
		if (!strcmp(list->names[i], name))
			return (int)i;
	size = strlen(name) + 1;
	if (*length + size > GPFD_CHUNK_NAMES || list->count == GPF_ENTRY_LINES)
		return -1;
	list->names[++list->count] = memcpy(chunk.names[which] + *length, name, size);
	*length += size;
	return (int)list->count;
}

/* Fills in the chunk's next line. Returns false if @line needs a new chunk. */
static bool describe(const struct gpf_line *line)
{
	const struct gpfd_chunk_header *header = &chunk.header;
	struct gpfd_line *next = chunk.lines + header->lines;

	if (header->lines && (header->lines == GPFD_CHUNK_LINES ||
			      !gpf_origin_same_words(&chunk.lines->origin, &line->origin) ||
			      header->text_length + line->length > GPFD_CHUNK_TEXT))
		return false;
	*next = (struct gpfd_line){ line->origin, line->length };
	gpf_for_each_name(field) {
		int number = number_name(field->list, *gpf_origin_name(&line->origin, field));

		if (number < 0)
			return false;
		gpf_origin_set(&next->origin, field, number);
	}
	return true;
}

static void on_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		    const struct gpf_line *line)
{
	struct gpfd_chunk_header *header = &chunk.header;

	while (!describe(line))
		send_chunk(stream, 0);
	header->lines++;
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
