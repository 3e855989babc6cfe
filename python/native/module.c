// SPDX-License-Identifier: MIT
/*
 * gpuprintf._native, whose functions _native.pyi describes. It opens libgpuprintf only when asked
 * to, so that reading a file starts nothing.
 */
#include "columns.h"

#include <dlfcn.h>
#include <pthread.h>

#include "embed/embed.h"

/* Small enough to stay in the processor's cache while it is parsed. */
#define PIECE (128u << 10)

static const struct gpf_embedding *library;

/* What the tap has given, and take() has yet to. The library's thread never needs the GIL. */
static pthread_mutex_t captured_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpf_text captured;

static int on_json(const char *lines, size_t length)
{
	int err;

	pthread_mutex_lock(&captured_lock);
	err = gpf_text_append(&captured, lines, length);
	pthread_mutex_unlock(&captured_lock);
	return err;
}

static void in_child(void)
{
	pthread_mutex_init(&captured_lock, NULL);
	captured = (struct gpf_text){ 0 };
}

static PyObject *open_library(PyObject *module, PyObject *path)
{
	const char *name = PyBytes_AsString(path);
	void *handle = name ? dlopen(name, RTLD_NOW) : NULL;
	__typeof__(&gpf_embedding) entry = handle ? dlsym(handle, "gpf_embedding") : NULL;

	(void)module;
	if (!entry)
		return name ? PyErr_Format(PyExc_OSError, "%s", dlerror()) : NULL;
	library = entry();
	if (!library)
		return PyErr_Format(
			PyExc_RuntimeError,
			"an older libgpuprintf is already in charge of this process, and has "
			"no Python interface; upgrade that installation");
	return PyBool_FromLong(!library->is_opted_out());
}

static PyObject *enable(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	return Py_BuildValue("z", library->enable());
}

static PyObject *set_tap(PyObject *module, PyObject *args)
{
	struct gpf_tap tap = { .json = on_json };
	int json, quiet, err;
	PyThreadState *state;

	(void)module;
	if (!PyArg_ParseTuple(args, "ppi", &json, &quiet, &tap.text_fd))
		return NULL;
	tap.flags = (json ? GPF_TAP_JSON : 0) | (quiet ? GPF_TAP_QUIET : 0) |
		    (tap.text_fd >= 0 ? GPF_TAP_TEXT : 0);
	state = PyEval_SaveThread();
	err = library->set_tap(&tap);
	PyEval_RestoreThread(state);
	return PyBool_FromLong(!err);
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
	ended = library->await_kernels((uint64_t)(seconds * 1e9));
	PyEval_RestoreThread(state);
	return PyBool_FromLong(ended);
}

static PyObject *launches(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	return PyLong_FromUnsignedLongLong(library->launches());
}

static PyObject *new_columns(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	return gpf_columns_new();
}

static int more_from_memory(struct gpf_jsonl_reader *reader, void *data)
{
	struct gpf_span *rest = data;
	size_t size = rest->size < PIECE ? rest->size : PIECE;

	reader->ended = !size;
	if (size && gpf_jsonl_feed(reader, rest->data, size))
		return !PyErr_NoMemory();
	if (size)
		*rest = (struct gpf_span){ (const char *)rest->data + size, rest->size - size };
	return 0;
}

static PyObject *take(PyObject *module, PyObject *args)
{
	PyObject *columns, *name, *notices;
	struct gpf_text text;

	(void)module;
	if (!PyArg_ParseTuple(args, "OO", &columns, &name))
		return NULL;
	pthread_mutex_lock(&captured_lock);
	text = captured;
	captured = (struct gpf_text){ 0 };
	pthread_mutex_unlock(&captured_lock);
	if (!text.length)
		Py_RETURN_NONE;
	notices = gpf_columns_read(columns, name, more_from_memory,
				   &(struct gpf_span){ text.data, text.length });
	free(text.data);
	return notices;
}

static int more_from_file(struct gpf_jsonl_reader *reader, void *fd)
{
	PyThreadState *state = PyEval_SaveThread();
	ssize_t got = gpf_jsonl_read(reader, *(int *)fd, PIECE);

	PyEval_RestoreThread(state);
	reader->ended = !got;
	if (got >= 0 || got == -EINTR)
		return 0;
	errno = (int)-got;
	return !PyErr_SetFromErrno(PyExc_OSError);
}

static PyObject *read_file(PyObject *module, PyObject *args)
{
	PyObject *columns, *name;
	int fd;

	(void)module;
	if (!PyArg_ParseTuple(args, "OOi", &columns, &name, &fd))
		return NULL;
	return gpf_columns_read(columns, name, more_from_file, &fd);
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	static PyMethodDef methods[] = {
		{ "open_library", open_library, METH_O, NULL },
		{ "enable", enable, METH_NOARGS, NULL },
		{ "set_tap", set_tap, METH_VARARGS, NULL },
		{ "await_kernels", await_kernels, METH_VARARGS, NULL },
		{ "launches", launches, METH_NOARGS, NULL },
		{ "new_columns", new_columns, METH_NOARGS, NULL },
		{ "take", take, METH_VARARGS, NULL },
		{ "read_file", read_file, METH_VARARGS, NULL },
		{ 0 },
	};
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "gpuprintf._native",
					  .m_size = -1, .m_methods = methods };
	PyObject *module = PyModule_Create(&definition);

	pthread_atfork(NULL, NULL, in_child);
	if (module && PyModule_AddStringConstant(module, "VERSION", GPF_VERSION))
		Py_CLEAR(module);
	return module;
}
