/* SPDX-License-Identifier: MIT */
/* Turns JSON lines into a list for each key, for module.c. Hold the GIL. */
#ifndef GPF_PYTHON_COLUMNS_H
#define GPF_PYTHON_COLUMNS_H

#include <Python.h>

#include "jsonl/jsonl.h"

/* Returns a dict of empty columns, or NULL with an exception. */
PyObject *gpf_columns_new(void);

/* Gives @reader more bytes, or sets its "ended". Returns 0, or -1 with an exception. */
typedef int gpf_more_fn(struct gpf_jsonl_reader *reader, void *data);

/*
 * Appends every line to @columns. Returns a list of notices, which tell of losses and of lines that
 * were cut short; or NULL with an exception. @name is the input's, for those and for errors.
 */
PyObject *gpf_columns_read(PyObject *columns, PyObject *name, gpf_more_fn *more, void *data);

#endif
