/* SPDX-License-Identifier: MIT */
/*
 * The reader core: turns one ring's records into text for a list of sinks. The program's reader
 * thread, the guardian and the daemon's workers all run it. Nothing in the ring is trusted.
 */
#ifndef GPF_READER_READER_H
#define GPF_READER_READER_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/util.h"
#include "format/format.h"
#include "reader/patience.h"
#include "reader/sink.h"
#include "reader/snapshot.h"

#define GPF_NEVER UINT64_MAX
/* The local reader has few rings, and someone may be watching its output. */
#define GPF_MAX_LOCAL_POLL (4 * GPF_MS)
/* A killed process's descriptors close before its GPU stops. */
#define GPF_LINGER (100 * GPF_MS)
/* Sites are at least a header apart. */
#define GPF_MAX_SITES (GPF_TABLE_SIZE / sizeof(struct gpf_site))

/* A call site, checked and compiled. */
struct gpf_known_site {
	struct gpf_format *format;
	struct gpf_site header;
	bool is_scalar; /* a lone call fits a slot, and has only numbers and pointers */
	uint8_t types[GPF_MAX_ARGS];
	char names[]; /* the file and the kernel, with a NUL after each */
};

/* One record of a batch. */
struct gpf_item {
	uint64_t pos;
	uint32_t slots;
	uint32_t lanes; /* how many calls it holds */
	uint32_t ends[GPF_STYLES]; /* where it ends in the batch's pages, and in its text */
	bool has_text; /* not corrupt, of an unknown type, or delivered before */
	bool ends_line;
	bool adds_newline; /* see gpf_format_adds_newline() */
	bool rendered; /* each call is whole lines, and the pages have them */
	bool corrupt;
	bool sealed;
	bool done; /* it was delivered ahead of the cursor */
	struct gpf_record header;
	struct gpf_site site;
	const char *names; /* NULL if the site was inline: then they are in the batch's names */
	uint32_t names_at;
	uint32_t places_at; /* in the batch's places, if the site has a stage */
	/* These three are only for a driver's ring. */
	uint32_t task_at; /* in the batch's names; 0 if the record has no caller */
	uint16_t cpu;
	uint64_t overwritten; /* the calls that this record stands in place of */
	/* In the batch's values: the format, and where the first call's arguments start. */
	uint32_t format_at, format_end, args_at;
};

#define GPF_BATCH_SLOTS 1024
/* A batch is delivered in parts once its text and pages are this long. */
#define GPF_BATCH_BYTES (1u << 20)

/* Records that are formatted together, and then delivered and committed together. */
struct gpf_batch {
	struct gpf_reader *reader;
	unsigned int count;
	unsigned int first; /* items from first to formatted have their text here */
	unsigned int formatted;
	bool starved; /* memory ran out, and the batch was cut short there */
	bool cut; /* it was cut short at a record that has not all arrived */
	/* Taken in the batches' order, so that no later line gets an earlier time. */
	uint64_t read_at; /* CLOCK_REALTIME */
	uint64_t clock_scale;
	uint64_t clock_offset;
	struct gpf_item items[GPF_BATCH_SLOTS];
	struct gpf_text text;
	struct gpf_text names;
	struct gpf_text places; /* of shaders' lanes, as in their records */
	uint32_t ends[GPF_BATCH_SLOTS * GPF_MAX_LANES];

	bool has_values; /* a sink wants JSON, and the ring's calls have formats */
	struct gpf_text values;
	uint32_t value_ends[GPF_BATCH_SLOTS * GPF_MAX_LANES]; /* one for each of ends */

	bool renders; /* the sinks take lines() */
	gpf_render_fn *renderers[GPF_PAGES];
	struct gpf_page pages[GPF_PAGES];

	struct gpf_text record; /* the private copy that is checked and used */
	struct gpf_format_cache inline_formats;
};

static inline size_t gpf_batch_bytes(const struct gpf_batch *batch)
{
	size_t bytes = batch->text.length + batch->values.length;

	for (enum gpf_style style = 0; style < GPF_PAGES; style++)
		bytes += batch->pages[style].text.length;
	return bytes;
}

/* Lines that have been begun and not ended, oldest first. */
struct gpf_lines {
	TAILQ_HEAD(, gpf_partial) queue;
	struct gpf_partial *pin; /* the oldest that holds the cursor back */
	uint64_t loose; /* how many do not */
	struct gpf_partial **buckets;
	size_t nbuckets; /* a power of two */
	size_t count;
	size_t bytes;
};

/* What the local reader knows of the journal's reader. */
struct gpf_follower {
	uint64_t beat;
	uint64_t pos;
	uint64_t beat_at;
	uint64_t moved_at;
	/* For gpf_reader.patience, as of the last look. */
	struct gpf_mark counted; /* how far it had come, or been passed over */
	uint64_t goal;
	uint64_t looked_at;
	bool held; /* it was holding up a writer */
};

