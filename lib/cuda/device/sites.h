/* SPDX-License-Identifier: MIT */
/* The steps that give a captured call its site. */
#ifndef GPF_CUDA_DEVICE_SITES_H
#define GPF_CUDA_DEVICE_SITES_H

#include "arguments.h"

/* The bytes of an assert's text that are not the program's. */
#define ASSERT_WORDS (sizeof(": Assertion `` failed.\n") - 1)
/* The most of its condition, and of its function's name. */
#define ASSERT_LIMIT 4096u

/* Returns the length of a format that prints @text. Writes that too, given a @pen. */
GPF_FN __u32 quote(struct gpf_pen *pen, const char *text)
{
	__u32 length = 0;

	GPF_NO_UNROLL
	for (; text && *text && length < ASSERT_LIMIT; text++) {
		GPF_NO_UNROLL
		for (__u32 copies = 1 + (*text == '%'); copies; copies--, length++)
			if (pen)
				gpf_pen_byte(pen, (__u8)*text);
	}
	return length;
}

/* Up to 8 bytes of a literal. It becomes a number, as this code can have no data. */
GPF_FN void put_words(struct gpf_pen *pen, const char *literal, __u32 length)
{
	__u64 bytes = 0;

	__builtin_memcpy(&bytes, literal, length);
	GPF_NO_UNROLL
	for (; bytes; bytes >>= 8)
		gpf_pen_byte(pen, (__u8)bytes);
}
#define PUT_WORDS(pen, literal) put_words(pen, literal, sizeof(literal) - 1)

GPF_FN __u32 format_length(const struct job ON_STACK *job)
{
	if (is_assert(job))
		return quote(0, job->assertion->function) + quote(0, job->text) + ASSERT_WORDS;
	return gpf_text_length(job->text, gpf_format_limit(writer_of(job)));
}

GPF_FN __u32 site_size(const struct job ON_STACK *job)
{
	struct gpf_call call = call_of(job);

	return GPF_SITE_SIZE(job->layout.count, gpf_file_length(&call),
			     format_length(job) + gpf_kernel_length(writer_of(job), &call));
}

/* A site goes at its id, or else into the record. */
GPF_FN struct gpf_pen site_pen(const struct job ON_STACK *job)
{
	return job->plan.site == GPF_SITE_INLINE ? data_pen(job, 0) :
						   gpf_table_pen(writer_of(job), job->plan.site);
}

/* Returns the last of them, if they do not fill a word. */
GPF_FN __u64 copy_types(struct job ON_STACK *job, enum source source)
{
	__u64 word = 0;

	for_each_argument(walk, job, source, job->layout.count)
	{
		word |= (__u64)walk.type << nth % 8 * 8;
		if (nth % 8 == 7) {
			struct gpf_pen pen = site_pen(job);

			pen.at += sizeof(struct gpf_site) + nth - 7;
			gpf_pen_word(&pen, word);
			job->spot.sum = pen.sum;
			word = 0;
		}
	}
	return word;
}

STEP __u64 copy_given_types(struct job ON_STACK *job)
{
	return copy_types(job, FROM_TYPES);
}

STEP __u64 copy_format_types(struct job ON_STACK *job)
{
	return copy_types(job, FROM_FORMAT);
}

/* All the rest of the site. @types is from copy_types(). */
STEP void copy_texts(struct job ON_STACK *job, __u64 types)
{
	struct gpf_call call = call_of(job);
	__u32 length = format_length(job), name = gpf_kernel_length(writer_of(job), &call);
	__u32 file = gpf_file_length(&call);
	struct gpf_pen pen = site_pen(job);

	gpf_pen_site(&pen, &call, job->layout.count, file, length, name,
		     !is_assert(job) && job->text[length] ? GPF_SITE_CUT : 0);
	pen.at += job->layout.count;
	pen.word = types;
	gpf_pen_text(&pen, call.file, file);
	if (is_assert(job)) {
		quote(&pen, job->assertion->function);
		PUT_WORDS(&pen, ": Assert");
		PUT_WORDS(&pen, "ion `");
		quote(&pen, job->text);
		PUT_WORDS(&pen, "` failed");
		PUT_WORDS(&pen, ".\n");
	} else {
		gpf_pen_text(&pen, job->text, length);
	}
	call = call_of(job);
	gpf_pen_name(&pen, writer_of(job), &call, name);
	job->spot.sum = pen.sum;
}

GPF_FN void copy_site(struct job ON_STACK *job)
{
	copy_texts(job, job->mark ? copy_given_types(job) : copy_format_types(job));
}

STEP __u32 find_site(struct job ON_STACK *job)
{
	struct gpf_call call = call_of(job);
	struct gpf_site_slot *slot = 0;
	__u32 id = gpf_site_look_up(writer_of(job), &call, &slot);

	job->slot = slot;
	return id;
}

STEP void place_site(struct job ON_STACK *job)
{
	job->plan.site = gpf_site_place(writer_of(job), site_size(job));
}

STEP void publish_site(struct job ON_STACK *job)
{
	job->plan.site = gpf_site_publish(writer_of(job), job->slot, job->plan.site);
}

/* Hands the id from the lowest lane of the plan to the rest. */
STEP void share_site(struct job ON_STACK *job)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): only the lowest lane's is read. */
	job->plan.site = gpf_shuffle(job->plan.lanes, job->plan.site, gpf_first(job->plan.lanes));
	job->plan.site_size = job->plan.site == GPF_SITE_INLINE ? site_size(job) : 0;
}

/* Sets job->plan.site in one lane. */
GPF_FN void get_site(struct job ON_STACK *job)
{
	job->plan.site = find_site(job);
	if (job->plan.site != GPF_SITE_CLAIMED)
		return;
	place_site(job);
	if (job->plan.site != GPF_SITE_INLINE)
		copy_site(job);
	publish_site(job);
}

#endif
