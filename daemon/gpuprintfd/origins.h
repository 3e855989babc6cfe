/* SPDX-License-Identifier: MIT */
/* GPUPRINTF_ORIGINS: where each line of a shared entry came from. */
#ifndef GPFD_ORIGINS_H
#define GPFD_ORIGINS_H

#include "channel.h"

/* The longest row: every word, with its largest value. */
#define GPFD_ORIGINS_ROW 191u

/* These write at @out, and return the end. */
char *gpfd_put_number(char *out, uint64_t number);
char *gpfd_put_triple(char *out, const uint32_t xyz[3]);
char *gpfd_put_origins(char *out, const struct gpfd_line *lines, unsigned int count);

#endif
