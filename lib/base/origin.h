/* SPDX-License-Identifier: MIT */
/*
 * Where a line came from. The reader core fills in a struct gpf_origin, and the same structure
 * reaches the sinks, gpuprintfd's main process and "gpuprintf log".
 *
 * To add a field, add a member, a row of gpf_origin_fields[] and a letter here, and set it in
 * lib/reader/origins.h. The table carries it through the worker's channel, the journal and JSON.
 */
#ifndef GPF_BASE_ORIGIN_H
#define GPF_BASE_ORIGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <gpuprintf/record.h>

/* A line that the program did not print itself. */
enum gpf_event {
	GPF_EVENT_NONE,
	GPF_EVENT_ASSERT,
	GPF_EVENT_FAULT, /* it has no block or thread */
	GPF_EVENTS,
};

/* As stored in JSON and the journal; "" for none. */
static inline const char *gpf_event_name(unsigned int event)
{
	return event == GPF_EVENT_ASSERT ? "assert" : event == GPF_EVENT_FAULT ? "fault" : "";
}

/* Likewise, for a GPF_STAGE_*. */
static inline const char *gpf_stage_name(unsigned int stage)
{
	static const char *const names[GPF_STAGES] = {
		[0] = "",
		[GPF_STAGE_VERTEX] = "vertex",
		[GPF_STAGE_TESS_CONTROL] = "tess-control",
		[GPF_STAGE_TESS_EVALUATION] = "tess-evaluation",
		[GPF_STAGE_GEOMETRY] = "geometry",
		[GPF_STAGE_FRAGMENT] = "fragment",
		[GPF_STAGE_COMPUTE] = "compute",
		[GPF_STAGE_TASK] = "task",
		[GPF_STAGE_MESH] = "mesh",
		[GPF_STAGE_RAY_GENERATION] = "ray-generation",
		[GPF_STAGE_INTERSECTION] = "intersection",
		[GPF_STAGE_ANY_HIT] = "any-hit",
		[GPF_STAGE_CLOSEST_HIT] = "closest-hit",
		[GPF_STAGE_MISS] = "miss",
		[GPF_STAGE_CALLABLE] = "callable",
	};

	return stage < GPF_STAGES ? names[stage] : "";
}

/* 0 for a name that this version does not know. */
static inline uint8_t gpf_stage_named(const char *name)
{
	uint8_t stage = *name ? GPF_STAGES - 1 : 0;

	while (stage && strcmp(name, gpf_stage_name(stage)) != 0)
		stage--;
	return stage;
}

/* The other stages have no workgroups, and their block is always 0,0,0. */
static inline bool gpf_stage_has_blocks(unsigned int stage)
{
	return !stage || (stage >= GPF_STAGE_COMPUTE && stage <= GPF_STAGE_MESH);
}

#define GPF_AXES 6
/* Linux's limit on a task's name. */
#define GPF_MAX_TASK 15u

/* Position, lane and part identify a line within its ring, across restarts of the reader. */
struct gpf_origin {
	uint64_t pos;
	uint64_t time; /* CLOCK_REALTIME, ns */
	uint32_t lane;
	uint32_t part; /* lines that the same call began before this one */
	union {
		struct {
			uint32_t block[3];
			uint32_t thread[3]; /* in a host ring, thread[0] is the thread's id */
		};
		uint32_t axes[GPF_AXES];
	};
	uint32_t launch;
	uint32_t line; /* 0 if unknown */
	const char *file; /* any bytes but NUL; "" if unknown */
	const char *kernel; /* likewise */
	/* These two are for a driver's own calls. Then thread[0] is the task's id; 0 in an interrupt. */
	const char *task; /* the task's name, or the kind of interrupt; "" for all other lines */
	uint16_t cpu;
	uint8_t level; /* a syslog priority, 0 to 7 */
	uint8_t event; /* GPF_EVENT_* */
	uint8_t stage; /* GPF_STAGE_* for a shader's line, or 0 */
	bool unfinished; /* the line's newline has not come */

	/* It has no block, thread, lane or launch. That holds for a whole ring: GPF_INFO_ANONYMOUS. */
	bool anonymous;

	/* For the reader core and its sinks only. */
	bool to_stderr;
	bool names_last; /* file and kernel are valid for as long as the ring is read */
};

