// SPDX-License-Identifier: MIT
/*
 * OpenMP's rows. LLVM's libomptarget holds the server of LLVM's libc for GPUs, which writes:
 *
 *	a printf		with one fwrite()
 *	puts, fputs, fwrite	with fwrite_unlocked() for the text and for puts's newline, under
 *				flockfile()
 *
 * AMD's fork also has a service of its own, which makes one vfprintf() or vprintf() of each printf.
 * glibc's headers turn the second into the first.
 *
 * The runtime's own messages go through fprintf(), or through fwrite() where the compiler saw a constant.
 */
#include "hook/linker.h"
#include "takeover/takeover.h"

static size_t take(unsigned int flags, const void *text, size_t size, size_t count, FILE *stream)
{
	if (!size)
		return 0;
	return gpf_takeover_write(&gpf_openmp_takeover, flags, stream, text, size * count) / size;
}

/* A kernel's text is on the heap, and never in a library. */
static size_t take_fwrite(const void *text, size_t size, size_t count, FILE *stream)
{
	if (gpf_library_of(text))
		return fwrite(text, size, count, stream);
	return take(GPF_WHOLE_MESSAGE, text, size, count, stream);
}

static size_t take_fwrite_unlocked(const void *text, size_t size, size_t count, FILE *stream)
{
	return take(0, text, size, count, stream);
}

static void take_funlockfile(FILE *stream)
{
	funlockfile(stream);
	gpf_takeover_end();
}

__attribute__((format(printf, 2, 0))) static int take_vfprintf(FILE *stream, const char *format,
							       va_list args)
{
	if (gpf_library_of(format))
		return vfprintf(stream, format, args);
	return gpf_takeover_vprintf(&gpf_openmp_takeover, GPF_WHOLE_MESSAGE | GPF_KERNELS_FORMAT,
				    stream, format, args);
}

__attribute__((format(printf, 3, 0))) static int take_vfprintf_chk(FILE *stream, int level,
								   const char *format, va_list args)
{
	(void)level;
	return take_vfprintf(stream, format, args);
}

const struct gpf_takeover gpf_openmp_takeover = {
	.library = "libomptarget",
	.api = GPF_API_OPENMP,
	/* Only the first shows that a build has the server. */
	.imports =
		(const struct gpf_stand_in[]){ { "fwrite_unlocked", take_fwrite_unlocked, false },
					       { "fwrite", take_fwrite, true },
					       { "funlockfile", take_funlockfile, true },
					       { "vfprintf", take_vfprintf, true },
					       { "__vfprintf_chk", take_vfprintf_chk, true },
					       { 0 } },
	.named_under_rocr = true,
};

/* These stay native, and have rows so as to be named: GCC's runtime, and LLVM's for other languages. */
const struct gpf_takeover gpf_gcc_openmp_takeover = { .library = "libgomp-plugin-gcn",
						      .named_under_rocr = true };
const struct gpf_takeover gpf_llvm_offload_takeover = { .library = "libLLVMOffload" };
