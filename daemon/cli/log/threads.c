// SPDX-License-Identifier: MIT
/*
 * Of a kernel that was launched many times only the latest launch counts, since the finished ones
 * would hide one that hangs. Each launch has a hash table of its threads' lines. When those fill
 * the memory they all move to a store, which in the end sorts each thread's newest line first.
 */
#include <search.h>
#include <stdlib.h>

#include "base/mix.h"
#include "cli/log/store.h"
#include "cli/log/threads.h"

#define LINE_MEMORY (32u << 20)
/* Calls with no line number can look like ever new sites. Past this, all sites are forgotten. */
#define SITE_MEMORY (16u << 20)
/* A launch that was left out may only have paused. This many are remembered; fewer keep lines. */
#define LEFT_OUT 16384
#define SPARED 16
/* As many launches as a GPU runs at once. */
#define MAX_AT_ONCE 128

/* A device with no clock gives many lines one time, so their order decides among those. */
struct moment {
	uint64_t time, number;
};

struct launch {
	const struct gpf_log_ring *ring;
	const char *kernel; /* some devices give every launch the id 0 */
	uint32_t id;
	uint8_t stage; /* the shaders of one pipeline often have one name */
	uint32_t holders; /* the sites, and the places in spared[], that point to it */
	struct moment start, end;
	bool counts; /* it has had a line since it was last left out */
	bool remembered; /* it is in left_out[] */
	bool stored; /* lines in the store point to it */
	uint8_t bits;
	uint32_t first_move; /* its lines from moves before this one were dropped */
	uint32_t count;
	uint32_t *table; /* by hash, 1 + an index; at most half full */
	struct gpf_log_line **lines; /* in the order in which their threads first printed */
};

struct site {
	struct gpf_log_line *line; /* the first that came from it in a ring */
	struct launch **launches; /* that have reached it and may still run; the latest is last */
	size_t count;
};

struct gpf_threads {
	struct gpf_stage stage; /* takes the store's lines */
	void *launches, *sites; /* tsearch() trees */
	size_t line_bytes, site_bytes;
	uint64_t nlines;
	struct launch *left_out[LEFT_OUT], *spared[SPARED];
	size_t nleft_out, nspared;
	/* A line here has its launch as its "mark", and the number of its move as its "count". */
	struct gpf_store store;
	uint32_t moves;
	/* Those of the line before, which the next is likely to share. */
	struct launch *launch;
	struct site *site;
	struct gpf_log_line passed; /* without its own strings */
};

