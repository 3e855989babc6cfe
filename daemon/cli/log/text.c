// SPDX-License-Identifier: MIT
/* The last stage of "gpuprintf log" by default: writes lines as text, each with a prefix. */
#include <string.h>

#include "base/digits.h"
#include "cli/log/line.h"

#define PLAIN "0"
#define BOLD "1"
#define FAINT "2"
#define RED "1;31"
#define YELLOW "1;33"
#define CYAN "36"

struct text {
	struct gpf_stage stage;
	FILE *out;
	unsigned int flags;
	bool grouped; /* a heading has said what the lines share */
	bool in_job; /* the group's lines may come from several processes */
	struct gpf_text line; /* so far */

	/* What the last line's time and kernel came to. */
	time_t second;
	char clock[32];
	const char *kernel;
	size_t short_length;
	char short_kernel[GPF_SHORT_KERNEL + 3];
};

GPF_INLINE char *reserve(struct gpf_text *out, size_t size)
{
	return gpf_make_room(out, size + 1);
}

GPF_INLINE void add_bytes(struct gpf_text *out, const char *bytes, size_t length)
{
	memcpy(reserve(out, length), bytes, length);
	out->length += length;
}

GPF_INLINE void add(struct gpf_text *out, const char *text)
{
	add_bytes(out, text, strlen(text));
}

GPF_INLINE void add_number(struct gpf_text *out, const char *before, uint64_t number)
{
	size_t length = strlen(before);
	char *at = mempcpy(reserve(out, length + GPF_UNSIGNED_ROOM), before, length);

	if (number < 10)
		*at++ = (char)('0' + number);
	else
		at = gpf_put_unsigned(at, number);
	out->length = (size_t)(at - out->data);
}

static void end_line(struct text *text)
{
	add(&text->line, "\n");
	fwrite(text->line.data, 1, text->line.length, text->out);
	text->line.length = 0;
}

static inline void paint(struct text *text, const char *colour)
{
	if (!(text->flags & GPF_TEXT_COLOUR))
		return;
	add(&text->line, "\033[");
	add(&text->line, colour);
	add(&text->line, "m");
}

static void add_process(struct gpf_text *out, const struct gpf_log_ring *ring, bool host)
{
	if ((host || ring->shows_host) && *ring->host) {
		add(out, ring->host);
		add(out, " ");
	}
	add(out, *ring->command ? ring->command : "unknown");
	if (ring->pid >= 0) {
		add_number(out, "[", ring->pid);
		add(out, "]");
	}
	if (ring->of_driver && *ring->device) {
		add(out, " ");
		add(out, ring->device);
	}
	if (ring->rank >= 0)
		add_number(out, " rank ", ring->rank);
}

void gpf_add_ring(struct gpf_text *out, const struct gpf_log_ring *ring, bool host)
{
	add_process(out, ring, host);
	if (ring->gpu >= 0)
		add_number(out, " gpu ", ring->gpu);
}

GPF_INLINE void add_axes(struct gpf_text *out, const char *name, const struct gpf_log_line *line,
			 int start, int count)
{
	add(out, name);
	for (int axis = start; axis < start + count; axis++) {
		add_bytes(out, axis == start ? " " : ",", 1);
		add_number(out, "", line->origin.axes[axis]);
		if (line->last[axis] != line->origin.axes[axis])
			add_number(out, "-", line->last[axis]);
	}
}

/* "cpu 1 bash[215]", or "cpu 0 hardirq". */
static void add_caller(struct gpf_text *out, const struct gpf_origin *origin)
{
	add_number(out, "cpu ", origin->cpu);
	add(out, " ");
	add(out, origin->task);
	if (origin->thread[0]) {
		add_number(out, "[", origin->thread[0]);
		add(out, "]");
	}
}

/* Most devices that a driver logs for have no blocks, and leave all but one number as 0. */
static bool has_no_grid(const struct gpf_log_line *line)
{
	const uint32_t *last = line->last;

	return line->ring->of_driver && !(last[0] | last[1] | last[2] | last[4] | last[5]);
}

static void add_threads(struct gpf_text *out, const struct gpf_log_line *line)
{
	if (gpf_is_from_driver(&line->origin)) {
		add_caller(out, &line->origin);
		return;
	}
	if (has_no_grid(line)) {
		add_axes(out, "thread", line, GPF_THREAD, 1);
		return;
	}
	if (line->origin.anonymous) {
		add(out, line->ring->api);
		return;
	}
	if (line->ring->on_host) {
		add_axes(out, "host thread", line, GPF_THREAD, 1);
		return;
	}
	if (line->origin.stage)
		add(out, gpf_stage_name(line->origin.stage));
	if (gpf_stage_has_blocks(line->origin.stage))
		add_axes(out, line->origin.stage ? " block" : "block", line, GPF_BLOCK, 3);
	add_axes(out, " thread", line, GPF_THREAD, 3);
}

