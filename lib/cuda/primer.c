// SPDX-License-Identifier: MIT
/*
 * To the driver a typed call is a printf, and the first launch of a kernel with one waits for all the
 * context's others. One of those may be waiting for that kernel. Such a program loads it beforehand,
 * as CUDA asks, so the driver is then given an idle kernel with a printf, ahead of the next launch.
 */
#include "cuda/context.h"

static const char kernel[] =
	".version 6.3\n"
	".target sm_50\n"
	".address_size 64\n"
	".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n"
	".visible .entry gpuprintf_primer(.param .u64 none)\n"
	"{\n"
	"	.reg .u64 format;\n"
	"	.reg .u32 result;\n"
	"	.reg .pred given;\n"
	"	ld.param.u64 format, [none];\n"
	"	setp.ne.u64 given, format, 0;\n"
	"	@given call (result), vprintf, (format, format);\n"
	"}\n";

/* Contexts. Of several at once only the last is primed, and one may be primed twice. */
static void *due, *primed;

void gpf_cuda_primer_expect(const struct gpf_cuda_driver *cu)
{
	void *current = cu ? gpf_cuda_current(cu) : NULL;

	if (current != gpf_acquire(&primed))
		gpf_release(&due, current);
}

void gpf_cuda_prime(const struct gpf_cuda_driver *cu, void *current, void *stream, bool prints)
{
	void *module, *function, *parameters[] = { &(uint64_t){ 0 } };
	int capturing = 0, mode;

	if (!current || current != gpf_acquire(&due) ||
	    (!prints && (cu->StreamIsCapturing(stream, &capturing) || capturing)))
		return;
	gpf_release(&due, NULL);
	gpf_release(&primed, current);
	if (prints || gpf_cuda_is_profiled())
		return;
	mode = gpf_cuda_enter(cu, current);
	if (!cu->ModuleLoadData(&module, kernel) &&
	    !cu->ModuleGetFunction(&function, module, "gpuprintf_primer"))
		cu->LaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL);
	gpf_cuda_leave(cu, mode);
}
