// SPDX-License-Identifier: MIT
/* Gives PTX's external vprintf a body. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/capture/capture.h"
#include "cuda/context.h"

#define EXTERN ".extern"
#define STATE ".weak .const .align 8 .u64 " GPF_CUDA_SYMBOL ";\n"
/*
 * A function whose address is taken is called by the standard convention, as
 * CUDA's own vprintf is. Otherwise its registers would add to each kernel's, and
 * a launch that fits natively might not.
 */
#define ADDRESS ".weak .global .align 8 .u64 gpuprintf_vprintf = vprintf;\n"

__asm__(".section .rodata\n"
	".globl gpf_vprintf_ptx\n"
	"gpf_vprintf_ptx: .incbin \"" GPF_VPRINTF_PTX "\"\n"
	".byte 0\n"
	".previous\n");

/* Our PTX without its three opening directives. */
static const char *definitions(void)
{
	return strchr(strstr(gpf_vprintf_ptx, ".address_size"), '\n');
}

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

/* Where the statement that declares vprintf starts, or NULL. */
static const char *find_declaration(const char *ptx)
{
	for (const char *at = ptx; (at = strstr(at, EXTERN)); at++) {
		const char *end = at + strcspn(at, ";");
		const char *name = memmem(at, (size_t)(end - at), "vprintf", 7);

		if (name && !is_word(name[-1]) && !is_word(name[7]) &&
		    !memmem(at + 1, (size_t)(name - at), EXTERN, strlen(EXTERN)))
			return at;
	}
	return NULL;
}

bool gpf_ptx_prints(const char *ptx)
{
	return find_declaration(ptx);
}

static struct gpf_blob blob_of(char *text, int length)
{
	return length < 0 ? (struct gpf_blob){ 0 } : (struct gpf_blob){ text, (size_t)length };
}

struct gpf_blob gpf_ptx_capture(const char *ptx)
{
	const char *declaration = find_declaration(ptx);
	char *text;
	int length;

	if (!declaration)
		return (struct gpf_blob){ 0 };
	/* The declaration stays as a prototype, and no line moves. */
	length = asprintf(&text, "%.*s.visible%s\n%s%s" ADDRESS, (int)(declaration - ptx), ptx,
			  declaration + strlen(EXTERN), strstr(ptx, GPF_CUDA_SYMBOL) ? "" : STATE,
			  definitions());
	return blob_of(text, length);
}

struct gpf_blob gpf_ptx_unit(void)
{
	char *text;
	int length = asprintf(&text, "%.*s\n" STATE "%s", (int)(definitions() - gpf_vprintf_ptx),
			      gpf_vprintf_ptx, definitions());

	return blob_of(text, length);
}
