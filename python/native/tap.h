/* SPDX-License-Identifier: MIT */
/* The functions of gpuprintf._native that use the library's tap. _native.pyi describes them. */
#ifndef GPF_PYTHON_TAP_H
#define GPF_PYTHON_TAP_H

#include "columns.h"

#include "core/embed.h"

/* NULL if an older copy of the library owns the process. */
extern const struct gpf_embedding *gpf_library;

PyObject *gpf_open_block(PyObject *module, PyObject *args);
PyObject *gpf_close_block(PyObject *module, PyObject *found);
PyObject *gpf_update_block(PyObject *module, PyObject *found);
PyObject *gpf_set_text_fd(PyObject *module, PyObject *args);
/* For a forked child, to which the library gives no tap. */
void gpf_forget_blocks(void);

#endif
