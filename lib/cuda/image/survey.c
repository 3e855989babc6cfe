// SPDX-License-Identifier: MIT
/*
 * Finds the kernels of a cubin that can print, for capture.c.
 *
 * Ordinarily all that a kernel calls is compiled into its own section. With -rdc or -G,
 * functions have sections of their own, and what one of those calls counts for every kernel.
 */
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/kernels.h>

#include "cuda/image/survey.h"

const char *const gpf_call_symbols[GPF_CALL_KINDS] = { "vprintf", "__assertfail",
						       GPF_STATE_SYMBOL };

/* Among a section's calls: it holds a kernel. */
#define IS_KERNEL (1u << 7)

struct search {
	const struct gpf_cubin *cubin;
	unsigned int symbols[GPF_CALL_KINDS]; /* 0 for one that is absent, or not wanted */
	uint8_t *calls; /* by section */
	bool launches; /* kernels may launch others */
	bool other_version;
	bool typed;
};

static unsigned int find_symbols(struct search *search, unsigned int wanted)
{
	unsigned int found = 0;

	for (unsigned int i = 1, count = gpf_symbol_count(search->cubin); i < count; i++) {
		Elf64_Sym symbol = gpf_symbol_at(search->cubin, i);
		const char *name = gpf_symbol_name(search->cubin, &symbol);

		if (gpf_is_kernel(&symbol) && symbol.st_shndx < search->cubin->count) {
			search->calls[symbol.st_shndx] = IS_KERNEL;
			continue;
		}
		search->launches |= strstr(name, "LaunchDevice") != NULL;
		search->other_version |=
			!strncmp(name, GPF_STATE_PREFIX, strlen(GPF_STATE_PREFIX)) &&
			strcmp(name, GPF_STATE_SYMBOL) != 0;
		search->typed |= symbol.st_shndx && !strcmp(name, GPF_TYPED_SYMBOL);
		/* A module may define a vprintf of its own. */
		for (unsigned int kind = 0; kind < GPF_CALL_KINDS; kind++) {
			if (wanted >> kind & 1 && !strcmp(name, gpf_call_symbols[kind]) &&
			    !symbol.st_shndx == !!(GPF_CALLS_NATIVE >> kind & 1)) {
				search->symbols[kind] = i;
				found |= 1u << kind;
			}
		}
	}
	return found;
}

/* The code that the section @about describes refers to @symbol. */
static void note(struct search *search, unsigned int about, uint32_t symbol)
{
	const struct gpf_cubin *cubin = search->cubin;
	unsigned int code = cubin->sections[about].header.sh_info;

	for (unsigned int kind = 0; kind < GPF_CALL_KINDS; kind++)
		if (symbol && symbol == search->symbols[kind] && code < cubin->count &&
		    cubin->sections[code].header.sh_flags & SHF_EXECINSTR)
			search->calls[code] |= 1u << kind;
}

static void find_callers(struct search *search)
{
	for (unsigned int i = 1; i < search->cubin->count; i++) {
		struct gpf_span externs;
		Elf64_Rela relocation;
		uint32_t symbol;
		size_t at = 0;

		while (gpf_attribute_next(search->cubin, i, &at, EIATTR_EXTERNS, &externs))
			for (size_t n = 0; gpf_span_read(externs, 4 * n, &symbol, 4); n++)
				note(search, i, symbol);
		for (size_t n = 0; gpf_relocation_at(search->cubin, i, n, &relocation); n++)
			note(search, i, ELF64_R_SYM(relocation.r_info));
	}
}

/* Those of the module's calls that any kernel may make. */
static unsigned int common_calls(const struct search *search, unsigned int module)
{
	unsigned int common = module & GPF_CALLS_RING, placed = 0;

	for (unsigned int i = 1; i < search->cubin->count; i++) {
		placed |= search->calls[i];
		if (!(search->calls[i] & IS_KERNEL))
			common |= search->calls[i];
	}
	return search->launches ? module : common | (module & ~placed);
}

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct gpf_printer *)a)->name, ((const struct gpf_printer *)b)->name);
}

