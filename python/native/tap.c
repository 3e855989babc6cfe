// SPDX-License-Identifier: MIT
/*
 * Shares the library's one tap among the open capture() blocks and a notebook. This is in C
 * because Ctrl-C can stop Python between any two steps, which would drop the lines in hand, or leave
 * the tap swallowing lines for good.
 */
#include "tap.h"

#include <pthread.h>

#include "join.h"

/* Blocks may nest, or overlap in several threads. Each gets every line. */
struct block {
	PyObject *found; /* its columns and notices */
	bool echo;
	struct block *next;
};

/* Recursive, as making an object can run a finalizer, which may look at a block. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct block *blocks; /* changing the list takes the GIL too */
static int text_fd = -1;

/* What the tap has given, and the blocks have yet to get. The library's thread never needs the GIL. */
static pthread_mutex_t captured_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpf_table captured;
static struct gpf_jsonl_reader reader;
static int captured_error;

static int on_json(const char *lines, size_t length)
{
	int err;

	pthread_mutex_lock(&captured_lock);
	/* After a failure the columns may differ in length. */
	if (!captured_error)
		captured_error =
			gpf_jsonl_feed(&reader, lines, length) ?: gpf_table_add(&captured, &reader);
	err = captured_error;
	pthread_mutex_unlock(&captured_lock);
	return err;
}

/* Gives the lines that have arrived to the open blocks. Returns false with an exception. */
static bool collect(void)
{
	struct gpf_table table;
	PyObject *more;
	int err;

	pthread_mutex_lock(&captured_lock);
	table = captured;
	err = captured_error;
	captured = (struct gpf_table){ 0 };
	captured_error = 0;
	gpf_jsonl_clear(&reader);
	pthread_mutex_unlock(&captured_lock);
	if (err) {
		gpf_table_free(&table);
		errno = -err;
		return PyErr_SetFromErrno(PyExc_OSError);
	}
	if (!table.lines && !table.notices.length)
		return true;
	more = gpf_make_columns(&table);
	for (struct block *block = blocks; more && block; block = block->next)
		if (!gpf_join(block->found, more, !block->next))
			Py_CLEAR(more);
	Py_XDECREF(more);
	return !PyErr_Occurred();
}

/* The thread that has the lock may be waiting for the GIL. */
static void take_lock(void)
{
	PyThreadState *state = PyEval_SaveThread();

	pthread_mutex_lock(&lock);
	PyEval_RestoreThread(state);
}

/* Makes the tap what the blocks from @first on need, leaving out @except. See gpf_tap_set(). */
static int set_tap(const struct block *first, const struct block *except)
{
	struct gpf_tap tap = { text_fd >= 0 ? GPF_TAP_TEXT : 0, text_fd, on_json };
	PyThreadState *state;
	int err;

	for (const struct block *block = first; block; block = block->next)
		if (block != except)
			tap.flags |= GPF_TAP_JSON | (block->echo ? 0 : GPF_TAP_QUIET);
	state = PyEval_SaveThread();
	err = gpf_library->set_tap(&tap);
	PyEval_RestoreThread(state);
	return err;
}

/* What points at the block that has @found. That is the list's NULL if it is not open. */
static struct block **find_block(const PyObject *found)
{
	struct block **link = &blocks;

	while (*link && (*link)->found != found)
		link = &(*link)->next;
	return link;
}

PyObject *gpf_open_block(PyObject *module, PyObject *args)
{
	struct block *block;
	PyObject *found;
	int echo;

	(void)module;
	if (!PyArg_ParseTuple(args, "Op", &found, &echo))
		return NULL;
	block = malloc(sizeof(*block));
	if (!block)
		return PyErr_NoMemory();
	take_lock();
	*block = (struct block){ found, echo, blocks };
	if (set_tap(block, NULL) == -ENOTSUP) {
		PyErr_SetString(PyExc_RuntimeError,
				"GPUPRINTF_OUTPUT names only the journal, so this process never "
				"sees its lines; add stdout or a file to it");
		free(block);
	} else {
		/* The lines up to now belong to the blocks that were open already. */
		if (blocks)
			collect();
		Py_INCREF(found);
		block->next = blocks;
		blocks = block;
	}
	pthread_mutex_unlock(&lock);
	return PyErr_Occurred() ? NULL : Py_BuildValue("");
}

PyObject *gpf_close_block(PyObject *module, PyObject *found)
{
	struct block *block;
	int err = 0;

	(void)module;
	take_lock();
	block = *find_block(found);
	if (block) {
		err = set_tap(blocks, block);
		collect();
		*find_block(found) = block->next;
		Py_DECREF(found);
		free(block);
	}
	pthread_mutex_unlock(&lock);
	return PyErr_Occurred() ? NULL : PyBool_FromLong(!err);
}

PyObject *gpf_update_block(PyObject *module, PyObject *found)
{
	(void)module;
	if (*find_block(found)) {
		take_lock();
		collect();
		pthread_mutex_unlock(&lock);
	}
	return PyErr_Occurred() ? NULL : Py_BuildValue("");
}

PyObject *gpf_set_text_fd(PyObject *module, PyObject *args)
{
	int fd;

	(void)module;
	if (!PyArg_ParseTuple(args, "i", &fd))
		return NULL;
	take_lock();
	text_fd = fd;
	set_tap(blocks, NULL);
	pthread_mutex_unlock(&lock);
	return Py_BuildValue("");
}

void gpf_forget_blocks(void)
{
	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	blocks = NULL;
	text_fd = -1;
	pthread_mutex_init(&captured_lock, NULL);
	captured = (struct gpf_table){ 0 };
	reader = (struct gpf_jsonl_reader){ 0 };
	captured_error = 0;
}
