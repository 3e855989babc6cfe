// SPDX-License-Identifier: MIT
/*
 * Level Zero's door: a library with the name of Intel's driver. It exports nothing and needs the
 * driver under another name, so the loader finds the driver's own functions and calls them directly.
 *
 * The loader's own hooks would show. A second driver makes it wrap every handle, and
 * ZE_ENABLE_ALT_DRIVERS also hides the usual ones. Its layers have fixed names and jobs.
 */
#include "base/library.h"
#include "takeover/start.h"

/* The driver's constructors have run by now. */
__attribute__((constructor)) static void enter(void)
{
	gpf_keep_errno();
	__typeof__(&gpf_takeover_start) start =
		gpf_door_entry((void *)enter, "gpf_takeover_start", "Level Zero's");

	if (start)
		start();
}
