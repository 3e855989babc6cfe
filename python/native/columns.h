/* SPDX-License-Identifier: MIT */
/* Makes Python's objects from a table, for module.c. */
#ifndef GPF_PYTHON_COLUMNS_H
#define GPF_PYTHON_COLUMNS_H

#include <Python.h>

#include "table.h"

/*
 * Returns a dict with a list for each column, and a list of the notices, as a pair; or NULL with an
 * exception. It frees the table.
 */
PyObject *gpf_make_columns(struct gpf_table *table);

#endif
