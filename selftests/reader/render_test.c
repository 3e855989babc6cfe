// SPDX-License-Identifier: GPL-2.0
/*
 * Two readers take the same random records. One has the real outputs. The other has a sink that
 * takes a line at a time, and renders it with stdio.
 */
#include <inttypes.h>
#include <stdio.h>

#include <kselftest_harness.h>

#include "reader/origins.h"
#include "reader/output.h"
#include "reader/rig.h"

#define TEXT_FILE GPF_STREAMS
#define JSON_FILE (GPF_STREAMS + 1)
#define USED (GPF_STREAMS + 2)
#define SEEDS 12
#define PICK(first, ...)                                                      \
	({                                                                    \
		const typeof((first) + 0) choices[] = { first, __VA_ARGS__ }; \
		choices[lrand48() % GPF_ARRAY_SIZE(choices)];                 \
	})

static struct gpf_text written[USED];
static FILE *expected[USED];

static int keep(struct gpf_output *output, const char *text, size_t length)
{
	return gpf_text_append(&written[output->index], text, length);
}

static int no_descriptor(unsigned int index)
{
	return -1 - (int)index;
}

/* The records have no UTF-8 but "é". */
static void expect_string(FILE *out, const char *before, const char *text, size_t length)
{
	static const char special[] = "\b\t\n\f\r\"\\";

	fprintf(out, "%s\"", before);
	for (const char *end = text + length; text < end; text++) {
		uint8_t byte = (uint8_t)*text;

		if (end - text > 1 && !memcmp(text, "é", 2))
			fwrite(text++, 1, 2, out);
		else if (byte && strchr(special, byte))
			fprintf(out, "\\%c", "btnfr\"\\"[strchr(special, byte) - special]);
		else if (byte < ' ' || byte > 0x7f)
			fprintf(out, byte < ' ' ? "\\u%04x" : "\\\\x%02x", byte);
		else
			putc(byte, out);
	}
	putc('"', out);
}

static void expect_name(FILE *out, const char *before, const char *name)
{
	if (*name)
		expect_string(out, before, name, strlen(name));
}

static void expect_json(FILE *out, const struct gpf_ring_info *info, const struct gpf_line *line)
{
	const struct gpf_origin *is = &line->origin;

	expect_string(out, "{\"message\":", line->text, line->length);
	fprintf(out, ",\"pid\":4242,\"command\":\"a\\\"b\",\"api\":\"%s\"",
		gpf_api_name(info->api));
	if (info->gpu >= 0)
		fprintf(out, ",\"gpu\":%d", info->gpu);
	expect_name(out, ",\"device\":", info->device);
	expect_name(out, ",\"job\":", info->job);
	if (info->rank >= 0)
		fprintf(out, ",\"rank\":%d", info->rank);
	fprintf(out, ",\"time\":%" PRIu64 ",\"priority\":%d", is->time, is->level);
	expect_name(out, ",\"event\":", gpf_event_name(is->event));
	expect_name(out, ",\"stage\":", gpf_stage_name(is->stage));
	expect_name(out, ",\"kernel\":", is->kernel);
	if (gpf_has_coordinates(is))
		fprintf(out, ",\"block\":[%u,%u,%u],\"thread\":[%u,%u,%u]", is->block[0],
			is->block[1], is->block[2], is->thread[0], is->thread[1], is->thread[2]);
	if (!is->anonymous)
		fprintf(out, ",\"launch\":%u", is->launch);
	fprintf(out, ",\"position\":%" PRIu64, is->pos);
	if (!is->anonymous)
		fprintf(out, ",\"lane\":%u", is->lane);
	fprintf(out, ",\"part\":%u", is->part);
	expect_name(out, ",\"file\":", is->file);
	if (is->line)
		fprintf(out, ",\"line\":%u", is->line);
	fputs(is->unfinished ? ",\"unfinished\":true" : "", out);
	if (line->values.format)
		fprintf(out, ",\"format\":\"%.*s\",\"args\":[%.*s]",
			(int)line->values.format_length, line->values.format,
			(int)line->values.args_length, line->values.args);
	fputs("}\n", out);
}

