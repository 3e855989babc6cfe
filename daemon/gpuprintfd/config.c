// SPDX-License-Identifier: MIT
/* Reads gpuprintfd.conf and its drop-ins, for main.c. */
#include "config.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/util.h"
#include "journal/origins.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define MAX_BYTES (UINT64_C(1) << 50)
/* As FileDescriptorStoreMax= in the unit: all their names must fit in one variable. */
#define MAX_RINGS 8192

struct setting {
	const char *name;
	size_t offset;
	bool is_size;
	uint64_t initial, min, max;
};

#define AT(member) offsetof(struct gpfd_config, member)

static const struct setting settings[] = {
	{ "LinesPerEntry", AT(lines_per_entry), false, GPF_ENTRY_LINES, 1, GPF_ENTRY_LINES },
	{ "UserJournalBudget", AT(user.journal_budget), true, 256 * MIB, MIB, MAX_BYTES },
	{ "UserJournalRate", AT(user.journal_rate), true, MIB, 16 * KIB, MAX_BYTES },
	{ "MachineJournalBudget", AT(machine.journal_budget), true, GIB, MIB, MAX_BYTES },
	{ "MachineJournalRate", AT(machine.journal_rate), true, 4 * MIB, 16 * KIB, MAX_BYTES },
	{ "UserRings", AT(user.rings), false, 1024, 0, MAX_RINGS },
	{ "UserRingBytes", AT(user.ring_bytes), true, 4 * GIB, 0, MAX_BYTES },
	{ "UserConnections", AT(user.connections), false, 512, 1, 65536 },
	{ "MachineRings", AT(machine.rings), false, 4096, 0, MAX_RINGS },
	{ "MachineRingBytes", AT(machine.ring_bytes), true, 16 * GIB, 0, MAX_BYTES },
	{ "MachineConnections", AT(machine.connections), false, 4096, 1, 65536 },
};

#define SETTINGS_END (settings + GPF_ARRAY_SIZE(settings))

struct parser {
	struct gpfd_config *config;
	const char *name;
	FILE *errors;
	unsigned int line;
	int faults;
	bool foreign_section;
};

static __attribute__((format(printf, 2, 3))) void fault(struct parser *p, const char *format, ...)
{
	va_list args;

	fprintf(p->errors, "%s:%u: ", p->name, p->line);
	va_start(args, format);
	vfprintf(p->errors, format, args);
	va_end(args);
	fputs("; ignored\n", p->errors);
	p->faults++;
}

static uint64_t *value_of(const struct gpfd_config *config, const struct setting *setting)
{
	return (uint64_t *)((const char *)config + setting->offset);
}

static const char *spell(char text[static GPF_SIZE_ROOM], const struct setting *setting,
			 uint64_t value)
{
	if (setting->is_size)
		return gpf_spell_size(text, value);
	snprintf(text, GPF_SIZE_ROOM, "%" PRIu64, value);
	return text;
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return gpf_trim(text + 1);
}

static void assign(struct parser *p, const char *key, const char *text)
{
	const struct setting *s = settings;
	char min[GPF_SIZE_ROOM], max[GPF_SIZE_ROOM];
	uint64_t value;

	while (s < SETTINGS_END && strcasecmp(s->name, key) != 0)
		s++;
	if (s == SETTINGS_END)
		fault(p, "unknown setting '%.60s'", key);
	else if (!*text)
		*value_of(p->config, s) = s->initial;
	else if (!gpf_parse_size(text, &value) || (!s->is_size && text[strspn(text, "0123456789")]))
		fault(p, "%s=%.60s is not %s", s->name, text,
		      s->is_size ? "a size such as 512K, 64M or 2G" : "a whole number");
	else if (value < s->min || value > s->max)
		fault(p, "%s=%.60s is not between %s and %s", s->name, text, spell(min, s, s->min),
		      spell(max, s, s->max));
	else
		*value_of(p->config, s) = value;
}

static void parse_line(struct parser *p, char *line)
{
	char *mark;

	/* No value holds either sign, so a comment may start anywhere. */
	line[strcspn(line, "#;")] = '\0';
	line = gpf_trim(line);
	if (!*line)
		return;

	mark = line + strlen(line) - 1;
	if (*line == '[' && *mark == ']') {
		*mark = '\0';
		line = gpf_trim(line + 1);
		p->foreign_section = strcasecmp(line, "Daemon") != 0;
		if (p->foreign_section)
			fault(p, "unknown section [%.60s], where [Daemon] is the only one", line);
		return;
	}
	if (p->foreign_section)
		return;

	mark = strchr(line, '=');
	if (!mark) {
		fault(p, "'%.60s' is not of the form Setting=value", line);
		return;
	}
	*mark = '\0';
	assign(p, gpf_trim(line), unquote(gpf_trim(mark + 1)));
}

int gpfd_config_parse(struct gpfd_config *config, FILE *file, const char *name, FILE *errors)
{
	struct parser p = { .config = config, .name = name, .errors = errors };
	size_t capacity = 0;
	gpf_scoped char *line = NULL;
	ssize_t length;

	for (p.line = 1; (length = getline(&line, &capacity, file)) > 0; p.line++) {
		const char *cr = strchr(line, '\r');

		if (strlen(line) != (size_t)length) {
			fault(&p, "the rest of the file is not UTF-8 text");
			break;
		}
		if (cr && cr[strspn(cr, "\r\n \t")])
			fault(&p, "a line ends in CR alone, not in LF or CRLF");
		else
			parse_line(&p, strncmp(line, "\xef\xbb\xbf", 3) ? line : line + 3);
	}
	if (ferror(file))
		fault(&p, "%s", strerror(errno));
	return p.faults;
}

static int load_file(struct gpfd_config *config, const char *path, bool required)
{
	FILE *file = fopen(path, "re");
	int faults;

	if (!file) {
		if (errno == ENOENT && !required)
			return 0;
		fprintf(stderr, "%s: %s\n", path, strerror(errno));
		return 1;
	}
	faults = gpfd_config_parse(config, file, path, stderr);
	fclose(file);
	return faults;
}

/* By name, and then by folder: /etc, /run and /usr/lib sort in their order of rank. */
static int compare_dropins(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;

	return strcmp(basename(a), basename(b)) ?: strcmp(a, b);
}

int gpfd_config_load(struct gpfd_config *config, const char *path)
{
	int faults = load_file(config, path ?: GPFD_CONFIG_PATH, path);
	gpf_scoped char *pattern = NULL;
	glob_t found;

	if (asprintf(&pattern, "%s.d/*.conf",
		     path ?: "{/etc,/run,/usr/lib}/gpuprintf/gpuprintfd.conf") < 0)
		return faults + 1;
	if (!glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found)) {
		char **names = found.gl_pathv;

		qsort(names, found.gl_pathc, sizeof(*names), compare_dropins);
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (!i || strcmp(basename(names[i]), basename(names[i - 1])) != 0)
				faults += load_file(config, names[i], true);
		globfree(&found);
	}
	return faults;
}

void gpfd_config_defaults(struct gpfd_config *config)
{
	for (const struct setting *s = settings; s < SETTINGS_END; s++)
		*value_of(config, s) = s->initial;
}

void gpfd_config_print(const struct gpfd_config *config, FILE *out)
{
	char text[GPF_SIZE_ROOM];

	fputs("[Daemon]\n", out);
	for (const struct setting *s = settings; s < SETTINGS_END; s++)
		fprintf(out, "%s=%s\n", s->name, spell(text, s, *value_of(config, s)));
}
