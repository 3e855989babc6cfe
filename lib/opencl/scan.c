// SPDX-License-Identifier: MIT
/*
 * Scans a program's source for what it uses. That only saves building twins that would never
 * print. It evaluates no conditions, and reads every file that an #include could mean.
 */
#include <libgen.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "opencl/macros.h"
#include "opencl/source.h"
#include "opencl/text.h"

#define USES_ANY (GPF_CL_PRINTS | GPF_CL_SEES_STAMP | GPF_CL_REFUSES_STAMP)

/* The source, a file or a header. */
struct text {
	struct text *next;
	char *clean;
	char folder[];
};

struct scan {
	const char *options;
	const struct gpf_cl_headers *headers;
	unsigned int uses;
	bool misses; /* an #include names nothing that is to be found */
	bool puzzled; /* so does one whose macro has a definition */
	void *seen; /* a tree of the files and headers in the list */
	struct text *texts, **end;
	struct gpf_cl_macros macros;
};

/* The search for what one #include means. */
struct search {
	struct scan *scan;
	const char *folder;
	bool found;
};

static const char *const folder_flags[] = { "-I", "-isystem", "-iquote", "-idirafter" };

static void add_text(struct scan *scan, const char *source, const char *folder)
{
	struct text *text = calloc(1, sizeof(*text) + strlen(folder) + 1);

	if (!text || !(text->clean = gpf_cl_clean(source))) {
		free(text);
		scan->uses |= USES_ANY;
		return;
	}
	memcpy(text->folder, folder, strlen(folder) + 1);
	*scan->end = text;
	scan->end = &text->next;
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, 2 * sizeof(uint64_t));
}

static bool is_new(struct scan *scan, uint64_t device, uint64_t number)
{
	uint64_t key[2] = { device, number };
	void *copy;

	if (tfind(key, &scan->seen, compare_keys))
		return false;
	copy = malloc(sizeof(key));
	if (copy && tsearch(memcpy(copy, key, sizeof(key)), &scan->seen, compare_keys))
		return true;
	free(copy);
	scan->uses |= USES_ANY;
	return false;
}

/* Returns whether the file is there. */
static bool add_file(struct scan *scan, const char *folder, const char *name)
{
	gpf_scoped char *path = NULL, *text = NULL;
	size_t capacity = 0;
	struct stat st;
	FILE *file;

	if (asprintf(&path, "%s/%s", name[0] == '/' ? "" : folder, name) < 0) {
		path = NULL;
		scan->uses |= USES_ANY;
	}
	if (!path || stat(path, &st) || S_ISDIR(st.st_mode))
		return false;
	if (!is_new(scan, st.st_dev, st.st_ino))
		return true;
	/* To read a pipe would take its text from the driver. */
	file = S_ISREG(st.st_mode) ? fopen(path, "re") : NULL;
	if (!file) {
		scan->uses |= USES_ANY;
		return true;
	}
	if (getdelim(&text, &capacity, 0, file) > 0)
		add_text(scan, text, dirname(path));
	fclose(file);
	return true;
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* One header may name another from its own folder, so only the names' last parts are compared. */
static bool add_headers(struct scan *scan, const char *name)
{
	const struct gpf_cl_headers *headers = scan->headers;
	bool found = false;

	for (cl_uint i = 0; headers && i < headers->count; i++) {
		if (strcmp(last_part(headers->names[i]), last_part(name)) != 0)
			continue;
		found = true;
		if (is_new(scan, UINT64_MAX, i)) {
			gpf_scoped char *text = gpf_cl_source(headers->programs[i]);

			add_text(scan, text ?: "", ".");
		}
	}
	return found;
}

static void add_included(const char *name, void *data)
{
	struct search *search = data;
	struct scan *scan = search->scan;
	char word[PATH_MAX] = "";

	search->found |= add_headers(scan, name);
	search->found |= add_file(scan, search->folder, name);
	search->found |= add_file(scan, ".", name);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(folder_flags); i++) {
		const char *options = scan->options, *folder;

		while ((folder = gpf_cl_next_option(&options, folder_flags[i], word)))
			search->found |= add_file(scan, folder, name);
	}
}

