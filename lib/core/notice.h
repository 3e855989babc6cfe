/* SPDX-License-Identifier: MIT */
/* Tells journald itself of a loss that gpuprintfd cannot report. For the library and the guardian. */
#ifndef GPF_CORE_NOTICE_H
#define GPF_CORE_NOTICE_H

#include <stdbool.h>

/* The message is about gpf_client. Never blocks. Returns whether journald's socket took it. */
bool gpf_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
