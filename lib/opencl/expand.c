// SPDX-License-Identifier: MIT
/*
 * Works out the names that an #include of a macro could mean. It expands the text once for each
 * choice among the definitions that it meets, and gives up on whatever is long or unusual.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/macros.h"
#include "opencl/text.h"

#define MAX_MACROS 32
#define MAX_ARGUMENTS 16
#define MAX_DEPTH 32
#define MAX_STEPS 20000 /* over all choices */
/* Keeps two tokens apart where there is no space between them. */
#define SEAM "\1"
#define BLANK " " SEAM

struct expansion {
	const struct gpf_cl_macros *macros;
	struct gpf_cl_macro *met[MAX_MACROS]; /* in the order of meeting */
	unsigned int nmet, steps, depth;
	bool failed;
};

struct span {
	const char *start;
	size_t length;
};

static char *expand(struct expansion *job, struct span text);

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, BLANK);
}

static struct span trim(const char *start, const char *end, const char *unwanted)
{
	while (start < end && strchr(unwanted, *start))
		start++;
	while (start < end && strchr(unwanted, end[-1]))
		end--;
	return (struct span){ start, (size_t)(end - start) };
}

static const struct gpf_cl_definition *choose(struct expansion *job, const char *at)
{
	struct gpf_cl_macro *macro = gpf_cl_macros_find(job->macros, at);

	if (macro && !macro->met) {
		if (job->nmet == MAX_MACROS) {
			job->failed = true;
			return NULL;
		}
		job->met[job->nmet++] = macro;
		macro->met = true;
		macro->chosen = macro->definitions;
	}
	return macro ? macro->chosen : NULL;
}

/* As an odometer, whose last place for each macro is "not defined". False after the last choice. */
static bool choose_again(struct expansion *job)
{
	for (; job->nmet; job->nmet--) {
		struct gpf_cl_macro *macro = job->met[job->nmet - 1];

		if (macro->chosen && !job->failed) {
			macro->chosen = macro->chosen->next;
			return true;
		}
		macro->met = false;
	}
	return false;
}

/* @at is at "(". Returns what follows its ")", or NULL. */
static const char *split_arguments(const char *at, struct span arguments[MAX_ARGUMENTS])
{
	const char *start = at + 1;
	int depth = 0, count = 0;

	for (; *at && count < MAX_ARGUMENTS; at += gpf_cl_token_length(at)) {
		depth += (*at == '(') - (*at == ')');
		if (!depth || (depth == 1 && *at == ',')) {
			arguments[count++] = trim(start, at, BLANK);
			start = at + 1;
		}
		if (!depth)
			return start;
	}
	return NULL;
}

static bool is_paste(const char *at)
{
	return !strncmp(skip_blanks(at), "##", 2);
}

static void substitute(struct expansion *job, const struct gpf_cl_definition *definition,
		       const struct span *arguments, FILE *out)
{
	bool pasted = false;

	for (const char *at = definition->body; *at && !job->failed;) {
		bool quoted = *at == '#' && !is_paste(at);
		const char *token = quoted ? skip_blanks(at + 1) : at;
		int number = gpf_cl_parameter(definition, token);
		struct span span = { token, gpf_cl_token_length(token) };
		char *expanded = NULL;
		bool pastes;

		at = token + span.length;
		pastes = is_paste(at);
		if (number >= MAX_ARGUMENTS)
			job->failed = true;
		else if (number >= 0)
			span = arguments[number].start ? arguments[number] : (struct span){ "", 0 };
		if (number >= 0 && !quoted && !pasted && !pastes && (expanded = expand(job, span)))
			span = (struct span){ expanded, strlen(expanded) };
		fprintf(out, quoted ? "\"%.*s\"" : "%.*s", (int)span.length, span.start);
		free(expanded);
		job->failed |= ftell(out) > PATH_MAX;
		if (pastes)
			at = skip_blanks(skip_blanks(at) + 2);
		else if (number >= 0)
			fputs(SEAM, out);
		pasted = pastes;
	}
}

/* Returns a copy of @text with the macro at @at replaced; NULL if none is called there. */
static char *replace(struct expansion *job, const char *text, const char *at)
{
	const struct gpf_cl_definition *definition = choose(job, at);
	const char *rest = at + gpf_cl_name_length(at);
	struct span arguments[MAX_ARGUMENTS] = { 0 };
	char *result = NULL;
	size_t size;
	FILE *out;

	if (!definition || (definition->parameters && *skip_blanks(rest) != '('))
		return NULL;
	if (definition->parameters)
		rest = split_arguments(skip_blanks(rest), arguments);
	if (!rest || ++job->steps > MAX_STEPS ||
	    memmem(definition->line, (size_t)(definition->body - definition->line), "...", 3) ||
	    !(out = open_memstream(&result, &size))) {
		job->failed = true;
		return NULL;
	}
	fprintf(out, "%.*s", (int)(at - text), text);
	substitute(job, definition, arguments, out);
	fprintf(out, SEAM "%s", rest);
	job->failed |= fclose(out) || size > PATH_MAX;
	return result;
}

/* A macro that names itself runs into a limit. free() the result. */
static char *expand(struct expansion *job, struct span span)
{
	char *text = job->depth++ < MAX_DEPTH ? strndup(span.start, span.length) : NULL;

	job->failed |= !text;
	for (size_t at = 0; text && !job->failed && text[at];) {
		char *replaced = replace(job, text, text + at);

		if (replaced) {
			free(text);
			text = replaced;
		} else {
			at += gpf_cl_token_length(text + at);
		}
	}
	job->depth--;
	return text;
}

/* Drivers differ in the quotes that they take from an option, so any will do, or none. */
static const char *unquote(char *text)
{
	struct span name = trim(text, text + strlen(text), BLANK "\"'<>\\");
	char *to = text;

	for (size_t i = 0; i < name.length; i++)
		if (name.start[i] != *SEAM)
			*to++ = name.start[i];
	*to = 0;
	return text;
}

bool gpf_cl_expand(struct gpf_cl_macros *macros, const char *text,
		   void (*take)(const char *name, void *data), void *data)
{
	struct expansion job = { .macros = macros };

	do {
		char *name = expand(&job, (struct span){ text, strlen(text) });

		/* A choice costs time even if no macro is called. */
		job.failed |= ++job.steps > MAX_STEPS;
		if (name && !job.failed)
			take(unquote(name), data);
		free(name);
	} while (choose_again(&job));
	return !job.failed;
}
