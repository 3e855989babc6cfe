// SPDX-License-Identifier: MIT
/* Parses the environment: see settings.h, and docs/output.md for the variables. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/socket.h>

#include "base/door.h"
#include "base/fd.h"
#include "base/parse.h"
#include "base/util.h"
#include "core/settings.h"

static struct gpf_settings settings;
static bool refusing; /* bad values are errors, so nothing is used in their place */
static bool valid = true;
static bool captured, invited;

__attribute__((format(printf, 2, 3))) static void complain(const char *instead, const char *format,
							   ...)
{
	char text[900];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	gpf_warn("%s%s%s", text, refusing ? "" : "; using ", refusing ? "" : instead);
	valid = false;
}

/* A trimmed copy that lasts as long as the process, or NULL if the variable is unset or blank. */
static char *variable(const char *name)
{
	/* Volatile, or the compiler drops it, and a leak checker reports the copies. */
	static char *volatile copies[24];
	static unsigned int used;
	const char *value = secure_getenv(name);
	char *copy;

	if (!value || used == GPF_ARRAY_SIZE(copies) || !(copies[used] = strdup(value)))
		return NULL;
	copy = gpf_trim(copies[used++]);
	return *copy ? copy : NULL;
}

/* The index of the variable's value among @words, which end with NULL. The default is 0. */
static unsigned int choice(const char *name, const char *const *words, const char *expected)
{
	const char *value = variable(name);

	if (!value)
		return 0;
	for (unsigned int i = 0; words[i]; i++)
		if (!strcasecmp(value, words[i]))
			return i;
	complain(words[0], "%s: \"%s\" is not %s", name, value, expected);
	return 0;
}

static bool is_on(const char *name)
{
	static const char *const words[] = { "0",  "1",	    "no",   "yes", "off",
					     "on", "false", "true", NULL };

	return choice(name, words, "0 or 1") & 1;
}

/* Fills in ~/, %%, %p, %r and %h, and sets *@varies for the last three. NULL without memory. */
static char *expand_path(const char *template, size_t length, bool *varies)
{
	char host[HOST_NAME_MAX + 1] = "", *path = NULL;
	const char *at = template;
	size_t size;
	FILE *out = open_memstream(&path, &size);

	if (!out)
		return NULL;
	gethostname(host, sizeof(host) - 1);
	/* A shell leaves the one in "-o json:~/name" alone. */
	if (length && !strncmp(at, "~/", 2) && secure_getenv("HOME")) {
		fputs(secure_getenv("HOME"), out);
		at++;
	}
	for (; at < template + length; at++) {
		int letter = *at == '%' && at[1] && strchr("prh%", at[1]) ? *++at : 0;

		*varies |= letter && letter != '%';
		if (letter == 'p')
			fprintf(out, "%d", getpid());
		else if (letter == 'r')
			fprintf(out, "%d", settings.rank < 0 ? 0 : settings.rank);
		else if (letter == 'h')
			fputs(host, out);
		else
			fputc(*at, out);
	}
	fclose(out);
	return path;
}

int gpf_settings_open_file(unsigned int index)
{
	struct gpf_file *file = &settings.files[index];
	gpf_scoped char *name = expand_path(file->name, strlen(file->name), &(bool){ false }),
			*whole = NULL;
	int fd;

	if (!name || (file->folder && asprintf(&whole, "%s/%s", file->folder, name) < 0))
		return -ENOMEM;
	/* Appending lets the processes of one job share a file. */
	fd = gpf_own_fd(
		open(whole ?: name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666));
	if (fd < 0)
		return -errno;
	if (*name != '/' && !file->folder)
		file->folder = getcwd(NULL, 0);
	return fd;
}

/* A file that is named after the process cannot be made ahead of it, so its folder is checked. */
static int try_file(unsigned int index)
{
	const char *name = settings.files[index].name;
	bool varies = false;
	gpf_scoped char *path = expand_path(name, strlen(name), &varies), *folder = NULL;

	/* It stays open, or a FIFO's reader would see its end before the program's lines. */
	if (!path || !varies)
		return gpf_settings_open_file(index);
	varies = false;
	folder = expand_path(name, (size_t)(basename(name) - name), &varies);
	return folder && !varies && access(*folder ? folder : ".", W_OK | X_OK) ? -errno : 0;
}

void gpf_settings_cannot_open(unsigned int index, int error)
{
	complain("stdout", "GPUPRINTF_OUTPUT: cannot open \"%s\": %s", settings.files[index].name,
		 strerror(-error));
}

static bool add_file(const char *path, bool json)
{
	if (settings.nfiles == GPF_MAX_FILES) {
		complain("stdout", "GPUPRINTF_OUTPUT: \"%s\" is past the limit of %d files", path,
			 GPF_MAX_FILES);
		return false;
	}
	settings.files[settings.nfiles++] = (struct gpf_file){ json, path, NULL };
	settings.timed |= json;
	return true;
}

