// SPDX-License-Identifier: MIT
/* Scans a program's source for what it uses, and makes its twin's source, for program.c. */
#include <ctype.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "opencl/source.h"

#define USES_ANY (GPF_CL_PRINTS | GPF_CL_SEES_STAMP | GPF_CL_REFUSES_STAMP)
#define MAX_FILES 256
#define SPACE " \t\r\n"

__asm__(".pushsection .rodata\n"
	".globl gpf_cl_prelude\n"
	"gpf_cl_prelude: .incbin \"" GPF_PRELUDE_PATH "\"\n"
	".byte 0\n"
	".popsection");

/*
 * The scan only saves building twins that would never print. It evaluates no
 * conditions and reads every file that an #include could mean.
 */
struct scan {
	const char *options;
	const struct gpf_cl_headers *headers;
	unsigned int uses;
	unsigned int nfiles;
	struct {
		dev_t device;
		ino_t inode;
	} files[MAX_FILES];
};

char *gpf_cl_source(cl_program program)
{
	char *source = CL_QUERY(clGetProgramInfo, program, CL_PROGRAM_SOURCE);

	if (source && *source)
		return source;
	free(source);
	return NULL;
}

/* Copies the next word of the options, without its quotes. Returns false at the end. */
static bool next_word(const char **at, char word[PATH_MAX])
{
	bool quoted = false;
	size_t length = 0;

	*at += strspn(*at, SPACE);
	if (!**at)
		return false;
	for (; **at && (quoted || !strchr(SPACE, **at)); ++*at) {
		if (**at == '"')
			quoted = !quoted;
		else if (length < PATH_MAX - 1)
			word[length++] = **at;
	}
	word[length] = 0;
	return true;
}

/* Returns the value, in @word, of the next "-Xvalue" or "-X value"; or NULL. */
static char *next_option(const char **at, char letter, char word[PATH_MAX])
{
	while (next_word(at, word)) {
		if (word[0] != '-' || word[1] != letter)
			continue;
		if (word[2])
			return word + 2;
		return next_word(at, word) ? word : NULL;
	}
	return NULL;
}

static size_t name_length(const char *at)
{
	size_t length = 0;

	while (isalnum((unsigned char)at[length]) || at[length] == '_')
		length++;
	return length;
}

static bool is_name(const char *at, size_t length, const char *name)
{
	return length == strlen(name) && !strncmp(at, name, length);
}

static void scan_text(struct scan *scan, const char *text, const char *folder);

/* Returns whether the file is there. */
static bool scan_file(struct scan *scan, const char *folder, const char *name)
{
	gpf_scoped char *path = NULL, *text = NULL;
	size_t capacity = 0;
	struct stat st;
	unsigned int i;
	bool found;
	FILE *file;

	if (asprintf(&path, "%s/%s", name[0] == '/' ? "" : folder, name) < 0)
		return false;
	found = !stat(path, &st) && S_ISREG(st.st_mode);
	for (i = 0; found && i < scan->nfiles; i++)
		if (scan->files[i].device == st.st_dev && scan->files[i].inode == st.st_ino)
			break;
	if (i == MAX_FILES) {
		scan->uses |= USES_ANY;
	} else if (found && i == scan->nfiles && (file = fopen(path, "re"))) {
		bool read = getdelim(&text, &capacity, 0, file) > 0;

		fclose(file);
		scan->files[i].device = st.st_dev;
		scan->files[i].inode = st.st_ino;
		scan->nfiles++;
		if (read)
			scan_text(scan, text, dirname(path));
	}
	return found;
}

/* @at follows "#include". */
static void scan_include(struct scan *scan, const char *at, const char *folder)
{
	const char *options = scan->options, *searched;
	char word[PATH_MAX] = "", *name = NULL;
	bool found = false;

	at += strspn(at, " \t");
	if (*at == '"' || *at == '<')
		name = strndup(at + 1, strcspn(at + 1, "\">\n"));
	if (name) {
		for (cl_uint i = 0; scan->headers && i < scan->headers->count; i++)
			found |= !strcmp(scan->headers->names[i], name);
		found |= scan_file(scan, folder, name);
		found |= scan_file(scan, ".", name);
		while ((searched = next_option(&options, 'I', word)))
			found |= scan_file(scan, searched, name);
	}
	if (!found)
		scan->uses |= USES_ANY;
	free(name);
}

