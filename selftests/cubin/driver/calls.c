// SPDX-License-Identifier: MIT
/* Names the calls that one thread makes. The driver is built with -finstrument-functions. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "cubin/driver/driver.h"

static __thread bool listing;

/* Not NVIDIA's. */
void driver_list_calls(bool list)
{
	listing = list;
}

__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *function, void *caller)
{
	Dl_info info;

	if (listing && dladdr(function, &info) && info.dli_saddr == function &&
	    !strncmp(info.dli_sname, "cu", 2) && strcmp(info.dli_sname, "current") != 0)
		printf("call %s\n", info.dli_sname);
}
