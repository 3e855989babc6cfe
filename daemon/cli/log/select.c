// SPDX-License-Identifier: MIT
/* Parses the selecting options for log.c, and tests lines against them (query.h). */
#include <ctype.h>
#include <locale.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "cli/log/select.h"

/* What the kernel keeps of a command's name. */
#define COMMAND_LENGTH 15

const char *const gpf_name_fields[GPF_NAMES][2] = {
	[GPF_PID] = { "GPUPRINTF_PID", "GPUPRINTF_INNER_PID" },
	[GPF_COMMAND] = { "GPUPRINTF_COMM" },
	[GPF_USER] = { "GPUPRINTF_UID" },
	[GPF_UNIT] = { "GPUPRINTF_UNIT", "GPUPRINTF_USER_UNIT" },
	[GPF_JOB] = { "GPUPRINTF_JOB" },
	[GPF_HOST] = { "_HOSTNAME" },
	[GPF_API] = { "GPUPRINTF_API" },
	[GPF_DEVICE] = { "GPUPRINTF_DEVICE", "KERNEL_DEVICE" },
	[GPF_BOOT] = { "_BOOT_ID" },
};

static bool take_sign(const char **at, char sign)
{
	*at += strspn(*at, " ");
	if (**at != sign)
		return false;
	*at += 1 + strspn(*at + 1, " ");
	return true;
}

/* Takes over @value. */
static void add_name(struct gpf_names *names, char *value)
{
	gpf_grow(&names->items, names->count, sizeof(*names->items));
	names->items[names->count++] = value;
}

static void add_pids(struct gpf_names *names, const char *text)
{
	const char *at = text + strspn(text, " ");
	uint64_t pid;

	do {
		if (!gpf_take_number(&at, INT32_MAX, &pid))
			gpf_usage_error("--pid: \"%s\" is not a list of process ids", text);
		add_name(names, gpf_sprintf("%ju", (uintmax_t)pid));
		/* pgrep and pidof put white space between them. */
		at += strspn(at, ", \r\n");
	} while (*at);
}

static char *user_id(const char *text)
{
	const struct passwd *user = getpwnam(text);
	const char *at = text;
	uint64_t uid;

	if (user)
		uid = user->pw_uid;
	else if (!gpf_take_number(&at, UINT32_MAX, &uid) || *at)
		gpf_usage_error("--user: there is no user \"%s\"", text);
	return gpf_sprintf("%ju", (uintmax_t)uid);
}

static char *api_name(const char *text)
{
	for (uint32_t api = 0; *gpf_api_name(api); api++)
		if (!strcasecmp(text, gpf_api_name(api)))
			return gpf_sprintf("%s", gpf_api_name(api));
	gpf_usage_error("--api: \"%s\" is not host, cuda, opencl, hip, amdgpu, intel, kernel, "
			"openmp, sycl, level-zero or vulkan",
			text);
}

void gpf_select_name(struct gpf_selection *selection, enum gpf_name name, const char *text)
{
	struct gpf_names *names = &selection->names[name];

	if (name == GPF_PID)
		add_pids(names, text);
	else if (name == GPF_USER)
		add_name(names, user_id(text));
	else if (name == GPF_API)
		add_name(names, api_name(text));
	else if (name == GPF_COMMAND)
		add_name(names, gpf_printable(basename(text), COMMAND_LENGTH));
	else
		add_name(names, gpf_printable(text, SIZE_MAX));
	if (name == GPF_UNIT)
		add_name(names, gpf_sprintf("%s.service", names->items[names->count - 1]));
}

void gpf_select_kernel(struct gpf_selection *selection, const char *text)
{
	gpf_scoped char *copy = gpf_printable(text, SIZE_MAX);
	const char *name = gpf_trim(copy);

	if (!*name)
		gpf_usage_error("--kernel: give a part of a kernel's name");
	add_name(&selection->kernels, gpf_sprintf("%s", name));
}

void gpf_select_stage(struct gpf_selection *selection, const char *text)
{
	for (unsigned int stage = 1; stage < GPF_STAGES; stage++) {
		if (!strcasecmp(text, gpf_stage_name(stage))) {
			selection->stages |= 1u << stage;
			return;
		}
	}
	gpf_usage_error("--stage: \"%s\" is not vertex, tess-control, tess-evaluation, geometry, "
			"fragment, compute, task, mesh, ray-generation, intersection, any-hit, "
			"closest-hit, miss or callable",
			text);
}

void gpf_select_task(struct gpf_selection *selection, const char *text)
{
	if (!*text)
		gpf_usage_error("--task: give a task's name, or softirq, hardirq or nmi");
	add_name(&selection->tasks, gpf_printable(text, GPF_MAX_TASK));
}

