// SPDX-License-Identifier: MIT
/*
 * See columns.h. Making objects is most of the work, so equal values share one: a value is looked
 * for among those that its column has had lately.
 */
#include "columns.h"

#include "base/digits.h"
#include "base/mix.h"
#include "base/util.h"

/* Enough for the threads of a block. */
#define RECENT 1024u

enum kind {
	MESSAGE, /* text that seldom repeats */
	ARGS,
	TEXT,
	NAME, /* the origin's */
	NUMBER, /* negative if absent */
	COUNT, /* the origin's, of any size */
	TRIPLE,
	FLAG,
};

#define COLUMN(name, kind, member)                                   \
	{                                                            \
		name, kind, offsetof(struct gpf_jsonl_line, member), \
			sizeof(((struct gpf_jsonl_line *)0)->member) \
	}

/* In the order of the fields of gpuprintf.Line. */
static const struct column {
	const char *name;
	enum kind kind;
	size_t offset, size;
} table[] = {
	COLUMN("message", MESSAGE, message),
	COLUMN("args", ARGS, args),
	COLUMN("format", TEXT, format),
	COLUMN("kernel", NAME, origin.kernel),
	COLUMN("block", TRIPLE, origin.block),
	COLUMN("thread", TRIPLE, origin.thread),
	COLUMN("file", NAME, origin.file),
	COLUMN("line", COUNT, origin.line),
	COLUMN("time", COUNT, origin.time),
	COLUMN("priority", COUNT, origin.level),
	COLUMN("event", TEXT, event),
	COLUMN("unfinished", FLAG, origin.unfinished),
	COLUMN("launch", COUNT, origin.launch),
	COLUMN("api", TEXT, api),
	COLUMN("gpu", NUMBER, gpu),
	COLUMN("device", TEXT, device),
	COLUMN("pid", NUMBER, pid),
	COLUMN("command", TEXT, command),
	COLUMN("host", TEXT, host),
	COLUMN("job", TEXT, job),
	COLUMN("rank", NUMBER, rank),
};

#define COLUMNS GPF_ARRAY_SIZE(table)

/* A value's bytes, and the object that was made of them. */
struct recent {
	PyObject *object;
	struct gpf_text bytes;
};

struct builder {
	PyObject *lists[COLUMNS];
	struct recent *last[COLUMNS];
	struct recent recent[COLUMNS][RECENT];
	struct gpf_text strings; /* for decoding arguments */
};

static PyObject *make_text(struct gpf_span text)
{
	return PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.size, "backslashreplace");
}

/* Takes over @items. Numbers and strings make no cycle, so the collector need not visit it. */
static PyObject *make_tuple(PyObject **items, size_t count)
{
	PyObject *tuple = PyTuple_New((Py_ssize_t)count);

	for (size_t i = 0; i < count; i++) {
		if (tuple && items[i]) {
			PyTuple_SetItem(tuple, (Py_ssize_t)i, items[i]);
			continue;
		}
		Py_XDECREF(items[i]);
		Py_CLEAR(tuple);
	}
	if (tuple)
		PyObject_GC_UnTrack(tuple);
	return tuple;
}

static PyObject *make_values(struct gpf_values *values);

/* NOLINTBEGIN(misc-no-recursion): a vector holds no vectors */
static PyObject *make_value(struct gpf_value *value)
{
	switch (value->type) {
	case GPF_VALUE_SIGNED:
		return PyLong_FromLongLong(value->integer);
	case GPF_VALUE_UNSIGNED:
		return PyLong_FromUnsignedLongLong(value->large);
	case GPF_VALUE_DOUBLE:
		return PyFloat_FromDouble(value->real);
	case GPF_VALUE_STRING:
		return make_text(value->string);
	case GPF_VALUE_VECTOR:
		return make_values(&value->vector);
	default:
		Py_RETURN_NONE;
	}
}

static PyObject *make_values(struct gpf_values *values)
{
	PyObject *items[GPF_MAX_ARGS], *all, *tuple;
	struct gpf_value value;
	size_t count = 0;

	while (count < GPF_MAX_ARGS && gpf_values_next(values, &value))
		items[count++] = make_value(&value);
	tuple = make_tuple(items, count);
	if (!tuple || count < GPF_MAX_ARGS)
		return tuple;
	/* A line that was printed in several calls can have any number. */
	all = PySequence_List(tuple);
	Py_DECREF(tuple);
	while (all && gpf_values_next(values, &value)) {
		PyObject *item = make_value(&value);

		if (!item || PyList_Append(all, item))
			Py_CLEAR(all);
		Py_XDECREF(item);
	}
	tuple = all ? PyList_AsTuple(all) : NULL;
	Py_XDECREF(all);
	return tuple;
}
/* NOLINTEND(misc-no-recursion) */

static PyObject *make(struct builder *builder, enum kind kind, struct gpf_span bytes)
{
	PyObject *items[3];
	struct gpf_values values;
	uint32_t xyz[3];
	uint64_t number = 0;

	switch (kind) {
	case ARGS:
		if (gpf_text_reserve(&builder->strings, bytes.size + GPF_JSONL_SLACK))
			return PyErr_NoMemory();
		values = gpf_values_begin(bytes, builder->strings.data);
		return make_values(&values);
	case TRIPLE:
		memcpy(xyz, bytes.data, sizeof(xyz));
		for (int i = 0; i < 3; i++)
			items[i] = PyLong_FromUnsignedLong(xyz[i]);
		return make_tuple(items, 3);
	case FLAG:
		return PyBool_FromLong(*(const bool *)bytes.data);
	case NUMBER:
	case COUNT:
		memcpy(&number, bytes.data, bytes.size);
		return PyLong_FromUnsignedLongLong(number);
	default:
		return make_text(bytes);
	}
}

