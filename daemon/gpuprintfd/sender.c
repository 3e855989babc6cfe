// SPDX-License-Identifier: MIT
/*
 * Turns chunks into entries. Users with something to send stand in one queue,
 * and each sends one entry a turn. While a user's chunk waits here its worker
 * is not read, so a slow journal or an empty budget reaches back to the ring.
 */
#include "daemon.h"

#include <unistd.h>

#include "base/util.h"
#include "log.h"

#define ENTRIES_PER_RUN 32
/* More lines than this at once share entries: journald drops what passes syslog's queue of 512. */
#define SINGLES_AT_ONCE 320
#define REFILL_DELAY (20 * GPFD_MS)
/* Long enough that a flood shows as stretches of lines and counts, not as a mix. */
#define MUTE_TIME (10 * GPFD_SECOND)

enum step {
	STEP_MORE, /* the user wants another turn */
	STEP_DONE, /* it has nothing to send, or no budget */
	STEP_BLOCKED, /* journald has no room: nobody can send */
};

static void enqueue(struct gpfd_user *user)
{
	if (!user->queued)
		TAILQ_INSERT_TAIL(&user->daemon->turns, user, turn);
	user->queued = true;
	gpfd_journal_want(&user->daemon->journal);
}

static enum step wait_for_budget(struct gpfd_user *user)
{
	gpfd_timer_set(user->refill, REFILL_DELAY);
	return STEP_DONE;
}

static bool send_entry(struct gpfd_user *user, size_t lines)
{
	struct gpfd *daemon = user->daemon;
	struct gpfd_entry *entry = &daemon->entry;

	if (!daemon->impersonates) {
		entry->uid = getuid();
		entry->gid = getgid();
	}
	if (!gpfd_journal_send(&daemon->journal, entry))
		return false;
	gpfd_budget_charge(&user->budget, entry->length, lines);
	user->totals->entries++;
	user->totals->lines += lines;
	return true;
}

/* The first kind of loss that the ring has yet to report, or -1. */
static int unreported(const struct gpfd_ring *ring)
{
	for (int kind = GPFD_LOSS_KINDS - 1; kind >= 0; kind--)
		if (ring->loss[kind])
			return kind;
	return -1;
}

_Static_assert(GPFD_LOSS_KINDS <= GPF_ARRAY_SIZE(((struct gpf_ring *)0)->unreported),
	       "each kind has a word");

/* The daemon's own kind is first, so that a new one of the reader's would move none. */
static __u64 *saved_loss(const struct gpfd_ring *ring, int kind)
{
	return &ring->head->unreported[kind == GPFD_LOSS_SUPPRESSED ? 0 : 1 + kind];
}

/* The worker's cursor moves on while counts wait here. In the ring they outlast a SIGKILL. */
static void save_losses(const struct gpfd_ring *ring)
{
	for (int kind = 0; ring->head && kind < GPFD_LOSS_KINDS; kind++)
		gpf_release(saved_loss(ring, kind), ring->loss[kind]);
}

static enum step report(struct gpfd_ring *ring, uint64_t now)
{
	struct gpfd_user *user = ring->user;
	int kind = unreported(ring);

	if (!gpfd_budget_allows_report(&user->budget, now) && !user->daemon->stopping)
		return wait_for_budget(user);
	gpfd_entry_loss(&user->daemon->entry, &ring->author, kind, ring->loss[kind]);
	if (!send_entry(user, 0))
		return STEP_BLOCKED;
	ring->loss[kind] = 0;
	if (ring->head)
		gpf_release(saved_loss(ring, kind), 0);
	return STEP_MORE;
}

static enum step send_lines(struct gpfd_user *user, uint64_t now)
{
	struct gpfd_inbox *inbox = &user->inbox;
	struct gpfd_progress progress = inbox->progress;
	const struct gpfd_chunk_header *header = inbox->chunk.header;
	struct gpfd *daemon = user->daemon;
	bool share =
		inbox->ring->backlog || daemon->stopping ||
		!gpfd_journal_keeps_up(&daemon->journal, now) ||
		!gpfd_budget_allows_singles(&user->budget, header->lines - progress.lines, now);

	gpfd_entry_lines(&daemon->entry, &inbox->ring->author, &inbox->chunk, &progress,
			 share ? daemon->config.lines_per_entry : 1);
	if (!send_entry(user, progress.lines - inbox->progress.lines))
		return STEP_BLOCKED;
	inbox->ring->lines += progress.lines - inbox->progress.lines;
	user->totals->bytes += progress.text_bytes - inbox->progress.text_bytes;
	inbox->progress = progress;
	return STEP_MORE;
}

static enum step finish_chunk(struct gpfd_user *user, uint64_t now)
{
	uint32_t flags = user->inbox.chunk.header->flags;
	struct gpfd_ring *ring = user->inbox.ring;
	struct gpfd_ack ack = { 0 };

	if (flags & GPFD_CHUNK_COMMIT) {
		/* Waiting would gain nothing from short programs that each print once. */
		ack.gather = ring->streaming && user->daemon->config.lines_per_entry > 1 &&
			     !gpfd_budget_allows_singles(&user->budget, 1, now);
		ring->streaming = true;
		ring->backlog = flags & GPFD_CHUNK_BACKLOG;
	}
	gpfd_worker_resume(user, &ack);
	return STEP_DONE;
}

static enum step finish_ring(struct gpfd_ring *ring, uint64_t now)
{
	struct gpfd_user *user = ring->user;

