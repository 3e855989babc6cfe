// SPDX-License-Identifier: MIT
/* The last stage of "gpuprintf log" by default: writes lines as text, each with a prefix. */
#include <string.h>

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
	time_t second;
	char clock[32];
};

static void paint(const struct text *text, const char *colour)
{
	if (text->flags & GPF_TEXT_COLOUR)
		fprintf(text->out, "\033[%sm", colour);
}

static void print_process(FILE *out, const struct gpf_log_ring *ring, bool host)
{
	if (host && *ring->host)
		fprintf(out, "%s ", ring->host);
	fputs(*ring->command ? ring->command : "unknown", out);
	if (ring->pid >= 0)
		fprintf(out, "[%jd]", (intmax_t)ring->pid);
	if (ring->rank >= 0)
		fprintf(out, " rank %jd", (intmax_t)ring->rank);
}

void gpf_print_ring(FILE *out, const struct gpf_log_ring *ring, bool host)
{
	print_process(out, ring, host);
	if (ring->gpu >= 0)
		fprintf(out, " gpu %jd", (intmax_t)ring->gpu);
}

static void print_axes(FILE *out, const char *name, const struct gpf_log_line *line, int start,
		       int count)
{
	fputs(name, out);
	for (int axis = start; axis < start + count; axis++) {
		fprintf(out, axis == start ? " %u" : ",%u", line->origin.axes[axis]);
		if (line->last[axis] != line->origin.axes[axis])
			fprintf(out, "-%u", line->last[axis]);
	}
}

static void print_threads(FILE *out, const struct gpf_log_line *line)
{
	if (line->origin.anonymous) {
		fputs(line->ring->api, out);
		return;
	}
	if (line->ring->on_host) {
		print_axes(out, "host thread", line, GPF_THREAD, 1);
		return;
	}
	print_axes(out, "block", line, GPF_BLOCK, 3);
	print_axes(out, " thread", line, GPF_THREAD, 3);
}

static void print_time(struct text *text, uint64_t ns)
{
	struct timespec time = gpf_timespec(ns);
	struct tm parts;

	if (time.tv_sec != text->second && localtime_r(&time.tv_sec, &parts)) {
		strftime(text->clock, sizeof(text->clock), "%b %d %T", &parts);
		text->second = time.tv_sec;
	}
	fprintf(text->out, "%s.%06ld ", text->clock, time.tv_nsec / 1000);
}

static void print_site(FILE *out, const char *file, uint32_t line)
{
	fputs(file, out);
	if (line)
		fprintf(out, *file ? ":%u" : "line %u", line);
}

static void print_prefix(struct text *text, const struct gpf_log_line *line)
{
	const struct gpf_log_ring *ring = line->ring;
	FILE *out = text->out;

	paint(text, FAINT);
	if (text->grouped)
		fputs("    ", out);
	print_time(text, line->origin.time);
	paint(text, PLAIN ";" CYAN);
	if (!text->grouped || *ring->job)
		gpf_print_ring(out, ring, text->flags & GPF_TEXT_HOSTS);
	else if (ring->gpu >= 0)
		fprintf(out, "gpu %jd", (intmax_t)ring->gpu);
	if (!*line->loss && !gpf_is_fault(line)) {
		if (!text->grouped || *ring->job || ring->gpu >= 0)
			fputc(' ', out);
		if (*line->origin.kernel) {
			fputs("kernel ", out);
			gpf_print_kernel(out, line->origin.kernel);
			fputc(' ', out);
		}
		if (text->grouped && line->origin.launch)
			fprintf(out, "launch %u ", line->origin.launch);
		print_threads(out, line);
	}
	paint(text, PLAIN ";" FAINT);
	if (!text->grouped && (*line->origin.file || line->origin.line)) {
		fputc(' ', out);
		print_site(out, basename(line->origin.file), line->origin.line);
	}
	if (*line->event)
		fprintf(out, " %s", line->event);
	else if (!*line->loss && line->origin.level != GPF_LEVEL_INFO)
		fputs(line->origin.level <= GPF_LEVEL_ERROR ? " error" :
		      line->origin.level < GPF_LEVEL_INFO   ? " warn" :
							      " debug",
		      out);
	fputs(": ", out);
	paint(text, PLAIN);
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct text *text = (struct text *)stage;

	if (!(text->flags & GPF_TEXT_BARE))
		print_prefix(text, line);
	if (line->origin.level < GPF_LEVEL_INFO)
		paint(text, line->origin.level <= GPF_LEVEL_ERROR ? RED : YELLOW);
	fputs(line->text, text->out);
	if (line->origin.level < GPF_LEVEL_INFO)
		paint(text, PLAIN);
	fputc('\n', text->out);
}

static const char *plural(size_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

static void print_run(struct text *text, const struct gpf_log_group *group)
{
	const struct gpf_log_ring *ring = group->sample->ring;
	FILE *out = text->out;

	if (text->grouped)
		fputc('\n', out);
	paint(text, BOLD);
	if (*ring->job)
		fprintf(out, "job %s", ring->job);
	else
		print_process(out, ring, text->flags & GPF_TEXT_HOSTS);
	if (group->run_threads)
		fprintf(out, ": %zu thread%s", group->run_threads, plural(group->run_threads, "s"));
	paint(text, PLAIN);
	if (group->earlier_launches)
		fprintf(out, " (%zu earlier launch%s left out)", group->earlier_launches,
			plural(group->earlier_launches, "es"));
	fputc('\n', out);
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
	paint(text, group->smallest ? YELLOW : BOLD);
	if (group->threads)
		fprintf(text->out, "  %zu thread%s at ", group->threads,
			plural(group->threads, "s"));
	else
		fputs("  an unknown thread at ", text->out);
	print_site(text->out,
		   *line->origin.file || line->origin.line ? line->origin.file : "an unnamed call",
		   line->origin.line);
	if (group->smallest)
		fputs("  <-- fewest", text->out);
	paint(text, PLAIN);
	fputc('\n', text->out);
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