static bool list_kernels(struct gpf_survey *survey, const struct search *search,
			 unsigned int common)
{
	unsigned int count = gpf_symbol_count(search->cubin), listed = survey->count;
	struct gpf_printer *kernels =
		reallocarray(survey->kernels, (size_t)listed + count, sizeof(*kernels));
	bool ok = kernels;

	survey->kernels = kernels ?: survey->kernels;
	for (unsigned int i = 1; ok && i < count; i++) {
		Elf64_Sym symbol = gpf_symbol_at(search->cubin, i);
		const char *name = gpf_symbol_name(search->cubin, &symbol);
		unsigned int calls, number;

		if (!gpf_is_kernel(&symbol) || symbol.st_shndx >= search->cubin->count)
			continue;
		calls = common | (search->calls[symbol.st_shndx] & ~IS_KERNEL);
		/* It may be listed for another architecture. */
		number = gpf_survey_number(survey, name);
		if (number) {
			kernels[number - 1].calls |= calls;
		} else if (calls) {
			kernels[listed] = (struct gpf_printer){ strdup(name), calls };
			ok = kernels[listed].name;
			listed += ok;
		}
	}
	survey->count = listed;
	if (listed)
		qsort(survey->kernels, listed, sizeof(*kernels), compare);
	return ok;
}

bool gpf_survey_cubin(struct gpf_survey *survey, const struct gpf_cubin *cubin, unsigned int wanted)
{
	struct search search = { .cubin = cubin, .calls = calloc(cubin->count, 1) };
	unsigned int module = search.calls ? find_symbols(&search, wanted) : 0;
	bool ok = search.calls;

	if (search.typed && !(wanted & GPF_CALLS_PRINTF))
		module = find_symbols(&search, wanted | GPF_CALLS_PRINTF);
	survey->typed |= search.typed;
	survey->other_version |= search.other_version;
	if (module) {
		find_callers(&search);
		survey->calls |= module;
		survey->has_stand_in |=
			module & GPF_CALLS_RING && gpf_symbol_find(cubin, GPF_KERNELS_SYMBOL);
		ok = list_kernels(survey, &search, common_calls(&search, module));
	}
	free(search.calls);
	return ok;
}

bool gpf_mentions_typed(struct gpf_span code)
{
	return code.data &&
	       memmem(code.data, code.size, GPF_TYPED_SYMBOL, strlen(GPF_TYPED_SYMBOL));
}

unsigned int gpf_calls_mentioned(struct gpf_span code, unsigned int wanted)
{
	unsigned int found = 0;

	if (!(wanted & GPF_CALLS_PRINTF) && gpf_mentions_typed(code))
		wanted |= GPF_CALLS_PRINTF;
	for (unsigned int kind = 0; code.data && kind < GPF_CALL_KINDS; kind++)
		if (wanted >> kind & 1 && memmem(code.data, code.size, gpf_call_symbols[kind],
						 strlen(gpf_call_symbols[kind])))
			found |= 1u << kind;
	return found;
}

bool gpf_mentions_other_version(struct gpf_span code)
{
	return code.data &&
	       memmem(code.data, code.size, GPF_STATE_PREFIX, strlen(GPF_STATE_PREFIX)) &&
	       !gpf_calls_mentioned(code, GPF_CALLS_RING);
}

unsigned int gpf_survey_number(const struct gpf_survey *survey, const char *name)
{
	const struct gpf_printer key = { (char *)name, 0 }, *found = NULL;

	if (survey->count)
		found = bsearch(&key, survey->kernels, survey->count, sizeof(key), compare);
	return found ? (unsigned int)(found - survey->kernels) + 1 : 0;
}

void gpf_survey_free(struct gpf_survey *survey)
{
	for (unsigned int i = 0; i < survey->count; i++)
		free(survey->kernels[i].name);
	free(survey->kernels);
	*survey = (struct gpf_survey){ 0 };
}