static inline bool gpf_has_coordinates(const struct gpf_origin *origin)
{
	return !origin->anonymous && origin->event != GPF_EVENT_FAULT;
}

/* A driver printed the line, and not its device or a program. */
static inline bool gpf_is_from_driver(const struct gpf_origin *origin)
{
	return *origin->task;
}

enum gpf_origin_type {
	GPF_ORIGIN_NUMBER,
	GPF_ORIGIN_FLAG, /* a bool */
	GPF_ORIGIN_EVENT,
	GPF_ORIGIN_STAGE,
	GPF_ORIGIN_TRIPLE, /* x, y and z, if gpf_has_coordinates() */
	GPF_ORIGIN_NAME, /* a string; lines that are sent together share a list of these */
};

/* One for each GPF_ORIGIN_NAME. */
enum gpf_list {
	GPF_LIST_FILES,
	GPF_LIST_KERNELS,
	GPF_LIST_TASKS,
	GPF_LISTS,
};

#define GPF_ORIGIN_OPTIONAL (1u << 0) /* JSON leaves it out if it is 0 */
#define GPF_ORIGIN_NO_TRACE (1u << 1) /* "gpuprintf log --trace" leaves it out */
/* A name that a journal entry has once for each of its values, so that journalctl can match any. */
#define GPF_ORIGIN_SEARCHABLE (1u << 2)
#define GPF_ORIGIN_OF_THREAD (1u << 3) /* an anonymous line lacks it */
#define GPF_ORIGIN_OF_LINE (1u << 4) /* it differs within a record: see stencil.h */
#define GPF_ORIGIN_OF_DRIVER (1u << 5) /* a line has it, even as 0, only if gpf_is_from_driver() */

/* The names are stored formats: see docs/output.md and gpuprintf.journal-fields(7). */
struct gpf_origin_field {
	uint8_t offset, size;
	enum gpf_origin_type type;
	const char *key; /* in JSON */
	int letter; /* in GPUPRINTF_ORIGINS; 0 if all lines of an entry have the same value */
	const char *journal; /* NULL for those in PRIORITY and GPUPRINTF_POSITION */
	uint64_t max; /* the largest value, or the longest name; 0 for all that the member holds */
	unsigned int flags;
	enum gpf_list list;
};

#define GPF_MEMBER(member, type)                                                       \
	offsetof(struct gpf_origin, member), sizeof(((struct gpf_origin *)0)->member), \
		GPF_ORIGIN_##type

/* In the order of JSON's keys. */
/* clang-format off */
static const struct gpf_origin_field gpf_origin_fields[] = {
	{ GPF_MEMBER(time, NUMBER), "time", 't', "GPUPRINTF_TIME", .flags = GPF_ORIGIN_NO_TRACE },
	{ GPF_MEMBER(level, NUMBER), "priority", 'v', .max = GPF_LEVEL_DEBUG },
	{ GPF_MEMBER(event, EVENT), "event", .journal = "GPUPRINTF_EVENT", .max = GPF_EVENTS - 1 },
	{ GPF_MEMBER(stage, STAGE), "stage", .journal = "GPUPRINTF_STAGE", .max = GPF_STAGES - 1 },
	{ GPF_MEMBER(kernel, NAME), "kernel", 'e', "GPUPRINTF_KERNEL", .max = GPF_MAX_KERNEL,
	  .flags = GPF_ORIGIN_SEARCHABLE, .list = GPF_LIST_KERNELS },
	{ GPF_MEMBER(block, TRIPLE), "block", 'b', .journal = "GPUPRINTF_BLOCK" },
	{ GPF_MEMBER(thread, TRIPLE), "thread", 'h', .journal = "GPUPRINTF_THREAD",
	  .flags = GPF_ORIGIN_OF_LINE },
	{ GPF_MEMBER(task, NAME), "task", 'a', "GPUPRINTF_TASK", .max = GPF_MAX_TASK,
	  .flags = GPF_ORIGIN_SEARCHABLE | GPF_ORIGIN_OF_DRIVER, .list = GPF_LIST_TASKS },
	{ GPF_MEMBER(cpu, NUMBER), "cpu", 'x', "GPUPRINTF_CPU", .flags = GPF_ORIGIN_OF_DRIVER },
	{ GPF_MEMBER(launch, NUMBER), "launch", 'g', "GPUPRINTF_LAUNCH",
	  .flags = GPF_ORIGIN_OF_THREAD },
	{ GPF_MEMBER(pos, NUMBER), "position", 'p', .flags = GPF_ORIGIN_NO_TRACE },
	{ GPF_MEMBER(lane, NUMBER), "lane", 'l',
	  .flags = GPF_ORIGIN_NO_TRACE | GPF_ORIGIN_OF_THREAD | GPF_ORIGIN_OF_LINE },
	{ GPF_MEMBER(part, NUMBER), "part", 'k', .flags = GPF_ORIGIN_NO_TRACE | GPF_ORIGIN_OF_LINE },
	{ GPF_MEMBER(file, NAME), "file", 'f', "GPUPRINTF_FILE", .max = GPF_MAX_FILE,
	  .list = GPF_LIST_FILES },
	{ GPF_MEMBER(line, NUMBER), "line", 'c', "GPUPRINTF_LINE", .flags = GPF_ORIGIN_OPTIONAL },
	{ GPF_MEMBER(unfinished, FLAG), "unfinished", 'u', "GPUPRINTF_UNFINISHED", .max = 1,
	  .flags = GPF_ORIGIN_NO_TRACE },
};