/* @at follows "#include". */
static void scan_include(struct scan *scan, const char *at, const char *folder)
{
	struct search search = { scan, folder, false };
	gpf_scoped char *name = NULL;
	bool plain;

	at += *at == ' ';
	plain = *at == '"' || *at == '<';
	name = plain ? strndup(at + 1, strcspn(at + 1, "\">\n")) : strndup(at, strcspn(at, "\n"));
	if (name && plain)
		add_included(name, &search);
	else if (!name || !gpf_cl_expand(&scan->macros, name, add_included, &search))
		scan->uses |= USES_ANY;
	/* The end of a name such as <a//b.h> has been taken for a comment. */
	if (*at == '<' && at[strcspn(at, ">\n")] != '>')
		scan->uses |= USES_ANY;
	/* Its name may be made with a macro of the driver's. */
	scan->puzzled |= !search.found && !plain && gpf_cl_macros_find(&scan->macros, at);
	scan->misses |= !search.found;
}

/* If @at starts the directive @name, or one whose name starts so, returns what follows that. */
static const char *after_directive(const char *at, const char *name)
{
	if (*at++ != '#')
		return NULL;
	at += *at == ' ';
	return strncmp(at, name, strlen(name)) ? NULL : at + gpf_cl_name_length(at);
}

/* With @by_macro, only those that a macro names; else only the others. */
static void scan_includes(struct scan *scan, const struct text *text, bool by_macro)
{
	for (const char *at = text->clean; *at; at += gpf_cl_token_length(at)) {
		const char *rest = after_directive(at, "include") ?: after_directive(at, "import");

		if (rest && by_macro == !strchr("\"<", rest[*rest == ' ']))
			scan_include(scan, rest, text->folder);
	}
}

/* @as_macro says that the word is being defined, undefined or tested. */
static unsigned int stamp_uses(const char *word, size_t length, bool as_macro)
{
	bool by_axis = gpf_cl_is_name(word, length, "get_global_id") ||
		       gpf_cl_is_name(word, length, "get_global_offset");

	/* A kernel that the device launches has an offset that the layer never sees. */
	if (gpf_cl_is_name(word, length, "enqueue_kernel"))
		return GPF_CL_SEES_STAMP | GPF_CL_REFUSES_STAMP;
	if (!by_axis && !gpf_cl_is_name(word, length, "get_work_dim"))
		return strncmp(word, "##", 2) ? 0 : GPF_CL_SEES_STAMP;
	if (as_macro)
		return GPF_CL_SEES_STAMP | GPF_CL_REFUSES_STAMP;
	if (by_axis && (!strncmp(word + length, "(0)", 3) || !strncmp(word + length, "(1)", 3)))
		return 0;
	return GPF_CL_SEES_STAMP;
}

static unsigned int uses_of(const char *at)
{
	bool testing = false, defining = false;
	unsigned int uses = 0;

	for (; *at; at += gpf_cl_token_length(at)) {
		size_t length = gpf_cl_name_length(at);

		if (gpf_cl_is_name(at, length, "printf"))
			uses |= GPF_CL_USES_PRINTF | (testing ? GPF_CL_TESTS_MACRO : 0);
		else if (gpf_cl_is_name(at, length, "gpuprintf_at"))
			uses |= GPF_CL_USES_GPUPRINTF | GPF_CL_USES_AT;
		else if (length && !strncmp(at, "gpuprintf", 9))
			uses |= GPF_CL_USES_GPUPRINTF;
		uses |= stamp_uses(at, length, testing || defining);
		if (!length && *at != '\n')
			continue;
		defining =
			gpf_cl_is_name(at, length, "define") || gpf_cl_is_name(at, length, "undef");
		testing = gpf_cl_is_name(at, length, "ifdef") ||
			  gpf_cl_is_name(at, length, "ifndef") ||
			  gpf_cl_is_name(at, length, "defined");
	}
	return uses;
}

