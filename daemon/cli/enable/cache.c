// SPDX-License-Identifier: MIT
/*
 * Makes the dynamic loader's cache anew, while a package manager may be doing the same.
 *
 * ldconfig takes no lock. Two that write one cache share a temporary file, so one of them fails.
 * And the slower one's cache wins, though it may lack a library that came meanwhile.
 */
#include <errno.h>
#include <sys/stat.h>

#include "cli/enable/front.h"
#include "cli/enable/ledger.h"

/* On the cache's file system, and with its name, by which SELinux chooses a new file's label. */
#define DRAFT_FOLDER "/etc/.ld.so.cache.gpuprintf-new"
#define DRAFT DRAFT_FOLDER "/ld.so.cache"
#define MAX_DRAFTS 10

/* The cache is replaced, never rewritten. */
uint64_t gpf_cache_version(void)
{
	struct stat file = { 0 };

	stat(GPF_LOADER_CACHE, &file);
	return file.st_ino ^ (uint64_t)file.st_ctim.tv_nsec << 32;
}

/* -X leaves other libraries' links as they are. */
bool gpf_make_cache(const char *path)
{
	if (gpf_call((const char *[]){ "/sbin/ldconfig", "-X", "-C", path, NULL }))
		return true;
	gpf_ledger_fail(NULL);
	return false;
}

static bool is_draft_in_force(void)
{
	struct gpf_span draft = gpf_map_file(DRAFT);
	bool same = gpf_file_holds(GPF_LOADER_CACHE, draft);

	gpf_unmap_file(draft);
	return same;
}

/*
 * Another's cache may still arrive between the look at the version and the rename. So this ends
 * only when a draft that was begun afterwards brings nothing new.
 */
static bool publish_drafts(void)
{
	for (int i = 0; i < MAX_DRAFTS; i++) {
		uint64_t version = gpf_cache_version();

		if (!gpf_make_cache(DRAFT))
			return false;
		if (is_draft_in_force())
			return true;
		if (gpf_cache_version() == version && rename(DRAFT, GPF_LOADER_CACHE)) {
			gpf_ledger_fail(GPF_LOADER_CACHE);
			return false;
		}
	}
	gpf_warn("others keep changing " GPF_LOADER_CACHE "; try again when they have finished");
	gpf_ledger_fail(NULL);
	return false;
}

void gpf_discard_cache_draft(void)
{
	if (!gpf_remove_tree(DRAFT_FOLDER))
		gpf_ledger_fail(DRAFT_FOLDER);
}

bool gpf_update_cache(void)
{
	bool done = false;

	if (mkdir(DRAFT_FOLDER, 0700) && errno != EEXIST)
		gpf_ledger_fail(DRAFT_FOLDER);
	else
		done = publish_drafts();
	gpf_discard_cache_draft();
	return done;
}
