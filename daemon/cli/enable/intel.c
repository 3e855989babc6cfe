// SPDX-License-Identifier: MIT
/* Level Zero's door for a whole machine: a front for each of Intel's drivers, in the cache. */
#include "cli/enable/front.h"
#include "cli/enable/ledger.h"

/* Returns why it cannot, or NULL. */
static const char *put_in_cache(const struct gpf_front *front, const char *driver, const char *conf)
{
	gpf_scoped char *text = gpf_sprintf(GPF_MADE_BY "%s\n", front->door);
	const char *why;

	free(gpf_want_front(front, driver));
	gpf_want_text(conf, text);
	if (gpf_ledger_failed())
		return "a file could not be made";
	gpf_sweep(front->conf_end);
	if (gpf_cache_has_front(GPF_LOADER_CACHE, front))
		return NULL;
	why = gpf_try_cache(front, driver);
	if (!why)
		gpf_update_cache();
	return why;
}

/* Returns NULL if there is no such driver. */
static char *open_door(const struct gpf_front *front)
{
	gpf_scoped char *driver =
		gpf_cached_library(GPF_LOADER_CACHE, front->soname, GPF_CACHED_NATIVE);
	gpf_scoped char *folder = driver ? gpf_folder_of(driver) : NULL;
	gpf_scoped char *conf = driver ? gpf_name_conf(front, folder) : NULL;
	const char *why = driver ? put_in_cache(front, driver, conf) : NULL;

	if (driver && !why)
		return gpf_sprintf("captured, by %s", conf);
	gpf_unwant_front(front);
	return why ? gpf_sprintf("not captured: %s", why) : NULL;
}

char *gpf_open_intel_door(void)
{
	char *report = NULL;

	for (const struct gpf_front *front = gpf_intel_fronts; front->file; front++) {
		gpf_scoped char *result = open_door(front);

		if (result) {
			gpf_scoped char *before = report;

			report = gpf_sprintf("%s%s%s", before ?: "", before ? ";\n\t" : "", result);
		}
	}
	return report ?: gpf_sprintf("not captured: the loader's cache has no Level Zero driver");
}

void gpf_close_intel_door(void)
{
	for (const struct gpf_front *front = gpf_intel_fronts; front->file; front++)
		gpf_unwant_front(front);
}

char *gpf_explain_intel_door(void)
{
	char *why = NULL;

	for (const struct gpf_front *front = gpf_intel_fronts; front->file && !why; front++)
		why = gpf_explain_front(front);
	return why;
}