/* Names are shared, so most that are equal are one string. */
static int compare_names(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

static int compare_launches(const void *left, const void *right)
{
	const struct launch *a = left, *b = right;

	return gpf_compare(a->ring->index, b->ring->index) ?:
		       gpf_compare(a->id, b->id)	   ?:
		       gpf_compare(a->stage, b->stage)	   ?:
							     compare_names(a->kernel, b->kernel);
}

static const char *skip_number(const char *text)
{
	while ((*text >= '0' && *text <= '9') || *text == ' ' || *text == '.' || *text == '-' ||
	       *text == '+')
		text++;
	return text;
}

/* A captured call may have no file or line. Its text, less the numbers, then stands for those. */
int gpf_compare_sites(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	int order = gpf_compare(a->origin.anonymous, b->origin.anonymous) ?:
			    gpf_compare(a->origin.stage, b->origin.stage) ?:
			    gpf_compare(a->origin.line, b->origin.line)	  ?:
			    compare_names(a->origin.file, b->origin.file) ?:
			    compare_names(a->origin.kernel, b->origin.kernel);
	const char *x = a->text, *y = b->text;

	if (order || a->origin.line)
		return order;
	while (*(x = skip_number(x)) == *(y = skip_number(y)) && *x) {
		x++;
		y++;
	}
	return gpf_compare(*x, *y);
}

static int compare_sites(const void *left, const void *right)
{
	const struct gpf_log_line *a = ((const struct site *)left)->line;
	const struct gpf_log_line *b = ((const struct site *)right)->line;

	return gpf_compare(a->ring->index, b->ring->index) ?: gpf_compare_sites(a, b);
}

/* Both lines are of one launch. */
static bool same_thread(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	return !memcmp(a->origin.axes, b->origin.axes, sizeof(a->origin.axes)) &&
	       (!a->ring->of_driver || !gpf_compare_threads(a, b));
}

static uint64_t hash_thread(const struct gpf_log_line *line)
{
	const struct gpf_origin *origin = &line->origin;
	uint64_t hash = gpf_mix_bytes(0, origin->axes, sizeof(origin->axes));

	/* Only these tell a driver's interrupts apart. */
	if (line->ring->of_driver && !origin->thread[0])
		hash = gpf_mix_bytes(gpf_mix(hash, origin->cpu), origin->task,
				     strlen(origin->task));
	return hash;
}

static uint32_t *find_thread(const struct launch *launch, const struct gpf_log_line *line)
{
	size_t at = hash_thread(line) >> (64 - launch->bits);

	while (launch->table[at] && !same_thread(launch->lines[launch->table[at] - 1], line))
		at = (at + 1) & (((size_t)1 << launch->bits) - 1);
	return &launch->table[at];
}

static void free_line(struct gpf_threads *threads, struct gpf_log_line *line)
{
	threads->line_bytes -= gpf_line_size(line);
	free(line);
}

static void keep_line(struct gpf_threads *threads, struct launch *launch,
		      const struct gpf_log_line *line)
{
	uint32_t *slot;

	if (2 * launch->count + 2 > 1u << launch->bits) {
		free(launch->table);
		launch->bits += 2;
		launch->table = gpf_must(calloc((size_t)1 << launch->bits, sizeof(*slot)));
		for (uint32_t i = 0; i < launch->count; i++)
			*find_thread(launch, launch->lines[i]) = i + 1;
	}
	slot = find_thread(launch, line);
	if (*slot) {
		free_line(threads, launch->lines[*slot - 1]);
	} else {
		gpf_grow(&launch->lines, launch->count, sizeof(struct gpf_log_line *));
		*slot = ++launch->count;
	}
	launch->lines[*slot - 1] = gpf_line_copy(line);
	launch->counts = true;
	threads->line_bytes += gpf_line_size(line);
}

static void free_lines(struct gpf_threads *threads, struct launch *launch)
{
	while (launch->count)
		free_line(threads, launch->lines[--launch->count]);
	free(launch->lines);
	free(launch->table);
	launch->lines = NULL;
	launch->table = NULL;
	launch->bits = 0;
}

static void move_launch(const void *node, VISIT visit, void *data)
{
	struct launch *launch = *(struct launch *const *)node;
	struct gpf_threads *threads = data;

	if (visit != postorder && visit != leaf)
		return;
	for (uint32_t i = 0; i < launch->count; i++) {
		launch->lines[i]->mark = launch;
		launch->lines[i]->count = threads->moves;
		gpf_store_add(&threads->store, launch->lines[i]);
		launch->stored = true;
	}
	free_lines(threads, launch);
}

static void move_to_store(struct gpf_threads *threads)
{
	twalk_r(threads->launches, move_launch, threads);
	threads->moves++;
}

/* Empties a place in spared[]. Its launch loses its lines, unless it has gone on since. */
static void stop_sparing(struct gpf_threads *threads, struct launch **place)
{
	struct launch *launch = *place;

	if (!launch)
		return;
	*place = NULL;
	launch->holders--;
	if (!launch->counts) {
		free_lines(threads, launch);
		launch->first_move = threads->moves;
	}
}

static void make_room(struct gpf_threads *threads)
{
	for (size_t i = 0; i < SPARED && threads->line_bytes > LINE_MEMORY; i++)
		stop_sparing(threads, &threads->spared[(threads->nspared + i) % SPARED]);
	if (threads->line_bytes > LINE_MEMORY)
		move_to_store(threads);
}

static void leave_out(struct gpf_threads *threads, struct launch *launch)
{
	struct launch **slot = &threads->left_out[threads->nleft_out % LEFT_OUT], *old = *slot;
	struct launch **place = &threads->spared[threads->nspared++ % SPARED];

	stop_sparing(threads, place);
	*place = launch;
	launch->holders++;
	launch->counts = false;
	if (launch->remembered)
		return;
	launch->remembered = true;
	*slot = launch;
	threads->nleft_out++;
	if (!old)
		return;
	old->remembered = false;
	if (!old->counts && !old->holders && !old->stored) {
		tdelete(old, &threads->launches, compare_launches);
		free(old);
	}
}

static void free_site(void *data)
{
	struct site *site = data;

	while (site->count)
		site->launches[--site->count]->holders--;
	free(site->launches);
	free(site->line);
	free(site);
}

static struct site *find_site(struct gpf_threads *threads, const struct gpf_log_line *line)
{
	struct site key = { .line = (struct gpf_log_line *)line }, *site = threads->site;

	if (threads->site_bytes > SITE_MEMORY) {
		tdestroy(threads->sites, free_site);
		threads->sites = site = NULL;
		threads->site_bytes = 0;
	}
	if (!site || compare_sites(site, &key))
		threads->site = site =
			gpf_intern(&threads->sites, &key, sizeof(key), compare_sites);
	if (site->line == line) {
		site->line = gpf_line_copy(line);
		threads->site_bytes += gpf_line_size(line);
	}
	return site;
}

static bool is_before(struct moment a, struct moment b)
{
	return (gpf_compare(a.time, b.time) ?: gpf_compare(a.number, b.number)) < 0;
}

/* Leaves out the site's launches that had ended before @launch began. Returns their count. */
static int visit_site(struct gpf_threads *threads, struct site *site, struct launch *launch)
{
	size_t kept = 0;
	int over = 0;

	if (site->count && site->launches[site->count - 1] == launch)
		return 0;
	for (size_t i = 0; i < site->count; i++) {
		struct launch *earlier = site->launches[i];

		if (earlier->counts && is_before(earlier->end, launch->start)) {
			leave_out(threads, earlier);
			over++;
		}
		if (earlier != launch && earlier->counts && site->count - i < MAX_AT_ONCE)
			site->launches[kept++] = earlier;
		else
			earlier->holders--;
	}
	gpf_grow(&site->launches, kept, sizeof(struct launch *));
	site->launches[kept] = launch;
	site->count = kept + 1;
	launch->holders++;
	return over;
}

int gpf_threads_put(struct gpf_threads *threads, const struct gpf_log_line *line)
{
	const struct moment now = { line->origin.time, ++threads->nlines };
	struct launch key = { .ring = line->ring,
			      .kernel = line->origin.kernel,
			      .stage = line->origin.stage,
			      .id = line->origin.launch,
			      .start = now };
	struct launch *launch = threads->launch;
	bool goes_on;

	if (!launch || compare_launches(launch, &key))
		threads->launch = launch =
			gpf_intern(&threads->launches, &key, sizeof(key), compare_launches);
	goes_on = launch->end.number && !launch->counts;
	if (is_before(launch->end, now))
		launch->end = now;
	keep_line(threads, launch, line);
	make_room(threads);
	return visit_site(threads, find_site(threads, line), launch) - goes_on;
}

static int newest_first(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	return (a->mark == b->mark ? 0 : compare_launches(a->mark, b->mark)) ?:
		       gpf_compare_threads(a, b)			     ?:
		       gpf_compare(b->count, a->count);
}

static void pass_stored(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct gpf_threads *threads = (struct gpf_threads *)stage;
	struct launch *launch = line->mark;

	if (line->count < launch->first_move ||
	    (launch == threads->launch && same_thread(&threads->passed, line)))
		return;
	threads->launch = launch;
	threads->passed = *line;
	stage->next->put(stage->next, line);
}

static void pass_launch(const void *node, VISIT visit, void *data)
{
	const struct launch *launch = *(struct launch *const *)node;
	struct gpf_stage *stage = data;

	for (uint32_t i = 0; (visit == postorder || visit == leaf) && i < launch->count; i++)
		stage->put(stage, launch->lines[i]);
}

void gpf_threads_replay(struct gpf_threads *threads, struct gpf_stage *stage)
{
	for (size_t i = 0; i < SPARED; i++)
		stop_sparing(threads, &threads->spared[i]);
	if (!threads->moves) {
		twalk_r(threads->launches, pass_launch, stage);
		return;
	}
	move_to_store(threads);
	threads->launch = NULL;
	threads->stage.next = stage;
	gpf_store_replay(&threads->store, &threads->stage);
}

struct gpf_threads *gpf_threads_new(void)
{
	struct gpf_threads *threads =
		gpf_stage_new(sizeof(*threads), (struct gpf_stage){ .put = pass_stored });

	threads->store.compare = newest_first;
	return threads;
}
