// SPDX-License-Identifier: MIT
/* Vulkan's door for a whole machine or for a user: a manifest where the loader looks by itself. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "cli/enable/enable.h"
#include "cli/enable/ledger.h"
#include "cli/run/run.h"

/* How the installed manifest leads to the private folder. */
#define WAY_UP "\"../../../"
#define LINK "gpuprintf"

/*
 * The loader takes a relative path from where it found the manifest, so a link to the installed
 * one would not do. Nor would a copy with the whole path, as old loaders do not undo JSON's
 * escapes. So the copy names a link beside it.
 */
static void want_manifest(const char *config)
{
	gpf_scoped char *installed = gpf_sprintf("%s/" GPF_VULKAN_INSTALLED, gpf_private_dir());
	gpf_scoped char *link = gpf_sprintf("%s/" GPF_VULKAN_LAYERS "/" LINK, config);
	gpf_scoped char *path = gpf_sprintf("%s/" GPF_VULKAN_MANIFEST, config), *copy = NULL;
	char text[16 << 10], *way;

	gpf_read_text(AT_FDCWD, installed, text, sizeof(text));
	way = strstr(text, WAY_UP);
	if (!way) {
		gpf_warn("%s is missing or damaged; install gpuprintf again", installed);
		gpf_ledger_fail(NULL);
		return;
	}
	copy = gpf_sprintf("%.*s\"./" LINK "/%s", (int)(way - text), text, way + strlen(WAY_UP));
	gpf_want_link(link, gpf_private_dir());
	gpf_want_text(path, copy);
}

char *gpf_open_vulkan_door(void)
{
	want_manifest("/etc");
	return gpf_sprintf("captured, by /etc/" GPF_VULKAN_MANIFEST);
}

/* The loader reads only one of the two, and a cron job lacks the variable. */
void gpf_open_vulkan_user_door(void)
{
	gpf_scoped char *usual = gpf_sprintf("%s/.config", getenv("HOME"));
	const char *chosen = getenv("XDG_CONFIG_HOME") ?: "";
	gpf_scoped char *real_usual = realpath(usual, NULL), *real_chosen = realpath(chosen, NULL);

	want_manifest(usual);
	if (*chosen == '/' && !strchr(chosen, '\n') &&
	    strcmp(real_chosen ?: chosen, real_usual ?: usual) != 0)
		want_manifest(chosen);
}

char *gpf_explain_vulkan_door(void)
{
	if (getenv(GPF_VULKAN_ONLY_PATH))
		return gpf_sprintf(GPF_VULKAN_ONLY_PATH " hides the loader's usual folders");
	if (access("/etc/" GPF_VULKAN_MANIFEST, R_OK))
		return NULL;
	return gpf_sprintf("this libvulkan.so.1 does not take gpuprintf from /etc/vulkan");
}