static void expect_text(FILE *out, const struct gpf_ring_info *info, const struct gpf_line *line)
{
	const struct gpf_origin *is = &line->origin;
	struct timespec time = gpf_timespec(is->time);
	char clock[16];

	if (gpf_client->flags & GPF_LOCAL_PREFIX) {
		strftime(clock, sizeof(clock), "%T", localtime(&time.tv_sec));
		fprintf(out, "[%s.%06ld %s %d ", clock, time.tv_nsec / 1000,
			info->rank < 0 ? "pid" : "rank", info->rank < 0 ? 4242 : info->rank);
		if (info->api != GPF_API_HOST && info->gpu >= 0)
			fprintf(out, "gpu %d ", info->gpu);
		if (is->stage && !is->anonymous)
			fprintf(out, "%s ", gpf_stage_name(is->stage));
		if (is->event == GPF_EVENT_FAULT)
			fputs("fault] ", out);
		else if (is->anonymous)
			fprintf(out, "%s] ", gpf_api_name(info->api));
		else if (info->api == GPF_API_HOST)
			fprintf(out, "host thread %u] ", is->thread[0]);
		else if (is->stage == GPF_STAGE_FRAGMENT)
			fprintf(out, "thread %u,%u,%u] ", is->thread[0], is->thread[1],
				is->thread[2]);
		else
			fprintf(out, "block %u,%u,%u thread %u,%u,%u] ", is->block[0], is->block[1],
				is->block[2], is->thread[0], is->thread[1], is->thread[2]);
	}
	fwrite(line->text, 1, line->length, out);
	putc('\n', out);
}

static void expect_line(struct gpf_sink *sink, const struct gpf_stream *stream,
			const struct gpf_line *line)
{
	bool fault = line->origin.event == GPF_EVENT_FAULT && gpf_client->flags & GPF_LOCAL_PREFIX;

	(void)sink;
	expect_json(expected[JSON_FILE], &stream->info, line);
	if (!(gpf_client->flags & GPF_LOCAL_LINES))
		return;
	expect_text(expected[TEXT_FILE], &stream->info, line);
	if (!line->shown && (!line->origin.event || fault))
		expect_text(expected[fault || line->origin.to_stderr], &stream->info, line);
}

static uint32_t any_number(void)
{
	return (uint32_t)mrand48() >> lrand48() % 32;
}

static struct gpf_record any_header(void)
{
	return (struct gpf_record){
		.time = PICK(0ull, 1798718401000123000ull + any_number(), (__u64)mrand48()),
		.lanes = PICK(1ull << lrand48() % 64, ~0ull, 0xffffffffull, (__u64)mrand48() | 2),
		.block = { PICK(0u, any_number()), PICK(0u, 0u, any_number()), PICK(0u, 0u, 12u) },
		.thread = PICK(0u, 0u, 96u, any_number()),
		.dim = { PICK(0, 5, 256, 256), PICK(0, 1, 3) },
		.launch = PICK(1u, 1u, any_number()),
	};
}

/* Lone calls of a site in the table, which are formatted together. */
static void print_from_table(struct rig *rig)
{
	static const char rest[] = "\002a\\b.cuone %d\nk";
	const struct gpf_site site = { 7, 40, 6, 1, GPF_LEVEL_WARN, 0, 1 };

	memcpy(mempcpy((char *)rig->map + GPF_TABLE_OFFSET, &site, sizeof(site)), rest,
	       sizeof(rest));
	for (int i = 0; i < 70; i++) {
		struct gpf_record *record = rig_record(rig, rig->head);

		*record = any_header();
		record->type = GPF_RECORD_CALL;
		record->size = sizeof(*record);
		record->lanes &= -record->lanes;
		*(int *)(record + 1) = i;
		rig_commit(rig, GPF_TAG(rig->head++, 1));
	}
}

/* With %c, some lanes print a newline or a quote, and with %.0d one prints nothing. */
static void print_any(struct rig *rig, bool pieces)
{
	struct gpf_record header = any_header();
	const char *format = PICK("%d\n", "a longer line, with \"%d\" and é in it\n", "%d\n\n\tb\n",
				  "%c\n", "%300d\n", "\n", "");

	if (pieces && lrand48() % 3 == 0)
		format = PICK("%d ", "%c", "%.0d", "a\n%d");
	rig->kernel = PICK("", "k", "step<\"\xff\">(float*, int, unsigned long)");
	rig->flags = lrand48() % 4 ? 0 :
				     PICK(GPF_SITE_STDERR, GPF_SITE_STDERR, GPF_SITE_SHOWN,
					  GPF_SITE_SHOWN, GPF_SITE_ASSERT, GPF_SITE_FAULT);
	if (!rig->flags && lrand48() % 4 == 0) {
		rig->flags = PICK(GPF_STAGE_FRAGMENT, GPF_STAGE_COMPUTE) << GPF_SITE_STAGE_SHIFT;
		rig->place = (uint64_t)any_number() * any_number();
		header.dim[0] %= 33;
	}
	rig_commit(rig, rig_begin(rig, &header, format, PICK(0, 0, 80, -5)));
}

/* One record whose JSON is longer than a page may be. */
static void print_too_much(struct rig *rig)
{
	char kernel[400] = { 0 }, format[24] = { 0 };

	rig->kernel = memset(kernel, '\1', sizeof(kernel) - 1);
	rig->flags = 0;
	rig_commit(rig, rig_begin(rig, &(struct gpf_record){ .lanes = ~0ull },
				  memset(format, '\n', sizeof(format) - 1), 0));
	rig->kernel = "";
}

