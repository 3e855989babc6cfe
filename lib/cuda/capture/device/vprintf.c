// SPDX-License-Identifier: MIT
/* CUDA's device printf is a call to vprintf(). This one, compiled to PTX, takes its place. */
#include <gpuprintf/arch/nvptx.h>
#include <gpuprintf/varargs.h>

int gpf_vprintf(const char *format, const void *block) __asm__("vprintf");

/* Returns what CUDA's does: the number of arguments, -1 for no format, -2 for a failure. */
int gpf_vprintf(const char *format, const void *block)
{
	struct gpf_call call = { .format = format, .level = GPF_LEVEL_INFO };
	struct gpf_varargs room;
	struct gpf_writer *w;
	struct gpf_args args;

	if (!format)
		return -1;
	/* ptx.c declares it, unless the module has it already. */
	__asm__("ld.const.u64 %0, [_Z16gpuprintf_writerIvE];" : "=l"(w));
	args = gpf_read_varargs(&room, &call, block, 8);
	/* One in local or shared memory was made at run time. */
	if (!gpf_is_global(format))
		call.flags |= GPF_CALL_INLINE;
	if (!w || (gpf_wanted(w, &call) && gpf_write_call(w, &call, &args)))
		return -2;
	return (int)args.count;
}
