/* SPDX-License-Identifier: MIT */
/* The checksum of a struct gpf_seal, for readers and for the host's own writer. */
#ifndef GPF_BASE_SEAL_H
#define GPF_BASE_SEAL_H

#include <stdint.h>

/* Of the @size bytes at @from, which are @at bytes into their record. Both are multiples of 4. */
uint32_t gpf_seal_sum(const void *from, uint32_t at, uint32_t size);

#endif
