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

#include <gpuprintf/gather.h>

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
	 count << 3 | GPF_HOW_LEVEL(level))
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
#define GPF_CALL_PARAMETERS const gpf_char *format, const gpf_char *file, __u64 how
#define GPF_WHERE_PARAMETERS                                                          \
	size_t x, size_t y, size_t z, size_t block_x, size_t block_y, size_t block_z, \
		size_t size_x, size_t size_y, size_t offset
#define GPF_HERE                                                                             \
	get_local_id(0), get_local_id(1), get_local_id(2), get_group_id(0), get_group_id(1), \
		get_group_id(2), get_local_size(0), get_local_size(1), gpf_stamped_offset()

GPF_WRITER_FN int gpf_emit(GPF_CALL_PARAMETERS, __u64 *scratch, GPF_WHERE_PARAMETERS)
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
		/* Apart, so that the processor works on both at once. */
		__u64 place = gpf_hash_sized(gpf_hash_word(GPF_HASH_START, how), file,
					     GPF_HOW_FILE_SIZE(how));
		__u64 text = gpf_hash_sized(GPF_HASH_START, format, GPF_HOW_FORMAT_SIZE(how));

		call.key = place + text;
		if (!gpf_is_muted(w, &call)) {
			gpf_settle_types(&call, &args, types);
			result = gpf_write_call(w, &call, &args);
		}
	}
	if (count)
		GPF_SCRATCH_PUT(scratch);
	return result;
}

/* The coordinates are compiled once, unless that would leave these parameters on PoCL's stack. */
#if defined(__OPTIMIZE__) || defined(GPF_OPENCL_PTX)
GPF_SLOW_FN int gpf_emit_here(GPF_CALL_PARAMETERS, __u64 *scratch)
{
	return gpf_emit(format, file, how, scratch, GPF_HERE);
}
#else
#define gpf_emit_here(...) gpf_emit(__VA_ARGS__, GPF_HERE)
#endif

/*
 * The calls of gpf_put() nest so that every argument has been evaluated before
 * the scratch is taken: one may hold a barrier, or another call.
 */
#define GPF_PUT_ONE(x, rest) gpf_put(GPF_PRINTABLE(x), rest)
#define GPF_PRINT_PUT(level, count, format, ...)                                                  \
	GPF_WITH_SCRATCH(                                                                         \
		gpf_emit_here(format, __FILE__, GPF_HOW(level, count, format),                    \
			      GPF_EACH(count, GPF_PUT_ONE, GPF_SCRATCH_GET(count), __VA_ARGS__)), \
		count, __VA_ARGS__)

#ifdef GPF_FEW
#define GPF_FEW_PARAMETERS __u32 types, __u64 a, __u64 b, __u64 c, __u64 d

GPF_WRITER_FN int gpf_emit_few(GPF_CALL_PARAMETERS, GPF_FEW_PARAMETERS, GPF_WHERE_PARAMETERS)
{
	__u64 scratch[] = { [GPF_SCRATCH_TYPES] = types, [GPF_SCRATCH_VALUES] = a, b, c, d };

	return gpf_emit(format, file, how, scratch, x, y, z, block_x, block_y, block_z, size_x,
			size_y, offset);
}

GPF_SLOW_FN int gpf_emit_few_here(GPF_CALL_PARAMETERS, GPF_FEW_PARAMETERS)
{
	return gpf_emit_few(format, file, how, types, a, b, c, d, GPF_HERE);
}

#define GPF_PICK_FEW(a, b, c, d, ...) a, b, c, d
#define GPF_PAD_FEW(...) GPF_PICK_FEW(__VA_ARGS__, 0, 0, 0, )
#define GPF_AND_SCALAR(x, rest) (sizeof(*__gpf_type(x)) != GPF_NO_SCALAR && (rest))
#define GPF_OR_TYPE(x, rest) (sizeof(*__gpf_type(x)) | rest << 8)
#define GPF_THEN_BITS(x, rest) __gpf_bits(x), rest
#define GPF_PRINT_COUNTED(level, count, format, ...)                                            \
	__builtin_choose_expr(                                                                  \
		GPF_EACH(count, GPF_AND_SCALAR, count <= GPF_FEW, __VA_ARGS__),                 \
		gpf_emit_few_here(format, __FILE__, GPF_HOW(level, count, format),              \
				  GPF_EACH(count, GPF_OR_TYPE, 0, __VA_ARGS__),                 \
				  GPF_PAD_FEW(GPF_EACH(count, GPF_THEN_BITS, 0, __VA_ARGS__))), \
		GPF_PRINT_PUT(level, count, format, __VA_ARGS__))
#else
#define GPF_PRINT_COUNTED(level, count, format, ...) \
	GPF_PRINT_PUT(level, count, format, __VA_ARGS__)
#endif

#define GPF_PRINT(level, ...) GPF_PRINT_COUNTED(level, GPF_COUNT_REST(__VA_ARGS__), __VA_ARGS__, )

/* In two steps, so that a use which is not a call fails, rather than staying native unnoticed. */
#undef printf
#define printf GPF_PRINTF
#define GPF_PRINTF(...) GPF_PRINT(GPF_LEVEL_INFO, __VA_ARGS__)

#undef static

#endif
