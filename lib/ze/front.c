// SPDX-License-Identifier: MIT
/*
 * Level Zero's door: a library with the name of Intel's driver. It exports nothing and needs the
 * driver under another name, so the loader finds the driver's own functions and calls them directly.
 *
 * The loader's own hooks would show. A second driver makes it wrap every handle, and
 * ZE_ENABLE_ALT_DRIVERS also hides the usual ones. Its layers have fixed names and jobs.
 */
#include "base/door.h"
#include "base/library.h"
#include "takeover/start.h"

/* The driver's constructors have run by now. */
__attribute__((constructor)) static void enter(void)
{
	gpf_keep_errno();
	__typeof__(&gpf_takeover_start) start;
	void *library;
	Dl_info self;

	if (!gpf_may_capture() || !dladdr((void *)enter, &self))
		return;
	library = gpf_open_library(self.dli_fname);
	start = library ? dlsym(library, "gpf_takeover_start") : NULL;
	if (start)
		start();
	else if (library)
		gpf_warn(
			"the program's libgpuprintf is older than %s, so Level Zero's printf stays "
			"native. Upgrade it",
			self.dli_fname);
	dlerror();
}
