/* SPDX-License-Identifier: MIT */
/* The functions of libsystemd that the command calls. systemd.c loads the library on demand. */
#ifndef GPF_CLI_SYSTEMD_H
#define GPF_CLI_SYSTEMD_H

#include <stdbool.h>

#define GPF_LIBSYSTEMD "libsystemd.so.0"

/* As base/lazy.h describes. */
/* clang-format off */
#define GPF_SYSTEMD_CALLS(X) \
	X(int, sd_id128_get_boot, -ELIBACC, (sd_id128_t *id), (id)) \
	X(char *, sd_id128_to_string, NULL, (sd_id128_t id, char text[static SD_ID128_STRING_MAX]), (id, text)) \
	X(int, sd_journal_add_conjunction, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_add_disjunction, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_add_match, -ELIBACC, (sd_journal *j, const void *data, size_t size), (j, data, size)) \
	X(int, sd_journal_enumerate_available_data, -ELIBACC, (sd_journal *j, const void **data, size_t *size), (j, data, size)) \
	X(int, sd_journal_get_cursor, -ELIBACC, (sd_journal *j, char **cursor), (j, cursor)) \
	X(int, sd_journal_get_fd, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_get_realtime_usec, -ELIBACC, (sd_journal *j, uint64_t *usec), (j, usec)) \
	X(int, sd_journal_get_usage, -ELIBACC, (sd_journal *j, uint64_t *bytes), (j, bytes)) \
	X(int, sd_journal_next, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_open, -ELIBACC, (sd_journal **j, int flags), (j, flags)) \
	X(int, sd_journal_open_directory, -ELIBACC, (sd_journal **j, const char *path, int flags), (j, path, flags)) \
	X(int, sd_journal_previous_skip, -ELIBACC, (sd_journal *j, uint64_t count), (j, count)) \
	X(int, sd_journal_process, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_reliable_fd, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_seek_cursor, -ELIBACC, (sd_journal *j, const char *cursor), (j, cursor)) \
	X(int, sd_journal_seek_head, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_seek_realtime_usec, -ELIBACC, (sd_journal *j, uint64_t usec), (j, usec)) \
	X(int, sd_journal_seek_tail, -ELIBACC, (sd_journal *j), (j)) \
	X(int, sd_journal_set_data_threshold, -ELIBACC, (sd_journal *j, size_t size), (j, size))
/* clang-format on */

/* Without it, the first of those calls says so on stderr, and they all fail. */
bool gpf_has_libsystemd(void);

#endif
