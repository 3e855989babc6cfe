// SPDX-License-Identifier: MIT
/* Cubins and fat binaries, on the way that capture takes them: choose, survey, rebind and write. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/image/door.h"
#include "cuda/image/fatbin.h"
#include "cuda/image/rebind.h"

#define ALL_CALLS (GPF_CALLS_NATIVE | GPF_CALLS_RING)

#define check(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

static bool same(struct gpf_span a, struct gpf_span b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

/* With another section or the header. A change in place would show in both, so only safety is checked then. */
static bool shares_bytes(const struct gpf_cubin *cubin, unsigned int section)
{
	struct gpf_span own = gpf_section_bytes(cubin, section);

	for (unsigned int i = 1; i < cubin->count; i++) {
		struct gpf_span other = gpf_section_bytes(cubin, i);

		if (i != section && other.size && own.size && other.data < own.data + own.size &&
		    own.data < other.data + other.size)
			return true;
	}
	return own.size && own.data < cubin->image.data + sizeof(cubin->header);
}

static bool is_code(const struct gpf_cubin *cubin, unsigned int section)
{
	return cubin->sections[section].header.sh_type == SHT_PROGBITS &&
	       !strncmp(gpf_section_name(cubin, section), ".text.", 6);
}

static void check_rebound(struct gpf_span before, struct gpf_span after,
			  const struct gpf_survey *survey)
{
	gpf_scoped_cubin old = { 0 };
	gpf_scoped_cubin new = { 0 };

	check(gpf_cubin_open(&old, before));
	for (unsigned int i = 1; i < old.count; i++)
		if (shares_bytes(&old, i))
			return;
	check(gpf_cubin_open(&new, after));
	check(new.arch == old.arch &&new.count >= old.count &&new.image.size == after.size);
	for (unsigned int i = 1; !survey->has_stand_in && i < old.count; i++)
		if (is_code(&old, i))
			check(same(gpf_section_bytes(&old, i), gpf_section_bytes(&new, i)));
	check(!(survey->calls & GPF_CALLS_NATIVE) || gpf_symbol_find(&new, GPF_DOORS_SYMBOL));
}

static void check_packed(struct gpf_span cubin, unsigned int arch)
{
	gpf_scoped_bytes fatbin = { 0 };
	struct gpf_choice choice;

	check(gpf_fatbin_add(&fatbin, cubin, arch));
	choice = gpf_choose_code(gpf_span_of(fatbin), arch, false);
	check(choice.code.size >= cubin.size && !memcmp(choice.code.data, cubin.data, cubin.size));
}

static void capture(struct gpf_span image)
{
	struct gpf_survey survey = { 0 };
	gpf_scoped_bytes written = { 0 };
	gpf_scoped_cubin cubin = { 0 };

	if (!gpf_cubin_open(&cubin, image))
		return;
	check(cubin.image.size <= image.size && gpf_survey_cubin(&survey, &cubin, ALL_CALLS));
	if (survey.calls && !gpf_rebind(&cubin, &survey))
		written = gpf_cubin_write(&cubin);
	if (written.data) {
		check_rebound(image, gpf_span_of(written), &survey);
		check_packed(gpf_span_of(written), cubin.arch);
	}
	gpf_survey_free(&survey);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct gpf_span image = { (const char *)data, size };

	/* A lone cubin has no PTX to force. */
	for (int force_ptx = 0; force_ptx < (gpf_is_cubin(image) ? 1 : 2); force_ptx++) {
		struct gpf_choice choice = gpf_choose_code(image, 90, force_ptx);

		gpf_calls_mentioned(choice.code, ALL_CALLS);
		gpf_calls_mentioned(choice.options, ALL_CALLS);
		if (choice.code.data && !choice.is_ptx)
			capture(choice.code);
		gpf_bytes_free(&choice.unpacked);
	}
	return 0;
}
