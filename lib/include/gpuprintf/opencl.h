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
#include <gpuprintf/scratch.h>
#include <gpuprintf/warp.h>
#include <gpuprintf.h>

/* No kernel or function gains a parameter for the address of the struct gpf_writer. */
#ifdef GPF_OPENCL_PTX
/* The program's one variable, which OpenCL C 1.2 could not declare. Weak, for programs in parts. */
__attribute__((weak, noinline)) __global __u64 *gpf_state_cell(void)
{
	__u64 cell;

	__asm__ volatile("{ .global .align 8 .u64 gpf_cell; mov.u64 %0, gpf_cell; }" : "=l"(cell));
	return (__global __u64 *)cell;
}

/* The layer runs this before the others. An address in the source would defeat the driver's cache. */
__attribute__((weak)) __kernel void gpf_connect(__u64 state)
{
	*gpf_state_cell() = state;
}

#define GPF_STATE *gpf_state_cell()
#endif

GPF_FN __global struct gpf_writer *gpf_state(void)
{
	return (__global struct gpf_writer *)GPF_STATE;
}

/* For what runs at the call. Unoptimised, inlining would leave its variables on PoCL's stack. */
#if defined(__OPTIMIZE__) || !defined(GPF_OPENCL_CPU)
#define GPF_CALL_FN GPF_FN
#else
#define GPF_CALL_FN GPF_SLOW_FN
#endif

/*
 * What calls share, since PoCL takes long over any code that a call leaves in place. "used" keeps
 * constant arguments from being moved in: PoCL crashes on a kernel's local variable there.
 */
#ifdef GPF_OPENCL_CPU
#define GPF_SHARED_FN GPF_SLOW_FN __attribute__((used))
#else
#define GPF_SHARED_FN GPF_FN
#endif

/*
 * PoCL tells its optimiser that a small grid has a small offset, so hide where that came from. The
 * first name is empty, so this adds zero. An asm would stop loops being vectorised.
 */
#ifdef GPF_OPENCL_PTX
#define GPF_HIDE(offset) (offset)
#else
#define GPF_HIDE(offset) ((offset) + *(__global const __u64 *)(gpf_state() + 1))
#endif

/* The driver's own answer, also once get_global_offset is a macro. */
GPF_FN size_t gpf_stamped_offset(void)
{
	return get_global_offset(2);
}

GPF_CALL_FN __u32 gpf_stamp_in(size_t offset)
{
	return GPF_IS_STAMPED(offset) ? (__u32)offset & ~GPF_STAMP_MAX_OFFSET(GPF_ON_CPU) : 0;
}

/*
 * What the layer has added to this launch's offset in z, or 0. PoCL inlines it at every use, where
 * a variable would take stack for each work-item. So it and gpf_stamped_offset() have none.
 */
GPF_FN __u32 gpf_get_stamp(void)
{
	return gpf_stamp_in(GPF_HIDE(gpf_stamped_offset()));
}

/* The layer defines this unless the program has its own ideas about these names. */
#ifdef GPF_STAMPED
GPF_FN size_t gpf_global_offset(uint axis)
{
	return axis == 2 ? GPF_HIDE(gpf_stamped_offset()) - gpf_get_stamp() :
			   get_global_offset(axis);
}

GPF_FN size_t gpf_global_id(uint axis)
{
	return axis == 2 ? get_global_id(2) - get_global_offset(2) + gpf_global_offset(2) :
			   get_global_id(axis);
}

GPF_FN uint gpf_work_dim(void)
{
	return gpf_get_stamp() ? GPF_STAMP_DIMENSIONS(gpf_get_stamp()) : get_work_dim();
}