static void scan_text(struct scan *scan, const struct text *text)
{
	scan->uses |= uses_of(text->clean);
	for (const char *at = text->clean; *at; at += gpf_cl_token_length(at)) {
		const char *rest = after_directive(at, "define");

		if (rest && !gpf_cl_macros_define(&scan->macros, rest))
			scan->uses |= USES_ANY;
	}
	scan_includes(scan, text, false);
}

static void scan_options(struct scan *scan)
{
	struct search search = { scan, ".", false };
	char word[PATH_MAX] = "", *value;
	const char *options;

	for (options = scan->options; (value = gpf_cl_next_option(&options, "-D", word));) {
		char *equals = strchr(value, '=');
		gpf_scoped char *line = NULL;

		scan->uses |= stamp_uses(value, gpf_cl_name_length(value), true) | uses_of(value);
		if (equals)
			*equals = 0;
		if (asprintf(&line, "%s %s", value, equals ? equals + 1 : "1") < 0)
			line = NULL;
		if (!line || !gpf_cl_macros_define(&scan->macros, line))
			scan->uses |= USES_ANY;
	}
	for (options = scan->options; (value = gpf_cl_next_option(&options, "-include", word));)
		add_included(value, &search);
}

/* A file may be included again once a macro has changed, so each new file means another round. */
static void scan_texts(struct scan *scan)
{
	for (struct text **next = &scan->texts; *next;) {
		for (; *next; next = &(*next)->next)
			scan_text(scan, *next);
		scan->puzzled = false;
		for (struct text *text = scan->texts; text != *next; text = text->next)
			scan_includes(scan, text, true);
	}
}

/*
 * An #include that finds nothing is under a false condition, or the build would fail; unless the
 * driver has options that we have not seen, or reads a folder's name in another way.
 */
static bool may_search_elsewhere(const char *options)
{
	static const char *const variables[] = { "POCL_EXTRA_BUILD_FLAGS",
						 "AMD_OCL_BUILD_OPTIONS",
						 "AMD_OCL_BUILD_OPTIONS_APPEND",
						 "IGC_ExtraOCLOptions",
						 "CPATH",
						 "C_INCLUDE_PATH" };
	char word[PATH_MAX] = "";
	const char *folder;

	for (size_t i = 0; i < GPF_ARRAY_SIZE(variables); i++)
		if (getenv(variables[i]))
			return true;
	while ((folder = gpf_cl_next_option(&options, "-I", word)))
		if (strpbrk(folder, "'\\"))
			return true;
	return false;
}

unsigned int gpf_cl_uses(const char *source, const char *options,
			 const struct gpf_cl_headers *headers)
{
	struct scan scan = { .options = options, .headers = headers, .end = &scan.texts };

	add_text(&scan, source, ".");
	scan_options(&scan);
	scan_texts(&scan);
	if (scan.puzzled || (scan.misses && may_search_elsewhere(options)))
		scan.uses |= USES_ANY;
	if (!(scan.uses & GPF_CL_USES_PRINTF) && gpf_cl_paste_begin(&scan.macros)) {
		for (struct text *text = scan.texts; text; text = text->next)
			gpf_cl_paste_read(&scan.macros, text->clean);
		if (gpf_cl_paste_makes_printf(&scan.macros))
			scan.uses |= GPF_CL_USES_PRINTF;
	}
	for (struct text *text = scan.texts, *next; text; text = next) {
		next = text->next;
		free(text->clean);
		free(text);
	}
	tdestroy(scan.seen, free);
	gpf_cl_macros_free(&scan.macros);
	return scan.uses;
}
