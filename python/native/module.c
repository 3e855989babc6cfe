// SPDX-License-Identifier: MIT
/* gpuprintf._native, whose functions _native.pyi describes. */
#include "columns.h"

#include <dlfcn.h>
#include <pthread.h>

#include "core/embed.h"

/* Small enough to stay in the processor's cache while it is parsed. */
#define PIECE (128u << 10)
#define PIECES_AT_ONCE 256

static const struct gpf_embedding *library;

/* What the tap has given, and take() has yet to. The library's thread never needs the GIL. */
static pthread_mutex_t captured_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpf_table captured;
static struct gpf_jsonl_reader tap_reader;
static int captured_error;

static int on_json(const char *lines, size_t length)
{
	int err;

	pthread_mutex_lock(&captured_lock);
	/* After a failure the columns may differ in length. */
	if (!captured_error)
		captured_error = gpf_jsonl_feed(&tap_reader, lines, length) ?:
					 gpf_table_add(&captured, &tap_reader);
	err = captured_error;
	pthread_mutex_unlock(&captured_lock);
	return err;
}

static void in_child(void)
{
	pthread_mutex_init(&captured_lock, NULL);
	captured = (struct gpf_table){ 0 };
	tap_reader = (struct gpf_jsonl_reader){ 0 };
}

/* Globally, so that an extension which includes <gpuprintf.h> needs no linker flags. */
static PyObject *open_library(PyObject *module, PyObject *path)
{
	const char *name = PyBytes_AsString(path);
	void *handle = name ? dlopen(name, RTLD_NOW | RTLD_GLOBAL) : NULL;
	__typeof__(&gpf_embedding) entry = handle ? dlsym(handle, "gpf_embedding") : NULL;

	(void)module;
	if (!entry)
		return name ? PyErr_Format(PyExc_ImportError, "%s", dlerror()) : NULL;
	library = entry();
	return Py_BuildValue("");
}

static PyObject *may_capture(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	if (library)
		return PyBool_FromLong(!library->is_opted_out());
	return PyErr_Format(PyExc_RuntimeError,
			    "an older libgpuprintf is already in charge of this process, and has "
			    "no Python interface; upgrade that installation");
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

static PyObject *take(PyObject *module, PyObject *unused)
{
	struct gpf_table table;
	int err;

	(void)module;
	(void)unused;
	pthread_mutex_lock(&captured_lock);
	table = captured;
	err = captured_error;
	captured = (struct gpf_table){ 0 };
	captured_error = 0;
	gpf_jsonl_clear(&tap_reader);
	pthread_mutex_unlock(&captured_lock);
	if (!err)
		return table.lines || table.notices.length ? gpf_make_columns(&table) :
							     Py_BuildValue("");
	gpf_table_free(&table);
	errno = -err;
	return PyErr_SetFromErrno(PyExc_OSError);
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
	PyObject *name;
	int fd, err = 0;

	(void)module;
	if (!PyArg_ParseTuple(args, "Oi", &name, &fd))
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
	if (!PyErr_Occurred())
		return gpf_make_columns(&table);
	gpf_table_free(&table);
	return NULL;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	static PyMethodDef methods[] = {
		{ "open_library", open_library, METH_O, NULL },
		{ "may_capture", may_capture, METH_NOARGS, NULL },
		{ "enable", enable, METH_NOARGS, NULL },
		{ "set_tap", set_tap, METH_VARARGS, NULL },
		{ "await_kernels", await_kernels, METH_VARARGS, NULL },
		{ "launches", launches, METH_NOARGS, NULL },
		{ "take", take, METH_NOARGS, NULL },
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
