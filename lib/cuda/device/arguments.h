/* SPDX-License-Identifier: MIT */
/* The steps that find the types of a call's arguments, and that measure and store them. */
#ifndef GPF_CUDA_DEVICE_ARGUMENTS_H
#define GPF_CUDA_DEVICE_ARGUMENTS_H

#include "job.h"

enum kind {
	WORD,
	FLOAT, /* passed as a double */
	WIDE,
	STRING
};

GPF_FN enum kind kind_of(__u32 type)
{
	return type == GPF_ARG_STR	? STRING :
	       type == GPF_ARG_F32	? FLOAT :
	       gpf_cell_size(type) == 8 ? WIDE :
					  WORD;
}

/* The next 8-byte argument at or after *@words, which moves past it. */
GPF_FN __u64 take_wide(const __u32 **words)
{
	const __u64 *at = (const __u64 *)(((__u64)*words + 4) & ~7ul);

	*words = (const __u32 *)(at + 1);
	return *at;
}

/* The bits of the float that was passed as the double @bits. */
GPF_FN __u32 narrowed(__u64 bits)
{
	union {
		__u64 bits;
		double value;
	} wide = { bits };
	union {
		float value;
		__u32 bits;
	} narrow = { (float)wide.value };

	return narrow.bits;
}

/* The cell of the next argument; for a string, its address. */
GPF_FN __u64 take(const __u32 **words, enum kind kind)
{
	__u64 value = kind == WORD ? *(*words)++ : take_wide(words);

	return kind == FLOAT ? narrowed(value) : value;
}

GPF_FN __u32 given_type(const struct job ON_STACK *job, __u32 i)
{
	return ((const __u8 *)typed_of(job)->types)[i / 2] >> i % 2 * 4 & 15;
}

/* If a typed call's argument @i is a string, 1 + its precision as gpf_scan() gives it; else 0. */
GPF_FN __u32 given_precision(const struct job ON_STACK *job, __u32 i)
{
	return given_type(job, i) == GPF_ARG_PTR ? gpf_string_precision(job->text, i) : 0;
}

/* The most bytes to read of that string, which has this @precision. */
GPF_FN __u32 given_limit(const struct job ON_STACK *job, __u32 i, __u32 precision)
{
	/* The argument that gives it, counted from 1. */
	__u32 star = precision == GPF_STAR_PRECISION ? i : precision - GPF_STAR_AT(0);
	const __u32 *words = job->block;
	__u64 value = 0;

	if (star > job->layout.count)
		return precision;
	GPF_NO_UNROLL
	for (i = 0; i < star; i++)
		value = take(&words, kind_of(given_type(job, i)));
	return gpf_scan_limit(GPF_STAR_PRECISION, value);
}

GPF_FN enum kind known_kind(const struct job ON_STACK *job, __u32 i)
{
	return (__u64)job->layout.kinds >> 2 * (i < LAST_KIND ? i : LAST_KIND) & 3;
}

/* Where a walk gets the types from. It is a constant, so that each loop has only its own code. */
enum source {
	FROM_LAYOUT,
	FROM_TYPES,
	FROM_FORMAT
};

/* Sets the type and the precision of argument @i. Returns 0 if the format takes no more. */
GPF_FN int next_argument(struct gpf_walk *walk, const struct job ON_STACK *job, enum source source,
			 __u32 i)
{
	if (source == FROM_FORMAT)
		return gpf_walk_type(walk);
	if (source == FROM_TYPES) {
		walk->precision = given_precision(job, i);
		walk->type = walk->precision-- ? GPF_ARG_STR : given_type(job, i);
	} else {
		const __u32 types =
			GPF_ARG_U32 | GPF_ARG_F32 << 8 | GPF_ARG_U64 << 16 | GPF_ARG_STR << 24;

		walk->type = types >> 8 * known_kind(job, i) & 0xff;
		walk->precision = GPF_NO_PRECISION;
	}
	return 1;
}

