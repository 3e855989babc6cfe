/* SPDX-License-Identifier: MIT */
/* How an OpenCL call's arguments are typed and gathered. This is a part of opencl.h. */
#ifndef GPUPRINTF_GATHER_H
#define GPUPRINTF_GATHER_H

#include <gpuprintf/each.h>
#include <gpuprintf/scratch.h>

#ifdef GPF_OPENCL_CPU
/* What calls share, since PoCL takes long over any code that a call leaves in place. */
#define GPF_SHARED_FN GPF_SLOW_FN
/*
 * PoCL crashes if the optimiser moves the address of a kernel's local variable into such a function,
 * as a constant. The annotation prevents that, and makes no code.
 */
#define GPF_BITS(kind, bits)                                          \
	(kind == GPF_ARG_F32 || kind == GPF_ARG_F64 ? (__u64)(bits) : \
						      __builtin_annotation((__u64)(bits), ""))
#else
#define GPF_SHARED_FN GPF_FN
#define GPF_BITS(kind, bits) (__u64)(bits)
#endif

GPF_CALL_FN __u64 *gpf_scratch_start(__u64 *scratch, __u32 count)
{
	scratch[GPF_SCRATCH_USED] = GPF_SCRATCH_VALUES + count;
	scratch[GPF_SCRATCH_LEFT] = count;
	return scratch;
}

#ifdef GPF_OPENCL_CPU
GPF_FN __u64 *gpf_scratch_borrow(void)
{
	__global __u64 *pool = (__global __u64 *)(gpf_state() + 1) + GPF_NAMES_SIZE / 8, *entry;
	__u32 i = gpf_worker() >> 16;

	for (;; gpf_pause(gpf_state(), 0)) {
		entry = pool + i++ % GPF_POOL_ENTRIES * GPF_POOL_ENTRY_WORDS;
		if (!__atomic_exchange_n(&entry[GPF_SCRATCH_BUSY], 1, __ATOMIC_ACQUIRE))
			return gpf_scratch_start((__u64 *)(__u64)entry, GPF_MAX_ARGS);
	}
}

#define GPF_WITH_SCRATCH(call, count, ...) call
/* The first argument to be put borrows the scratch, which saves a call at each site. */
#define GPF_SCRATCH_GET(count) 0
#define GPF_SCRATCH_NEED(scratch) ((scratch) ?: gpf_scratch_borrow())
#define GPF_SCRATCH_PUT(scratch) __atomic_store_n(&(scratch)[GPF_SCRATCH_BUSY], 0, __ATOMIC_RELEASE)
#else
#define GPF_ADD_WORDS(x, rest) GPF_WORDS(((void)0, (x))) + rest
#define GPF_WITH_SCRATCH(call, count, ...)                                                \
	({                                                                                \
		__u64 gpf_room[GPF_EACH(count, GPF_ADD_WORDS, GPF_SCRATCH_VALUES + count, \
					__VA_ARGS__)];                                    \
		call;                                                                     \
	})
#define GPF_SCRATCH_GET(count) gpf_scratch_start(gpf_room, count)
#define GPF_SCRATCH_NEED(scratch) (scratch)
#define GPF_SCRATCH_PUT(scratch) ((void)0)
#endif

GPF_SHARED_FN __u64 *gpf_put_bits(__u64 *scratch, __u32 type, __u64 bits)
{
	__u64 index;

	scratch = GPF_SCRATCH_NEED(scratch);
	index = --scratch[GPF_SCRATCH_LEFT];
	((__u8 *)(scratch + GPF_SCRATCH_TYPES))[index] = type;
	scratch[GPF_SCRATCH_VALUES + index] = bits;
	return scratch;
}

/* Leaves room for a vector, which ends at the first free word. */
GPF_SHARED_FN __u64 *gpf_put_room(__u64 *scratch, __u32 type, __u32 words)
{
	__u64 *room;

	scratch = GPF_SCRATCH_NEED(scratch);
	room = scratch + scratch[GPF_SCRATCH_USED];
	scratch[GPF_SCRATCH_USED] += words;
	return gpf_put_bits(scratch, type, (__u64)room);
}

#define GPF_WORDS(x) ((sizeof(x) + 7) / 8)
#define GPF_PUT_IF
#define GPF_PUT(type) \
	GPF_CALL_FN __attribute__((overloadable)) __u64 *gpf_put(type x, __u64 *scratch) GPF_PUT_IF

/*
 * A call of a few scalars can pass them as parameters, which halves what PoCL has to compile. The
 * size of *__gpf_type() is the argument's type. Only names that start so may be variadic.
 */
#if defined(GPF_OPENCL_CPU) && defined(__OPTIMIZE__) && __clang_major__ >= 14
#define GPF_FEW 4
#define GPF_NO_SCALAR 255
__attribute__((overloadable)) char (*__gpf_type(...))[GPF_NO_SCALAR];
__attribute__((overloadable)) __u64 __gpf_bits(...);

#define GPF_PASS_SCALAR(type, kind, bits)                                         \
	__attribute__((overloadable)) char(*__gpf_type(type x))[kind] GPF_PUT_IF; \
	GPF_FN __attribute__((overloadable)) __u64 __gpf_bits(type x) GPF_PUT_IF  \
	{                                                                         \
		return GPF_BITS(kind, bits);                                      \
	}
#else
#define GPF_PASS_SCALAR(type, kind, bits)
#endif

#define GPF_PUT_SCALAR(type, kind, bits)                                  \
	GPF_PASS_SCALAR(type, kind, bits)                                 \
	GPF_PUT(type)                                                     \
	{                                                                 \
		return gpf_put_bits(scratch, kind, GPF_BITS(kind, bits)); \
	}
