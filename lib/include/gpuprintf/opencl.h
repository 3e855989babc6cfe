/* SPDX-License-Identifier: MIT */
/*
 * printf and gpuprintf() in OpenCL C. The layer puts this header, with those it
 * includes, before a program's source. The device's own compiler then resolves
 * each call into a key and typed stores, so no source is ever rewritten.
 *
 * What a macro leaves in the program uses no names but ours, since the program
 * may have defined any other.
 */
#ifndef GPUPRINTF_OPENCL_H
#define GPUPRINTF_OPENCL_H

#if __OPENCL_C_VERSION__ < 120
#define static __attribute__((internal_linkage))
#endif

#include <gpuprintf/arch/opencl.h>
#include <gpuprintf/each.h>
#include <gpuprintf/warp.h>
#include <gpuprintf.h>

#define GPF_QUOTE(x) #x
#define GPF_SPELL(x) GPF_QUOTE(x)

/* GPF_STATE is the address of the struct gpf_writer: no kernel or function gains a parameter. */
GPF_FN __global struct gpf_writer *gpf_state(void)
{
#ifdef GPF_OPENCL_PTX
	__u64 address;

	/* As one piece of text in the PTX, where the layer can change it for a later run. */
	__asm__("mov.u64 %0, " GPF_SPELL(GPF_STATE) ";" : "=l"(address));
	return (__global struct gpf_writer *)address;
#else
	return (__global struct gpf_writer *)GPF_STATE;
#endif
}

/* One argument. A vector is kept in @room, and @value is its address. */
struct gpf_slot {
	__u64 *value;
	__u8 *type;
	__u64 *room;
};

#define GPF_PUT GPF_FN __attribute__((overloadable)) void

GPF_FN void gpf_put_bits(struct gpf_slot *slot, __u8 type, __u64 bits)
{
	*slot->type++ = type;
	*slot->value++ = bits;
}

#define GPF_PUT_SCALAR(type, kind, bits)                 \
	GPF_PUT gpf_put(struct gpf_slot *slot, type x)   \
	{                                                \
		gpf_put_bits(slot, kind, (__u64)(bits)); \
	}
#define GPF_PUT_VECTOR(type, n, kind)                                       \
	GPF_PUT gpf_put(struct gpf_slot *slot, type##n x)                   \
	{                                                                   \
		__builtin_memcpy(slot->room, &x, sizeof(x));                \
		gpf_put_bits(slot, kind | GPF_ARG_V##n, (__u64)slot->room); \
		slot->room += (sizeof(x) + 7) / 8;                          \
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

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
GPF_PUT_SCALAR(half, GPF_ARG_F32, as_uint((float)x))
GPF_PUT_VECTORS(half, GPF_ARG_F16)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

/* GPF_ARG_STR stands for "can be read as a string" until gpf_emit() has seen the format. */
#define GPF_PUT_POINTERS(space, text)                               \
	GPF_PUT_SCALAR(space const volatile void *, GPF_ARG_PTR, x) \
	GPF_PUT_SCALAR(space const volatile char *, text, x)        \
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
GPF_PUT_POINTERS(__global, GPF_ARG_OTHER_TEXT)
GPF_PUT_POINTERS(__local, GPF_ARG_OTHER_TEXT)
#endif

GPF_SLOW_FN int gpf_emit(struct gpf_call *call, __u32 count, __u8 *types, const __u64 *values)
{
	__global struct gpf_writer *w = gpf_state();
	__u32 lengths[GPF_MAX_ARGS], i;
	const struct gpf_args args = { count, types, values, lengths };

	if (!gpf_wanted(w, call))
		return 0;
	for (i = 0; i < count; i++) {
		if (types[i] == GPF_ARG_STR) {
			__u32 precision = gpf_string_precision(call->format, i);

			if (precision)
				lengths[i] = gpf_scan_limit(precision - 1, values[i ? i - 1 : 0]);
			else
				types[i] = GPF_ARG_PTR;
		}
		call->key = gpf_hash_add(call->key, types[i]);
	}
	return gpf_write_call(w, call, &args);
}

/* Inlined, so that the compiler works out the hashes of literals. */
GPF_FN int gpf_print(__u32 level, const gpf_char *file, __u32 line, const gpf_char *format,
		     __u32 count, __u8 *types, const __u64 *values)
{
	__u64 key = gpf_hash_text(gpf_hash_text(GPF_HASH_START, file), format);
	struct gpf_call call = {
		.format = format,
		.file = file,
		.key = gpf_hash_add(key, (__u64)line << 3 | level),
		.file_hash = gpf_file_hash(file),
		.line = line,
		.level = level,
		.flags = GPF_SITE_OPENCL,
		.block = { get_group_id(0), get_group_id(1), get_group_id(2) },
		.thread = { get_local_id(0), get_local_id(1), get_local_id(2) },
		.block_size = { get_local_size(0), get_local_size(1) },
	};

	return gpf_emit(&call, count, types, values);
}

#define GPF_WORDS_OF(x) +(sizeof((void)0, (x)) + 7) / 8
#define GPF_PUT_NEXT(x) gpf_put(&gpf_next, (x));
#define GPF_PRINT_COUNTED(level, count, format, ...)                                          \
	({                                                                                    \
		const gpf_char *gpf_text = (format);                                          \
		__u64 gpf_values[count + 1];                                                  \
		__u8 gpf_types[count + 1];                                                    \
		__u64 gpf_room[1 GPF_EACH(GPF_WORDS_OF, count, __VA_ARGS__)];                 \
		struct gpf_slot gpf_next = { gpf_values, gpf_types, gpf_room };               \
                                                                                              \
		GPF_EACH(GPF_PUT_NEXT, count, __VA_ARGS__)                                    \
		gpf_print(level, __FILE__, __LINE__, gpf_text, count, gpf_types, gpf_values); \
	})
#define GPF_PRINT(level, ...) GPF_PRINT_COUNTED(level, GPF_COUNT_REST(__VA_ARGS__), __VA_ARGS__, )

#undef printf
#define printf(...) GPF_PRINT(GPF_LEVEL_INFO, __VA_ARGS__)

#undef static

#endif
