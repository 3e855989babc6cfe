/* SPDX-License-Identifier: MIT */
/* What the doors share that put a front (see run/front.h) in the dynamic loader's cache. */
#ifndef GPF_CLI_ENABLE_FRONT_H
#define GPF_CLI_ENABLE_FRONT_H

#include "cli/enable/enable.h"
#include "cli/run/front.h"
#include "cli/run/run.h"

/* Copies, so that programs still run if the installation is deleted. */
#define GPF_FRONT_COPIES GPF_ENABLED "/lib/gpuprintf/"
#define GPF_TRIAL_CACHE GPF_ENABLED "/trial.cache"

/* Each char * is in new memory. */
char *gpf_folder_of(const char *path);
/* It sorts just before the driver's own, so a driver that is later put ahead of that one wins. */
char *gpf_name_conf(const struct gpf_front *front, const char *folder);
/* Fills its door. Returns where a link to the front is to lead. */
char *gpf_want_front(const struct gpf_front *front, const char *driver);
/* Takes it out of the cache, which must happen before its files go. */
void gpf_unwant_front(const struct gpf_front *front);
/* Why a program that starts now passes the cache by; or NULL. */
char *gpf_explain_front(const struct gpf_front *front);

bool gpf_cache_gives(const char *cache, enum gpf_cached which, const char *name, const char *file);
bool gpf_cache_has_front(const char *cache, const struct gpf_front *front);
/*
 * Any change to the real cache starts a refresh, so one that cannot work must not touch it. This
 * makes GPF_TRIAL_CACHE, which lasts until the sweep. Returns what is wrong with it, or NULL.
 */
const char *gpf_try_cache(const struct gpf_front *front, const char *driver);

/* cache.c. Those that return a bool tell the ledger of a failure. */
uint64_t gpf_cache_version(void);
/* Has ldconfig write @path, which is not the real cache. */
bool gpf_make_cache(const char *path);
bool gpf_update_cache(void);
/* A command that was killed may have left one. */
void gpf_discard_cache_draft(void);

#endif
