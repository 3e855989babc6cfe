/* SPDX-License-Identifier: MIT */
/* Finds the type of each argument of a CUDA or HIP call, while compiling. */
#ifndef GPUPRINTF_CELLS_H
#define GPUPRINTF_CELLS_H

#include <gpuprintf/hash.h>
#include <gpuprintf/record.h>

/* Unoptimised, each inlined call would keep stack of its own, and HIP may allow only 16 KiB. */
#if (defined(__HIP__) && !defined(__OPTIMIZE__)) || defined(GPF_NOT_INLINED)
#define GPF_INLINED inline
#else
#define GPF_INLINED __attribute__((always_inline)) inline
#endif
#define GPF_ANYWHERE __attribute__((host, device)) GPF_INLINED

/* Code that was ported to HIP often makes NVIDIA's name a typedef. */
#ifdef __HIP__
#define GPF_BFLOAT16 __hip_bfloat16
#else
#define GPF_BFLOAT16 __nv_bfloat16
#endif

struct __half;
struct GPF_BFLOAT16;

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

#ifdef __CUDACC_RTC__
	memcpy(&to, &from, sizeof(to));
#else
	__builtin_memcpy(&to, &from, sizeof(to));
#endif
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

#if __clang_major__ >= 17
GPF_ANYWHERE cell<GPF_ARG_F32> scalar(__bf16 value)
{
	return { (__u32)same_bits<__u16>(value) << 16 };
}
#endif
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
GPF_ANYWHERE cell<GPF_ARG_F32> object(const GPF_BFLOAT16 &value, int)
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

template <class T> GPF_ANYWHERE auto object(const T &value, int) -> decltype(number(value, 0))
{
	return number(value, 0);
}

template <int Kind> struct kind {
};

template <class T> struct kind_of : kind<__is_enum(T) + 2 * (__is_class(T) || __is_union(T))> {
};

template <class T, bool Enum> struct underlying_if {
};
template <class T> struct underlying_if<T, true> {
	typedef __underlying_type(T) type;
};
/* As a default argument, __is_enum would be part of a symbol's name, which clang 15 cannot write. */
template <class T> struct underlying : underlying_if<T, __is_enum(T)> {
};

template <class T> GPF_ANYWHERE auto box(const T &value, kind<0>) -> decltype(number(value, 0))
{
	return number(value, 0);
}

template <class T>
GPF_ANYWHERE auto box(const T &value, kind<1>)
	-> decltype(scalar(+(typename underlying<T>::type)value))
{
	return scalar(+(typename underlying<T>::type)value);
}

template <class T> GPF_ANYWHERE auto box(const T &value, kind<2>) -> decltype(object(value, 0))
{
	return object(value, 0);
}

template <class T> GPF_ANYWHERE auto box(const T &value) -> decltype(box(value, kind_of<T>()))
{
	return box(value, kind_of<T>());
}

template <__u32... Types> struct list {
	static constexpr __u64 hash = GPF_HASH_START;
	static constexpr __u32 pointers = 0;
};
template <__u32 First, __u32... Rest> struct list<First, Rest...> {
	static constexpr __u64 hash = gpf_hash_add(list<Rest...>::hash, First);
	static constexpr __u32 pointers = list<Rest...>::pointers + (First == GPF_ARG_PTR);
};

} // namespace gpf

#endif
