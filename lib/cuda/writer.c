// SPDX-License-Identifier: MIT
/* Gives a context the machine code of device/writer.c, which the doors of all its modules call. */
#include <string.h>

#include "cuda/context.h"
#include "cuda/image/link.h"
#include "cuda/image/sass.h"

/* The compiler would otherwise keep constants in a bank, which will be another kernel's. */
#define FLAGS                                                                     \
	"--compile-only --disable-optimizer-constants --maxrregcount=" GPF_SPELL( \
		GPF_WRITER_REGISTERS)

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define EMBED(name, kind)                                                                        \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" GPF_WRITER_PTX "-" kind ".ptx\"\n" \
		".byte 0\n"                                                                      \
		".popsection");                                                                  \
	extern const char name[] __attribute__((visibility("hidden")))
/* NOLINTEND(bugprone-macro-parentheses) */
EMBED(gpf_writer_70, "70");
EMBED(gpf_writer_80, "80");
EMBED(gpf_recorder_70, "70-recorder");
EMBED(gpf_recorder_80, "80-recorder");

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
	memcpy(context->entries, linked.entries, sizeof(linked.entries));
	context->writer_stack = linked.stack;
	return NULL;
}

const char *gpf_cuda_load_writer(struct gpf_cuda_context *context)
{
	struct gpf_compiled compiled;
	unsigned int arch;
	const char *ptx;

	if (context->entries[0] || context->why_no_writer)
		return context->why_no_writer;
	arch = gpf_cuda_arch(context->cu, context->gpu);
	if (gpf_wants_recorder())
		ptx = arch < 80 ? gpf_recorder_70 : gpf_recorder_80;
	else
		ptx = arch < 80 ? gpf_writer_70 : gpf_writer_80;
	context->why_no_writer =
		gpf_compile(&compiled, (struct gpf_span){ ptx, strlen(ptx) }, arch, FLAGS) ?:
			install(context, gpf_span_of(compiled.cubin));
	gpf_bytes_free(&compiled.cubin);
	gpf_bytes_free(&compiled.log);
	return context->why_no_writer;
}
