// SPDX-License-Identifier: MIT
/* Loads libsystemd only when the journal is read, since many containers do not have it. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <systemd/sd-journal.h>

#include "base/lazy.h"
#include "cli/systemd.h"

static void *library;

bool gpf_has_libsystemd(void)
{
	library = library ?: dlopen(GPF_LIBSYSTEMD, RTLD_LAZY);
	return library;
}

static void *find(const char *name)
{
	void *function;

	if (!gpf_has_libsystemd()) {
		gpf_warn_once("the journal is read through systemd's library: %s", dlerror());
		return NULL;
	}
	function = dlsym(library, name);
	/* Before systemd 246, a field that cannot be read hides the rest of its entry. */
	if (!function && !strcmp(name, "sd_journal_enumerate_available_data"))
		return dlsym(library, "sd_journal_enumerate_data");
	return function;
}

GPF_SYSTEMD_CALLS(GPF_LAZY_DECLARE)
GPF_SYSTEMD_CALLS(GPF_LAZY_DEFINE)

void sd_journal_close(sd_journal *j)
{
	__typeof__(&sd_journal_close) real = j ? find("sd_journal_close") : NULL;

	if (real)
		real(j);
}
