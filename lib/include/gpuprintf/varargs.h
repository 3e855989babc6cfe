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
 * Reads the arguments of @call->format from a block of promoted values, in which
 * 8-byte ones are aligned to @align: 8 on nvptx64, 4 on amdgcn. It stops at a
 * positional conversion, as the block cannot be walked past one. Sets the key.
 */
GPF_FN struct gpf_args gpf_read_varargs_to(__u8 *types, __u64 *values, __u32 *lengths,
					   struct gpf_call *call, const void *block, __u32 align)
{
	struct gpf_args args = { 0, types, values, lengths, 0 };
	const __u32 *words = (const __u32 *)block;
	const char *at = call->format;
	struct gpf_conversion conv;
	__u64 value = 0;
	__u32 word = 0, i;

	while (words && (at = gpf_scan(at, &conv)) && !conv.position) {
		GPF_NO_UNROLL
		for (i = 0; i < conv.stars + (conv.type != GPF_ARG_OTHER); i++) {
			__u32 type = i < conv.stars ? GPF_ARG_I32 : conv.type;

			if (args.count == GPF_MAX_ARGS) {
				call->flags |= GPF_SITE_EXCESS;
				break;
			}
			lengths[args.count] = gpf_scan_limit(conv.precision, value);
			if (GPF_CELL_SIZE(type) == 8 && align == 8)
				word += (__u64)(words + word) / 4 & 1;
			value = words[word++];
			if (GPF_CELL_SIZE(type) == 8)
				value |= (__u64)words[word++] << 32;
			types[args.count] = (__u8)type;
			values[args.count++] = value;
		}
	}
	call->key = gpf_hash_text(gpf_hash_add(GPF_HASH_START, call->flags | args.count << 8),
				  call->format);
	return args;
}

GPF_FN struct gpf_args gpf_read_varargs(struct gpf_varargs *room, struct gpf_call *call,
					const void *block, __u32 align)
{
	return gpf_read_varargs_to(room->types, room->values, room->lengths, call, block, align);
}

#endif