static void add_time(struct text *text, uint64_t ns)
{
	struct timespec time = gpf_timespec(ns);
	struct tm parts;

	if (time.tv_sec != text->second && localtime_r(&time.tv_sec, &parts)) {
		strftime(text->clock, sizeof(text->clock), "%b %d %T.", &parts);
		text->second = time.tv_sec;
	}
	add(&text->line, text->clock);
	*gpf_put_digits(reserve(&text->line, 8), gpf_digits8(time.tv_nsec / 1000), 6) = ' ';
	text->line.length += 7;
}

static void add_kernel(struct text *text, const char *kernel)
{
	if (kernel != text->kernel)
		text->short_length = gpf_shorten_kernel(text->short_kernel, kernel);
	text->kernel = kernel;
	add(&text->line, "kernel ");
	add_bytes(&text->line, text->short_kernel, text->short_length);
	add(&text->line, " ");
}

static void add_site(struct gpf_text *out, const char *file, uint32_t line)
{
	add(out, file);
	if (line && *file)
		add_number(out, ":", line);
	else if (line)
		add_number(out, "line ", line);
}

static void add_prefix(struct text *text, const struct gpf_log_line *line)
{
	const struct gpf_log_ring *ring = line->ring;
	struct gpf_text *out = &text->line;

	paint(text, FAINT);
	if (text->grouped)
		add(out, "    ");
	add_time(text, line->origin.time);
	paint(text, PLAIN ";" CYAN);
	if (!text->grouped || text->in_job)
		gpf_add_ring(out, ring, text->flags & GPF_TEXT_HOSTS);
	else if (ring->gpu >= 0)
		add_number(out, "gpu ", ring->gpu);
	if (!*line->loss && !gpf_is_fault(line)) {
		if (!text->grouped || text->in_job || ring->gpu >= 0)
			add(out, " ");
		if (*line->origin.kernel)
			add_kernel(text, line->origin.kernel);
		if (text->grouped && line->origin.launch) {
			add_number(out, "launch ", line->origin.launch);
			add(out, " ");
		}
		add_threads(out, line);
	}
	paint(text, PLAIN ";" FAINT);
	if (!text->grouped && (*line->origin.file || line->origin.line)) {
		add(out, " ");
		add_site(out, basename(line->origin.file), line->origin.line);
	}
	if (*line->event) {
		add(out, " ");
		add(out, line->event);
	} else if (!*line->loss && line->origin.level != GPF_LEVEL_INFO) {
		add(out, " ");
		add(out, gpf_level_names[line->origin.level][0]);
	}
	add(out, ": ");
	paint(text, PLAIN);
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct text *text = (struct text *)stage;

	if (!(text->flags & GPF_TEXT_BARE))
		add_prefix(text, line);
	if (line->origin.level <= GPF_LEVEL_WARN)
		paint(text, line->origin.level <= GPF_LEVEL_ERROR ? RED : YELLOW);
	add(&text->line, line->text);
	if (line->origin.level <= GPF_LEVEL_WARN)
		paint(text, PLAIN);
	end_line(text);
}

static void add_count(struct gpf_text *out, const char *before, size_t count, const char *one,
		      const char *many)
{
	add_number(out, before, count);
	add(out, count == 1 ? one : many);
}

static void print_run(struct text *text, const struct gpf_log_group *group)
{
	const struct gpf_log_ring *ring = group->sample->ring;
	struct gpf_text *out = &text->line;

	if (text->grouped)
		end_line(text);
	paint(text, BOLD);
	if (*ring->job) {
		add(out, "job ");
		add(out, ring->job);
	} else if (group->ranks) {
		add_count(out, "", group->ranks, " rank", " ranks");
	} else {
		add_process(out, ring, text->flags & GPF_TEXT_HOSTS);
	}
	if (group->run_threads)
		add_count(out, ": ", group->run_threads, " thread", " threads");
	paint(text, PLAIN);
	if (group->earlier_launches)
		add_count(out, " (", group->earlier_launches, " earlier launch left out)",
			  " earlier launches left out)");
	end_line(text);
}

static void start_group(struct gpf_stage *stage, const struct gpf_log_group *group)
{
	const struct gpf_log_line *line = group->sample;
	struct text *text = (struct text *)stage;

	if (text->flags & GPF_TEXT_BARE)
		return;
	if (group->starts_run)
		print_run(text, group);
	text->grouped = true;
	text->in_job = *line->ring->job || group->ranks;
	paint(text, group->smallest ? YELLOW : BOLD);
	if (group->threads)
		add_count(&text->line, "  ", group->threads, " thread at ", " threads at ");
	else
		add(&text->line, "  an unknown thread at ");
	add_site(&text->line,
		 *line->origin.file || line->origin.line ? line->origin.file : "an unnamed call",
		 line->origin.line);
	if (group->smallest)
		add(&text->line, "  <-- fewest");
	paint(text, PLAIN);
	end_line(text);
}

static void flush(struct gpf_stage *stage)
{
	fflush(((struct text *)stage)->out);
}

struct gpf_stage *gpf_text_stage(FILE *out, unsigned int flags)
{
	struct text *text =
		gpf_stage_new(sizeof(*text), (struct gpf_stage){ put, flush, start_group, NULL });

	text->out = out;
	text->flags = flags;
	text->second = -1;
	return &text->stage;
}
