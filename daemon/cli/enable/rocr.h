/* SPDX-License-Identifier: MIT */
/* What rocr.c adds to the machine's variables, and files.c must know again. */
#ifndef GPF_CLI_ENABLE_ROCR_H
#define GPF_CLI_ENABLE_ROCR_H

#include "cli/enable/enable.h"
#include "cli/run/run.h"

/* A link that "disable" removes, so that sessions which keep the variable run natively. */
#define GPF_ENABLED_TOOL GPF_ENABLED "/" GPF_ROCR_PLUGIN
#define GPF_TOOLS_SETTING GPF_ROCR_TOOLS "=" GPF_ENABLED_TOOL
#define GPF_QUIET_SETTING GPF_ROCR_REPORT "=0"

/*
 * PAM reads it for logins, ssh, sudo and cron, and systemd for users' units. Scripts take it as a
 * list of words, so our two lines have no comment. One that has been changed is no longer ours.
 */
#define GPF_PAM_FILE "/etc/environment"

#endif