/* gpf_reader.unfinished */
enum {
	GPF_LINES, /* one for each thread, for the sinks that take lines */
	GPF_ROWS, /* for the sinks that take text: see gpf_rows_add() */
	GPF_TABLES
};

struct gpf_reader {
	/* Its owner sets these four after gpf_reader_init(). Each may be NULL. */
	struct gpf_sink *sinks;
	/* Tells the producer that there is space, or that its flush is served. */
	void (*wake)(struct gpf_reader *reader);
	/* Asks to be served when the next record comes. Returns false if the ring must be polled. */
	bool (*arm)(struct gpf_reader *reader);
	/* For a local reader beside a journal that nobody named. */
	struct gpf_patience *patience;

	struct gpf_stream stream;
	uint32_t slots;
	struct gpf_ring *map;
	struct gpf_ring *records; /* where tags and data are read: map, or a copy of them */
	struct gpf_cursor *cursor;
	unsigned int index; /* GPF_READER_* */
	bool started; /* stream.info is known */
	bool leads;

	uint64_t read; /* the next position */
	uint64_t calls; /* in the records before it */
	uint32_t batch_slots; /* for the next batch */
	uint64_t replay; /* a predecessor delivered what is before this, but for unfinished lines */
	uint64_t dropped; /* calls reported as dropped */
	uint64_t losses[GPF_LOSS_KINDS]; /* not yet reported */
	uint64_t tail; /* as last published */
	uint64_t flush; /* the request being served */
	uint64_t flush_end; /* it is served once read is here */
	uint64_t final_end; /* where reading stops */
	bool flushing;
	bool final; /* no writer can run any more */
	struct gpf_lines unfinished[GPF_TABLES];
	uint32_t cpu_launch; /* the last numbered launch: see GPF_CPU_LAUNCH_MASK */
	struct gpf_follower follower;
	struct gpf_snapshot snapshot;

	pthread_mutex_t sites_lock;
	struct gpf_known_site *sites[GPF_MAX_SITES];
	size_t sites_size;

	/* Times are CLOCK_MONOTONIC. */
	uint64_t due; /* when to call gpf_reader_serve() again, unless the producer asks sooner */
	uint64_t active_at; /* the last record or kick */
	uint64_t searched_at; /* the last look for drops and for records behind a gap */
	uint64_t gone_at; /* 0 while the producer lives */
	uint64_t slept_at; /* 0 unless the last pass ran out of records */
	/* Ages unfinished lines. It stands still while a sink or a full ring holds writers up. */
	uint64_t clock;
	bool starved; /* its last batch ran out of memory */
	bool finished;
	LIST_ENTRY(gpf_reader) link;
};

static inline uint32_t *gpf_done_at(const struct gpf_reader *reader, uint64_t pos)
{
	uint32_t slots = reader->slots;

	return (uint32_t *)((char *)reader->map + GPF_DONE_OFFSET(slots)) +
	       (size_t)reader->index * slots + (pos & (slots - 1));
}

static inline bool gpf_reads_recorder(const struct gpf_reader *reader)
{
	return reader->stream.info.flags & GPF_INFO_RECORDER;
}

/* seal.c */
/* The bytes of the sealed record at @pos; 0 if its header makes no sense. */
uint32_t gpf_sealed_length(const struct gpf_reader *reader, uint64_t pos, uint32_t slots);
/* Does that record match its seal? */
bool gpf_seal_holds(const struct gpf_reader *reader, uint64_t pos, uint32_t slots);

#define GPF_DONE_CALLS_SHIFT 26

/* What gpf_done_at() holds from a record's early delivery until the cursor passes it. Never 0. */
static inline uint32_t gpf_done_value(const struct gpf_reader *reader, uint64_t pos, uint32_t calls)
{
	uint32_t lap = (uint32_t)(pos >> __builtin_ctz(reader->slots));

	return (calls - 1) << GPF_DONE_CALLS_SHIFT | (lap << 1 | 1) % (1u << GPF_DONE_CALLS_SHIFT);
}

/* The calls of the record at @pos if it was delivered early; otherwise 0. */
static inline uint32_t gpf_done_calls(const struct gpf_reader *reader, uint64_t pos)
{
	uint32_t word = gpf_acquire(gpf_done_at(reader, pos));
	uint32_t calls = (word >> GPF_DONE_CALLS_SHIFT) + 1;

	return word == gpf_done_value(reader, pos, calls) ? calls : 0;
}