static bool add_output(char *item)
{
	char *path = item;
	const char *kind = gpf_trim(strsep(&path, ":"));

	if (path && (!strcasecmp(kind, "file") || !strcasecmp(kind, "json")))
		return add_file(gpf_trim(path), !strcasecmp(kind, "json"));
	if (!path && !strcasecmp(kind, "stdout")) {
		settings.local |= GPF_LOCAL_STDOUT;
	} else if (!path && !strcasecmp(kind, "stderr")) {
		settings.local |= GPF_LOCAL_STDERR;
	} else if (!path && !strcasecmp(kind, "journal")) {
		settings.journal = settings.journal_named = true;
	} else if (path || *kind) {
		complain(
			"stdout",
			"GPUPRINTF_OUTPUT: \"%s%s%s\" is not stdout, stderr, journal, file:PATH or json:PATH",
			kind, path ? ":" : "", path ? path : "");
		return false;
	}
	return true;
}

static void read_outputs(void)
{
	char *list = variable("GPUPRINTF_OUTPUT"), *item;

	while ((item = strsep(&list, ",")))
		if (!add_output(item))
			settings.local |= GPF_LOCAL_STDOUT;
	if (!settings.local && !settings.journal && !settings.nfiles) {
		settings.local = GPF_LOCAL_STDOUT;
		settings.journal = true;
	}
}

static void read_ring_size(void)
{
	const char *value = variable("GPUPRINTF_RING_SIZE");
	uint64_t size;

	if (!value)
		return;
	if (!gpf_parse_size(value, &size) || size > (uint64_t)GPF_MAX_SLOTS * GPF_SLOT_SIZE ||
	    size < (uint64_t)GPF_MIN_SLOTS * GPF_SLOT_SIZE) {
		complain("the default", "GPUPRINTF_RING_SIZE: \"%s\" is not a size from 64K to 1G",
			 value);
		return;
	}
	for (settings.slots = GPF_MIN_SLOTS; settings.slots * GPF_SLOT_SIZE < size;)
		settings.slots *= 2;
}

static const char *first_set(const char *const *names)
{
	const char *value = NULL;

	/* "none" is the id that torchrun gives a run that has none. */
	while (*names && (!value || !strcmp(value, "none")))
		value = variable(*names++);
	return value;
}

/* The innermost launcher's rank comes first: under srun, each torchrun has one Slurm rank. */
static void read_labels(void)
{
	static const char *const ranks[] = { "RANK",	 "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
					     "PMI_RANK", "SLURM_PROCID",	 NULL };
	static const char *const jobs[] = { "SLURM_JOB_ID",   "TORCHELASTIC_RUN_ID",
					    "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
					    "PMI_JOBID",      NULL };
	const char *rank = first_set(ranks), *job = first_set(jobs);

	settings.rank = -1;
	if (rank) {
		char *end;
		long number = strtol(rank, &end, 10);

		if (!*end && number >= 0 && number <= INT_MAX)
			settings.rank = (int)number;
	}
	if (job)
		snprintf(settings.job, sizeof(settings.job), "%s", job);
}

/* "DEVICE:INODE" */
static void read_journal_stream(void)
{
	char *text = variable("JOURNAL_STREAM");

	if (!text)
		return;
	settings.journal_device = strtoull(text, &text, 10);
	settings.journal_inode = *text == ':' ? strtoull(text + 1, NULL, 10) : 0;
}

static void read_filter(void)
{
	const char *text = secure_getenv("GPUPRINTF_FILTER");
	struct gpf_filter_error error;

	if (text && gpf_filter_check(text, &error))
		complain("no filter", "GPUPRINTF_FILTER: column %zu: %s", error.column,
			 error.reason);
	else if (text)
		snprintf(settings.filter, sizeof(settings.filter), "%s", text);
}

static void read_settings(void)
{
	static const char *const full[] = { "wait", "drop", "overwrite", NULL };
	static const char *const modes[] = { "module", "socket", "private", NULL };
	unsigned int when_full;

	read_outputs();
	read_ring_size();
	read_filter();
	read_labels();
	read_journal_stream();
	when_full = choice("GPUPRINTF_FULL", full, "wait, drop or overwrite");
	settings.drop = when_full == 1;
	settings.overwrite = when_full == 2;
	if (settings.overwrite)
		settings.local |= GPF_LOCAL_RECORDER;
	settings.first_mode = choice("GPUPRINTF_MODE", modes, "module, socket or private");
	settings.capture_named = is_on(GPF_CAPTURE_VARIABLE);
	if (is_on("GPUPRINTF_LINES"))
		settings.local |= GPF_LOCAL_LINES;
	if (is_on("GPUPRINTF_PREFIX"))
		settings.local |= GPF_LOCAL_LINES | GPF_LOCAL_PREFIX;
	settings.timed |= settings.local & GPF_LOCAL_PREFIX;
	settings.socket = variable("GPUPRINTF_SOCKET");
	if (!settings.socket)
		settings.socket = GPF_SOCKET_PATH;
}

const struct gpf_settings *gpf_settings(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_settings);
	return &settings;
}

void gpf_note_capture(void)
{
	gpf_release(&captured, true);
}

void gpf_note_invitation(void)
{
	gpf_release(&invited, true);
}

bool gpf_is_uninvited(void)
{
	return gpf_acquire(&captured) && !gpf_acquire(&invited) && !gpf_settings()->capture_named;
}

bool gpf_settings_valid(void)
{
	refusing = true;
	for (unsigned int i = 0; i < gpf_settings()->nfiles; i++) {
		int result = try_file(i);

		if (result < 0)
			gpf_settings_cannot_open(i, result);
	}
	return valid;
}
