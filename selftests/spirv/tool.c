// SPDX-License-Identifier: MIT
/*
 * Usage: tool MODULE [FOLDER]
 * Lists a module's sites, or says why it is left alone. It writes FOLDER/N.spv for each target.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "spirv/target.h"

static void list_sites(const struct gpf_spv_module *module)
{
	for (uint32_t gate = 0; gate < gpf_spv_gates(module); gate++) {
		struct gpf_site_desc site;

		if (!gpf_spv_site(module, gate, &site))
			continue;
		printf("%s stage %u %s:%u \"%s\"", site.kernel, GPF_SITE_STAGE(site.flags),
		       site.file ?: "", site.line, site.format);
		for (unsigned int i = 0; i < site.nargs; i++)
			printf(" %ux%u", GPF_ARG_KIND(site.types[i]), GPF_ARG_WIDTH(site.types[i]));
		puts(site.flags & GPF_SITE_EXCESS ? " excess" : "");
	}
}

static void write_module(const struct gpf_spv_module *module, const char *folder, unsigned int i)
{
	struct gpf_spv_target target = target_of(i);
	char path[4096];
	size_t size;
	uint32_t *code = gpf_spv_rewrite(module, &target, i, &size);
	FILE *file;

	if (!code)
		errx(1, "it is too large");
	snprintf(path, sizeof(path), "%s/%u.spv", folder, i);
	file = fopen(path, "w");
	if (!file || fwrite(code, 1, size, file) != size || fclose(file))
		err(1, "%s", path);
	free(code);
}

int main(int argc, char **argv)
{
	static uint32_t code[4 << 20];
	struct gpf_spv_target target = target_of(0);
	FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
	struct gpf_spv_module *module = NULL;
	const char *why = "it does not import debug printf";
	size_t size;

	if (!file)
		errx(2, "name a module");
	size = fread(code, 1, sizeof(code), file);
	fclose(file);
	if (gpf_spv_may_print(code, size))
		module = gpf_spv_read(code, size, &target, &why);
	if (!module) {
		printf("left alone: %s\n", why ?: "no entry point prints");
		return 0;
	}
	list_sites(module);
	for (unsigned int i = 0; argc > 2 && i < TARGETS; i++)
		write_module(module, argv[2], i);
	gpf_spv_free(module);
	return 0;
}
