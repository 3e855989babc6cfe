// SPDX-License-Identifier: MIT
/* See join.h. */
#include "join.h"

static int append(PyObject *list, PyObject *more)
{
	return PyList_SetSlice(list, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, more);
}

bool gpf_join(PyObject *found, PyObject *more, bool may_take)
{
	PyObject *columns = PyTuple_GetItem(found, 0), *name, *column;

	for (Py_ssize_t at = 0; PyDict_Next(PyTuple_GetItem(more, 0), &at, &name, &column);) {
		PyObject *own = PyDict_GetItem(columns, name);

		if (may_take && !PyList_Size(own) ? PyDict_SetItem(columns, name, column) :
						    append(own, column))
			return false;
	}
	return !append(PyTuple_GetItem(found, 1), PyTuple_GetItem(more, 1));
}
