/* SPDX-License-Identifier: MIT */
/* Which kernels of a module can print. */
#ifndef GPF_CUDA_IMAGE_SURVEY_H
#define GPF_CUDA_IMAGE_SURVEY_H

#include <gpuprintf/state.h>
#include <gpuprintf/typed.h>

#include "cuda/image/cubin.h"

/* Ways to print. Each has a symbol, in this order, in gpf_call_symbols. */
#define GPF_CALLS_PRINTF (1u << 0)
#define GPF_CALLS_ASSERT (1u << 1)
#define GPF_CALLS_RING (1u << 2) /* it has a writer compiled in */
#define GPF_CALLS_NATIVE (GPF_CALLS_PRINTF | GPF_CALLS_ASSERT)
#define GPF_CALL_KINDS 3

extern const char *const gpf_call_symbols[GPF_CALL_KINDS];

struct gpf_printer {
	char *name; /* mangled */
	unsigned int calls;
};

struct gpf_survey {
	unsigned int calls; /* of the whole module */
	bool has_stand_in; /* the module has GPF_KERNELS_SYMBOL */
	bool typed; /* and GPF_TYPED_SYMBOL */
	bool other_version; /* it has the variable of another GPF_STATE_VERSION */
	bool vague; /* its kernels could not be told apart, so any may print */
	unsigned int count;
	struct gpf_printer *kernels; /* by name. A kernel's number is 1 + its index. */
};

/*
 * Adds the kernels of @cubin that make any of the @wanted calls. Returns false without memory.
 * Here and below, printf is always wanted in code that makes typed calls.
 */
bool gpf_survey_cubin(struct gpf_survey *survey, const struct gpf_cubin *cubin,
		      unsigned int wanted);
/* Those of the @wanted calls whose names appear in @code, of any kind. */
unsigned int gpf_calls_mentioned(struct gpf_span code, unsigned int wanted);
bool gpf_mentions_typed(struct gpf_span code);
/* Does @code, of any kind, name the variable of another GPF_STATE_VERSION? */
bool gpf_mentions_other_version(struct gpf_span code);
/* Returns 0 for a kernel that is not listed. */
unsigned int gpf_survey_number(const struct gpf_survey *survey, const char *name);
void gpf_survey_free(struct gpf_survey *survey);

static inline bool gpf_is_kernel(const Elf64_Sym *symbol)
{
	return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_other & STO_CUDA_ENTRY;
}

#endif
