/* SPDX-License-Identifier: MIT */
/* How "gpuprintf dump" asks a process to deliver what its flight recorders hold. */
#ifndef GPF_CORE_DUMP_H
#define GPF_CORE_DUMP_H

#include <stdint.h>

/* As with GPF_FILTER_MEMFD, Linux decides who may open it. Only a process with a recorder has one. */
#define GPF_DUMP_MEMFD "gpuprintf-dump"

/* The first two are futexes that both processes use. */
struct gpf_dump_page {
	uint32_t asked; /* the command raises it */
	uint32_t served; /* what asked was when the last finished dump began */
	int32_t error; /* of that dump, for the program's own outputs: 0 or an errno */
	uint32_t journal_lags; /* the daemon did not answer */
};

#endif
