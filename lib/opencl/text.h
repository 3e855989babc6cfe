/* SPDX-License-Identifier: MIT */
/* Splits OpenCL C into tokens, and build options into words. */
#ifndef GPF_OPENCL_TEXT_H
#define GPF_OPENCL_TEXT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns the value, in @word, of the next "@flag value", with or without the space; or NULL. */
char *gpf_cl_next_option(const char **at, const char *flag, char word[PATH_MAX]);

/* Of the name or number at @at; 0 if there is none. */
size_t gpf_cl_name_length(const char *at);
bool gpf_cl_is_name(const char *at, size_t length, const char *name);
/* Of the name, literal, "##" or other character at @at; 0 at the end. */
size_t gpf_cl_token_length(const char *at);

/*
 * A copy as the preprocessor reads it: any line end is a newline, continued lines are joined, and
 * each run of blanks and comments is one space. free() it.
 */
char *gpf_cl_clean(const char *text);

#endif