static bool has_name(const struct gpf_log_ring *ring, const char *journal, const char *name)
{
	const struct gpf_ring_field *field = gpf_log_ring_fields;
	gpf_scoped char *value = NULL;
	const void *member;

	while (strcmp(field->journal, journal) != 0)
		field++;
	member = (const char *)ring + field->offset;
	if (field->is_number)
		value = gpf_sprintf("%jd", (intmax_t)(*(const int64_t *)member));
	else
		value = gpf_printable(*(char *const *)member,
				      member == &ring->command ? COMMAND_LENGTH : SIZE_MAX);
	return !strcmp(value, name);
}

bool gpf_has_names(const struct gpf_selection *selection, const struct gpf_log_ring *ring)
{
	for (enum gpf_name name = 0; name < GPF_NAMES; name++) {
		const struct gpf_names *names = &selection->names[name];
		bool found = !names->count;

		for (size_t i = 0; i < names->count; i++)
			for (int k = 0; k < 2 && gpf_name_fields[name][k]; k++)
				found |= has_name(ring, gpf_name_fields[name][k], names->items[i]);
		if (!found)
			return false;
	}
	return true;
}

/* N, N-M, N- or *. */
static bool take_range(const char **at, struct gpf_box *box, int axis)
{
	uint64_t low, high = UINT32_MAX;

	if (take_sign(at, '*'))
		return true;
	if (!gpf_take_number(at, UINT32_MAX, &low))
		return false;
	if (!take_sign(at, '-'))
		high = low;
	else if (isdigit((unsigned char)**at) && !gpf_take_number(at, UINT32_MAX, &high))
		return false;
	*at += strspn(*at, " ");
	box->low[axis] = (uint32_t)low;
	box->high[axis] = (uint32_t)high;
	return low <= high;
}

static struct gpf_box *add_box(struct gpf_boxes *boxes)
{
	gpf_grow(&boxes->items, boxes->count, sizeof(*boxes->items));
	boxes->items[boxes->count] =
		(struct gpf_box){ .high = { UINT32_MAX, UINT32_MAX, UINT32_MAX } };
	return &boxes->items[boxes->count++];
}

