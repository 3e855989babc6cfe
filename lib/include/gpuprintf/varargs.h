/* SPDX-License-Identifier: MIT */
/* Device calls whose arguments have no types but those that the format gives them. */
#ifndef GPUPRINTF_VARARGS_H
#define GPUPRINTF_VARARGS_H

#include <gpuprintf/warp.h>

/* Room for any call. */
struct gpf_varargs {
	__u64 values[GPF_MAX_ARGS];
	__u32 lengths[GPF_MAX_ARGS];
	__u8 types[GPF_MAX_ARGS];
};

/*
 * A walk over the arguments that a format takes, in a block of promoted values. It stops
 * at a positional conversion, as the block cannot be walked past one.
 */
struct gpf_walk {
	const char *at; /* the rest of the format, or NULL */
	const __u32 *words; /* the rest of the block */
	__u32 stars; /* ints still to come before the conversion's own argument */
	__u32 last; /* the type of that one, until it has been read; else GPF_ARG_OTHER */
	__u32 precision;
	/* The argument that was read last. */
	__u32 type;
	__u32 limit; /* the most bytes to read, if it is a string */
	__u64 value;
};

GPF_FN struct gpf_walk gpf_walk_start(const char *format, const void *block)
{
	struct gpf_walk walk = {
		block ? format : 0, (const __u32 *)block, 0, GPF_ARG_OTHER, 0, 0, 0, 0
	};

	return walk;
}

/* Finds the next argument's type. Returns 0 if there is none. */
GPF_FN int gpf_walk_type(struct gpf_walk *walk)
{
	struct gpf_conversion conv;

	GPF_NO_UNROLL
	while (!walk->stars && walk->last == GPF_ARG_OTHER) {
		if (!walk->at || !(walk->at = gpf_scan(walk->at, &conv)) || conv.position)
			return 0;
		walk->stars = conv.stars;
		walk->last = conv.type;
		walk->precision = conv.precision;
	}
	walk->type = walk->stars ? GPF_ARG_I32 : walk->last;
	if (walk->stars)
		walk->stars--;
	else
		walk->last = GPF_ARG_OTHER;
	return 1;
}

/* Reads that argument. Those of 8 bytes are aligned to @align: 8 on nvptx64, 4 on amdgcn. */
GPF_FN void gpf_walk_value(struct gpf_walk *walk, __u32 align)
{
	walk->limit = gpf_scan_limit(walk->precision, walk->value);
	if (gpf_cell_size(walk->type) == 8 && align == 8)
		walk->words += (__u64)walk->words / 4 & 1;
	walk->value = *walk->words++;
	if (gpf_cell_size(walk->type) == 8)
		walk->value |= (__u64)*walk->words++ << 32;
}

/* Reads all the arguments of @call->format, and sets the key. */
GPF_FN struct gpf_args gpf_read_varargs(struct gpf_varargs *room, struct gpf_call *call,
					const void *block, __u32 align)
{
	struct gpf_args args = { 0, room->types, room->values, room->lengths, 0 };
	struct gpf_walk walk = gpf_walk_start(call->format, block);

	for (; gpf_walk_type(&walk); args.count++) {
		if (args.count == GPF_MAX_ARGS) {
			call->flags |= GPF_SITE_EXCESS;
			break;
		}
		gpf_walk_value(&walk, align);
		room->types[args.count] = (__u8)walk.type;
		room->values[args.count] = walk.value;
		room->lengths[args.count] = walk.limit;
	}
	call->key = gpf_hash_text(gpf_hash_add(GPF_HASH_START, call->flags | args.count << 8),
				  call->format);
	return args;
}

#endif
