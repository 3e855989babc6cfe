// SPDX-License-Identifier: MIT
/* Makes the source of a program's twin, for program.c. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/source.h"
#include "opencl/text.h"

__asm__(".pushsection .rodata\n"
	".globl gpf_cl_prelude\n"
	"gpf_cl_prelude: .incbin \"" GPF_PRELUDE_PATH "\"\n"
	".byte 0\n"
	".popsection");

char *gpf_cl_source(cl_program program)
{
	char *source = CL_QUERY(clGetProgramInfo, program, CL_PROGRAM_SOURCE);

	if (source && *source)
		return source;
	free(source);
	return NULL;
}

/* Options such as -Dsize=4 would also apply to the prelude, so it is read without them. */
static void write_macros(FILE *out, const char *options, bool restore)
{
	char word[PATH_MAX] = "", *name;

	while ((name = gpf_cl_next_option(&options, "-D", word))) {
		name[gpf_cl_name_length(name)] = 0;
		/* These describe the device, and the prelude tests them. */
		if (!*name || !strncmp(name, "cl_", 3) || !strncmp(name, "__", 2))
			continue;
		if (restore)
			fprintf(out, "#pragma pop_macro(\"%s\")\n", name);
		else
			fprintf(out, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
	}
}

char *gpf_cl_twin_source(const char *source, const char *options, unsigned int uses,
			 enum gpf_cl_arch arch, uint64_t state)
{
	static const char *const arches[] = {
		[GPF_CL_ARCH_PORTABLE] = "PORTABLE",
		[GPF_CL_ARCH_CPU] = "CPU",
		[GPF_CL_ARCH_PTX] = "PTX",
	};
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	/* The original has given the warnings. With -w, NVIDIA's driver would give none again. */
	fputs("#pragma clang diagnostic ignored \"-Weverything\"\n", out);
	write_macros(out, options, false);
	fprintf(out, "#define GPF_OPENCL_%s\n", arches[arch]);
	if (arch != GPF_CL_ARCH_PTX)
		fprintf(out, "#define GPF_STATE %#lx\n", state);
	if (!(uses & GPF_CL_REFUSES_STAMP))
		fputs("#define GPF_STAMPED\n", out);
	fputs(gpf_cl_prelude, out);
	write_macros(out, options, true);
	/* A byte-order mark is allowed only at the very start. */
	if (!strncmp(source, "\xef\xbb\xbf", 3))
		source += 3;
	/* PoCL's name for the source is random, and __FILE__ would then defeat its cache. */
	fprintf(out, "#line 1 \"<kernel>\"\n%s", source);
	/* A source that undefines printf would keep the native one unnoticed. */
	fputs("\n\n#ifndef printf\n#error the source undefines printf\n#endif\n", out);
	if (fclose(out)) {
		free(text);
		return NULL;
	}
	return text;
}
