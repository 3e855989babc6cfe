/* SPDX-License-Identifier: MIT */
#ifndef GPF_CLI_RUN_RUN_H
#define GPF_CLI_RUN_RUN_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/span.h"

/* As a shell and env(1) have them. */
#define GPF_EXIT_RUN_FAILED 125
#define GPF_EXIT_CANNOT_EXECUTE 126
#define GPF_EXIT_NOT_FOUND 127

#define GPF_OPENCL_PLUGIN "libgpuprintf-opencl.so"
#define GPF_ROCR_PLUGIN "libgpuprintf-hsa.so"
#define GPF_ROCR_TOOLS "HSA_TOOLS_LIB"
/* Unless it is 0, ROCr writes to stderr that a tool is missing. */
#define GPF_ROCR_REPORT "HSA_TOOLS_REPORT_LOAD_FAILURE"
#define GPF_VULKAN_PLUGIN "libgpuprintf-vulkan.so"
/* These two are within each folder that Vulkan's loader searches. */
#define GPF_VULKAN_LAYERS "vulkan/implicit_layer.d"
#define GPF_VULKAN_MANIFEST GPF_VULKAN_LAYERS "/gpuprintf.json"
/* Within the private folder, where no loader looks unless it is told to. */
#define GPF_VULKAN_INSTALLED "share/" GPF_VULKAN_MANIFEST
/*
 * Old loaders have no variable for implicit layers, but search this and XDG_DATA_DIRS. Far more
 * programs read the latter, for icons, completions and the like.
 */
#define GPF_VULKAN_FOLDERS "XDG_CONFIG_DIRS"
/* Where this is set, a newer loader searches nothing else. */
#define GPF_VULKAN_ONLY_PATH "VK_IMPLICIT_LAYER_PATH"

/* Of LD_LIBRARY_PATH. */
#define GPF_PATH_SEPARATORS ":;"
/* What a name cannot have in one list or another of those that we set. */
#define GPF_LIST_SPECIALS GPF_PATH_SEPARATORS ",$"
#define GPF_NO_LINKS "no folder of yours can hold a link; set XDG_CACHE_HOME to one"

/* backends.c: the back ends, as the commands run, env, enable and doctor see them. */
struct gpf_cli_backend {
	/* Doctor's name for it. gpuprintf-probe has a gpf_probe_NAME(), unless there is a driver. */
	const char *name;
	/*
	 * Sets the variables that capture @command, and returns whether it could. With NULL they
	 * are to be kept: for any program, at any later time, perhaps on another machine.
	 */
	bool (*capture)(const char *command);
	/* What those are: see gpf_separator_of(). */
	const char *variables[4];
	/* Makes the files that capture every program: see enable/ledger.h. Says what came of it. */
	char *(*open_door)(void);
	/* The same for one user, where a file can do that. The variables are then left alone. */
	void (*open_user_door)(void);
	/* For files that cannot simply be removed. */
	void (*close_door)(void);
	/* Why those files do not capture a program that starts now; or NULL if they are stale. */
	char *(*explain)(void);
	/* In place of those, where there is no door: what a program must do itself. */
	const char *no_door;
	/* A kernel module to look for, in place of a probe. */
	const char *driver;
	/* What doctor advises if the probe fails, or if the driver is loaded. */
	const char *advice;
};

/* It ends with an entry that has no name. */
extern const struct gpf_cli_backend gpf_cli_backends[];

/* Has every back end capture @command, which is as execvp() takes it, and its children. */
void gpf_add_plugins(const char *command);

/* environment.c */
void gpf_set_variable(const char *name, const char *value);
/* Makes the paths in GPUPRINTF_OUTPUT absolute. Returns false having said why not. */
bool gpf_anchor_outputs(void);
/* What stands between the items of one of the table's variables; NULL if it is no list. */
const char *gpf_separator_of(const char *variable);
/* These three are in the table of backends.c. */
bool gpf_add_layer(const char *command);
bool gpf_add_vulkan_layer(const char *command);
bool gpf_add_rocr_tool(const char *command);

/* cuda.c */
bool gpf_add_front(const char *command);

/* intel.c */
bool gpf_add_intel_fronts(const char *command);

/* links.c */
/*
 * Makes it if need be. Its name has none of GPF_LIST_SPECIALS. NULL if there is no safe place.
 * If @lasting, it outlives a reboot.
 */
const char *gpf_links_dir(bool lasting);
/* Has that be @dir, on the user's word that it is safe. Returns false having said why not. */
bool gpf_use_links_dir(const char *dir);
/* These two accept one that is there already, if it is what they would have made. */
bool gpf_make_own_dir(const char *path);
bool gpf_make_link(const char *target, const char *dir, const char *name);
/*
 * The part of the real @path that another user could change, in new memory; or NULL. With
 * @for_all, also one that another cannot read, or could make anew once it was gone.
 */
char *gpf_unsafe_part(const char *path, bool for_all);

/* search.c */
/* "" if there is no whole string at @offset. */
const char *gpf_string_at(struct gpf_span file, uint64_t offset);
/*
 * The library that @command would get for @name with @list as its LD_LIBRARY_PATH, were there no
 * front, in new memory; or NULL. *@item is where its folder is in @list, or NULL.
 */
char *gpf_find_library(const char *name, const char *command, const char *list, const char **item);

/* cache.c */
#define GPF_LOADER_CACHE "/etc/ld.so.cache"

enum gpf_cached {
	GPF_CACHED_FIRST, /* what "ldconfig -p" lists first */
	GPF_CACHED_LOADED, /* what the loader takes */
	GPF_CACHED_NATIVE, /* what it would take, were there no front */
};

/* A path from the loader's cache in that file, in new memory; or NULL. */
char *gpf_cached_library(const char *cache_path, const char *name, enum gpf_cached which);
/* Does that one have every library that the real cache gives? */
bool gpf_cache_keeps_all(const char *cache_path);
bool gpf_is_front(const char *path);

/* journal.c */
/* Call before the program starts. */
void gpf_journal_watch(void);
/* Call once it has ended, until the answer is no. */
bool gpf_journal_is_pending(void);

/* supervise.c */
/* Becomes the program, or says why not and exits as a shell would. */
_Noreturn void gpf_exec(char **argv);
/* Runs the program and waits for its output. Returns its exit status, or dies as it did. */
int gpf_supervise(char **argv);

/* witness.c */
/* Call with every signal blocked. @argv is the end of main()'s. */
void gpf_witness_start(char **argv);
/* Was this signal, which we have just taken, sent to our whole process group? */
bool gpf_witness_saw(int signal);
/* Has us continued whenever @pid is not stopped, until a call with 0. Returns false if it cannot. */
bool gpf_witness_watch(pid_t pid);
bool gpf_witness_sent(const siginfo_t *info);
void gpf_witness_stop(void);

#endif
