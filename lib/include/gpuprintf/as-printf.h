/* SPDX-License-Identifier: MIT */
/* How a CUDA call reaches the library's writer: as a call of printf. See gpuprintf/typed.h. */
#ifndef GPUPRINTF_AS_PRINTF_H
#define GPUPRINTF_AS_PRINTF_H

#include <gpuprintf/cells.h>
#include <gpuprintf/filter.h>
#include <gpuprintf/typed.h>

/*
 * A template's name is the same in every file, yet links without a clash, and is absent from
 * files that never print. It is not __constant__, as a program may have used all of that.
 */
template <class T> __device__ const gpf_filter *gpuprintf_typed;

/* The simulator of the tests has a printf of its own. */
#ifndef GPF_PRINTF
#define GPF_PRINTF printf
#endif

namespace gpf
{

template <__u32 Type> GPF_FN auto passed(cell<Type> value) -> decltype(value.bits)
{
	return value.bits;
}

GPF_FN double passed(cell<GPF_ARG_F32> value)
{
	return gpf_widen(value.bits);
}

/* What a list of types comes to in a struct gpf_typed. */
struct shape {
	__u64 types[GPF_MAX_ARGS / GPF_TYPES_PER_WORD];
	__u32 words;
	__u32 plain; /* its flags if it is a literal */
};

template <__u32... Types> GPF_CONSTANT_FN shape shape_of()
{
	const __u32 types[] = { Types..., 0 };
	shape found = {};
	__u32 bytes = 0, wide = 0;
	__u64 offsets = 0;

	for (__u32 i = 0; i != sizeof...(Types); i++) {
		bool is_long = GPF_CELL_SIZE(types[i]) == 8 || types[i] == GPF_ARG_F32;

		if (i < GPF_MAX_ARGS)
			found.types[i / GPF_TYPES_PER_WORD] |= (__u64)types[i]
							       << i % GPF_TYPES_PER_WORD * 4;
		bytes = is_long ? GPF_ALIGN8(bytes) : bytes;
		offsets |= (__u64)bytes << i % GPF_FEW_ARGS * 8;
		bytes += is_long ? 8 : 4;
		wide += GPF_CELL_SIZE(types[i]) == 8;
	}
	if (sizeof...(Types) <= GPF_TYPES_PER_WORD && !list<Types...>::pointers)
		found.plain = GPF_TYPED_PLAIN | wide << GPF_TYPED_WIDE_SHIFT;
	if (sizeof...(Types) <= GPF_FEW_ARGS && !wide) {
		found.plain |= GPF_TYPED_FEW;
		found.types[0] |= offsets << 32;
	}
	found.words = GPF_ALIGN8(bytes) / 8;
	return found;
}

/*
 * A call that is turned off would cost far more if it stored its arguments first. Debug calls are
 * the ones that are left in, so those test every term here, by their @FileHash. That takes too long to
 * compile for all calls: the others pass 0, and test only their level.
 */
template <__u32 FileHash> GPF_FN bool is_off(const gpf_filter *filter, __u32 level, __u32 line)
{
	__u32 terms = gpf_terms(filter);
	bool off = terms & GPF_FILTER_LEVEL(level & 7);

	if (FileHash && __builtin_expect(terms, 0))
		off = off || (terms & GPF_FILTER_PLACE && !gpf_filter_place(filter, FileHash, line)) ||
		      (terms & GPF_FILTER_THREADS &&
		       !(gpf_filter_xyz(filter->block, gpf_block(0), gpf_block(1), gpf_block(2)) &&
			 gpf_filter_xyz(filter->thread, gpf_thread(0), gpf_thread(1), gpf_thread(2))));
	/* The filter is read through the L1 cache. So a few go on, and the writer empties that. */
	return off & !gpf_now_and_then();
}

/* Returns what CUDA's printf does: the number of arguments, -1 for no format, -2 for a failure. */
template <bool Literal, __u32 FileHash, __u32... Types>
GPF_FN int as_printf(const char *format, const char *file, __u32 line, __u32 level,
		     cell<Types>... cells)
{
	constexpr shape all = shape_of<Types...>();
	constexpr __u32 given = sizeof...(Types), count = given < GPF_MAX_ARGS ? given : GPF_MAX_ARGS;
	constexpr __u32 flags = (Literal ? GPF_TYPED_LITERAL | all.plain : 0) |
				(given > count ? GPF_SITE_EXCESS : 0);
	constexpr __u32 mark = all.words <= GPF_TYPED_MAX_WORDS ? all.words + 1 : 0;
	constexpr __u64 first = all.types[0], second = all.types[1];
	constexpr __u64 third = all.types[2], fourth = all.types[3];
	__u64 place = line | (__u64)((level & 0xff) | count << 8 | flags << 16) << 32;
	const gpf_filter *filter = gpuprintf_typed<void>;

	if (__builtin_expect(is_off<FileHash>(filter, level, line), 0))
		return format ? (int)given : -1;
	format = (const char *)((__u64)format + ((__u64)gpf_if_set(filter, mark << (GPF_TYPED_SHIFT - 32)) << 32));
	return count <= GPF_TYPES_PER_WORD ?
		       GPF_PRINTF(format, passed(cells)..., file, place, first) :
		       GPF_PRINTF(format, passed(cells)..., file, place, first, second, third, fourth);
}

} // namespace gpf

#endif
