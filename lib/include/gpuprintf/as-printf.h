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
#if __cplusplus >= 201402L
template <class T> __device__ const gpf_filter *gpuprintf_typed;
#define GPF_MODULE_FILTER gpuprintf_typed<void>
#elif defined(__CUDACC_RTC__)
/* C++11, which is CuPy 13's choice, has no such templates. This is the name that it would get. */
__device__ const gpf_filter *_Z15gpuprintf_typedIvE;
#define GPF_MODULE_FILTER _Z15gpuprintf_typedIvE
#else
#error "gpuprintf() needs C++14"
#endif

/*
 * With a function for each list of types, a kernel of many calls compiles faster than printf's.
 * But linked separately, one might need more registers than a kernel's launch bounds allow.
 */
#ifdef __CUDACC_RDC__
#define GPF_SHARED_FN GPF_FN
#define GPF_IS_SHARED 0
#else
#define GPF_SHARED_FN GPF_SLOW_FN
#define GPF_IS_SHARED 1
#endif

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

/* What the arguments from number @Index on, after @Bytes, come to in a struct gpf_typed. */
template <__u32 Index, __u32 Bytes, __u32... Types> struct shape {
	static constexpr __u32 words = GPF_ALIGN8(Bytes) / 8;
	static constexpr __u64 offsets = 0;
	static constexpr __u32 wide = 0;

	static GPF_CONSTANT_FN __u64 types(__u32)
	{
		return 0;
	}
};

template <__u32 Index, __u32 Bytes, __u32 Type, __u32... Rest>
struct shape<Index, Bytes, Type, Rest...> {
	static constexpr bool is_long = GPF_CELL_SIZE(Type) == 8 || Type == GPF_ARG_F32;
	static constexpr __u32 offset = is_long ? GPF_ALIGN8(Bytes) : Bytes;
	typedef shape<Index + 1, offset + (is_long ? 8 : 4), Rest...> rest;

	static constexpr __u32 words = rest::words;
	static constexpr __u64 offsets = rest::offsets | (__u64)offset << Index % GPF_FEW_ARGS * 8;
	static constexpr __u32 wide = rest::wide + (GPF_CELL_SIZE(Type) == 8);

	static GPF_CONSTANT_FN __u64 types(__u32 word)
	{
		return rest::types(word) | (__u64)(Index / GPF_TYPES_PER_WORD == word ? Type : 0)
						   << Index % GPF_TYPES_PER_WORD * 4;
	}
};

GPF_FN bool is_muted_format(const gpf_filter *filter, __u32 terms, const char *format)
{
	const gpf_writer *w = (const gpf_writer *)((const char *)filter - GPF_FILTER_OFFSET);

	return w->verdicts[GPF_MUTED_FORMAT_AT((__u64)format)] ==
	       GPF_MUTED_FORMAT((__u64)format, terms);
}

/*
 * The writer tests the filter too, but a call that is turned off costs far less if it has not
 * stored its arguments first. More tests would take more registers than printf does. So y and z are
 * left out, the format is tested only where the thread is not, and only debug calls, which are the
 * ones left in the code, give their @FileHash.
 */
template <bool Literal, __u32 FileHash>
GPF_FN bool is_off(const gpf_filter *filter, const char *format, __u32 level, __u32 line)
{
	__u32 terms = gpf_terms(filter);

	if (__builtin_expect(!terms, 1))
		return false;
	gpf_refresh();
	if (terms & GPF_FILTER_LEVEL(level & 7))
		return true;
	if (terms & GPF_FILTER_PLACE && !gpf_filter_place(filter, FileHash, line))
		return true;
	if (terms & GPF_FILTER_THREADS)
		return !(gpf_in_range(&filter->block[0], gpf_block(0)) &
			 gpf_in_range(&filter->thread[0], gpf_thread(0)));
	return Literal && terms & GPF_FILTER_SITE_RULES && is_muted_format(filter, terms, format);
}

/* Returns what CUDA's printf does: the number of arguments, -1 for no format, -2 for a failure. */
template <bool Literal, __u32 FileHash, __u32... Types>
GPF_SHARED_FN int as_printf(const char *format, const char *file, __u32 line, __u32 level,
			    cell<Types>... cells)
{
	typedef shape<0, 0, Types...> all;
	constexpr __u32 given = sizeof...(Types);
	constexpr __u32 count = given < GPF_MAX_ARGS ? given : GPF_MAX_ARGS;
	constexpr bool few = given <= GPF_FEW_ARGS && !all::wide;
	constexpr __u32 plain = given <= GPF_TYPES_PER_WORD && !list<Types...>::pointers ?
					GPF_TYPED_PLAIN | all::wide << GPF_TYPED_WIDE_SHIFT |
						(few ? GPF_TYPED_FEW : 0) :
					0;
	constexpr __u32 flags =
		(Literal ? GPF_TYPED_LITERAL | plain : 0) | (given > count ? GPF_SITE_EXCESS : 0);
	constexpr __u32 mark = all::words <= GPF_TYPED_MAX_WORDS ? all::words + 1 : 0;
	constexpr __u64 first = all::types(0) | (few ? all::offsets << 32 : 0);
	constexpr __u64 second = all::types(1), third = all::types(2), fourth = all::types(3);
	__u64 place = line | (__u64)((level & 0xff) | count << 8 | flags << 16) << 32;
	const gpf_filter *filter = GPF_MODULE_FILTER;

	if (GPF_IS_SHARED && is_off<Literal, FileHash>(filter, format, level, line))
		return format ? (int)given : -1;
	format = (const char *)((__u64)format +
				((__u64)gpf_if_set(filter, mark << (GPF_TYPED_SHIFT - 32)) << 32));
	return count <= GPF_TYPES_PER_WORD ?
		       GPF_PRINTF(format, passed(cells)..., file, place, first) :
		       GPF_PRINTF(format, passed(cells)..., file, place, first, second, third,
				  fourth);
}

} // namespace gpf

#endif
