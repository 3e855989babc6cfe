// SPDX-License-Identifier: MIT
/* A plug-in that reaches the fake library in every way there is. */
#include <dlfcn.h>
#include <stddef.h>

#include "hook/fake.h"

static __typeof__(fakeSum_v2) *saved;

static void *look_up(void)
{
	return dlsym(dlopen("libfake.so", RTLD_LAZY), "fakeSum_v2");
}

/* As a runtime does that has started before anything was hooked. */
__attribute__((constructor)) static void start(void)
{
	saved = look_up();
}

int by_import(void)
{
	return FAKE_SUM(fakeSum_v2);
}

int by_saved_pointer(void)
{
	return FAKE_SUM(saved);
}

int by_dlsym(void)
{
	return FAKE_SUM((__typeof__(saved))look_up());
}

/* It was loaded with RTLD_LOCAL, so only a search that starts here finds it. */
int finds_itself_by_default(void)
{
	return dlsym(RTLD_DEFAULT, "by_import") != NULL;
}

int skips_itself_with_next(void)
{
	return !dlsym(RTLD_NEXT, "by_import") && dlsym(RTLD_NEXT, "fakeSumOther");
}
