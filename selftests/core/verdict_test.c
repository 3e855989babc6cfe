// SPDX-License-Identifier: GPL-2.0
/* Random filters, spelled in random ways, against a model of docs/filters.md. GPF_SEED picks others. */
#include <fnmatch.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/record.h>
#include <gpuprintf/rules.h>
#include <kselftest_harness.h>

#include "base/util.h"
#include "core/filter.h"
#include "core/judge.h"
#include "format/random.h"

#define FILTERS 20000
#define CALLS 40
#define MAX_TERMS 6

enum name {
	LEVEL,
	RANK,
	KERNEL,
	FORMAT,
	FILE_,
	BLOCK,
	THREAD,
	FIRST,
	EVERY,
	NAMES
};

struct term {
	enum name name;
	bool negated;
	unsigned int axis, low, high; /* a level or a count is in low */
	char text[8];
};

struct call {
	unsigned int level, line, block[3], thread[3];
	char kernel[12], format[12], file[8]; /* unknown if empty */
};

static const unsigned int levels[] = { GPF_LEVEL_ERROR, GPF_LEVEL_WARN, GPF_LEVEL_INFO,
				       GPF_LEVEL_DEBUG };
static const char *const files[] = { "a.cu", "b.cu", "c d.cu", "" };

static struct term terms[MAX_TERMS];
static int nterms, rank;

/* Few letters, so that patterns often match, or nearly do. */
static void random_text(char *text, int least, int most, const char *letters)
{
	int length = least + below(most - least + 1);

	text[length] = '\0';
	while (length--)
		text[length] = letters[below((int)strlen(letters))];
}

static struct term random_term(void)
{
	struct term term = { below(NAMES), below(2), below(3), below(4), below(3), "" };

	term.high += term.low;
	if (term.name == LEVEL)
		term.low = below(4);
	else if (term.name >= FIRST)
		term.low++;
	else if (term.name == FILE_)
		strcpy(term.text, files[below(3)]);
	else
		random_text(term.text, 1, 4, "aaabbA** ,");
	return term;
}

static struct call random_call(void)
{
	struct call call = { .level = levels[below(4)], .line = below(6) };

	for (int axis = 0; axis < 3; axis++) {
		call.block[axis] = below(5);
		call.thread[axis] = below(5);
	}
	random_text(call.kernel, 0, 11, "aaabbA ,");
	random_text(call.format, 0, 11, "aaabbA ,*");
	strcpy(call.file, files[below(4)]);
	return call;
}

static const char *maybe_space(void)
{
	return below(4) ? "" : " ";
}

static void spell(FILE *to, const struct term *term)
{
	static const char *const names[] = { "level", "Rank",	"kernel", "FORMAT", "file",
					     "block", "thread", "first",  "every" };
	static const char *const words[] = { "error", "WARN", "info", "debug" };
	const char *quote = !strpbrk(term->text, " ,") && below(2) ? "" : below(2) ? "'" : "\"";

	fprintf(to, "%s%s%s", term->negated ? "!" : "", maybe_space(), names[term->name]);
	if ((term->name == BLOCK || term->name == THREAD) && (term->axis || below(2)))
		fprintf(to, ".%c", "xyz"[term->axis]);
	fprintf(to, "%s=%s", maybe_space(), maybe_space());
	if (term->name == LEVEL)
		fputs(words[term->low], to);
	else if (term->name == KERNEL || term->name == FORMAT)
		fprintf(to, "%s%s%s", quote, term->text, quote);
	else if (term->name == FILE_)
		fprintf(to, "%sdir/%s%s:%u-%u", quote, term->text, quote, term->low, term->high);
	else if (term->name >= FIRST || term->low == term->high)
		fprintf(to, "%u", term->low);
	else
		fprintf(to, "%u%s-%u", term->low, maybe_space(), term->high);
	fputs(below(2) ? "," : below(2) ? " " : " ,\r\n", to);
}

static bool is_within(const struct term *term, unsigned int value)
{
	return value >= term->low && value <= term->high;
}

static bool contains(const char *text, const char *pattern)
{
	char whole[16];

	snprintf(whole, sizeof(whole), "*%s*", pattern);
	return !fnmatch(whole, text, 0);
}

static unsigned int last_every(void)
{
	for (int i = nterms; i--;)
		if (terms[i].name == EVERY && !terms[i].negated)
			return terms[i].low;
	return 1;
}

/* Does the term, without its "!", name the call? Returns -1 if there is no telling. */
static int names_call(const struct term *term, const struct call *call, unsigned int index)
{
	switch (term->name) {
	case LEVEL:
		return call->level <= levels[term->low];
	case RANK:
		return rank < 0 ? -1 : is_within(term, rank);
	case KERNEL:
		return *call->kernel ? contains(call->kernel, term->text) : -1;
	case FORMAT:
		return *call->format ? contains(call->format, term->text) : -1;
	case FILE_:
		return *call->file ?
			       !strcmp(call->file, term->text) && is_within(term, call->line) :
			       -1;
	case BLOCK:
		return is_within(term, call->block[term->axis]);
	case THREAD:
		return is_within(term, call->thread[term->axis]);
	case FIRST:
		return index / last_every() < term->low;
	default:
		return index % term->low == 0;
	}
}

