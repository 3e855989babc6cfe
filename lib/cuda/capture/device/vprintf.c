// SPDX-License-Identifier: MIT
/* CUDA's device printf is a call to vprintf(). This one, compiled to PTX, takes its place. */
#include <gpuprintf/arch/nvptx.h>
#include <gpuprintf/varargs.h>

GPF_SLOW_FN int gpf_vprintf_write(struct gpf_writer *w, const char *format, const void *block,
				  __u8 *types, __u64 *values, __u32 *lengths)
{
	struct gpf_call call = { .format = format, .level = GPF_LEVEL_INFO };
	struct gpf_args args = gpf_read_varargs_to(types, values, lengths, &call, block, 8);

	/* One in local or shared memory was made at run time. */
	if (!gpf_is_global(format))
		call.flags |= GPF_CALL_INLINE;
	return gpf_wanted(w, &call) && gpf_write_call(w, &call, &args) ? -2 : (int)args.count;
}

/* A frame to suit the call, since a recursive kernel has only 1 KiB of stack by default. */
#define WITH_ROOM(name, count)                                                            \
	GPF_SLOW_FN int name(struct gpf_writer *w, const char *format, const void *block) \
	{                                                                                 \
		__u64 values[count];                                                      \
		__u32 lengths[count];                                                     \
		__u8 types[count];                                                        \
                                                                                          \
		return gpf_vprintf_write(w, format, block, types, values, lengths);       \
	}
WITH_ROOM(gpf_vprintf_8, 8)
WITH_ROOM(gpf_vprintf_32, 32)
WITH_ROOM(gpf_vprintf_all, GPF_MAX_ARGS)

int gpf_vprintf(const char *format, const void *block) __asm__("vprintf");

/* Returns what CUDA's does: the number of arguments, -1 for no format, -2 for a failure. */
int gpf_vprintf(const char *format, const void *block)
{
	struct gpf_writer *w;
	__u32 most = 0;

	/* ptx.c declares it, unless the module has it already. */
	__asm__("ld.const.u64 %0, [_Z16gpuprintf_writerIvE];" : "=l"(w));
	if (!format || !w)
		return format ? -2 : -1;
	for (const char *at = format; *at; at++)
		most += *at == '%' || *at == '*';
	if (most <= 8)
		return gpf_vprintf_8(w, format, block);
	return most <= 32 ? gpf_vprintf_32(w, format, block) : gpf_vprintf_all(w, format, block);
}
