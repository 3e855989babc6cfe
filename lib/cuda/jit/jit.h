/* SPDX-License-Identifier: MIT */
/*
 * Compiling PTX as the driver would, with the driver's own compiler. Of the driver's calls, only
 * its linker returns machine code, and that compiles as -rdc does: with more registers.
 */
#ifndef GPF_CUDA_JIT_JIT_H
#define GPF_CUDA_JIT_JIT_H

#include "base/bytes.h"

/* The CUjit_options of a load. */
struct gpf_jit_options {
	unsigned int count;
	const int *keys;
	void **values;
};

struct gpf_compiled {
	struct gpf_bytes cubin;
	struct gpf_bytes log; /* what the compiler had to say */
};

/* options.c */
/* Adds the compiler's flags for @options to @flags. Returns false if one of them has none. */
bool gpf_jit_flags(struct gpf_bytes *flags, const struct gpf_jit_options *options);
/* Puts @log where @options ask for it. @room is gpf_jit_log_room() from before the load. */
void gpf_jit_report(const struct gpf_jit_options *options, size_t room, struct gpf_span log);
size_t gpf_jit_log_room(const struct gpf_jit_options *options);

/* compile.c. @flags are separated by spaces. Returns NULL, or else why it failed. */
const char *gpf_compile(struct gpf_compiled *compiled, struct gpf_span ptx, unsigned int arch,
			const char *flags);

/* cache.c: the driver keeps what it compiles, so a program expects to wait only once. */
bool gpf_cache_find(struct gpf_span key, struct gpf_compiled *compiled);
void gpf_cache_store(struct gpf_span key, const struct gpf_compiled *compiled);

#endif
