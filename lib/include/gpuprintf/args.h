/* SPDX-License-Identifier: MIT */
/* How one lane's arguments are measured and stored. Include one of arch/ first. */
#ifndef GPUPRINTF_ARGS_H
#define GPUPRINTF_ARGS_H

#include <gpuprintf/site.h>

/* Only OpenCL C has vectors. */
#ifndef GPF_IS_VECTOR
#define GPF_IS_VECTOR(type) 0
#endif

GPF_FN __u32 gpf_cell_size(__u32 type)
{
	return GPF_IS_VECTOR(type) ? GPF_CELL_SIZE(type) : 1u << (type & 3);
}

/* So many scalars fit in one record in any ring, so the code that splits one can be left out. */
#define GPF_MAX_PLAIN_ARGS 16u

/* The gpf_string.length of @text, of which @limit bytes may be read and @room stored. */
GPF_FN __u32 gpf_string_length(const gpf_char *text, __u32 limit, __u32 room)
{
	__u32 most = room < GPF_MAX_TEXT ? room : GPF_MAX_TEXT, length;

	if (!text)
		return GPF_STRING_NULL;
	length = gpf_text_length(text, limit < most ? limit : most);
	return length | (length < limit && text[length] ? GPF_STRING_CUT : 0);
}

/* The bytes that a string of that length takes in a record. */
GPF_FN __u32 gpf_string_size(__u32 length)
{
	return length == GPF_STRING_NULL ? 0 : GPF_ALIGN8(length & ~GPF_STRING_CUT);
}

/* Stores the bytes of a string, and returns its cell. @first is where the columns start. */
GPF_FN __u64 gpf_pen_string(struct gpf_pen *pen, __u32 first, const gpf_char *text, __u32 length)
{
	__u64 cell = (pen->at - first) | (__u64)length << 32;

#ifdef gpf_unbounded
	gpf_pen_padded(pen, text, text ? length & ~GPF_STRING_CUT : 0);
#else
	if (text)
		gpf_pen_text(pen, text, length & ~GPF_STRING_CUT);
	gpf_pen_pad(pen);
#endif
	return cell;
}

/*
 * Stores a scalar's cell, of @size 4 or 8, at @at. A seal covers the word that pads a column too, so
 * the lane that @is_last writes that. For a narrow @value, the high half is ignored.
 */
GPF_FN void gpf_pen_cell(struct gpf_pen *pen, __u32 at, __u32 size, __u64 value, int is_last)
{
	GPF_GLOBAL __u8 *cell = pen->base + (at & pen->wrap);

	if (size == 4 && !(pen->seals && is_last && at % 8 == 0)) {
		*(GPF_GLOBAL __u32 *)cell = (__u32)value;
	} else {
		value = size == 4 ? (__u32)value : value;
		*(GPF_GLOBAL __u64 *)cell = value;
		if (pen->seals)
			pen->sum += gpf_mixed((__u32)(value >> 32), at + 4 - pen->origin);
	}
	if (pen->seals)
		pen->sum += gpf_mixed((__u32)value, at - pen->origin);
}

/* Only a CPU seals vectors, and there a record has one lane. So the column is this cell alone. */
GPF_FN void gpf_pen_vector(struct gpf_pen *pen, __u32 at, __u32 size, const __u8 *bytes)
{
	__u32 resume = pen->at, i;

	pen->at = at;
	for (i = 0; i < size; i++) {
		if (pen->seals)
			gpf_pen_byte(pen, bytes[i]);
		else
			pen->base[(at + i) & pen->wrap] = bytes[i];
	}
	if (pen->seals)
		gpf_pen_pad(pen);
	pen->at = resume;
}

/* One lane's arguments. A scalar's cell is 4 or 8 bytes. */
struct gpf_args {
	__u32 count;
	const __u8 *types;
	const __u64 *values; /* the value of a string or a vector is its address */
	__u32 *lengths; /* of strings alone: first the most to read, then as gpf_string.length */
	int plain; /* known when compiling: at most GPF_MAX_PLAIN_ARGS scalars, and no string */
};

/* The bytes of one lane's cells. */
GPF_FN __u32 gpf_cells_size(const struct gpf_args *args)
{
	__u32 size = 0, i;

	gpf_for_each_type(i, args->count) size += gpf_cell_size(args->types[i]);
	return size;
}

GPF_FN __u32 gpf_columns_size(const struct gpf_args *args, __u32 lanes)
{
	__u32 size = 0, i;

	gpf_for_each_type(i, args->count) size += GPF_ALIGN8(lanes * gpf_cell_size(args->types[i]));
	return size;
}

/* Settles the lengths of this lane's strings, within @room bytes. Returns the bytes they take. */
GPF_FN __u32 gpf_measure(const struct gpf_args *args, __u32 room)
{
	__u32 total = 0, i;

	gpf_for_each_type(i, args->count)
	{
		if (args->types[i] != GPF_ARG_STR)
			continue;
		args->lengths[i] = gpf_string_length((const gpf_char *)args->values[i],
						     args->lengths[i], room - total);
		total += gpf_string_size(args->lengths[i]);
	}
	return total;
}

/* @pen is at the first column; this lane's strings go @strings bytes further on. Returns its sum. */
GPF_FN __u32 gpf_write_args(struct gpf_pen pen, const struct gpf_args *args, __u32 rank,
			    __u32 lanes, __u32 strings)
{
	__u32 first = pen.at, column = first, i;

	pen.at += strings;
	gpf_for_each_type(i, args->count)
	{
		__u32 size = gpf_cell_size(args->types[i]), at = column + rank * size;
		__u64 value = args->values[i];

		if (args->types[i] == GPF_ARG_STR)
			value = gpf_pen_string(&pen, first, (const gpf_char *)value,
					       args->lengths[i]);
		if (GPF_IS_VECTOR(args->types[i]))
			gpf_pen_vector(&pen, at, size, (const __u8 *)value);
		else
			gpf_pen_cell(&pen, at, size, value, rank == lanes - 1);
		column += GPF_ALIGN8(size * lanes);
	}
	return pen.sum;
}

#endif
