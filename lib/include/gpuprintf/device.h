/* SPDX-License-Identifier: MIT */
/*
 * gpuprintf() in CUDA and HIP C++ (C++14 or later): finds each argument's type
 * while compiling, and hands the call to the writer. Include <gpuprintf.h>.
 */
#ifndef GPUPRINTF_DEVICE_H
#define GPUPRINTF_DEVICE_H

#ifdef __HIP__
#include <gpuprintf/hip.h>
#else
#include <gpuprintf/cuda.h>
#endif

#include <gpuprintf/warp.h>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define GPF_ON_DEVICE 1
#endif

#ifndef GPUPRINTF_INLINE
#define GPUPRINTF_INLINE 1
#endif

#define GPF_ANYWHERE __attribute__((host, device, always_inline)) inline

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

#ifdef __HIP__
GPF_ANYWHERE cell<GPF_ARG_F32> scalar(_Float16 value)
{
	return scalar((float)value);
}
#endif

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

/* A value prints as the number that it converts to, if there is just one. */
template <class T> GPF_ANYWHERE auto number(const T &value, int) -> decltype(scalar(value))
{
	return scalar(value);
}

/* Any other gets a marker: a struct, say, or a long double. */
template <class T> GPF_ANYWHERE cell<GPF_ARG_OTHER> number(const T &, long)
{
	return { 0 };
}

template <class T> GPF_ANYWHERE auto object(const T &value, int)
{
	return number(value, 0);
}

template <int Kind> struct kind {
};

template <class T> GPF_ANYWHERE auto box(const T &value, kind<0>)
{
	return number(value, 0);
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

template <__u32... Types> GPF_HASH_FN __u64 hash_types()
{
	const __u32 types[] = { Types..., 0 };
	__u64 hash = GPF_HASH_START;

	for (__u32 type : types)
		hash = gpf_hash_add(hash, type);
	return hash;
}

template <__u32... Types> GPF_HASH_FN bool has_pointer()
{
	const __u32 types[] = { Types..., 0 };

	for (__u32 type : types)
		if (type == GPF_ARG_PTR)
			return true;
	return false;
}

/* In gpf_call.flags until the call is written: its key does not cover the format's text yet. */
#define GPF_CALL_UNHASHED (1u << 30)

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
	constexpr __u64 type_hash = hash_types<Types...>();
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
	call.flags = (call.flags & ~GPF_CALL_UNHASHED) | (given > count ? GPF_SITE_EXCESS : 0);
	find_strings<count>(call.format, types, values, lengths);
	return gpf_write_call(w, &call, &args);
}

template <bool Plain, __u32... Types>
GPF_SLOW_FN int write_shared(gpf_call call, cell<Types>... cells)
{
	return write<Plain>(call, cells...);
}

/*
 * With @Inline, a call with a few numbers is written in place, which adds the fewest
 * registers to its kernel but compiles slowly. Other calls share a function for each list of types.
 */
template <bool Inline, __u32... Types> GPF_FN int emit(const gpf_call &call, cell<Types>... cells)
{
	constexpr bool plain = sizeof...(Types) <= GPF_MAX_PLAIN_ARGS && !has_pointer<Types...>();

	return Inline && plain ? write<true>(call, cells...) : write_shared<plain>(call, cells...);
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

template <class T> inline auto for_host(const T &value)
{
	return promote(box(value));
}

#ifndef GPF_ON_DEVICE
inline long double for_host(long double value)
{
	return value;
}
#endif

/* Is a call, as it is spelled, the same in every lane: a digit for its level, and string literals? */
GPF_HASH_FN bool is_literal(const char *level, const char *args)
{
	if (*level > '9' || level[1] || *args != '"')
		return false;
	for (bool inside = false; *args && (inside || *args != ','); args++) {
		if (*args == '"')
			inside = !inside;
		else if (!inside && *args != ' ')
			return false;
		else if (*args == '\\')
			args++;
	}
	return true;
}

/* @Literal is is_literal(), which says that @Key covers the format. */
template <bool Literal, __u64 Key, __u32 FileHash, class... Args>
GPF_ANYWHERE int print(__u32 level, const char *file, __u32 line, const char *format, Args... args)
{
#ifdef GPF_ON_DEVICE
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
#define GPF_PRINT_SPELLED(level, ...)                                                       \
	(::gpf::print<::gpf::is_literal(#level, #__VA_ARGS__),                              \
		      gpf_hash_text(gpf_hash_text(GPF_HASH_START, __FILE__), #__VA_ARGS__), \
		      gpf_file_hash(__FILE__)>(level, __FILE__, __LINE__, __VA_ARGS__))
#define GPF_PRINT(level, ...) GPF_PRINT_SPELLED(level, __VA_ARGS__)

#endif
