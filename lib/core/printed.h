/* SPDX-License-Identifier: MIT */
/* Delivers text that a GPU runtime has formatted itself, for lib/takeover/. */
#ifndef GPF_CORE_PRINTED_H
#define GPF_CORE_PRINTED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <gpuprintf/record.h>

#include "base/text.h"

/* write.c: the caller's, with no system call after the first. */
uint32_t gpf_thread_id(void);

/*
 * One message. If stdout or stderr is an output, it is there on return. @flags may have
 * GPF_SITE_STDERR, and with it GPF_SITE_ASSERT: that always reaches stderr, as it is. Keeps errno.
 * @thread is the one that printed it, which joins the pieces of a line and is not shown. @format is
 * the kernel's, for the filter, or NULL.
 */
void gpf_printed(uint32_t api, uint32_t thread, uint32_t flags, const char *text, size_t length,
		 const struct gpf_text *format);
/* Waits until the files have every message so far, but for unfinished lines while kernels are @running. */
void gpf_printed_drain(uint32_t api, bool running);
/* Waits until they have every whole line. A few loads, if they do. */
void gpf_printed_catch_up(void);

#endif
