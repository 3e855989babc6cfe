// SPDX-License-Identifier: MIT
/* gpuprintf._native, whose functions _native.pyi describes. */
#include "tap.h"

#include <dlfcn.h>
#include <pthread.h>

#include "join.h"

/* Small enough to stay in the processor's cache while it is parsed. */
#define PIECE (128u << 10)
#define PIECES_AT_ONCE 256

const struct gpf_embedding *gpf_library;

/* Globally, so that an extension which includes <gpuprintf.h> needs no linker flags. */
static PyObject *open_library(PyObject *module, PyObject *path)
{
	const char *name = PyBytes_AsString(path);
	void *handle = name ? dlopen(name, RTLD_NOW | RTLD_GLOBAL) : NULL;
	__typeof__(&gpf_embedding) entry = handle ? dlsym(handle, "gpf_embedding") : NULL;

	(void)module;
	if (!entry)
		return name ? PyErr_Format(PyExc_ImportError, "%s", dlerror()) : NULL;
	gpf_library = entry();
	return Py_BuildValue("");
}

static PyObject *may_capture(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	if (gpf_library)
		return PyBool_FromLong(!gpf_library->is_opted_out());
	return PyErr_Format(PyExc_RuntimeError,
			    "an older libgpuprintf is already in charge of this process, and has "
			    "no Python interface; upgrade that installation");
}

static PyObject *enable(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	return Py_BuildValue("z", gpf_library->enable());
}

static PyObject *await_kernels(PyObject *module, PyObject *args)
{
	PyThreadState *state;
	double seconds;
	bool ended;

	(void)module;
	if (!PyArg_ParseTuple(args, "d", &seconds))
		return NULL;
	state = PyEval_SaveThread();
	ended = gpf_library->await_kernels((uint64_t)(seconds * 1e9));
	PyEval_RestoreThread(state);
	return PyBool_FromLong(ended);
}

static PyObject *launches(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	return PyLong_FromUnsignedLongLong(gpf_library->launches());
}

/* Returns 0 or a negative errno. It stops now and then, so that Ctrl-C is noticed. */
static int read_some(struct gpf_table *table, struct gpf_jsonl_reader *reader, int fd)
{
	PyThreadState *state = PyEval_SaveThread();
	int err = 0;

	for (int i = 0; i < PIECES_AT_ONCE && !err && !reader->ended; i++) {
		ssize_t got = gpf_jsonl_read(reader, fd, PIECE);

		reader->ended = !got;
		err = got < 0 ? (int)got : gpf_table_add(table, reader);
	}
	PyEval_RestoreThread(state);
	return err == -EINTR ? 0 : err;
}

static PyObject *read_file(PyObject *module, PyObject *args)
{
	struct gpf_jsonl_reader reader = { 0 };
	struct gpf_table table = { 0 };
	PyObject *name, *found, *more;
	int fd, err = 0;

	(void)module;
	if (!PyArg_ParseTuple(args, "OiO", &name, &fd, &found))
		return NULL;
	while (!err && !reader.ended && !PyErr_CheckSignals())
		err = read_some(&table, &reader, fd);
	errno = -err;
	if (err == -EBADMSG)
		PyErr_Format(PyExc_ValueError, "%S:%llu: %s", name,
			     (unsigned long long)reader.number, reader.error.reason);
	else if (err)
		PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name);
	gpf_jsonl_clear(&reader);
	if (PyErr_Occurred()) {
		gpf_table_free(&table);
		return NULL;
	}
	more = gpf_make_columns(&table);
	if (more)
		gpf_join(found, more, true);
	Py_XDECREF(more);
	return PyErr_Occurred() ? NULL : Py_BuildValue("");
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	static PyMethodDef methods[] = {
		{ "open_library", open_library, METH_O, NULL },
		{ "may_capture", may_capture, METH_NOARGS, NULL },
		{ "enable", enable, METH_NOARGS, NULL },
		{ "open_block", gpf_open_block, METH_VARARGS, NULL },
		{ "close_block", gpf_close_block, METH_O, NULL },
		{ "update_block", gpf_update_block, METH_O, NULL },
		{ "set_text_fd", gpf_set_text_fd, METH_VARARGS, NULL },
		{ "await_kernels", await_kernels, METH_VARARGS, NULL },
		{ "launches", launches, METH_NOARGS, NULL },
		{ "read_file", read_file, METH_VARARGS, NULL },
		{ 0 },
	};
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "gpuprintf._native",
					  .m_size = -1, .m_methods = methods };
	PyObject *module = PyModule_Create(&definition);

	pthread_atfork(NULL, NULL, gpf_forget_blocks);
	if (module && PyModule_AddStringConstant(module, "VERSION", GPF_VERSION))
		Py_CLEAR(module);
	return module;
}
