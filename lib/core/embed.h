/* SPDX-License-Identifier: MIT */
/*
 * What the Python package calls, in lib/embed/. A copy of the library of any version may own the process
 * (see core/copies.h), so a member never moves or changes its meaning.
 */
#ifndef GPF_CORE_EMBED_H
#define GPF_CORE_EMBED_H

#include <stdbool.h>
#include <stdint.h>

#include "core/tap.h"

struct gpf_embedding {
	size_t size;
	/* Is GPUPRINTF_CAPTURE or a set-user-ID program keeping capture off? */
	bool (*is_opted_out)(void);
	/*
	 * Captures this process from now on, given the variables of "gpuprintf run". Returns NULL, or
	 * the name of an API that has started already, whose kernels may stay native.
	 */
	const char *(*enable)(void);
	int (*set_tap)(const struct gpf_tap *tap);
	/* Waits up to @ns for the launches that can print to end. Returns whether they have. */
	bool (*await_kernels)(uint64_t ns);
	/* A number that changes with each such launch. */
	uint64_t (*launches)(void);
};

/* NULL if the owner is too old to have one. The library exports this. */
const struct gpf_embedding *gpf_embedding(void);

#endif