/* Returns that argument's cell, or a string's address, for which it sets the limit. */
GPF_FN __u64 walk_value(struct gpf_walk *walk, const struct job ON_STACK *job, enum source source,
			__u32 i)
{
	/* A format knows no floats. */
	enum kind kind = source != FROM_FORMAT ? kind_of(walk->type) : (walk->type & 1) * WIDE;

	walk->limit =
		source == FROM_TYPES && walk->type == GPF_ARG_STR ?
			given_limit(job, i, walk->precision) :
			gpf_scan_limit(walk->precision, source == FROM_FORMAT ? walk->value : 0);
	return walk->value = take(&walk->words, kind);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_argument(walk, job, source, most)                        \
	struct gpf_walk walk = gpf_walk_start((job)->text, (job)->block); \
	GPF_NO_UNROLL                                                     \
	for (__u32 nth = 0; nth < (most) && next_argument(&walk, job, source, nth); nth++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Sets the layout. */
GPF_FN void survey_by(struct job ON_STACK *job, enum source source, __u32 most)
{
	job->layout.bits = EMPTY_LAYOUT;
	for_each_argument(walk, job, source, most)
	{
		enum kind kind = kind_of(walk.type);

		if (nth == GPF_MAX_ARGS) {
			job->flags |= GPF_SITE_EXCESS;
			break;
		}
		job->layout.count++;
		job->layout.wide += kind >= WIDE;
		job->layout.no_strings &= kind != STRING;
		if (nth <= LAST_KIND)
			job->layout.kinds |= (__u64)kind << 2 * nth;
		/* A precision may be another argument, and so differ in the next call. */
		job->layout.is_whole &= kind == known_kind(job, nth) &&
					(kind != STRING || walk.precision == GPF_NO_PRECISION);
	}
}

STEP void survey_by_types(struct job ON_STACK *job)
{
	job->flags |= typed_of(job)->flags & GPF_SITE_EXCESS;
	survey_by(job, FROM_TYPES, typed_of(job)->count);
}

STEP void survey_by_format(struct job ON_STACK *job)
{
	survey_by(job, FROM_FORMAT, GPF_MAX_ARGS + 1);
}

/* Calls that step of the three which suits the job. */
#define BY_SOURCE(name, job)                              \
	((job)->layout.is_whole ? name##_by_layout(job) : \
	 (job)->mark		? name##_by_types(job) :  \
				  name##_by_format(job))

GPF_FN __u32 cells_size(const struct job ON_STACK *job)
{
	return 4 * (job->layout.count + job->layout.wide);
}

GPF_FN __u32 columns_size(__u32 count, __u32 wide, __u32 lanes)
{
	return 8 * lanes * wide + GPF_ALIGN8(4 * lanes) * (count - wide);
}

GPF_FN __u32 job_columns(const struct job ON_STACK *job)
{
	return columns_size(job->layout.count, job->layout.wide, gpf_count(job->plan.lanes));
}

GPF_FN void measure_by(struct job ON_STACK *job, enum source source)
{
	__u32 room = (gpf_record_room(writer_of(job), plan_of(job), job->layout.count) -
		      cells_size(job)) &
		     ~7u;
	__u32 left = room;

	job->mine = room;
	for_each_argument(walk, job, source, job->layout.count)
	{
		const char *text = (const char *)walk_value(&walk, job, source, nth);

		if (walk.type == GPF_ARG_STR)
			left -= gpf_string_size(gpf_string_length(text, walk.limit, left));
	}
	job->mine -= left;
}

/* Reads most of a sealing @pen anew. Kept in registers, it would overflow the stack on sm_120. */
GPF_FN void renew_pen(const struct job ON_STACK *job, struct gpf_pen *pen)
{
	__u64 word = pen->word;
	__u32 at = pen->at;

	if (!pen->seals)
		return;
	__asm__ volatile("" : : : "memory");
	*pen = data_pen(job, 0);
	pen->at = at;
	pen->word = word;
}

/* As gpf_string_length() and gpf_pen_string(), by bytes. Returns the former. */
GPF_FN __u32 pen_bytes(struct job ON_STACK *job, struct gpf_pen *pen, const char *text, __u32 limit,
		       __u32 room)
{
	__u32 length = 0;

	if (!text)
		return GPF_STRING_NULL;
	GPF_NO_UNROLL
	for (; length < limit && text[length]; length++) {
		if (length == room || length == GPF_MAX_TEXT) {
			length |= GPF_STRING_CUT;
			break;
		}
		renew_pen(job, pen);
		gpf_pen_byte(pen, (__u8)text[length]);
		job->spot.sum = pen->sum;
	}
	renew_pen(job, pen);
	gpf_pen_pad(pen);
	return length;
}

/*
 * Stores a string after those of this lane that came before, and returns its cell. One that
 * another thread has lengthened since it was measured is cut, and overruns nothing.
 */
GPF_FN __u64 store_string(struct job ON_STACK *job, enum source source, const char *text,
			  __u32 limit)
{
	struct gpf_pen pen = data_pen(job, job->plan.site_size + job->plan.before);
	__u32 length;

	/* Beside a walk of the format, copying by words would take too much stack. */
	if (source == FROM_LAYOUT) {
		length = gpf_string_length(text, limit, job->mine);
		gpf_pen_string(&pen, 0, text, length);
	} else {
		length = pen_bytes(job, &pen, text, limit, job->mine);
	}
	job->spot.sum = pen.sum;
	job->mine -= gpf_string_size(length);
	job->plan.before += gpf_string_size(length);
	return (job->plan.before - gpf_string_size(length)) | (__u64)length << 32;
}

/* What is needed only now and then is read from the job each time, to spare the stack. */
GPF_FN void store_by(struct job ON_STACK *job, enum source source)
{
	__u32 column = job->plan.site_size;

	job->plan.before += job_columns(job);
	for_each_argument(walk, job, source, job->layout.count)
	{
		__u64 value = walk_value(&walk, job, source, nth);
		struct gpf_pen pen;
		__u32 size;

		if (walk.type == GPF_ARG_STR)
			value = store_string(job, source, (const char *)value, walk.limit);
		/* What was read for a string would be kept, and take 8 more bytes on sm_120. */
		__asm__ volatile("" : : : "memory");
		size = gpf_cell_size(walk.type);
		pen = data_pen(job, column + gpf_rank(job->plan.lanes) * size);
		gpf_pen_cell(&pen, pen.at, size, value, job->plan.lanes >> gpf_lane() == 1);
		job->spot.sum = pen.sum;
		column += GPF_ALIGN8(size * gpf_count(job->plan.lanes));
	}
}

/* Makes a step for each source. */
#define STEPS_BY_SOURCE(name)                                \
	STEP void name##_by_layout(struct job ON_STACK *job) \
	{                                                    \
		name##_by(job, FROM_LAYOUT);                 \
	}                                                    \
	STEP void name##_by_types(struct job ON_STACK *job)  \
	{                                                    \
		name##_by(job, FROM_TYPES);                  \
	}                                                    \
	STEP void name##_by_format(struct job ON_STACK *job) \
	{                                                    \
		name##_by(job, FROM_FORMAT);                 \
	}

/* Sets job->mine. */
STEPS_BY_SOURCE(measure)
STEPS_BY_SOURCE(store)

#endif
