/* SPDX-License-Identifier: MIT */
/*
 * The GPUPRINTF_* environment, read once, for the library and for the command that checks it.
 * A bad value is reported and its default used.
 */
#ifndef GPF_CORE_SETTINGS_H
#define GPF_CORE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/filter.h"
#include "reader/output.h"

/* In the order in which they are tried. */
enum gpf_mode {
	GPF_IN_MODULE,
	GPF_IN_SOCKET,
	GPF_IN_PRIVATE,
};

struct gpf_file {
	bool json;
	const char *name; /* as the user gave it, with any %p, %r and %h */
	const char *folder; /* where a relative name was first opened, for forked children */
};

struct gpf_settings {
	uint32_t local; /* GPF_LOCAL_* */
	bool journal;
	bool journal_named; /* asked for, and not just the default */
	bool drop;
	bool overwrite;
	bool capture_named; /* asked for, as by "gpuprintf run" */
	bool timed; /* a local output shows the time of each line */
	uint32_t slots; /* 0 for each kind of ring's default */
	enum gpf_mode first_mode;
	const char *socket;
	unsigned int nfiles;
	struct gpf_file files[GPF_MAX_FILES];
	dev_t journal_device; /* of the stream that systemd connects to the journal */
	ino_t journal_inode;
	int rank;
	char job[64];
	char filter[GPF_FILTER_MAX_TEXT + 1];
};

const struct gpf_settings *gpf_settings(void);
/* A door has let us into the program: see base/door.h. */
void gpf_note_capture(void);
/* The program itself has asked to be captured. */
void gpf_note_invitation(void);
/* Are we here only because of "gpuprintf enable" or "gpuprintf env"? */
bool gpf_is_uninvited(void);
/* Opens the file @index. Returns its descriptor, or a negative errno for the next call. */
int gpf_settings_open_file(unsigned int index);
void gpf_settings_cannot_open(unsigned int index, int error);
/* For a command that refuses bad values: reports them, naming no default. Call it first. */
bool gpf_settings_valid(void);

#endif
