// SPDX-License-Identifier: MIT
/* See table.h. */
#include "table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/digits.h"

#define COLUMN(name, kind, member)                                                \
	{                                                                         \
		name, GPF_COLUMN_##kind, offsetof(struct gpf_jsonl_line, member), \
			sizeof(((struct gpf_jsonl_line *)0)->member)              \
	}

/* In the order of the fields of gpuprintf.Line. */
const struct gpf_column gpf_columns[GPF_COLUMNS] = {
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
	COLUMN("task", NAME, origin.task),
	COLUMN("cpu", COUNT, origin.cpu),
	COLUMN("stage", TEXT, stage),
};

/* Its data is NULL if the line has no such key. */
GPF_INLINE struct gpf_span bytes_of(const struct gpf_jsonl_line *line,
				    const struct gpf_column *column)
{
	const void *member = (const char *)line + column->offset;
	bool present = true;

	if (column->kind <= GPF_COLUMN_TEXT)
		return *(const struct gpf_span *)member;
	if (column->kind == GPF_COLUMN_NAME) {
		const char *name = *(const char *const *)member;

		return (struct gpf_span){ *name ? name : NULL, strlen(name) };
	}
	if (column->kind == GPF_COLUMN_NUMBER)
		present = *(const int64_t *)member >= 0;
	else if (column->kind != GPF_COLUMN_FLAG)
		present = gpf_jsonl_has_at(line, column->offset -
							 offsetof(struct gpf_jsonl_line, origin));
	return (struct gpf_span){ present ? member : NULL, column->size };
}

GPF_INLINE int add_value(struct gpf_table *table, size_t index, struct gpf_span bytes)
{
	uint32_t size = bytes.data ? (uint32_t)bytes.size : GPF_RUN_ABSENT;
	struct gpf_text *runs = &table->runs[index];
	struct gpf_run *run =
		runs->length ? (struct gpf_run *)(runs->data + table->last[index]) : NULL;

	if (run && run->size == size && run->lines < UINT32_MAX &&
	    (!bytes.data || !memcmp(run->bytes, bytes.data, bytes.size))) {
		run->lines++;
		return 0;
	}
	if (gpf_text_reserve(runs, gpf_run_size(size)))
		return -ENOMEM;
	table->last[index] = runs->length;
	run = (struct gpf_run *)(runs->data + runs->length);
	runs->length += gpf_run_size(size);
	*run = (struct gpf_run){ 1, size };
	if (bytes.data)
		memcpy(run->bytes, bytes.data, bytes.size);
	return 0;
}

static int add_line(struct gpf_table *table, const struct gpf_jsonl_line *line)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < GPF_COLUMNS; i++)
		if (add_value(table, i, bytes_of(line, &gpf_columns[i])))
			return -ENOMEM;
	table->lines++;
	return 0;
}

static int add_notice(struct gpf_table *table, const char *notice)
{
	return gpf_text_append(&table->notices, notice, strlen(notice) + 1);
}

int gpf_table_add(struct gpf_table *table, struct gpf_jsonl_reader *reader)
{
	struct gpf_jsonl_line line;
	char cut[64];
	int err = 0;

	while (!err) {
		switch (gpf_jsonl_next(reader, &line)) {
		case GPF_JSONL_LINE:
			err = line.loss.data ? add_notice(table, line.message.data) :
					       add_line(table, &line);
			break;
		case GPF_JSONL_CUT:
			snprintf(cut, sizeof(cut), "line %" PRIu64 " was cut short, and is skipped",
				 reader->number);
			err = add_notice(table, cut);
			break;
		case GPF_JSONL_BAD:
			return -EBADMSG;
		default:
			return 0;
		}
	}
	return err;
}

void gpf_table_free(struct gpf_table *table)
{
	for (size_t i = 0; i < GPF_COLUMNS; i++)
		free(table->runs[i].data);
	free(table->notices.data);
}