static const char *without_dots(const char *path)
{
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

static bool add_site(struct gpf_box *box, const char *text)
{
	const char *file = without_dots(text), *at = strrchr(file, ':');

	box->file = gpf_printable(file, at ? (size_t)(at++ - file) : SIZE_MAX);
	return at ? take_range(&at, box, 0) && !*at : *file;
}

void gpf_select_place(struct gpf_selection *selection, enum gpf_where place, const char *option,
		      const char *text)
{
	bool in_grid = place == GPF_AT_BLOCK || place == GPF_AT_THREAD, good;
	struct gpf_boxes *boxes = &selection->places[place];
	struct gpf_box *box = add_box(boxes);
	const char *at = text;
	int axis = 0;

	if (place == GPF_AT_SITE) {
		if (!add_site(box, text))
			gpf_usage_error("--%s: \"%s\" is not FILE, FILE:LINE or FILE:FIRST-LAST",
					option, text);
		return;
	}
	while ((good = axis < 3 && take_range(&at, box, axis)) && take_sign(&at, ',')) {
		if (in_grid)
			axis++;
		else
			box = add_box(boxes);
	}
	if (!good || *at)
		gpf_usage_error("--%s: \"%s\" is not %s", option, text,
				in_grid ? "X, X,Y or X,Y,Z, each a number, a range or *" :
					  "a list of numbers and ranges, such as 0-3,7");
}

void gpf_select_level(struct gpf_selection *selection, const char *text)
{
	for (selection->level = 0; selection->level <= GPF_LEVEL_DEBUG; selection->level++) {
		const char *const *names = gpf_level_names[selection->level];

		if (!strcasecmp(text, names[0]) || (names[1] && !strcasecmp(text, names[1])) ||
		    (*text == (char)('0' + selection->level) && !text[1]))
			return;
	}
	gpf_usage_error("--level: \"%s\" is not debug, info, warn or error", text);
}

static bool is_ascii(const char *text)
{
	uint64_t all = 0, word;
	size_t length = strlen(text), at = 0;

	for (; at + sizeof(word) <= length; at += sizeof(word)) {
		memcpy(&word, text + at, sizeof(word));
		all |= word;
	}
	for (; at < length; at++)
		all |= (unsigned char)text[at];
	return !(all & 0x8080808080808080ull);
}

void gpf_select_pattern(struct gpf_selection *selection, const char *text, bool ignore_case)
{
	int flags = REG_EXTENDED | REG_NOSUB | (ignore_case ? REG_ICASE : 0), err;
	locale_t bytes = gpf_must(newlocale(LC_ALL_MASK, "C", NULL)), old;
	struct gpf_pattern *pattern;
	char reason[128];

	gpf_grow(&selection->patterns, selection->npatterns, sizeof(*pattern));
	pattern = &selection->patterns[selection->npatterns++];
	err = regcomp(&pattern->any, text, flags);
	if (err) {
		regerror(err, &pattern->any, reason, sizeof(reason));
		gpf_usage_error("--grep: \"%s\": %s", text, reason);
	}
	old = uselocale(bytes);
	pattern->has_ascii = is_ascii(text) && !regcomp(&pattern->ascii, text, flags);
	uselocale(old);
	freelocale(bytes);
}

static bool path_ends_with(const char *path, const char *end)
{
	const char *start = path + strlen(path) - gpf_clamp(strlen(end), 0, strlen(path));

	return *end && !strcmp(start, end) && (start == path || start[-1] == '/');
}

/* The compiler may have been given more of the path than the user types, or less. */
static bool is_file(const char *file, const char *wanted)
{
	return !*wanted || path_ends_with(file, wanted) || path_ends_with(wanted, file);
}

static inline bool is_in(const struct gpf_boxes *boxes, const char *file, int64_t number)
{
	for (size_t i = 0; i < boxes->count; i++) {
		const struct gpf_box *box = &boxes->items[i];

		if (number >= box->low[0] && number <= box->high[0] &&
		    (!file || is_file(without_dots(file), box->file)))
			return true;
	}
	return !boxes->count;
}

/* A line that --collapse wrote to a file stands for several threads, and any of them will do. */
static inline bool meets(const struct gpf_boxes *boxes, const struct gpf_log_line *line, int start)
{
	const uint32_t *low = line->origin.axes + start, *high = line->last + start;

	for (size_t i = 0; i < boxes->count; i++) {
		const struct gpf_box *box = &boxes->items[i];
		int axis = 0;

		while (axis < 3 && high[axis] >= box->low[axis] && low[axis] <= box->high[axis])
			axis++;
		if (axis == 3)
			return true;
	}
	return !boxes->count;
}

static bool is_kernel(const struct gpf_names *patterns, const char *name)
{
	/* Names are never freed, and a line mostly has the very one of the line before. */
	static const char *last;
	static bool found;

	if (patterns->count && name != last) {
		last = name;
		found = false;
		for (size_t i = 0; i < patterns->count && !found; i++)
			found = gpf_kernel_matches(name, patterns->items[i]);
	}
	return !patterns->count || found;
}

static bool is_task(const struct gpf_names *tasks, const char *task)
{
	for (size_t i = 0; i < tasks->count; i++)
		if (!strcmp(tasks->items[i], task))
			return true;
	return !tasks->count;
}

static bool matches(const struct gpf_selection *selection, const char *text)
{
	for (size_t i = 0; i < selection->npatterns; i++) {
		const struct gpf_pattern *pattern = &selection->patterns[i];
		bool ascii = pattern->has_ascii && is_ascii(text);

		if (!regexec(ascii ? &pattern->ascii : &pattern->any, text, 0, NULL, 0))
			return true;
	}
	return !selection->npatterns;
}

bool gpf_is_selected(const struct gpf_selection *selection, const struct gpf_log_line *line)
{
	const struct gpf_boxes *places = selection->places;
	const struct gpf_log_ring *ring = line->ring;

	if (line->origin.time < selection->since || line->origin.time > selection->until ||
	    !is_in(&places[GPF_AT_RANK], NULL, ring->rank) ||
	    !is_in(&places[GPF_AT_GPU], NULL, ring->gpu))
		return false;
	if (*line->loss)
		return true;
	if (!gpf_has_coordinates(&line->origin) &&
	    (places[GPF_AT_BLOCK].count || places[GPF_AT_THREAD].count))
		return false;
	/* A host thread or a task is in no block. */
	if ((ring->on_host || gpf_is_from_driver(&line->origin)) && places[GPF_AT_BLOCK].count)
		return false;
	if (places[GPF_AT_CPU].count && (!gpf_is_from_driver(&line->origin) ||
					 !is_in(&places[GPF_AT_CPU], NULL, line->origin.cpu)))
		return false;
	return line->origin.level <= selection->level &&
	       (!selection->stages || selection->stages & 1u << line->origin.stage) &&
	       is_in(&places[GPF_AT_LAUNCH], NULL,
		     line->origin.anonymous ? -1 : (int64_t)line->origin.launch) &&
	       meets(&places[GPF_AT_BLOCK], line, GPF_BLOCK) &&
	       meets(&places[GPF_AT_THREAD], line, GPF_THREAD) &&
	       is_in(&places[GPF_AT_SITE], line->origin.file, line->origin.line) &&
	       is_kernel(&selection->kernels, line->origin.kernel) &&
	       is_task(&selection->tasks, line->origin.task) && matches(selection, line->text);
}

bool gpf_selects_lines(const struct gpf_selection *selection)
{
	for (enum gpf_where place = GPF_AT_LAUNCH; place < GPF_PLACES; place++)
		if (selection->places[place].count)
			return true;
	return selection->npatterns || selection->kernels.count || selection->tasks.count ||
	       selection->stages || selection->level < GPF_LEVEL_DEBUG;
}
