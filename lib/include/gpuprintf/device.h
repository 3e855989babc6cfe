/* SPDX-License-Identifier: MIT */
/*
 * gpuprintf() in CUDA and HIP C++ (C++14 or later): finds each argument's type
 * while compiling, and hands the call to the writer. Include <gpuprintf.h>.
 */
#ifndef GPUPRINTF_DEVICE_H
#define GPUPRINTF_DEVICE_H

#include <gpuprintf/arch/nvptx.h>
#include <gpuprintf/warp.h>

#ifdef __CUDA_ARCH__
#define GPF_ON_DEVICE 1
#endif

#define GPF_ANYWHERE __attribute__((host, device, always_inline)) inline

/*
 * The address of this module's struct gpf_writer. The library looks it up by
 * name and sets it before the first launch. A template's name is the same in
 * every file, yet links without a clash, and is absent from files that never print.
 */
template <class T> __constant__ __u64 gpuprintf_writer;

struct __half;
struct __nv_bfloat16;

namespace gpf
{

template <bool Wide> struct bits_of {
	typedef __u64 type;
};
template <> struct bits_of<false> {
	typedef __u32 type;
};

/* An argument as the ring carries it. */
template <__u32 Type> struct cell {
	typename bits_of<GPF_CELL_SIZE(Type) == 8>::type bits;
};

template <class To, class From> GPF_ANYWHERE To same_bits(const From &from)
{
	To to;

	__builtin_memcpy(&to, &from, sizeof(to));
	return to;
}

#define GPF_SCALAR(type, kind, bits)               \
	GPF_ANYWHERE cell<kind> scalar(type value) \
	{                                          \
		return { same_bits<bits>(value) }; \
	}
GPF_SCALAR(int, GPF_ARG_I32, __u32)
GPF_SCALAR(unsigned int, GPF_ARG_U32, __u32)
GPF_SCALAR(long, GPF_ARG_I64, __u64)
GPF_SCALAR(unsigned long, GPF_ARG_U64, __u64)
GPF_SCALAR(long long, GPF_ARG_I64, __u64)
GPF_SCALAR(unsigned long long, GPF_ARG_U64, __u64)
GPF_SCALAR(float, GPF_ARG_F32, __u32)
GPF_SCALAR(double, GPF_ARG_F64, __u64)

template <class T> GPF_ANYWHERE cell<GPF_ARG_PTR> scalar(T *pointer)
{
	return { (__u64)pointer };
}

GPF_ANYWHERE cell<GPF_ARG_PTR> scalar(decltype(nullptr))
{
	return { 0 };
}

/* These two go by their bits, since programs often turn their conversions off. */
GPF_ANYWHERE cell<GPF_ARG_F32> object(const __nv_bfloat16 &value, int)
{
	return { (__u32) * (const __u16 *)&value << 16 };
}

GPF_ANYWHERE cell<GPF_ARG_F32> object(const __half &value, int)
{
	__u32 half = *(const __u16 *)&value, rest = (half & 0x7fffu) << 13;
	/* Scaling by 2^112 moves the exponent, but would flush a subnormal under fast maths. */
	float size = half & 0x7c00u ? same_bits<float>(rest) * 5.192296858534828e33f :
				      (float)(half & 0x3ffu) * 5.9604644775390625e-8f;

	return { (half & 0x8000u) << 16 |
		 ((half & 0x7c00u) == 0x7c00u ? rest | 0x7f800000u : same_bits<__u32>(size)) };
}

/* A class prints as the number that it converts to, if there is just one. */
template <class T> GPF_ANYWHERE auto object(const T &value, long) -> decltype(scalar(value))
{
	return scalar(value);
}

/* Any other class gets a marker. */
template <class T> GPF_ANYWHERE cell<GPF_ARG_OTHER> object(const T &, ...)
{
	return { 0 };
}

template <int Kind> struct kind {
};

template <class T> GPF_ANYWHERE auto box(const T &value, kind<0>)
{
	return scalar(value);
}

template <class T> GPF_ANYWHERE auto box(const T &value, kind<1>)
{
	return scalar(+(__underlying_type(T))value);
}

template <class T> GPF_ANYWHERE auto box(const T &value, kind<2>)
{
	return object(value, 0);
}

template <class T> GPF_ANYWHERE auto box(const T &value)
{
	return box(value, kind<__is_enum(T) + 2 * (__is_class(T) || __is_union(T))>());
}

/* In a call's "how", above its level. */
#define GPF_HOW_HASH (1u << 8) /* the key does not cover the format's text yet */

/* Out of line, so that a call that is never reached costs its kernel next to nothing. */
template <__u32... Types>
GPF_SLOW_FN int emit(const char *format, const char *file, __u64 key, __u32 file_hash, __u32 line,
		     __u32 how, cell<Types>... cells)
{
	constexpr __u32 given = sizeof...(Types);
	constexpr __u32 count = given < GPF_MAX_ARGS ? given : GPF_MAX_ARGS;
	gpf_writer *w = (gpf_writer *)gpuprintf_writer<void>;
	__u8 types[] = { (__u8)Types..., 0 };
	const __u64 values[] = { cells.bits..., 0 };
	__u32 lengths[given + 1] = {};
	const gpf_args args = { count, types, values, lengths };
	gpf_call call = { format, file, key, file_hash, line, how & 7, how & GPF_CALL_INLINE };

	if (!w || !format)
		return -1;
	if (!gpf_wanted(w, &call))
		return 0;
	if (given > count)
		call.flags |= GPF_SITE_EXCESS;
	if (how & GPF_HOW_HASH)
		call.key = gpf_hash_text(key, format);
	GPF_UNROLL
	for (__u32 i = 0; i != count; i++) {
		__u32 precision = types[i] == GPF_ARG_PTR ? gpf_string_precision(format, i) : 0;

		call.key = gpf_hash_add(call.key, types[i]);
		if (precision) {
			types[i] = GPF_ARG_STR;
			lengths[i] = gpf_scan_limit(precision - 1, values[i ? i - 1 : 0]);
			GPF_UNROLL
			for (__u32 j = 0; j != count; j++)
				if (precision - 1 == GPF_STAR_AT(j + 1))
					lengths[i] = gpf_scan_limit(GPF_STAR_PRECISION, values[j]);
		}
	}
	return gpf_write_call(w, &call, &args);
}

/* On the host, each cell becomes what C's varargs expect. */
template <__u32 Type> inline auto promote(cell<Type> value)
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

/* @Literal says that the format is one, and so that @Key covers it. */
template <bool Literal, __u64 Key, __u32 FileHash, class... Args>
GPF_ANYWHERE int print(__u32 level, const char *file, __u32 line, const char *format, Args... args)
{
#ifdef GPF_ON_DEVICE
	return emit(format, file, gpf_hash_add(Key, (__u64)line << 3 | level), FileHash, line,
		    level | (Literal ? 0 : GPF_HOW_HASH | GPF_CALL_INLINE), box(args)...);
#else
	/* Through a pointer, which has no format attribute to object to a format passed on. */
	int (*host)(int, const char *, unsigned int, int, const char *, ...) = gpuprintf_print;

	return host((int)level, file, line, Literal, format, promote(box(args))...);
#endif
}

} // namespace gpf

/* The arguments' own spelling, macros expanded, stands for a literal format. */
#define GPF_PRINT_SPELLED(level, ...)                                                       \
	(::gpf::print<(#__VA_ARGS__)[0] == '"',                                             \
		      gpf_hash_text(gpf_hash_text(GPF_HASH_START, __FILE__), #__VA_ARGS__), \
		      gpf_file_hash(__FILE__)>(level, __FILE__, __LINE__, __VA_ARGS__))
#define GPF_PRINT(level, ...) GPF_PRINT_SPELLED(level, __VA_ARGS__)

#ifndef __CUDACC_RTC__
__attribute__((constructor)) static void gpf_cuda_start(void)
{
	gpuprintf_cuda_init((const void *)gpf_cuda_start);
}
#endif

#endif
