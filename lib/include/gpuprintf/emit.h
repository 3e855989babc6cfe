/* SPDX-License-Identifier: MIT */
/* How a CUDA call reaches a writer that is compiled in: in registers, with code for each list of types. */
#ifndef GPUPRINTF_EMIT_H
#define GPUPRINTF_EMIT_H

#include <gpuprintf/cells.h>
#include <gpuprintf/warp.h>

namespace gpf
{

template <__u32... Types>
constexpr bool is_plain = sizeof...(Types) <= GPF_MAX_PLAIN_ARGS && !list<Types...>::pointers;

/* Pointers come as GPF_ARG_PTR: the format says which of them are strings, and how long. */
template <__u32 Count>
GPF_FN void find_strings(const char *format, __u8 *types, const __u64 *values, __u32 *lengths)
{
	GPF_UNROLL
	for (__u32 i = 0; i != Count; i++) {
		__u32 precision = types[i] == GPF_ARG_PTR ? gpf_string_precision(format, i) : 0;

		if (!precision--)
			continue;
		types[i] = GPF_ARG_STR;
		lengths[i] = gpf_scan_limit(precision, values[i ? i - 1 : 0]);
		GPF_UNROLL
		for (__u32 j = 0; j != Count; j++)
			if (precision == GPF_STAR_AT(j + 1))
				lengths[i] = gpf_scan_limit(GPF_STAR_PRECISION, values[j]);
	}
}

template <bool Plain, __u32... Types> GPF_FN int write(gpf_call call, cell<Types>... cells)
{
	constexpr __u32 given = sizeof...(Types);
	constexpr __u32 count = given < GPF_MAX_ARGS ? given : GPF_MAX_ARGS;
	constexpr __u64 type_hash = list<Types...>::hash;
	gpf_writer *w = (gpf_writer *)GPF_WRITER;
	__u8 types[] = { (__u8)Types..., 0 };
	const __u64 values[] = { cells.bits..., 0 };
	__u32 lengths[given + 1] = {};
	const gpf_args args = { count, types, values, lengths, Plain };

	if (!w || !call.format)
		return -1;
	if (!gpf_wanted(w, &call))
		return 0;
	if (call.flags & GPF_CALL_UNHASHED)
		call.key = gpf_hash_text(call.key, call.format);
	call.key ^= type_hash;
	if (gpf_is_muted(w, &call))
		return 0;
	call.flags = (call.flags & ~GPF_CALL_UNHASHED) | (given > count ? GPF_SITE_EXCESS : 0);
	find_strings<count>(call.format, types, values, lengths);
	return gpf_write_call(w, &call, &args);
}

template <bool Plain, __u32... Types>
GPF_SLOW_FN int write_shared(gpf_call call, cell<Types>... cells)
{
	return write<Plain>(call, cells...);
}

/* The path is hashed here, as a loop at each call would be slow to compile. */
template <__u32... Types>
GPF_SLOW_FN int emit_rebuilt(const char *format, const char *file, __u32 line, cell<Types>... cells)
{
	__u32 hash = gpf_file_hash(file);

	if (!format)
		return -1;
	/* A format in local or shared memory was made at run time. */
	if (write<is_plain<Types...>>(
		    { format, file, gpf_hash_add(hash, line), hash, line, GPF_LEVEL_INFO,
		      GPF_CALL_UNHASHED | (gpf_is_global(format) ? 0 : GPF_CALL_INLINE) },
		    cells...))
		return -2;
	return sizeof...(Types);
}

/*
 * With @Inline, a call with a few numbers is written in place, which leaves its kernel with no
 * function call but compiles slowly. Other calls share a function for each list of types.
 */
template <bool Inline, __u32... Types> GPF_FN int emit(const gpf_call &call, cell<Types>... cells)
{
	constexpr bool plain = is_plain<Types...>;

	return Inline && plain ? write<true>(call, cells...) : write_shared<plain>(call, cells...);
}

} // namespace gpf

#endif
