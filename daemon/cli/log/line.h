/* SPDX-License-Identifier: MIT */
/*
 * "gpuprintf log" passes each line from the journal or from files down a chain of stages: any that
 * sort, fold or pick lines, and last one that writes them.
 */
#ifndef GPF_CLI_LOG_LINE_H
#define GPF_CLI_LOG_LINE_H

#include "cli/cli.h"

/* Text here has been escaped: it is valid UTF-8, with no control character but tab. */

/* The ring that a line came through. What is unknown is "", or -1. */
struct gpf_log_ring {
	char *boot, *host, *id;
	size_t index; /* rings count from 0 in the order of their first entries */
	char *command, *unit, *user_unit, *api, *device, *job;
	char *kernel_subsystem, *kernel_device; /* a driver's device, as Linux names it */
	int64_t uid, pid, inner_pid, gpu, rank;
	bool on_host, of_driver;
	bool shows_host; /* in text, as the files hold several machines' lines */
	bool has_names; /* those that are selected; the journal gives no other rings */
	unsigned int revision; /* changes when a later entry fills in a label */

	struct gpf_seen *seen; /* see repeats.c */
	size_t nseen;
	bool active; /* it has had a line since the last sweep */
	struct gpf_partial *partial; /* see pieces.c */
};

/* A member of struct gpf_log_ring, by its names in the journal and in JSON. */
struct gpf_ring_field {
	const char *journal, *key;
	size_t offset;
	bool is_number; /* an int64_t, and otherwise a char * */
};

#define GPF_RING_FIELDS 16
extern const struct gpf_ring_field gpf_log_ring_fields[GPF_RING_FIELDS];

/* What each level is shown as, and any other name for it. Only drivers use all eight. */
extern const char *const gpf_level_names[GPF_LEVEL_DEBUG + 1][2];

/* Where block and thread start among an origin's axes. */
#define GPF_BLOCK 0
#define GPF_THREAD 3

#define GPF_OWN_STRINGS 3

/* Its ring and its strings, but for its own, last until all lines have been shown. */
struct gpf_log_line {
	struct gpf_origin origin;
	const struct gpf_log_ring *ring;
	const char *event; /* the name of origin.event, or of one from a later release */
	const char *loss; /* the kind of a loss entry, or else "" */
	uint64_t count; /* of what was lost */
	uint32_t last[GPF_AXES]; /* as origin.axes, unless the line stands for a box of threads */
	void *mark; /* for a stage's own use while it holds the line */
	union {
		struct {
			const char *text;
			/* These two are JSON from a file, for --json to pass on; or NULL. */
			const char *exact; /* the message, if the text had to be escaped */
			const char *call; /* the members "format" and "args", each after a comma */
		};
		const char *own[GPF_OWN_STRINGS];
	};
};

/* A fault comes from no block or thread. */
static inline bool gpf_is_fault(const struct gpf_log_line *line)
{
	return line->origin.event == GPF_EVENT_FAULT;
}

/* The threads that share their last call site. */
struct gpf_log_group {
	const struct gpf_log_line *sample;
	size_t threads; /* 0 for anonymous lines, of which each ring's last is kept */
	size_t run_threads; /* in all groups of the same process, or job */
	size_t earlier_launches; /* that the run had, and that are left out */
	size_t ranks; /* if the run is several processes that have no job, or else 0 */
	bool starts_run;
	bool smallest;
};

struct gpf_stage {
	/* @line is valid during the call. */
	void (*put)(struct gpf_stage *stage, const struct gpf_log_line *line);
	/* Writes what is held back. A stage that sorts treats this as the end of its input. */
	void (*flush)(struct gpf_stage *stage);
	/* The lines up to the next flush are a group. Optional, and called on the last stage only. */
	void (*group)(struct gpf_stage *stage, const struct gpf_log_group *group);
	struct gpf_stage *next;
};

/* Returns where @size more bytes of @text go. */
static inline char *gpf_make_room(struct gpf_text *text, size_t size)
{
	if (gpf_text_reserve(text, size))
		gpf_must(NULL);
	return text->data + text->length;
}

/* line.c */
/* Sets what follows from the ring's API. */
void gpf_classify_ring(struct gpf_log_ring *ring);
/* Of a copy with its own strings, rounded up so that another can follow it. */
size_t gpf_line_size(const struct gpf_log_line *line);
struct gpf_log_line *gpf_line_copy_to(void *memory, const struct gpf_log_line *line);
/* One block of memory, for free(). */
struct gpf_log_line *gpf_line_copy(const struct gpf_log_line *line);
/* By ring, launch, block and thread, with x changing fastest; then by a driver's interrupt. */
int gpf_compare_threads(const struct gpf_log_line *a, const struct gpf_log_line *b);
/* By job, rank, host and process. */
int gpf_compare_rings(const struct gpf_log_ring *a, const struct gpf_log_ring *b);
/* strcmp(), for tsearch(). */
int gpf_compare_strings(const void *a, const void *b);
/* The item of the tsearch() tree that equals @key; a copy of its @size bytes if there was none. */
void *gpf_intern(void **tree, const void *key, size_t size,
		 int (*compare)(const void *, const void *));
/* Zeroed memory of @size bytes that starts with a copy of @stage. It lasts until exit. */
void *gpf_stage_new(size_t size, struct gpf_stage stage);

enum gpf_order {
	GPF_BY_ARRIVAL,
	GPF_BY_TIME,
	GPF_BY_RANK,
	GPF_BY_THREAD
};

struct gpf_stage *gpf_sort_stage(enum gpf_order order, struct gpf_stage *next);
/* Folds the threads of each block, or with @across_blocks those of each launch. */
struct gpf_stage *gpf_collapse_stage(bool across_blocks, struct gpf_stage *next);
/* Ranks that have no job are taken for one with @joins_ranks, and otherwise only put in order. */
struct gpf_stage *gpf_last_stage(bool joins_ranks, struct gpf_stage *next);
/* Passes on only the last @count lines before its first flush, and all lines after that. */
struct gpf_stage *gpf_tail_stage(uint64_t count, struct gpf_stage *next);

/* gpf_text_stage()'s flags */
#define GPF_TEXT_BARE (1u << 0)
#define GPF_TEXT_HOSTS (1u << 1)
#define GPF_TEXT_COLOUR (1u << 2)

struct gpf_stage *gpf_text_stage(FILE *out, unsigned int flags);
struct gpf_stage *gpf_json_stage(FILE *out);
/* Needs its lines in order of time. */
struct gpf_stage *gpf_trace_stage(FILE *out);

/* text.c: adds "node1 saxpy[1234] rank 3 gpu 0". */
void gpf_add_ring(struct gpf_text *out, const struct gpf_log_ring *ring, bool host);

/* kernel.c: "ns::saxpy" for "void ns::saxpy<float>(float*, int)". Returns its length. */
#define GPF_SHORT_KERNEL 80
size_t gpf_shorten_kernel(char shown[static GPF_SHORT_KERNEL + 3], const char *name);
/* Is @pattern, in which * stands for any text, a part of the whole name or of the short one? */
bool gpf_kernel_matches(const char *name, const char *pattern);

/* json.c: gpf_json_origin(), and what the journal and --collapse add to an origin. */
void gpf_json_log_origin(struct gpf_json *json, const struct gpf_log_line *line, unsigned int skip);

#endif