static void describe(struct gpf_ring_info *info)
{
	info->api = PICK(GPF_API_CUDA, GPF_API_CUDA, GPF_API_OPENCL, GPF_API_HOST);
	info->gpu = PICK(-1, 0, 12);
	info->rank = PICK(-1, 3, 1000);
	info->flags = PICK(0u, 0u, 0u, GPF_INFO_ANONYMOUS);
	strcpy(info->device, PICK("", "NVIDIA H100"));
	memset(info->job, PICK(0, 'j', '\1'), sizeof(info->job) - 1);
}

static void start(struct rig_reader *real, struct rig_reader *plain, struct rig *rig)
{
	struct gpf_sink *files;

	rig_start(real, rig, GPF_READER_LOCAL, lrand48() % 4);
	rig_start(plain, rig, GPF_READER_JOURNAL, 0);
	real->sink.line = NULL;
	real->sink.next = gpf_local_sinks(&files);
	plain->sink.line = expect_line;
	/* This gets it the calls' values. With no lines(), it is still given a line at a time. */
	plain->sink.style = GPF_STYLE_JSON;
	plain->sink.render = gpf_render_json;
}

static void read_both_ways(unsigned int seed)
{
	/* A reader's address names its ring to the outputs. */
	static struct rig_reader readers[SEEDS];
	struct rig_reader *real = &readers[seed], plain;
	struct rig rig;

	rig_open(&rig, 1 << 13, RIG_LOCAL | RIG_JOURNAL, seed % 2 ? 0 : 99999000);
	describe(&rig.map->info);
	start(real, &plain, &rig);
	for (unsigned int round = 0; round < 4; round++) {
		/* The last round's text comes early, from behind a gap. */
		uint64_t gap = rig_begin(&rig, &(struct gpf_record){ .lanes = 1 }, "gap\n", 0);

		if (round < 3)
			rig_commit(&rig, gap);
		for (int i = 0; i < 70; i++) {
			print_any(&rig, round > 0);
			if (i == 50)
				print_from_table(&rig);
		}
		if (seed < 3 && seed == round)
			print_too_much(&rig);
		rig_sleep(any_number() % GPF_MS);
		rig_flush(real, PICK(0u, GPF_OMIT_UNFINISHED));
		rig_serve(&plain);
		/* Successors read again from the first unfinished line, and must repeat nothing. */
		if (round == 1) {
			rig_kill(real);
			rig_kill(&plain);
			start(real, &plain, &rig);
		}
	}
	rig_kill(real);
	rig_kill(&plain);
	rig_close(&rig);
}

TEST(every_output_has_what_a_line_at_a_time_would_give)
{
	static const uint32_t modes[] = { GPF_LOCAL_LINES | GPF_LOCAL_PREFIX, GPF_LOCAL_LINES, 0 };
	static struct gpf_client client = { 4242, "a\"b", .nfiles = 2, .files[1].json = true };

	gpf_client = &client;
	setenv("TZ", "XXX-5:45:07", 1);
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		size_t sizes[USED];
		char *texts[USED];

		srand48(seed);
		client.flags = GPF_LOCAL_STDOUT | modes[seed % 3];
		for (unsigned int i = 0; i < USED; i++) {
			gpf_outputs[i].write = keep;
			gpf_outputs[i].fileno = no_descriptor;
			written[i].length = 0;
			expected[i] = open_memstream(&texts[i], &sizes[i]);
		}
		read_both_ways(seed);
		for (unsigned int i = 0; i < USED; i++) {
			gpf_scoped char *text = (fclose(expected[i]), texts[i]);
			size_t same = 0;

			if (i != JSON_FILE && !(client.flags & GPF_LOCAL_LINES))
				continue;
			while (same < sizes[i] && same < written[i].length &&
			       text[same] == written[i].data[same])
				same++;
			ASSERT_TRUE(same && same == sizes[i] && same == written[i].length)
			TH_LOG("seed %u, output %u, byte %zu: no \"%.80s\"", seed, i, same,
			       text + same);
		}
	}
}

TEST(a_lane_s_coordinates_give_back_its_place_in_the_block)
{
	for (uint32_t x = 1; x < 70; x++) {
		const struct gpf_item item = { .header = { .thread = 3, .dim = { x, 4 } } };

		for (uint32_t lane = 0; lane < GPF_MAX_LANES; lane++) {
			struct gpf_origin is = { 0 };

			gpf_set_lane(&is, NULL, &item, ~0ull << lane, 0);
			ASSERT_TRUE(is.lane == lane && is.thread[0] < x && is.thread[1] < 4);
			ASSERT_EQ(3 + lane, is.thread[0] + x * (is.thread[1] + 4 * is.thread[2]));
		}
	}
}

TEST_HARNESS_MAIN
