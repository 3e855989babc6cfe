// SPDX-License-Identifier: MIT
/*
 * Runs one step of lib/cuda/image on files:
 *   tool rebind IN OUT          prints the kernels that can print, or why it refuses
 *   tool link IN OUT ADDRESS    prints the writer's entry and stack
 *   tool choose IN OUT ARCH [forced|wrapped]    prints the kind of code, and its options
 *   tool pack OUT [ARCH IN]...
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/image/fatbin.h"
#include "cuda/image/link.h"
#include "cuda/image/rebind.h"

static struct gpf_bytes load(const char *path)
{
	struct gpf_bytes bytes = gpf_bytes_from_file(open(path, O_RDONLY));

	if (!bytes.data)
		err(2, "%s", path);
	return bytes;
}

static void save(const char *path, struct gpf_span bytes)
{
	FILE *file = fopen(path, "w");

	if (!file || !bytes.data || !fwrite(bytes.data, bytes.size, 1, file) || fclose(file))
		err(2, "%s", path);
}

static int refuse(const char *why)
{
	puts(why);
	return 1;
}

static int rebind(struct gpf_cubin *cubin, const char *out)
{
	struct gpf_survey survey = { 0 };
	gpf_scoped_bytes image = { 0 };
	const char *why;

	if (!gpf_survey_cubin(&survey, cubin, GPF_CALLS_NATIVE | GPF_CALLS_RING))
		err(2, "survey");
	why = survey.calls ? gpf_rebind(cubin, &survey) : "silent";
	for (unsigned int i = 0; !why && i < survey.count; i++) {
		unsigned int calls = survey.kernels[i].calls;

		printf("%s%s%s%s\n", survey.kernels[i].name,
		       calls & GPF_CALLS_PRINTF ? " printf" : "",
		       calls & GPF_CALLS_ASSERT ? " assert" : "",
		       calls & GPF_CALLS_RING ? " ring" : "");
	}
	gpf_survey_free(&survey);
	if (why)
		return refuse(why);
	image = gpf_cubin_write(cubin);
	save(out, gpf_span_of(image));
	return 0;
}

static int link_writer(const struct gpf_cubin *cubin, const char *out, uint64_t address)
{
	struct gpf_linked linked;

	if (!gpf_link_writer(&linked, cubin, address))
		return refuse("refused");
	printf("%ju %u\n", (uintmax_t)linked.entries[GPF_ENTRY_ANY], linked.stack);
	save(out, gpf_span_of(linked.code));
	gpf_bytes_free(&linked.code);
	return 0;
}

static int choose(struct gpf_span image, const char *out, unsigned int arch, const char *how)
{
	const uint64_t wrapper[] = { 1ull << 32 | 0x466243b1, (uintptr_t)image.data, 0 };
	struct gpf_choice choice;

	if (!strcmp(how, "wrapped"))
		image = (struct gpf_span){ (const char *)wrapper, GPF_UNKNOWN_SIZE };
	choice = gpf_choose_code(image, arch, !strcmp(how, "forced"));
	if (!choice.code.data)
		return refuse("none");
	puts(choice.is_ptx ? "ptx" : "cubin");
	if (choice.options.size)
		printf("%.*s\n", (int)choice.options.size, choice.options.data);
	save(out, choice.code);
	gpf_bytes_free(&choice.unpacked);
	return 0;
}

static int pack(const char *out, char **parts)
{
	gpf_scoped_bytes fatbin = { 0 };

	for (; parts[0] && parts[1]; parts += 2) {
		gpf_scoped_bytes cubin = load(parts[1]);

		if (!gpf_fatbin_add(&fatbin, gpf_span_of(cubin), strtoul(parts[0], NULL, 10)))
			err(2, "pack");
	}
	save(out, gpf_span_of(fatbin));
	return 0;
}

int main(int argc, char **argv)
{
	gpf_scoped_bytes file = { 0 };
	gpf_scoped_cubin cubin = { 0 };

	if (argc < 4)
		errx(2, "too few arguments");
	if (!strcmp(argv[1], "pack"))
		return pack(argv[2], argv + 3);
	file = load(argv[2]);
	if (!strcmp(argv[1], "choose") && argc > 4)
		return choose(gpf_span_of(file), argv[3], strtoul(argv[4], NULL, 10),
			      argv[5] ?: "");
	if (!gpf_cubin_open(&cubin, gpf_span_of(file)))
		return refuse("not a cubin");
	if (!strcmp(argv[1], "link") && argc > 4)
		return link_writer(&cubin, argv[3], strtoull(argv[4], NULL, 0));
	return rebind(&cubin, argv[3]);
}