/* Returns what follows the comment or literal at @at, or the character there. */
static const char *skip(const char *at)
{
	const char *end;

	if (at[0] == '/' && at[1] == '/')
		return strchrnul(at, '\n');
	if (at[0] == '/' && at[1] == '*')
		return (end = strstr(at + 2, "*/")) ? end + 2 : at + strlen(at);
	if (*at != '"' && *at != '\'')
		return at + 1;
	for (end = at + 1; *end && *end != *at && *end != '\n'; end++)
		end += end[0] == '\\' && end[1];
	return *end == *at ? end + 1 : at + 1;
}

/* A copy as the compiler reads it: any line end is a newline, and continued lines are joined. */
static char *join_lines(const char *text)
{
	char *joined = calloc(1, strlen(text) + 1), *to = joined;

	while (to && *text) {
		const char *end = *text == '\\' ? text + 1 + strspn(text + 1, " \t") : text;

		if (*end != '\r' && *end != '\n') {
			*to++ = *text++;
			continue;
		}
		if (end == text)
			*to++ = '\n';
		text = end + 1 + (end[0] == '\r' && end[1] == '\n');
	}
	return joined;
}

/* @as_macro says that the word is being defined, undefined or tested. */
static unsigned int stamp_uses(const char *word, size_t length, bool as_macro)
{
	bool by_axis = is_name(word, length, "get_global_id") ||
		       is_name(word, length, "get_global_offset");

	/* A kernel that the device launches has an offset that the layer never sees. */
	if (is_name(word, length, "enqueue_kernel"))
		return GPF_CL_SEES_STAMP | GPF_CL_REFUSES_STAMP;
	if (!by_axis && !is_name(word, length, "get_work_dim"))
		return strncmp(word, "##", 2) ? 0 : GPF_CL_SEES_STAMP;
	if (as_macro)
		return GPF_CL_SEES_STAMP | GPF_CL_REFUSES_STAMP;
	if (by_axis && (!strncmp(word + length, "(0)", 3) || !strncmp(word + length, "(1)", 3)))
		return 0;
	return GPF_CL_SEES_STAMP;
}

static void scan_text(struct scan *scan, const char *text, const char *folder)
{
	char *joined = join_lines(text);
	bool directive = false, testing = false, defining = false;

	if (!joined)
		scan->uses |= USES_ANY;
	for (const char *at = joined; at && *at;) {
		size_t length = name_length(at);

		if (is_name(at, length, "printf"))
			scan->uses |= GPF_CL_USES_PRINTF | (testing ? GPF_CL_TESTS_MACRO : 0);
		else if (is_name(at, length, "gpuprintf_at"))
			scan->uses |= GPF_CL_USES_GPUPRINTF | GPF_CL_USES_AT;
		else if (length && !strncmp(at, "gpuprintf", 9))
			scan->uses |= GPF_CL_USES_GPUPRINTF;
		else if (length && directive && !strncmp(at, "include", 7))
			scan_include(scan, at + length, folder);
		scan->uses |= stamp_uses(at, length, testing || defining);
		if (length || *at == '\n')
			defining = is_name(at, length, "define") || is_name(at, length, "undef");
		if (length || *at == '\n')
			testing = is_name(at, length, "ifdef") || is_name(at, length, "ifndef") ||
				  is_name(at, length, "defined");
		if (*at != ' ' && *at != '\t' && (at[0] != '/' || at[1] != '*'))
			directive = *at == '#';
		at = length ? at + length : skip(at);
	}
	free(joined);
}

unsigned int gpf_cl_uses(const char *source, const char *options,
			 const struct gpf_cl_headers *headers)
{
	struct scan scan = { .options = options, .headers = headers };
	char word[PATH_MAX] = "", *macro;

	scan_text(&scan, source, ".");
	while ((macro = next_option(&options, 'D', word))) {
		scan.uses |= stamp_uses(macro, name_length(macro), true);
		scan_text(&scan, macro, ".");
	}
	for (cl_uint i = 0; headers && i < headers->count; i++) {
		gpf_scoped char *text = gpf_cl_source(headers->programs[i]);

		scan_text(&scan, text ?: "", ".");
	}
	return scan.uses;
}

/* Options such as -Dsize=4 would also apply to the prelude, so it is read without them. */
static void write_macros(FILE *out, const char *options, bool restore)
{
	char word[PATH_MAX] = "", *name;

	while ((name = next_option(&options, 'D', word))) {
		name[name_length(name)] = 0;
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
	fprintf(out, "#define GPF_STATE " GPF_CL_STATE_FORMAT "\n", state);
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
