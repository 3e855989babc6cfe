/* SPDX-License-Identifier: MIT */
/* What the files of "gpuprintf enable", "disable" and "env" share. */
#ifndef GPF_CLI_ENABLE_ENABLE_H
#define GPF_CLI_ENABLE_ENABLE_H

#include <stdbool.h>

/*
 * Programs load code from here. Mount options, sandboxes and security modules all allow that
 * under /usr/lib, and often not under /var. The packages' scripts know this name too.
 */
#define GPF_ENABLED "/usr/lib/gpuprintf-enabled"
/* Within that folder, and within an installation. */
#define GPF_ENABLED_COMMAND "bin/gpuprintf"
#define GPF_MANIFEST GPF_ENABLED "/manifest"
#define GPF_CUDA_DOOR GPF_ENABLED "/cuda"
/* Links to the real driver, under its own names. */
#define GPF_DRIVER_LINKS GPF_CUDA_DOOR "/glibc-hwcaps/driver"
#define GPF_MADE_BY "# Made by \"gpuprintf enable\", and removed by \"gpuprintf disable\".\n"

/* Each of these returns whether it succeeded, having said why not. */
/* system.c. A refresh says nothing, and leaves a machine that is not enabled as it is. */
bool gpf_enable_system(bool refresh);
bool gpf_disable_system(void);

/* watcher.c: the units that refresh. Where systemd is not running, its commands do nothing. */
void gpf_want_watcher(void);
bool gpf_has_watcher(void);
bool gpf_reload_units(void);
bool gpf_start_watcher(void);
void gpf_stop_watcher(void);

/* user.c */
bool gpf_enable_user(void);
bool gpf_disable_user(void);
bool gpf_user_is_enabled(void);

/* cuda.c, opencl.c, rocr.c, intel.c and vulkan.c, for the table in run/backends.c. */
char *gpf_open_cuda_door(void);
void gpf_close_cuda_door(void);
char *gpf_explain_cuda_door(void);
char *gpf_open_opencl_door(void);
char *gpf_explain_opencl_door(void);
char *gpf_open_rocr_door(void);
char *gpf_explain_rocr_door(void);
char *gpf_open_intel_door(void);
void gpf_close_intel_door(void);
char *gpf_explain_intel_door(void);
char *gpf_open_vulkan_door(void);
void gpf_open_vulkan_user_door(void);
char *gpf_explain_vulkan_door(void);

/* enable.c: @text as one word for a shell, in new memory. */
char *gpf_shell_word(const char *text);

#endif
