// SPDX-License-Identifier: MIT
/* See columns.h. Making objects is most of the work, so equal values mostly share one. */
#include "columns.h"

#include "base/mix.h"

/* Enough for the threads of a block. */
#define RECENT_BITS 11

/* A run that the column has had lately, and its object, which the list keeps alive. */
struct recent {
	const struct gpf_run *run;
	PyObject *object;
};

/* The arguments of the line before, which keeps them alive. */
struct last_args {
	struct gpf_text strings; /* room to decode into */
	size_t count;
	struct gpf_span json[GPF_MAX_ARGS];
	PyObject *objects[GPF_MAX_ARGS];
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

static PyObject *make_values(struct gpf_values *values, struct last_args *last);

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
		return make_values(&value->vector, NULL);
	default:
		return Py_BuildValue("");
	}
}

/* Labels, steps and block numbers are mostly those of the line before. */
static PyObject *find_or_make_value(struct gpf_value *value, struct gpf_span json,
				    struct last_args *last, size_t index)
{
	if (index < last->count && last->json[index].size == json.size &&
	    !memcmp(last->json[index].data, json.data, json.size)) {
		Py_INCREF(last->objects[index]);
		return last->objects[index];
	}
	last->json[index] = json;
	return last->objects[index] = make_value(value);
}

/* @last may be NULL. */
static PyObject *make_values(struct gpf_values *values, struct last_args *last)
{
	PyObject *items[GPF_MAX_ARGS], *all, *tuple;
	struct gpf_value value;
	size_t count = 0;

	for (const char *at = values->at; count < GPF_MAX_ARGS && gpf_values_next(values, &value);
	     at = values->at, count++) {
		struct gpf_span json = { at, (size_t)(values->at - at) };

		items[count] =
			last ? find_or_make_value(&value, json, last, count) : make_value(&value);
	}
	if (last)
		last->count = count;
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

static PyObject *make_args(struct gpf_span json, struct last_args *last)
{
	struct gpf_values values;

	if (gpf_text_reserve(&last->strings, json.size + GPF_JSONL_SLACK))
		return PyErr_NoMemory();
	values = gpf_values_begin(json, last->strings.data);
	return make_values(&values, last);
}

static PyObject *make(enum gpf_column_kind kind, const struct gpf_run *run, struct last_args *last)
{
	const struct gpf_span bytes = { run->bytes, run->size };
	uint64_t number = 0;
	PyObject *items[3];

	if (run->size == GPF_RUN_ABSENT)
		return Py_BuildValue("");
	switch (kind) {
	case GPF_COLUMN_ARGS:
		return make_args(bytes, last);
	case GPF_COLUMN_TRIPLE:
		for (int i = 0; i < 3; i++)
			items[i] = PyLong_FromUnsignedLong(((const uint32_t *)run->bytes)[i]);
		return make_tuple(items, 3);
	case GPF_COLUMN_FLAG:
		return PyBool_FromLong(*run->bytes);
	case GPF_COLUMN_NUMBER:
	case GPF_COLUMN_COUNT:
		memcpy(&number, run->bytes, run->size);
		return PyLong_FromUnsignedLongLong(number);
	default:
		return make_text(bytes);
	}
}

/* Returns a new reference, or NULL with an exception. */
static PyObject *find_or_make(enum gpf_column_kind kind, const struct gpf_run *run,
			      struct recent *recents, struct last_args *last)
{
	struct recent *recent;

	if (kind <= GPF_COLUMN_ARGS || run->size == GPF_RUN_ABSENT)
		return make(kind, run, last);
	recent = &recents[gpf_mix_bytes(0, run->bytes, run->size) >> (64 - RECENT_BITS)];
	if (recent->run && recent->run->size == run->size &&
	    !memcmp(recent->run->bytes, run->bytes, run->size)) {
		Py_INCREF(recent->object);
		return recent->object;
	}
	*recent = (struct recent){ run, make(kind, run, last) };
	return recent->object;
}

static PyObject *make_column(const struct gpf_table *table, size_t index)
{
	/* Most columns have one value, which Python repeats faster than this could. */
	bool is_constant = table->lines && !table->last[index];
	size_t count = is_constant ? 1 : table->lines;
	PyObject *list = PyList_New((Py_ssize_t)count);
	struct recent recents[1u << RECENT_BITS] = { 0 };
	const char *at = table->runs[index].data;
	struct last_args last = { 0 };

	if (!list)
		return NULL;
	/* Otherwise each collection that a new tuple sets off could walk the whole list. */
	PyObject_GC_UnTrack(list);
	for (size_t line = 0; list && line < count;) {
		const struct gpf_run *run = (const struct gpf_run *)at;
		PyObject *value = find_or_make(gpf_columns[index].kind, run, recents, &last);

		for (uint32_t i = 0; value && i < run->lines && line < count; i++) {
			Py_INCREF(value);
			PyList_SetItem(list, (Py_ssize_t)line++, value);
		}
		if (!value)
			Py_CLEAR(list);
		Py_XDECREF(value);
		at += gpf_run_size(run->size);
	}
	free(last.strings.data);
	if (list && is_constant) {
		PyObject *same = PySequence_InPlaceRepeat(list, (Py_ssize_t)table->lines);

		Py_DECREF(list);
		list = same;
	}
	return list;
}

static PyObject *make_notices(const struct gpf_text *text)
{
	PyObject *notices = PyList_New(0);

	for (size_t at = 0; notices && at < text->length; at += strlen(text->data + at) + 1) {
		PyObject *notice =
			make_text((struct gpf_span){ text->data + at, strlen(text->data + at) });

		if (!notice || PyList_Append(notices, notice))
			Py_CLEAR(notices);
		Py_XDECREF(notice);
	}
	return notices;
}

PyObject *gpf_make_columns(struct gpf_table *table)
{
	PyObject *columns = PyDict_New(), *result, *lists[GPF_COLUMNS] = { 0 };

	for (size_t i = 0; columns && i < GPF_COLUMNS; i++) {
		lists[i] = make_column(table, i);
		if (!lists[i] || PyDict_SetItemString(columns, gpf_columns[i].name, lists[i]))
			Py_CLEAR(columns);
		/* The next column can use its memory. */
		free(table->runs[i].data);
		table->runs[i].data = NULL;
	}
	for (size_t i = 0; i < GPF_COLUMNS && lists[i]; i++) {
		PyObject_GC_Track(lists[i]);
		Py_DECREF(lists[i]);
	}
	result = columns ? Py_BuildValue("NN", columns, make_notices(&table->notices)) : NULL;
	gpf_table_free(table);
	return result;
}
