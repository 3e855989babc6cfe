// SPDX-License-Identifier: MIT
/*
 * ROCr's door for a whole machine. ROCr reads no file of tools, and HIP finds it through a path of
 * its own, as do Python's wheels. So this door is a variable, set where processes get their first.
 */
#include "cli/enable/rocr.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "cli/enable/ledger.h"

/* PAM's file may be read after the other two, and would then replace their list. */
#define SESSION_FILES "{" GPF_PAM_FILE ",/etc/security/pam_env.conf,/etc/environment.d/*.conf}"
#define MANAGER_FILE "/etc/systemd/system.conf"

static bool sets_tools(const char *path)
{
	char text[64 << 10], *rest = text, *line;

	gpf_read_text(AT_FDCWD, path, text, sizeof(text));
	while ((line = strsep(&rest, "\n"))) {
		line = gpf_trim(line);
		if (*line != '#' && strstr(line, GPF_ROCR_TOOLS) &&
		    strcmp(line, GPF_TOOLS_SETTING) != 0)
			return true;
	}
	return false;
}

/* The first of @files that has the administrator's own list of tools, or NULL. */
static char *find_own_list(const char *files)
{
	char *path = NULL;
	glob_t found;

	glob(files, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; !path && i < found.gl_pathc; i++)
		if (sets_tools(found.gl_pathv[i]))
			path = gpf_sprintf("%s", found.gl_pathv[i]);
	globfree(&found);
	return path;
}

/* Ours come first in both places, so that what an administrator adds later wins too. */
char *gpf_open_rocr_door(void)
{
	gpf_scoped char *tool = gpf_sprintf("%s/" GPF_ROCR_PLUGIN, gpf_private_dir());
	gpf_scoped char *sessions = find_own_list(SESSION_FILES);
	gpf_scoped char *units = find_own_list(MANAGER_FILE);

	gpf_want_link(GPF_ENABLED_TOOL, tool);
	if (!sessions)
		gpf_want_line(GPF_PAM_FILE, GPF_TOOLS_SETTING "\n" GPF_QUIET_SETTING, true);
	if (!units && !access("/etc/systemd", F_OK))
		gpf_want_text(MANAGER_FILE ".d/00-gpuprintf-rocr.conf", GPF_MADE_BY
			      "[Manager]\n"
			      "DefaultEnvironment=" GPF_TOOLS_SETTING " " GPF_QUIET_SETTING "\n");
	if (sessions || units)
		return gpf_sprintf("captured, with OpenMP, only where " GPF_ROCR_TOOLS " has\n"
				   "\t" GPF_ENABLED_TOOL "; %s has its own list",
				   sessions ?: units);
	return gpf_sprintf("captured, with OpenMP, by " GPF_ROCR_TOOLS
			   ": in new logins, ssh commands, cron jobs\n"
			   "        and units. Not in sessions that are open, or with a cleared "
			   "environment");
}

char *gpf_explain_rocr_door(void)
{
	gpf_scoped char *theirs = find_own_list(SESSION_FILES);
	const char *tools = getenv(GPF_ROCR_TOOLS) ?: "";

	if (access(GPF_ENABLED_TOOL, R_OK))
		return NULL;
	if (!*tools)
		return gpf_sprintf("this session lacks " GPF_ROCR_TOOLS ", which %s%s",
				   theirs ? "is left to " : "a new login gets", theirs ?: "");
	if (!strstr(tools, GPF_ROCR_PLUGIN))
		return gpf_sprintf(GPF_ROCR_TOOLS " names other tools only");
	return gpf_sprintf("this ROCr does not take gpuprintf from " GPF_ROCR_TOOLS);
}
