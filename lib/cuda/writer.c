// SPDX-License-Identifier: MIT
/* Gives a context the machine code of device/writer.c, which the doors of all its modules call. */
#include "cuda/context.h"
#include "cuda/image/link.h"
#include "cuda/image/sass.h"

/* The compiler would otherwise keep constants in a bank, which will be another kernel's. */
#define FLAGS                                                                     \
	"--compile-only --disable-optimizer-constants --maxrregcount=" GPF_SPELL( \
		GPF_WRITER_REGISTERS)

__asm__(".pushsection .rodata\n"
	"gpf_writer_ptx: .incbin \"" GPF_WRITER_PTX "\"\n"
	"gpf_writer_ptx_end:\n"
	".popsection");
extern const char gpf_writer_ptx[] __attribute__((visibility("hidden")));
extern const char gpf_writer_ptx_end[] __attribute__((visibility("hidden")));

static const char *install(struct gpf_cuda_context *context, struct gpf_span image)
{
	uint64_t address = gpf_cuda_place(context, NULL, image.size + GPF_CODE_OVERRUN);
	gpf_scoped_cubin cubin = { 0 };
	struct gpf_linked linked;
	int error;

	if (!address)
		return "the GPU has no memory for gpuprintf's writer";
	if (!gpf_cubin_open(&cubin, image) || !gpf_link_writer(&linked, &cubin, address))
		return "this driver compiles gpuprintf's writer in an unknown way";
	error = gpf_cuda_copy(&context->device, address, linked.code.data, linked.code.size);
	gpf_bytes_free(&linked.code);
	if (error)
		return gpf_cuda_error(error);
	context->writer_entry = linked.entry;
	context->writer_stack = linked.stack;
	return NULL;
}

const char *gpf_cuda_load_writer(struct gpf_cuda_context *context)
{
	struct gpf_span ptx = { gpf_writer_ptx,
				(uintptr_t)gpf_writer_ptx_end - (uintptr_t)gpf_writer_ptx };
	struct gpf_compiled compiled;

	if (context->writer_entry || context->why_no_writer)
		return context->why_no_writer;
	context->why_no_writer =
		gpf_compile(&compiled, ptx, gpf_cuda_arch(context->cu, context->gpu), FLAGS) ?:
			install(context, gpf_span_of(compiled.cubin));
	gpf_bytes_free(&compiled.cubin);
	gpf_bytes_free(&compiled.log);
	return context->why_no_writer;
}