#undef get_global_id
#undef get_global_offset
#undef get_work_dim
#define get_global_id gpf_global_id
#define get_global_offset gpf_global_offset
#define get_work_dim gpf_work_dim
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
#define GPF_PUT_SCALAR(type, kind, bits)                           \
	GPF_PUT(type)                                              \
	{                                                          \
		return gpf_put_bits(scratch, kind, (__u64)(bits)); \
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
#undef GPF_PUT_IF
#define GPF_PUT_IF
#endif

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

/* Decides which pointers are strings, and completes the key. */
GPF_FN void gpf_settle_types(struct gpf_call *call, const struct gpf_args *args, __u8 *types)
{
	__u32 i;

	for (i = 0; i < args->count; i++) {
		if (types[i] == GPF_ARG_STR) {
			__u32 precision = gpf_string_precision(call->format, i);

			if (precision)
				args->lengths[i] =
					gpf_scan_limit(precision - 1, args->values[i ? i - 1 : 0]);
			else
				types[i] = GPF_ARG_PTR;
		}
		call->key = gpf_hash_add(call->key, types[i]);
	}
}

/*
 * A call's constants, in one word. The sizes may be cut short, and a pointer's stands for no text:
 * they only say how much can be hashed a word at a time.
 */
#define GPF_HOW(level, count, format)                                                          \
	((__u64)__LINE__ << 32 | sizeof(format) % 16384 << 18 | sizeof(__FILE__) % 256 << 10 | \
	 count << 3 | (level))
#define GPF_HOW_LEVEL(how) ((how)&7)
#define GPF_HOW_COUNT(how) ((how) >> 3 & 127)
#define GPF_HOW_FILE_SIZE(how) ((how) >> 10 & 255)
#define GPF_HOW_FORMAT_SIZE(how) ((how) >> 18 & 16383)
#define GPF_HOW_LINE(how) ((how) >> 32)

GPF_FN __u64 gpf_hash_word(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ul;
	return hash ^ hash >> 32;
}

/* This takes a few nanoseconds. To have the compiler do it would take milliseconds for each call. */
GPF_FN __u64 gpf_hash_sized(__u64 hash, const gpf_char *text, __u32 size)
{
	GPF_NO_UNROLL
	for (; size > 8; size -= 8, text += 8)
		hash = gpf_hash_word(hash, as_ulong(vload8(0, text)));
	return gpf_hash_text(hash, text);
}

/* PoCL copies whatever asks for a coordinate into its callers, so there the writer stands apart. */
#ifdef GPF_OPENCL_PTX
#define GPF_WRITER_FN GPF_FN
#else
#define GPF_WRITER_FN GPF_SLOW_FN
#endif

/* Every parameter is a scalar, for the same stack's sake as in scratch.h. */
GPF_WRITER_FN int gpf_emit(const gpf_char *format, const gpf_char *file, __u64 how, __u64 *scratch,
			   size_t x, size_t y, size_t z, size_t block_x, size_t block_y,
			   size_t block_z, size_t size_x, size_t size_y, size_t offset)
{
	__global struct gpf_writer *w = gpf_state();
	__u32 count = GPF_HOW_COUNT(how), first = count ? scratch[GPF_SCRATCH_LEFT] : 0;
	__u8 *types = (__u8 *)(scratch + GPF_SCRATCH_TYPES) + first;
	__u32 lengths[GPF_MAX_ARGS], stamp = gpf_stamp_in(GPF_HIDE(offset));
	const struct gpf_args args = { count, types, scratch + GPF_SCRATCH_VALUES + first, lengths,
				       0 };
	struct gpf_call call = {
		.format = format,
		.file = file,
		.file_hash = w->filter.active & GPF_FILTER_PLACE ? gpf_file_hash(file) : 0,
		.line = GPF_HOW_LINE(how),
		.level = GPF_HOW_LEVEL(how),
		.flags = GPF_SITE_OPENCL,
		.block = { block_x, block_y, block_z },
		.thread = { x, y, z },
		.block_size = { size_x, size_y },
		.name = GPF_STAMP_NAME(stamp),
		.launch = GPF_STAMP_LAUNCH(stamp),
	};
	int result = 0;

	if (gpf_wanted(w, &call)) {
		call.key = gpf_hash_sized(gpf_hash_word(GPF_HASH_START, how), file,
					  GPF_HOW_FILE_SIZE(how));
		call.key = gpf_hash_sized(call.key, format, GPF_HOW_FORMAT_SIZE(how));
		gpf_settle_types(&call, &args, types);
		result = gpf_write_call(w, &call, &args);
	}
	if (count)
		GPF_SCRATCH_PUT(scratch);
	return result;
}

#define GPF_EMIT_HERE(format, file, how, scratch)                                               \
	gpf_emit(format, file, how, scratch, get_local_id(0), get_local_id(1), get_local_id(2), \
		 get_group_id(0), get_group_id(1), get_group_id(2), get_local_size(0),          \
		 get_local_size(1), gpf_stamped_offset())

/* The coordinates are compiled once, unless that would leave these parameters on PoCL's stack. */
#if defined(__OPTIMIZE__) || defined(GPF_OPENCL_PTX)
GPF_SLOW_FN int gpf_emit_here(const gpf_char *format, const gpf_char *file, __u64 how,
			      __u64 *scratch)
{
	return GPF_EMIT_HERE(format, file, how, scratch);
}
#else
#define gpf_emit_here GPF_EMIT_HERE
#endif

/*
 * The calls of gpf_put() nest so that every argument has been evaluated before
 * the scratch is taken: one may hold a barrier, or another call.
 */
#define GPF_PUT_ONE(x, rest) gpf_put(GPF_PRINTABLE(x), rest)
#define GPF_PRINT_COUNTED(level, count, format, ...)                                              \
	GPF_WITH_SCRATCH(                                                                         \
		gpf_emit_here(format, __FILE__, GPF_HOW(level, count, format),                    \
			      GPF_EACH(count, GPF_PUT_ONE, GPF_SCRATCH_GET(count), __VA_ARGS__)), \
		count, __VA_ARGS__)
#define GPF_PRINT(level, ...) GPF_PRINT_COUNTED(level, GPF_COUNT_REST(__VA_ARGS__), __VA_ARGS__, )

/* In two steps, so that a use which is not a call fails, rather than staying native unnoticed. */
#undef printf
#define printf GPF_PRINTF
#define GPF_PRINTF(...) GPF_PRINT(GPF_LEVEL_INFO, __VA_ARGS__)

#undef static

#endif