#define GPF_PUT_VECTOR(type, n, kind)                                                    \
	GPF_PUT(type##n)                                                                 \
	{                                                                                \
		scratch = gpf_put_room(scratch, kind | GPF_ARG_V##n, GPF_WORDS(x));      \
		__builtin_memcpy(scratch + scratch[GPF_SCRATCH_USED] - GPF_WORDS(x), &x, \
				 sizeof(x));                                             \
		return scratch;                                                          \
	}
#define GPF_PUT_VECTORS(type, kind)   \
	GPF_PUT_VECTOR(type, 2, kind) \
	GPF_PUT_VECTOR(type, 3, kind) \
	GPF_PUT_VECTOR(type, 4, kind) \
	GPF_PUT_VECTOR(type, 8, kind) \
	GPF_PUT_VECTOR(type, 16, kind)

/* Narrower integers and enums are promoted to these. */
GPF_PUT_SCALAR(int, GPF_ARG_I32, x)
GPF_PUT_SCALAR(uint, GPF_ARG_U32, x)
GPF_PUT_SCALAR(long, GPF_ARG_I64, x)
GPF_PUT_SCALAR(ulong, GPF_ARG_U64, x)
GPF_PUT_SCALAR(long long, GPF_ARG_I64, x)
GPF_PUT_SCALAR(unsigned long long, GPF_ARG_U64, x)
GPF_PUT_SCALAR(float, GPF_ARG_F32, as_uint(x))
GPF_PUT_VECTORS(char, GPF_ARG_I8)
GPF_PUT_VECTORS(uchar, GPF_ARG_U8)
GPF_PUT_VECTORS(short, GPF_ARG_I16)
GPF_PUT_VECTORS(ushort, GPF_ARG_U16)
GPF_PUT_VECTORS(int, GPF_ARG_I32)
GPF_PUT_VECTORS(uint, GPF_ARG_U32)
GPF_PUT_VECTORS(long, GPF_ARG_I64)
GPF_PUT_VECTORS(ulong, GPF_ARG_U64)
GPF_PUT_VECTORS(float, GPF_ARG_F32)

/* An extension is left as it was found: it can change the type of the program's literals. */
#ifdef cl_khr_fp64
#if __OPENCL_C_VERSION__ < 120
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
GPF_PUT_SCALAR(double, GPF_ARG_F64, as_ulong(x))
GPF_PUT_VECTORS(double, GPF_ARG_F64)
#if __OPENCL_C_VERSION__ < 120
#pragma OPENCL EXTENSION cl_khr_fp64 : disable
#endif
#endif

/* NVIDIA has halves, but does not say so. */
#if defined(cl_khr_fp16) || defined(GPF_OPENCL_PTX)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
GPF_PUT_SCALAR(half, GPF_ARG_F32, as_uint((float)x))
GPF_PUT_VECTORS(half, GPF_ARG_F16)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

/* GPF_ARG_STR stands for "can be read as a string" until gpf_emit() has seen the format. */
#define GPF_PUT_POINTERS(space, text)                               \
	GPF_PUT_SCALAR(space const volatile void *, GPF_ARG_PTR, x) \
	GPF_PUT_SCALAR(space const volatile char *, text, x)        \
	GPF_PUT_SCALAR(space const volatile signed char *, text, x) \
	GPF_PUT_SCALAR(space const volatile unsigned char *, text, x)

/* OpenCL asks only for literals, but a CPU reads all its address spaces alike. */
#ifdef GPF_OPENCL_CPU
#define GPF_ARG_OTHER_TEXT GPF_ARG_STR
#else
#define GPF_ARG_OTHER_TEXT GPF_ARG_PTR
#endif

GPF_PUT_POINTERS(__constant, GPF_ARG_STR)
GPF_PUT_POINTERS(, GPF_ARG_OTHER_TEXT)
#if __OPENCL_C_VERSION__ != 200 && !defined(__opencl_c_generic_address_space)
/* NVIDIA also converts these to the pointers above. An overload with a condition wins the tie. */
#ifdef GPF_OPENCL_PTX
#undef GPF_PUT_IF
#define GPF_PUT_IF __attribute__((enable_if(1, "")))
#endif
GPF_PUT_POINTERS(__global, GPF_ARG_OTHER_TEXT)
GPF_PUT_POINTERS(__local, GPF_ARG_OTHER_TEXT)
#elif defined(GPF_OPENCL_CPU)
/* PoCL can announce a generic address space and have none. With one, these would be ambiguous. */
enum {
	GPF_NO_GENERIC = __builtin_types_compatible_p(void *, __private void *)
};
#undef GPF_PUT_IF
#define GPF_PUT_IF __attribute__((enable_if(GPF_NO_GENERIC, "")))
GPF_PUT_POINTERS(__global, GPF_ARG_OTHER_TEXT)
GPF_PUT_POINTERS(__local, GPF_ARG_OTHER_TEXT)
#endif
#undef GPF_PUT_IF
#define GPF_PUT_IF

/* NULL converts to each of those equally well, so it needs an exact match. */
GPF_PUT_SCALAR(void *, GPF_ARG_PTR, x)

/* A struct gets a marker. Not by way of a pointer, to which other pointers would convert. */
struct gpf_other {
	char unused;
};
GPF_PUT_SCALAR(struct gpf_other, GPF_ARG_OTHER, 0)
#define GPF_IS_RECORD(x) ((__builtin_classify_type(x) | 1) == 13)
#define GPF_PRINTABLE(x) \
	__builtin_choose_expr(GPF_IS_RECORD(x), ((void)(x), (struct gpf_other){ 0 }), (x))

#endif
