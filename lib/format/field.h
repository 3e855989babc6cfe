/* SPDX-License-Identifier: MIT */
/*
 * One value under any conversion, with its flags, width and precision.
 *
 * Each call writes at @p, which is at most @limit, and returns the end of its
 * text. Text that would pass @limit is cut soon after it, so that the caller
 * can tell, and so that no width costs more than the limit does. Nothing is
 * stored beyond @limit + GPF_FIELD_SLACK.
 */
#ifndef GPF_FORMAT_FIELD_H
#define GPF_FORMAT_FIELD_H

#include "spec.h"

#define GPF_FIELD_SLACK 256

char *gpf_field_bytes(char *p, const char *limit, const char *bytes, size_t length);
char *gpf_field_text(char *p, const char *limit, const struct gpf_spec *spec, const char *text,
		     size_t length);
/* @value is extended to 64 bits as its own type would be. */
char *gpf_field_integer(char *p, const char *limit, const struct gpf_spec *spec, uint64_t value);
char *gpf_field_float(char *p, const char *limit, const struct gpf_spec *spec, double value);

#endif
