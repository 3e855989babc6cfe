// SPDX-License-Identifier: MIT
/*
 * ROCr's door for a whole machine. ROCr reads no file of tools, and HIP finds it through a path of
 * its own, as do Python's wheels. So this door is a variable, set where processes get their first.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/enable/enable.h"
#include "cli/enable/ledger.h"
#include "cli/run/run.h"

/* A link that "disable" removes, so that sessions which keep the variable run natively. */
#define TOOL GPF_ENABLED "/" GPF_ROCR_PLUGIN
#define TOOLS_SETTING GPF_ROCR_TOOLS "=" TOOL
#define QUIET_SETTING GPF_ROCR_REPORT "=0"

/* PAM reads it for logins, ssh, sudo and cron, and systemd for users' units. */
#define PAM_FILE "/etc/environment"
#define MANAGER_FILE "/etc/systemd/system.conf"

static bool mentions_tools(const char *path)
{
	struct gpf_span file = gpf_map_file(path);
	bool found = memmem(file.data, file.size, GPF_ROCR_TOOLS "=", strlen(GPF_ROCR_TOOLS "="));

	gpf_unmap_file(file);
	return found;
}

/* Ours come first in both places, so that an administrator's own list of tools wins. */
char *gpf_open_rocr_door(void)
{
	gpf_scoped char *tool = gpf_sprintf("%s/" GPF_ROCR_PLUGIN, gpf_private_dir());

	gpf_want_link(TOOL, tool);
	gpf_want_line(PAM_FILE, TOOLS_SETTING "\n" QUIET_SETTING, GPF_AS_SETTINGS);
	if (!access("/etc/systemd", F_OK) && !mentions_tools(MANAGER_FILE))
		gpf_want_text(MANAGER_FILE ".d/00-gpuprintf-rocr.conf", GPF_MADE_BY
			      "[Manager]\n"
			      "DefaultEnvironment=" TOOLS_SETTING " " QUIET_SETTING "\n");
	return gpf_sprintf("captured, with OpenMP, by " GPF_ROCR_TOOLS
			   ": in new logins, ssh commands, cron jobs\n"
			   "        and units. Not in sessions that are open, or with a cleared "
			   "environment");
}

char *gpf_explain_rocr_door(void)
{
	const char *tools = getenv(GPF_ROCR_TOOLS) ?: "";

	if (access(TOOL, R_OK))
		return NULL;
	if (!*tools)
		return gpf_sprintf("this session lacks " GPF_ROCR_TOOLS ", which a new login gets");
	if (!strstr(tools, GPF_ROCR_PLUGIN))
		return gpf_sprintf(GPF_ROCR_TOOLS " names other tools only");
	return gpf_sprintf("this ROCr does not take gpuprintf from " GPF_ROCR_TOOLS);
}
