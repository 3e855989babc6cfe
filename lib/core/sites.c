// SPDX-License-Identifier: MIT
/* The call sites of host threads, for print.c: each format is scanned once, and then looked up. */
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/hash.h>
#include <gpuprintf/scan.h>

#include "core/host.h"

#define SITE_BITS 16
#define SITE_PROBES 32

static struct gpf_host_site *sites[1 << SITE_BITS];

/* The conversion is in the text from @start to @end, and ends there. */
static bool needs_libc(const struct gpf_conversion *conv, const char *start, const char *end)
{
	const char *spec = strchr(start, '%');
	bool is_long_double = conv->length == 'L' || conv->length == 'q' ||
			      (conv->length == 'l' && conv->letter && end[-3] == 'l');

	/* These two flags ask for the locale's digits and grouping. */
	if (memchr(spec, '\'', (size_t)(end - spec)) || memchr(spec, 'I', (size_t)(end - spec) - 1))
		return true;
	return conv->position || (conv->letter && strchr("mCS", conv->letter)) ||
	       (conv->length == 'l' && (conv->letter == 'c' || conv->letter == 's')) ||
	       (conv->type == GPF_ARG_F64 && is_long_double);
}

void gpf_read_signature(const char *format, struct gpf_signature *signature)
{
	struct gpf_conversion conv;
	bool stores = false;

	signature->nargs = signature->flags = 0;
	signature->needs_libc = signature->has_floats = signature->has_strings = false;
	for (const char *end; (end = gpf_scan(format, &conv)); format = end) {
		stores |= conv.letter == 'n';
		signature->needs_libc |= needs_libc(&conv, format, end);
		signature->has_floats |= conv.type == GPF_ARG_F64;
		signature->has_strings |= conv.type == GPF_ARG_STR;
		for (unsigned int i = 0;
		     !signature->needs_libc && i < conv.stars + (conv.type != GPF_ARG_OTHER); i++) {
			if (signature->nargs == GPF_MAX_ARGS) {
				signature->flags = GPF_SITE_EXCESS;
				break;
			}
			signature->precisions[signature->nargs] = conv.precision;
			signature->types[signature->nargs++] =
				i < conv.stars ? GPF_ARG_I32 : conv.type;
		}
	}
	/* libc would obey a %n. The formatter marks it, and the arguments that were not read. */
	if (stores)
		signature->needs_libc = signature->has_floats = false;
}

uint32_t gpf_hash_of_file(const struct gpf_site_key *key)
{
	return key->file ? gpf_file_hash(key->file) : 0;
}

__attribute__((noinline)) static struct gpf_host_site *new_site(const struct gpf_site_key *key)
{
	gpf_hold_signals();
	gpf_hide_accesses();
	size_t length = key->format ? strlen(key->format) : 0;
	struct gpf_host_site *site =
		calloc(1, sizeof(*site) + length + strlen(key->file ?: "") + 2);

	if (!site)
		return NULL;
	site->key = *key;
	site->file_hash = gpf_hash_of_file(key);
	site->file = site->text + length + 1;
	stpcpy(site->text + length + 1, key->file ?: "");
	if (key->format)
		gpf_read_signature(memcpy(site->text, key->format, length), &site->signature);
	if (length <= GPF_MAX_TEXT && !strchr(site->text, '%'))
		site->literal_length = length;
	return site;
}

struct gpf_host_site *gpf_find_site(const struct gpf_site_key *key)
{
	uint64_t hash = ((uintptr_t)key->format ^ (uintptr_t)key->file << 7) + key->line;

	hash = hash * 0x9e3779b97f4a7c15ull >> (64 - SITE_BITS);
	for (unsigned int i = 0; i < SITE_PROBES; i++) {
		struct gpf_host_site **slot = &sites[(hash + i) % GPF_ARRAY_SIZE(sites)];
		struct gpf_host_site *site = gpf_acquire(slot);

		if (!site) {
			struct gpf_host_site *made = new_site(key);

			if (!made ||
			    __atomic_compare_exchange_n(slot, &site, made, false, __ATOMIC_ACQ_REL,
							__ATOMIC_ACQUIRE))
				return made;
			free(made);
		}
		if (site->key.format == key->format && site->key.file == key->file &&
		    site->key.line == key->line && site->key.level == key->level &&
		    (!key->format || !strcmp(site->text, key->format)) &&
		    (!key->file || !strcmp(site->file, key->file)))
			return site;
	}
	return NULL;
}
