/* SPDX-License-Identifier: MIT */
/*
 * gpuprintf() in CUDA (C++14 or later) and HIP (C++11): names the call
 * while compiling, and hands it to the writer. Include <gpuprintf.h>.
 */
#ifndef GPUPRINTF_DEVICE_H
#define GPUPRINTF_DEVICE_H

#ifdef __HIP__
#include <gpuprintf/hip.h>
#include <gpuprintf/quick.h>
#define GPF_OWN_WRITER 1
#else
#include <gpuprintf/cuda.h>
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define GPF_ON_DEVICE 1
#endif

#ifndef GPUPRINTF_INLINE
#define GPUPRINTF_INLINE 1
#endif

namespace gpf
{

#ifndef __CUDACC_RTC__
/* On the host, each cell becomes what C's varargs expect. */
template <__u32 Type> inline auto promote(cell<Type> value) -> decltype(value.bits)
{
	return value.bits;
}

inline double promote(cell<GPF_ARG_F32> value)
{
	return same_bits<float>(value.bits);
}

inline double promote(cell<GPF_ARG_F64> value)
{
	return same_bits<double>(value.bits);
}

template <class T> inline auto for_host(const T &value) -> decltype(promote(box(value)))
{
	return promote(box(value));
}

#ifndef GPF_ON_DEVICE
inline long double for_host(long double value)
{
	return value;
}
#endif
#endif

/* A loop over @text. C++11 has none for constants, and limits recursion, so it goes by halves. */
template <__u64 Step(__u64, char)>
GPF_CONSTANT_FN __u64 fold(__u64 state, const char *text, __u64 length)
{
	return length < 2 ? (length ? Step(state, *text) : state) :
			    fold<Step>(fold<Step>(state, text, length / 2), text + length / 2,
				       length - length / 2);
}

GPF_CONSTANT_FN __u64 text_add(__u64 hash, char next)
{
	return gpf_hash_add(hash, (__u8)next);
}

GPF_CONSTANT_FN __u64 path_add(__u64 hash, char next)
{
	return GPF_PATH_ADD(hash, next);
}

/* As gpf_hash_text() and gpf_file_hash(), while compiling. */
template <__u64 Size> GPF_CONSTANT_FN __u64 hash_text(__u64 hash, const char (&text)[Size])
{
	return gpf_hash_add(fold<text_add>(hash, text, Size - 1), GPF_HASH_END);
}

template <__u64 Size> GPF_CONSTANT_FN __u32 file_hash(const char (&path)[Size])
{
	return gpf_path_end(fold<path_add>(GPF_HASH_START, path, Size - 1));
}

/* Where a reading of a call's first argument has come to. */
enum spelling {
	between_literals,
	in_literal,
	in_escape,
	past_literals,
	not_literal
};

GPF_CONSTANT_FN __u64 spell(__u64 at, char next)
{
	return at >= past_literals ? (spelling)at :
	       at == in_escape	   ? in_literal :
	       next == '"'	   ? (at == in_literal ? between_literals : in_literal) :
	       at == in_literal	   ? (next == '\\' ? in_escape : in_literal) :
	       next == ' '	   ? between_literals :
	       next == ','	   ? past_literals :
				     not_literal;
}

/* Is a call, as it is spelled, the same in every lane: a digit for its level, and string literals? */
template <__u64 Size> GPF_CONSTANT_FN bool is_literal(const char *level, const char (&args)[Size])
{
	return *level <= '9' && !level[1] && *args == '"' &&
	       fold<spell>(between_literals, args, Size - 1) != not_literal;
}

/* @Literal is is_literal(), which says that @Key covers the format. */
template <bool Literal, __u64 Key, __u32 FileHash, class... Args>
GPF_ANYWHERE int print(__u32 level, const char *file, __u32 line, const char *format, Args... args)
{
#if defined(GPF_ON_DEVICE) && !defined(GPF_OWN_WRITER)
	return -(as_printf<Literal, FileHash>(format, file, line, level, box(args)...) < 0);
#elif defined(GPF_ON_DEVICE)
	return emit<GPUPRINTF_INLINE>({ format, file, gpf_hash_add(Key, (__u64)line << 3 | level),
					FileHash, line, level,
					Literal ? 0 : GPF_CALL_UNHASHED | GPF_CALL_INLINE },
				      box(args)...);
#else
	/* Through a pointer, which has no format attribute to object to a format passed on. */
	int (*host)(int, const char *, unsigned int, int, const char *, ...) = gpuprintf_print;

	return host((int)level, file, line, Literal, format, for_host(args)...);
#endif
}

} // namespace gpf

/* The arguments' own spelling, macros expanded, stands for a literal format. */
#ifdef GPF_OWN_WRITER
#define GPF_HASHES(level, spelling)                                             \
	::gpf::hash_text(::gpf::hash_text(GPF_HASH_START, __FILE__), spelling), \
		::gpf::file_hash(__FILE__)
#else
/* 7 is GPUPRINTF_DEBUG: see is_off(). */
#define GPF_HASHES(level, spelling) 0, *(level) == '7' ? ::gpf::file_hash(__FILE__) : 0
#endif
#define GPF_PRINT_SPELLED(level, ...)                                                             \
	(::gpf::print<::gpf::is_literal(#level, #__VA_ARGS__), GPF_HASHES(#level, #__VA_ARGS__)>( \
		level, __FILE__, __LINE__, __VA_ARGS__))
#define GPF_PRINT(level, ...) GPF_PRINT_SPELLED(level, __VA_ARGS__)

#endif
