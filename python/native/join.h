/* SPDX-License-Identifier: MIT */
/* Joins two of the pairs that gpf_make_columns() returns. */
#ifndef GPF_PYTHON_JOIN_H
#define GPF_PYTHON_JOIN_H

#include <Python.h>
#include <stdbool.h>

/*
 * Adds the lines and notices of @more to @found. If @may_take, it may keep the lists of @more, which
 * spares copying them. Returns false with an exception.
 */
bool gpf_join(PyObject *found, PyObject *more, bool may_take);

#endif