static bool model_keeps(const struct call *call, unsigned int index)
{
	bool asked[NAMES][3] = { 0 }, met[NAMES][3] = { 0 };

	for (const struct term *term = terms; term < terms + nterms; term++) {
		unsigned int axis = term->name == BLOCK || term->name == THREAD ? term->axis : 0;
		bool adds_up = term->name >= RANK && term->name <= FILE_;
		int named = names_call(term, call, index);

		if (term->negated && named > 0)
			return false;
		if (term->negated || named < 0)
			continue;
		asked[term->name][axis] = true;
		met[term->name][axis] = named || (adds_up && met[term->name][axis]);
	}
	return !memcmp(asked, met, sizeof(met));
}

/* The host never has coordinates, so here they are tested as a GPU does it. */
static bool keeps_thread(const struct gpf_judge *judge, const struct call *call)
{
	const unsigned int *b = call->block, *t = call->thread;
	uint32_t active = judge->filter.active;

	for (unsigned int i = 0; active & GPF_FILTER_THREAD_RULES && i < judge->rules.count; i++)
		if (gpf_rule_mutes_xyz(&judge->rules.list[i], GPF_RULE_BLOCK, b[0], b[1], b[2]) ||
		    gpf_rule_mutes_xyz(&judge->rules.list[i], GPF_RULE_THREAD, t[0], t[1], t[2]))
			return false;
	return !(active & GPF_FILTER_THREADS) ||
	       (gpf_filter_xyz(judge->filter.block, b[0], b[1], b[2]) &&
		gpf_filter_xyz(judge->filter.thread, t[0], t[1], t[2]));
}

static bool keeps(const struct gpf_judge *judge, const struct call *call, uint64_t index,
		  uint64_t *verdict)
{
	/* What follows a format's length must not count. */
	char format[sizeof(call->format) + 4];
	const struct gpf_subject subject = {
		.level = (int)call->level,
		.format = *call->format ? format : NULL,
		.format_length = strlen(call->format),
		.kernel = call->kernel,
		.file = *call->file ? call->file : NULL,
		.file_hash = *call->file ? gpf_file_hash(call->file) : 0,
		.line = call->line,
	};

	stpcpy(stpcpy(format, call->format), "aabb");
	return gpf_judge_keeps(judge, &subject, verdict) && keeps_thread(judge, call) &&
	       gpf_judge_counts(judge, &index);
}

static void random_filter(char *text)
{
	FILE *stream = fmemopen(text, GPF_FILTER_MAX_TEXT, "w");

	rank = below(6) - 1;
	nterms = 1 + below(1 + below(MAX_TERMS));
	for (int i = 0; i < nterms; i++) {
		terms[i] = random_term();
		spell(stream, &terms[i]);
	}
	fclose(stream);
}

/* NOLINTBEGIN(bugprone-suspicious-semicolon): within the harness's macros */
TEST(verdicts_are_the_models)
{
	static struct gpf_judge judge;
	/* The calls outlast the filters, as sites do, so a stale verdict would show. */
	uint64_t verdicts[CALLS] = { 0 };
	struct call calls[CALLS];
	long kept = 0;

	srand48(strtol(getenv("GPF_SEED") ?: "1", NULL, 10));
	for (int round = 0; round < FILTERS; round++) {
		char text[GPF_FILTER_MAX_TEXT];
		struct gpf_filter_error error;

		for (int i = 0; round % 10 == 0 && i < CALLS; i++) {
			calls[i] = random_call();
			verdicts[i] = 0;
		}
		random_filter(text);
		ASSERT_EQ(0, gpf_filter_parse(text, rank, &judge.filter, &judge.rules, &error))
		TH_LOG("%s: column %zu: %s", text, error.column, error.reason);
		judge.rules.serial = round;
		judge.rules.edition = gpf_rules_edition(&judge.rules);
		for (int n = 0; n < 3 * CALLS; n++) {
			const struct call *call = &calls[n % CALLS];
			unsigned int index = below(20);
			bool expected = model_keeps(call, index);

			ASSERT_EQ(expected, keeps(&judge, call, index,
						  n < CALLS ? NULL : &verdicts[n % CALLS]))
			TH_LOG("%s: rank %d, call %u of \"%s\" in \"%s\" at \"%s\":%u", text, rank,
			       index, call->format, call->kernel, call->file, call->line);
			kept += expected;
		}
	}
	/* Both answers are common. */
	EXPECT_GT(kept, FILTERS * CALLS / 2);
	EXPECT_LT(kept, FILTERS * CALLS * 2);
}

TEST(a_verdict_from_half_copied_rules_does_not_last)
{
	const struct gpf_subject subject = { GPF_LEVEL_INFO, .format = "new", .format_length = 3 };
	static struct gpf_judge judge;
	struct gpf_filter_error error;
	uint64_t verdict = 0;

	ASSERT_EQ(0, gpf_filter_parse("!format=new", -1, &judge.filter, &judge.rules, &error));
	judge.rules.edition = gpf_rules_edition(&judge.rules);
	memcpy(judge.rules.patterns, "old", 4);
	EXPECT_TRUE(gpf_judge_keeps(&judge, &subject, &verdict));
	memcpy(judge.rules.patterns, "new", 4);
	EXPECT_FALSE(gpf_judge_keeps(&judge, &subject, &verdict));
}
/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