/* decode.c: copies, checks and formats records. Any thread may. */
/* Formats items from batch->formatted on: at least one, and fewer than all if the text is long. */
void gpf_batch_format(struct gpf_batch *batch);
void gpf_batch_free(struct gpf_batch *batch);
void gpf_sites_free(struct gpf_reader *reader);

/* render.c: puts whole lines in the sinks' styles, for decode.c. */
/* Empties the pages, and sets batch->renders and batch->has_values. */
void gpf_render_begin(struct gpf_batch *batch);
/* Takes an item whose text begins at @start, and whose calls end at @ends. */
void gpf_render(struct gpf_batch *batch, struct gpf_item *item, uint32_t start,
		const uint32_t *ends);

/* deliver.c: hands text to the sinks. */
/* Items that are @early lie behind a gap: the reader's position stays where it is. */
void gpf_deliver(struct gpf_reader *reader, const struct gpf_batch *batch, bool early);
void gpf_deliver_line(struct gpf_reader *reader, const struct gpf_line *line);
void gpf_deliver_text(struct gpf_reader *reader, const char *text, size_t length, bool to_stderr);
/* Reports losses, waits for the sinks, and saves the cursor. */
void gpf_commit_batch(struct gpf_reader *reader, bool backlog);

/* lines.c: joins each thread's pieces. */
/* Takes one call's text. @muted rebuilds unfinished lines without delivering finished ones. */
void gpf_lines_add(struct gpf_reader *reader, const struct gpf_line *call, bool muted);
/* Has the thread of @origin an unfinished line? */
bool gpf_lines_has(const struct gpf_reader *reader, const struct gpf_origin *origin);
/* Takes text for the sinks that want bytes, and holds back what follows its last newline. */
void gpf_rows_add(struct gpf_reader *reader, uint64_t pos, uint32_t writer, bool to_stderr,
		  const char *text, size_t length, bool muted);
bool gpf_rows_has(const struct gpf_reader *reader, uint32_t writer, bool to_stderr);
/* Delivers the rows whose writer has a bit of @mask, or all of them if @mask is 0. */
bool gpf_rows_end(struct gpf_reader *reader, uint32_t mask, bool muted);
/* These cover lines and rows. */
bool gpf_lines_pending(const struct gpf_reader *reader);
uint64_t gpf_lines_loose(const struct gpf_reader *reader);
/* Delivers those that began by @pos and before @clock. Returns true if any did. */
bool gpf_lines_force(struct gpf_reader *reader, uint64_t pos, uint64_t clock);
/* Lets the cursor pass those that began before @pos. Returns true if any did. */
bool gpf_lines_loosen(struct gpf_reader *reader, uint64_t pos);
/* Where the next reader would have to start to rebuild them. */
struct gpf_mark gpf_lines_mark(const struct gpf_reader *reader);
void gpf_lines_free(struct gpf_reader *reader);

/* space.c: frees slots for the writers. */
void gpf_beat(struct gpf_reader *reader);
/* Returns true if the journal's reader is holding space back. */
bool gpf_free_space(struct gpf_reader *reader, uint64_t now);
/* Returns the calls before @end that were delivered early, and clears their marks. */
uint64_t gpf_take_early_calls(struct gpf_reader *reader, uint64_t end);
/* For the journal's reader: skips what the local one has freed. Returns true if it did. */
bool gpf_catch_up(struct gpf_reader *reader);

/* pool.c: a queue of batches, formatted by helper threads and taken back in order. */
struct gpf_pool;
struct gpf_pool *gpf_pool_new(unsigned int threads);
/* How many helpers the CPUs that this thread may use can keep busy. */
unsigned int gpf_pool_useful_threads(void);
void gpf_pool_free(struct gpf_pool *pool);
/* An empty batch to fill and submit, or NULL if the queue is full. */
struct gpf_batch *gpf_pool_next(struct gpf_pool *pool);
void gpf_pool_submit(struct gpf_pool *pool);
/* The oldest batch, formatted; it stays valid until the next gpf_pool_next(). NULL if none. */
struct gpf_batch *gpf_pool_take(struct gpf_pool *pool);

/* drain.c */
/* @reader starts as zeroes. It will go on from the ring's cursor @index, a GPF_READER_*. */
void gpf_reader_init(struct gpf_reader *reader, struct gpf_ring *map, uint32_t slots,
		     unsigned int index);
void gpf_reader_destroy(struct gpf_reader *reader);
/* Reads for a few milliseconds at most. Sets reader->due, and reader->finished at the end. */
void gpf_reader_serve(struct gpf_reader *reader, struct gpf_pool *pool);

/* On an OpenCL CPU device, each of the runtime's threads runs whole work-groups. */
static inline bool gpf_is_cpu_device(const struct gpf_reader *reader)
{
	return reader->stream.info.api == GPF_API_OPENCL && reader->stream.info.gpu < 0;
}

#endif