/* Its data is NULL if the line has no such key. */
GPF_INLINE struct gpf_span bytes_of(const struct gpf_jsonl_line *line, const struct column *column)
{
	const void *member = (const char *)line + column->offset;
	bool present = true;

	if (column->kind <= TEXT)
		return *(const struct gpf_span *)member;
	if (column->kind == NAME) {
		const char *name = *(const char *const *)member;

		return (struct gpf_span){ *name ? name : NULL, strlen(name) };
	}
	if (column->kind == NUMBER)
		present = *(const int64_t *)member >= 0;
	else if (column->kind != FLAG)
		present = gpf_jsonl_has_at(line, column->offset -
							 offsetof(struct gpf_jsonl_line, origin));
	return (struct gpf_span){ present ? member : NULL, column->size };
}

GPF_INLINE bool holds(const struct recent *recent, struct gpf_span bytes)
{
	return recent && recent->object && recent->bytes.length == bytes.size &&
	       (!bytes.size || !memcmp(recent->bytes.data, bytes.data, bytes.size));
}

/* Returns a borrowed reference, or NULL with an exception. */
static PyObject *share(struct builder *builder, size_t index, struct gpf_span bytes)
{
	uint64_t hash = gpf_mix_bytes(0, bytes.data, bytes.size);
	struct recent *recent = &builder->recent[index][(hash >> 32) % RECENT];

	builder->last[index] = recent;
	if (holds(recent, bytes))
		return recent->object;
	Py_CLEAR(recent->object);
	recent->bytes.length = 0;
	if (gpf_text_append(&recent->bytes, bytes.data, bytes.size))
		return PyErr_NoMemory();
	return recent->object = make(builder, table[index].kind, bytes);
}

static int add_line(struct builder *builder, const struct gpf_jsonl_line *line)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < COLUMNS; i++) {
		struct gpf_span bytes = bytes_of(line, &table[i]);
		PyObject *value = Py_None, *own = NULL;
		int err;

		if (bytes.data && table[i].kind <= ARGS)
			value = own = make(builder, table[i].kind, bytes);
		else if (bytes.data)
			value = holds(builder->last[i], bytes) ? builder->last[i]->object :
								 share(builder, i, bytes);
		err = !value || PyList_Append(builder->lists[i], value);
		Py_XDECREF(own);
		if (err)
			return -1;
	}
	return 0;
}

/* Takes over @notice. */
static int add_notice(PyObject *notices, PyObject *notice)
{
	int err = notice ? PyList_Append(notices, notice) : -1;

	Py_XDECREF(notice);
	return err;
}

static int read_all(struct builder *builder, struct gpf_jsonl_reader *reader, PyObject *name,
		    gpf_more_fn *more, void *data, PyObject *notices)
{
	struct gpf_jsonl_line line;
	int err = 0;

	while (!err) {
		enum gpf_jsonl_status status = gpf_jsonl_next(reader, &line);
		unsigned long long number = reader->number;

		if (status == GPF_JSONL_END)
			break;
		if (status == GPF_JSONL_MORE)
			err = PyErr_CheckSignals() ?: more(reader, data);
		else if (status == GPF_JSONL_CUT)
			err = add_notice(
				notices,
				PyUnicode_FromFormat("%S:%llu: skipped a line that was cut short",
						     name, number));
		else if (status == GPF_JSONL_BAD)
			err = !PyErr_Format(PyExc_ValueError, "%S:%llu: %s", name, number,
					    reader->error.reason);
		else if (line.loss.data)
			err = add_notice(notices,
					 PyUnicode_FromFormat("%S: %s", name, line.message.data));
		else
			err = add_line(builder, &line);
	}
	return err;
}

PyObject *gpf_columns_new(void)
{
	PyObject *columns = PyDict_New();

	for (size_t i = 0; columns && i < COLUMNS; i++) {
		PyObject *list = PyList_New(0);

		if (!list || PyDict_SetItemString(columns, table[i].name, list))
			Py_CLEAR(columns);
		Py_XDECREF(list);
	}
	return columns;
}

PyObject *gpf_columns_read(PyObject *columns, PyObject *name, gpf_more_fn *more, void *data)
{
	struct builder *builder = calloc(1, sizeof(*builder));
	PyObject *notices = builder ? PyList_New(0) : PyErr_NoMemory();
	struct gpf_jsonl_reader reader = { 0 };

	for (size_t i = 0; notices && i < COLUMNS; i++) {
		builder->lists[i] = PyMapping_GetItemString(columns, table[i].name);
		if (!builder->lists[i])
			Py_CLEAR(notices);
	}
	if (notices && read_all(builder, &reader, name, more, data, notices))
		Py_CLEAR(notices);
	gpf_jsonl_clear(&reader);
	for (size_t i = 0; builder && i < COLUMNS; i++) {
		Py_XDECREF(builder->lists[i]);
		for (struct recent *recent = builder->recent[i];
		     recent < builder->recent[i] + RECENT; recent++) {
			Py_XDECREF(recent->object);
			free(recent->bytes.data);
		}
	}
	if (builder)
		free(builder->strings.data);
	free(builder);
	return notices;
}
