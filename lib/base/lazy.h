/* SPDX-License-Identifier: MIT */
/*
 * Stands in for a shared library that some machines lack, so that a program starts without it and
 * loads it at the first call. A table lists each function as
 *
 *	X(return type, name, result without the library, (parameters), (arguments))
 */
#ifndef GPF_BASE_LAZY_H
#define GPF_BASE_LAZY_H

#include "base/util.h"

#define GPF_LAZY_DECLARE(type, name, failure, parameters, arguments) type name parameters;

/* The file that uses this defines find(), which gives a function's address or NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPF_LAZY_DEFINE(type, name, failure, parameters, arguments) \
	type name parameters                                        \
	{                                                           \
		static __typeof__(&name) known;                     \
		__typeof__(known) real = gpf_acquire(&known);       \
                                                                    \
		if (!real)                                          \
			gpf_release(&known, real = find(#name));    \
		return real ? real arguments : failure;             \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
