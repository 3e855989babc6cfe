// SPDX-License-Identifier: MIT
/* A SPIR-V module, as the Vulkan layer reads and rewrites it. */
#include <stdlib.h>
#include <string.h>

#include "spirv/target.h"

static void check_sites(const struct gpf_spv_module *module)
{
	for (uint32_t gate = 0; gate < gpf_spv_gates(module); gate++) {
		struct gpf_site_desc site;

		if (gpf_spv_site(module, gate, &site) &&
		    (strlen(site.format) != site.format_length || site.nargs > GPF_MAX_ARGS ||
		     !GPF_SITE_STAGE(site.flags) || (site.file && !*site.file)))
			abort();
	}
}

/* The result must be whole instructions, and no longer import debug printf. */
static void check_code(const uint32_t *code, size_t size)
{
	size_t at = 5;

	while (at < size / 4 && code[at] >> 16)
		at += code[at] >> 16;
	if (4 * at != size || gpf_spv_may_print(code, size))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint32_t *code = memcpy(malloc(size), data, size), *rewritten;
	/* The third word names the compiler, and may be anything. */
	struct gpf_spv_target target = target_of(size >= 12 ? code[2] % TARGETS : 0);
	struct gpf_spv_module *module = NULL;
	const char *why;

	if (gpf_spv_may_print(code, size))
		module = gpf_spv_read(code, size, &target, &why);
	if (module) {
		check_sites(module);
		rewritten = gpf_spv_rewrite(module, &target, 0, &size);
		if (rewritten)
			check_code(rewritten, size);
		free(rewritten);
	}
	gpf_spv_free(module);
	free(code);
	return 0;
}
