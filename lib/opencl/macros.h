/* SPDX-License-Identifier: MIT */
/*
 * What a program's macros could come to. Its conditions depend on the device, so each macro is
 * taken to have any of its definitions, or none. All text is as gpf_cl_clean() leaves it.
 */
#ifndef GPF_OPENCL_MACROS_H
#define GPF_OPENCL_MACROS_H

#include <stdbool.h>
#include <stddef.h>

struct gpf_cl_definition {
	struct gpf_cl_definition *next;
	const char *parameters; /* at the "(", or NULL */
	const char *body;
	char line[];
};

struct gpf_cl_macro {
	struct gpf_cl_macro *next;
	const char *name; /* in a definition's line, so no NUL ends it */
	size_t length;
	struct gpf_cl_definition *definitions;

	/* For expand.c: */
	bool met;
	const struct gpf_cl_definition *chosen;

	/* For paste.c: */
	bool pastes; /* it has "##", or names a macro that pastes */
	unsigned int round; /* in which that was last asked */
	bool reached; /* its body may be pasted */
	struct gpf_cl_macro *next_pending;
};

/* Starts as zeroes. */
struct gpf_cl_macros {
	void *tree;
	struct gpf_cl_macro *list;
	struct gpf_cl_macro *pending; /* reached, with bodies that are yet to be read */
	/* By where a part of "printf" starts: a bit for each place where one that may be pasted ends. */
	unsigned char parts[sizeof("printf")];
};

/* macros.c */
/* @line follows "#define". Returns false without memory. */
bool gpf_cl_macros_define(struct gpf_cl_macros *macros, const char *line);
/* The macro whose name is at @at, or NULL. */
struct gpf_cl_macro *gpf_cl_macros_find(const struct gpf_cl_macros *macros, const char *at);
/* The number of the parameter whose name is at @at, or -1. */
int gpf_cl_parameter(const struct gpf_cl_definition *definition, const char *at);
void gpf_cl_macros_free(struct gpf_cl_macros *macros);

/* expand.c: gives @take each name that "#include @text" could mean. False if it may miss some. */
bool gpf_cl_expand(struct gpf_cl_macros *macros, const char *text,
		   void (*take)(const char *name, void *data), void *data);

/* paste.c: whether "##" could make the name printf. These are called in this order. */
/* Returns whether any macro pastes. */
bool gpf_cl_paste_begin(struct gpf_cl_macros *macros);
void gpf_cl_paste_read(struct gpf_cl_macros *macros, const char *text);
bool gpf_cl_paste_makes_printf(struct gpf_cl_macros *macros);

#endif
