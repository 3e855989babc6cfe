/* SPDX-License-Identifier: MIT */
/* The steps that give a captured call its site. */
#ifndef GPF_CUDA_DEVICE_SITES_H
#define GPF_CUDA_DEVICE_SITES_H

#include "job.h"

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

GPF_FN __u32 format_length(const struct job *job)
{
	if (is_assert(job))
		return quote(0, job->assertion->function) + quote(0, job->text) + ASSERT_WORDS;
	return gpf_text_length(job->text, gpf_format_limit(writer_of(job)));
}

GPF_FN __u32 site_size(const struct job *job)
{
	struct gpf_call call = call_of(job);

	return GPF_SITE_SIZE(job->count, gpf_file_length(&call),
			     format_length(job) + gpf_kernel_length(writer_of(job), &call));
}

/* Writes the site at its id, or else into the record. */
STEP void copy_site(const struct job *job)
{
	struct gpf_writer *w = writer_of(job);
	struct gpf_call call = call_of(job);
	__u32 length = format_length(job), name = gpf_kernel_length(w, &call);
	__u32 file = gpf_file_length(&call), left = job->count;
	struct gpf_pen pen = job->plan.site == GPF_SITE_INLINE ? gpf_data_pen(w, job->spot.body) :
								 gpf_table_pen(w, job->plan.site);

	gpf_pen_site(&pen, &call, job->count, file, length, name,
		     !is_assert(job) && job->text[length] ? GPF_SITE_CUT : 0);
	for_each_argument(walk, job, left) gpf_pen_byte(&pen, (__u8)walk.type);
	if (is_assert(job)) {
		gpf_pen_text(&pen, job->assertion->file, file);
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
}

STEP __u32 find_site(struct job *job)
{
	struct gpf_call call = call_of(job);

	return gpf_site_look_up(writer_of(job), &call, &job->slot);
}

STEP void place_site(struct job *job)
{
	job->plan.site = gpf_site_place(writer_of(job), site_size(job));
}

STEP void publish_site(struct job *job)
{
	job->plan.site = gpf_site_publish(writer_of(job), job->slot, job->plan.site);
}

/* Hands the id from the lowest lane of the plan to the rest. */
STEP void share_site(struct job *job)
{
	job->plan.site = gpf_shuffle(job->plan.lanes, job->plan.site, gpf_first(job->plan.lanes));
	job->plan.site_size = job->plan.site == GPF_SITE_INLINE ? site_size(job) : 0;
}

/* Sets job->plan.site in one lane. */
GPF_FN void get_site(struct job *job)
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