#define GPF_ORIGIN_FIELDS (sizeof(gpf_origin_fields) / sizeof(*gpf_origin_fields))
/* In the order in which they are written. */
#define GPF_ORIGIN_LETTERS "ptlkbhgvfceuax"
_Static_assert(sizeof(GPF_ORIGIN_LETTERS) + 1 == GPF_ORIGIN_FIELDS,
	       "only the event and the stage have no letter");

/* Unrolled, so that the compiler reads the table and each line costs only loads and stores. */
#define gpf_for_each_field(field) \
	_Pragma("GCC unroll 32") \
	for (const struct gpf_origin_field *(field) = gpf_origin_fields; \
	     (field) < gpf_origin_fields + GPF_ORIGIN_FIELDS; (field)++)
#define gpf_for_each_name(field) gpf_for_each_field(field) if ((field)->type == GPF_ORIGIN_NAME)
/* clang-format on */

static inline void *gpf_origin_at(const struct gpf_origin *origin,
				  const struct gpf_origin_field *field)
{
	return (char *)origin + field->offset;
}

static inline const char **gpf_origin_name(const struct gpf_origin *origin,
					   const struct gpf_origin_field *field)
{
	return gpf_origin_at(origin, field);
}

static inline bool gpf_origin_same(const struct gpf_origin *a, const struct gpf_origin *b,
				   const struct gpf_origin_field *field)
{
	return !memcmp(gpf_origin_at(a, field), gpf_origin_at(b, field), field->size);
}

/* These three take any field but a triple. Members are little-endian, as rings are. */
static inline uint64_t gpf_origin_get(const struct gpf_origin *origin,
				      const struct gpf_origin_field *field)
{
	uint64_t value = 0;

	memcpy(&value, gpf_origin_at(origin, field), field->size < 8 ? field->size : 8);
	return value;
}

static inline void gpf_origin_set(struct gpf_origin *origin, const struct gpf_origin_field *field,
				  uint64_t value)
{
	memcpy(gpf_origin_at(origin, field), &value, field->size < 8 ? field->size : 8);
}

static inline uint64_t gpf_origin_max(const struct gpf_origin_field *field)
{
	return field->max ?: field->size < 8 ? (UINT64_C(1) << 8 * field->size) - 1 : UINT64_MAX;
}

/* The fields with no letter are stored as a word, which is "" for none. */
static inline const char *gpf_origin_word(const struct gpf_origin *origin,
					  const struct gpf_origin_field *field)
{
	return field->type == GPF_ORIGIN_EVENT ? gpf_event_name(origin->event) :
						 gpf_stage_name(origin->stage);
}

/* Only lines that agree in those fields can share a journal entry. */
static inline bool gpf_origin_same_words(const struct gpf_origin *a, const struct gpf_origin *b)
{
	return a->event == b->event && a->stage == b->stage;
}

#endif