	if (unreported(ring) >= 0)
		return report(ring, now);
	if (user->inbox.chunk.header->flags & GPFD_CHUNK_REFUSED)
		gpfd_log_limited("what process %u of user %u sent is not a ring",
				 ring->author.owner.identity.pid, user->uid);
	finish_chunk(user, now);
	gpfd_ring_retire(ring);
	gpfd_worker_update(user);
	/* A second offer of the ring may have just been adopted. */
	return user->reports_due ? STEP_MORE : STEP_DONE;
}

/* Another output has these lines, so count them rather than slow the program. */
static enum step suppress(struct gpfd_ring *ring, uint64_t now)
{
	struct gpfd_user *user = ring->user;
	unsigned int lines = user->inbox.chunk.header->lines - user->inbox.progress.lines;

	if (sd_event_source_get_enabled(user->unmute, NULL) <= 0)
		gpfd_timer_set(user->unmute, MUTE_TIME);
	ring->muted = true;
	ring->loss[GPFD_LOSS_SUPPRESSED] += lines;
	ring->suppressed += lines;
	user->totals->suppressed += lines;
	save_losses(ring);
	return finish_chunk(user, now);
}

static enum step take_turn(struct gpfd_user *user, uint64_t now)
{
	struct gpfd_inbox *inbox = &user->inbox;
	struct gpfd_ring *ring;
	uint32_t flags;
	bool allowed;

	if (user->reports_due) {
		TAILQ_FOREACH(ring, &user->rings, link)
			if (unreported(ring) >= 0)
				return report(ring, now);
		user->reports_due = false;
	}

	ring = inbox->ring;
	if (!ring)
		return STEP_DONE;
	flags = inbox->chunk.header->flags;
	if (flags & GPFD_CHUNK_FINISHED)
		return finish_ring(ring, now);
	if (inbox->progress.lines == inbox->chunk.header->lines && unreported(ring) < 0)
		return finish_chunk(user, now);
	/* The budget is overdrawn rather than leave half a line. */
	if (inbox->progress.pieces)
		return send_lines(user, now);

	allowed = gpfd_budget_allows(&user->budget, now);
	if (flags & GPFD_CHUNK_COVERED && (ring->muted || !allowed))
		return suppress(ring, now);
	/* A daemon that is stopping lets the last batch through. */
	if (!allowed && !user->daemon->stopping)
		return wait_for_budget(user);
	return unreported(ring) >= 0 ? report(ring, now) : send_lines(user, now);
}

bool gpfd_sender_run(void *context)
{
	struct gpfd *daemon = context;

	for (int i = 0; i < ENTRIES_PER_RUN && !TAILQ_EMPTY(&daemon->turns); i++) {
		struct gpfd_user *user = TAILQ_FIRST(&daemon->turns);
		enum step step = take_turn(user, gpfd_now());

		if (step == STEP_BLOCKED)
			break;
		TAILQ_REMOVE(&daemon->turns, user, turn);
		user->queued = false;
		if (step == STEP_MORE)
			enqueue(user);
	}
	return !TAILQ_EMPTY(&daemon->turns);
}

void gpfd_sender_accept(struct gpfd_user *user)
{
	const struct gpfd_chunk_header *header = user->inbox.chunk.header;
	struct gpfd_ring *ring = user->inbox.ring;

	user->inbox.progress = (struct gpfd_progress){ 0 };
	if (!gpfd_is_driver(&ring->author.owner))
		gpfd_chunk_drop_callers(&user->inbox.chunk);
	if (!(header->flags & GPFD_CHUNK_FINISHED)) {
		ring->author.labels = header->labels;
		ring->author.stdout_journal = header->flags & GPFD_CHUNK_STDOUT_JOURNAL;
		for (int kind = 0; kind < GPF_LOSS_KINDS; kind++)
			ring->loss[kind] += header->loss[kind];
		gpfd_totals_add_losses(ring, header->loss);
	}
	if (header->flags & GPFD_CHUNK_BACKLOG || header->lines > SINGLES_AT_ONCE)
		ring->backlog = true;
	enqueue(user);
}

void gpfd_sender_report(struct gpfd_user *user)
{
	struct gpfd_ring *ring;

	TAILQ_FOREACH(ring, &user->rings, link) {
		ring->muted = false;
		if (unreported(ring) >= 0)
			user->reports_due = true;
	}
	if (user->reports_due)
		enqueue(user);
}

void gpfd_sender_adopt(struct gpfd_ring *ring)
{
	for (int kind = 0; kind < GPFD_LOSS_KINDS; kind++)
		ring->loss[kind] = gpf_acquire(saved_loss(ring, kind));
	if (unreported(ring) < 0)
		return;
	/* No chunk has brought them yet. */
	ring->author.labels = ring->head->info;
	gpfd_sender_report(ring->user);
}

static int on_refill(sd_event_source *source, uint64_t time, void *context)
{
	enqueue(context);
	return 0;
}

static int on_unmute(sd_event_source *source, uint64_t time, void *context)
{
	gpfd_sender_report(context);
	return 0;
}

int gpfd_sender_init(struct gpfd_user *user)
{
	struct gpfd *daemon = user->daemon;
	int r = gpfd_timer_new(daemon->event, &user->refill, on_refill, user);

	gpfd_budget_init(&user->budget, &daemon->config.user, &daemon->budget);
	return r < 0 ? r : gpfd_timer_new(daemon->event, &user->unmute, on_unmute, user);
}
