/* SPDX-License-Identifier: MIT */
/* The line that the daemon's tests print: a tag, a number, and a word that depends on it. */
#ifndef SELFTESTS_DAEMON_LINE_H
#define SELFTESTS_DAEMON_LINE_H

#define LINE_AFTER_TAG " %u checks as %08x\n"
#define LINE_CHECK(number) ((unsigned int)(number)*2654435761u)

#endif
