/* SPDX-License-Identifier: MIT */
/*
 * The device's printf in HIP, for printf.h. A macro would also rename the declaration in HIP's
 * header, which must come later, since programs set its options before they include it. So these
 * are overloads, which any call from the device prefers to that declaration's "...".
 */
#ifndef GPUPRINTF_PRINTF_HIP_H
#define GPUPRINTF_PRINTF_HIP_H

#include <gpuprintf/count.h>
#include <gpuprintf/each.h>

namespace gpf
{

/* Does the optimiser know all of @text? If so it has gone through it, and no code is left. */
template <__u64 Step(__u64, char)> GPF_FN bool fold_known(__u64 *state, const char *text)
{
	__u64 size = __builtin_object_size(text, 2);

	if (!__builtin_constant_p(*text) || size > 1024)
		return false;
	GPF_UNROLL
	for (__u64 i = 0; i < size; i++) {
		if (!text[i])
			return __builtin_constant_p(*state);
		*state = Step(*state, text[i]);
	}
	return false;
}

/* Returns what HIP's does: the length of the text, or -1. */
template <__u32... Types>
GPF_FN int device_printf(const char *format, const char *file, __u32 line, cell<Types>... cells)
{
	__u64 path = GPF_HASH_START, text = GPF_HASH_START;
	__u32 hash = fold_known<path_add>(&path, file) ? gpf_path_end(path) : gpf_file_hash(file);
	gpf_call call = { format, file, gpf_hash_add(hash, line), hash, line, GPF_LEVEL_INFO, 0 };

	/* A format on the stack or in shared memory was made at run time. */
	if (fold_known<text_add>(&text, format))
		call.key = gpf_hash_add(call.key, text);
	else
		call.flags = GPF_CALL_UNHASHED | (gpf_is_global(format) ? 0 : GPF_CALL_INLINE);
	return emit<GPUPRINTF_INLINE>(call, cells...) ? -1 : text_length(format, cells...);
}

struct no_more_arguments {
};

} // namespace gpf

/* Nothing can follow a pack of arguments, so there is an overload for each number of them. */
#define GPF_PLACE const char *gpf_file = __builtin_FILE(), __u32 gpf_line = __builtin_LINE()
#define GPF_CLASS(n, ...) class Gpf##n, __VA_ARGS__
#define GPF_PARAMETER(n, ...) Gpf##n gpf_##n, __VA_ARGS__
#define GPF_CELL(n, ...) , gpf::box(gpf_##n) __VA_ARGS__
#define GPF_EACH_OF(count, f, end, ...) GPF_EACH(count, f, end, __VA_ARGS__)
#define GPF_EIGHT(n) n##0, n##1, n##2, n##3, n##4, n##5, n##6, n##7
#define GPF_NUMBERS                                                                         \
	GPF_EIGHT(0), GPF_EIGHT(1), GPF_EIGHT(2), GPF_EIGHT(3), GPF_EIGHT(4), GPF_EIGHT(5), \
		GPF_EIGHT(6), GPF_EIGHT(7), 0

#define GPF_PRINTF_OF(count)                                                                     \
	template <GPF_EACH_OF(count, GPF_CLASS, class = void, GPF_NUMBERS)>                      \
	__attribute__((device)) GPF_INLINED int printf(                                          \
		const char *gpf_format,                                                          \
		GPF_EACH_OF(count, GPF_PARAMETER, gpf::no_more_arguments = {}, GPF_NUMBERS),     \
		GPF_PLACE)                                                                       \
	{                                                                                        \
		return gpf::device_printf(gpf_format, gpf_file,                                  \
					  gpf_line GPF_EACH_OF(count, GPF_CELL, , GPF_NUMBERS)); \
	}
/* clang-format off */
#define GPF_PRINTFS(a, b, c, d, e, f, g, h)                                 \
	GPF_PRINTF_OF(a) GPF_PRINTF_OF(b) GPF_PRINTF_OF(c) GPF_PRINTF_OF(d) \
	GPF_PRINTF_OF(e) GPF_PRINTF_OF(f) GPF_PRINTF_OF(g) GPF_PRINTF_OF(h)
/* clang-format on */

/* With no argument to decide by, the condition breaks the tie. */
__attribute__((device)) GPF_INLINED int printf(const char *gpf_format, gpf::no_more_arguments = {},
					       GPF_PLACE) __attribute__((enable_if(true, "")))
{
	return gpf::device_printf(gpf_format, gpf_file, gpf_line);
}

/* A call with more than GPF_MAX_ARGS stays HIP's. */
GPF_PRINTFS(1, 2, 3, 4, 5, 6, 7, 8)
GPF_PRINTFS(9, 10, 11, 12, 13, 14, 15, 16)
GPF_PRINTFS(17, 18, 19, 20, 21, 22, 23, 24)
GPF_PRINTFS(25, 26, 27, 28, 29, 30, 31, 32)
GPF_PRINTFS(33, 34, 35, 36, 37, 38, 39, 40)
GPF_PRINTFS(41, 42, 43, 44, 45, 46, 47, 48)
GPF_PRINTFS(49, 50, 51, 52, 53, 54, 55, 56)
GPF_PRINTFS(57, 58, 59, 60, 61, 62, 63, 64)

namespace std
{
using ::printf;
}

#endif
