// SPDX-License-Identifier: MIT
/* Gives PTX's external vprintf a body. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/capture/capture.h"
#include "cuda/context.h"

#define EXTERN ".extern"
#define ENTRY ".entry"
#define STATE ".weak .const .align 8 .u64 " GPF_CUDA_SYMBOL ";\n"

#define EMBED(name, file)                                                                      \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"" GPF_PTX_FOLDER \
		"/" file "\"\n.byte 0\n.popsection")

EMBED(gpf_vprintf_ptx, "vprintf-70.ptx");
EMBED(gpf_vprintf_ptx_50, "vprintf-50.ptx");

/* @ptx without its three opening directives. */
static const char *definitions(const char *ptx)
{
	return strchr(strstr(ptx, ".address_size"), '\n');
}

/* The version of ours that suits the target of @ptx. Raising that would change how warps run. */
static const char *version_for(const char *ptx)
{
	const char *target = strstr(ptx, ".target"), *arch = target ? strstr(target, "sm_") : NULL;

	return arch && strtol(arch + 3, NULL, 10) < 70 ? gpf_vprintf_ptx_50 : gpf_vprintf_ptx;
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

/* Where the body of the kernel that starts at @entry opens; NULL if it is only declared. */
static const char *find_body(const char *entry, char name[GPF_KERNEL_NAME])
{
	const char *at = entry + strlen(ENTRY), *body = at + strcspn(at, "{;");
	size_t length = 0;

	at += strspn(at, " \t\r\n");
	while (is_word(at[length]))
		length++;
	if (*body != '{' || !length || length >= GPF_KERNEL_NAME || at == entry + strlen(ENTRY))
		return NULL;
	*(char *)mempcpy(name, at, length) = '\0';
	return body;
}

bool gpf_ptx_first_kernel(const char *ptx, char name[GPF_KERNEL_NAME])
{
	for (const char *entry = ptx; (entry = strstr(entry, ENTRY)); entry++)
		if (find_body(entry, name))
			return true;
	return false;
}

/* As find_body(), but NULL too if the kernel has a limit already. */
static const char *unlimited_body(const char *entry, char name[GPF_KERNEL_NAME])
{
	const char *body = find_body(entry, name);

	if (!body || memmem(entry, (size_t)(body - entry), ".maxnreg", 8) ||
	    memmem(entry, (size_t)(body - entry), "ntid ", 5))
		return NULL;
	return body;
}

struct gpf_blob gpf_ptx_capture(const char *ptx,
				unsigned int (*limit)(void *data, const char *kernel), void *data)
{
	const char *declaration = find_declaration(ptx), *done;
	struct gpf_blob blob = { 0 };
	char name[GPF_KERNEL_NAME];
	FILE *out;

	if (!declaration || !(out = open_memstream(&blob.data, &blob.size)))
		return blob;
	/* The declaration stays as a prototype, and no line moves. */
	fprintf(out, "%.*s.visible", (int)(declaration - ptx), ptx);
	done = declaration + strlen(EXTERN);
	/* Only kernels after the declaration can call it directly; the rest are left alone. */
	for (const char *entry = done; (entry = strstr(entry, ENTRY)); entry++) {
		const char *body = entry >= done ? unlimited_body(entry, name) : NULL;
		unsigned int registers = body ? limit(data, name) : 0;

		if (registers) {
			fprintf(out, "%.*s.maxnreg %u ", (int)(body - done), done, registers);
			done = body;
		}
	}
	fprintf(out, "%s\n%s%s", done, strstr(ptx, GPF_CUDA_SYMBOL) ? "" : STATE,
		definitions(version_for(ptx)));
	if (!fclose(out))
		return blob;
	free(blob.data);
	return (struct gpf_blob){ 0 };
}

struct gpf_blob gpf_ptx_unit(void)
{
	char *text;
	int length = asprintf(&text, "%.*s\n" STATE "%s",
			      (int)(definitions(gpf_vprintf_ptx) - gpf_vprintf_ptx),
			      gpf_vprintf_ptx, definitions(gpf_vprintf_ptx));

	return length < 0 ? (struct gpf_blob){ 0 } : (struct gpf_blob){ text, (size_t)length };
}
