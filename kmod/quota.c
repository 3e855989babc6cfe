// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Limits on rings and their bytes. Pages are charged to the creator's memory
 * cgroup too, but most users have no limit there, and killing a process does not
 * free a ring that waits for the daemon.
 */
#include "internal.h"

#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "trace.h"

#define GPF_MB_UNSET UINT_MAX

static unsigned int max_user_rings = 1024;
module_param(max_user_rings, uint, 0644);
MODULE_PARM_DESC(max_user_rings, "Rings that one user may have (default: 1024)");

static unsigned int max_user_mb = GPF_MB_UNSET;
module_param(max_user_mb, uint, 0644);
MODULE_PARM_DESC(max_user_mb, "MiB in one user's rings (default: 3/8 of RAM, at most 16384)");

static unsigned int max_rings = 8192;
module_param(max_rings, uint, 0644);
MODULE_PARM_DESC(max_rings, "Rings on the machine (default: 8192)");

static unsigned int max_mb = GPF_MB_UNSET;
module_param(max_mb, uint, 0644);
MODULE_PARM_DESC(max_mb, "MiB in all rings (default: half of RAM)");

struct gpf_account {
	struct hlist_node node;
	kuid_t uid;
	unsigned int rings;
	u64 bytes;
};

static DEFINE_MUTEX(gpf_quota_lock);
static DEFINE_HASHTABLE(gpf_accounts, 6);
static struct gpf_account gpf_machine;

void __init gpf_quota_init(void)
{
	unsigned long ram_mb = totalram_pages() >> (20 - PAGE_SHIFT);

	if (max_user_mb == GPF_MB_UNSET)
		max_user_mb = min(ram_mb * 3 / 8, 16384UL);
	if (max_mb == GPF_MB_UNSET)
		max_mb = ram_mb / 2;
}

/*
 * A user with subordinate ids can be thousands of uids, so whoever made the
 * outermost user namespace pays. Root's containers have real users of their own.
 */
kuid_t gpf_quota_payer(void)
{
	kuid_t payer = current_euid();
	struct user_namespace *ns;

	for (ns = current_user_ns(); ns->parent; ns = ns->parent) {
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			payer = ns->owner;
	}
	return payer;
}

kuid_t gpf_account_uid(const struct gpf_account *account)
{
	return account->uid;
}

static struct gpf_account *gpf_account_get(kuid_t uid)
{
	struct gpf_account *account;

	hash_for_each_possible(gpf_accounts, account, node, __kuid_val(uid)) {
		if (uid_eq(account->uid, uid))
			return account;
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (account) {
		account->uid = uid;
		hash_add(gpf_accounts, &account->node, __kuid_val(uid));
	}
	return account;
}

static void gpf_account_free_if_unused(struct gpf_account *account)
{
	if (account->rings)
		return;
	hash_del(&account->node);
	kfree(account);
}

/* Returns the GPF_LIMIT_* that one more ring of @bytes would pass, or 0. */
static u32 gpf_quota_check(const struct gpf_account *account, u64 bytes)
{
	if (account->rings >= READ_ONCE(max_user_rings))
		return GPF_LIMIT_USER_RINGS;
	if (account->bytes + bytes > (u64)READ_ONCE(max_user_mb) * SZ_1M)
		return GPF_LIMIT_USER_BYTES;
	if (gpf_machine.rings >= READ_ONCE(max_rings))
		return GPF_LIMIT_RINGS;
	if (gpf_machine.bytes + bytes > (u64)READ_ONCE(max_mb) * SZ_1M)
		return GPF_LIMIT_BYTES;
	return 0;
}

static struct gpf_account *gpf_quota_try_charge(kuid_t uid, u64 bytes, u32 *limit)
{
	struct gpf_account *account;

	mutex_lock(&gpf_quota_lock);
	account = gpf_account_get(uid);
	if (!account) {
		account = ERR_PTR(-ENOMEM);
		goto out_unlock;
	}
	*limit = gpf_quota_check(account, bytes);
	if (*limit) {
		gpf_account_free_if_unused(account);
		account = ERR_PTR(-EDQUOT);
		goto out_unlock;
	}
	account->rings++;
	account->bytes += bytes;
	gpf_machine.rings++;
	gpf_machine.bytes += bytes;
out_unlock:
	mutex_unlock(&gpf_quota_lock);
	return account;
}

/* With -EDQUOT, @limit says which quota is used up. */
struct gpf_account *gpf_quota_charge(kuid_t uid, u64 bytes, u32 *limit)
{
	/* Give up no lines for a ring that can never fit. */
	bool can_fit = bytes <= (u64)min(READ_ONCE(max_user_mb), READ_ONCE(max_mb)) * SZ_1M;
	struct gpf_account *account;

	do {
		account = gpf_quota_try_charge(uid, bytes, limit);
		if (account != ERR_PTR(-EDQUOT))
			return account;
	} while (can_fit && gpf_queue_make_room(uid));

	trace_gpuprintf_refuse(uid, bytes, *limit);
	return account;
}

void gpf_quota_uncharge(struct gpf_account *account, u64 bytes)
{
	mutex_lock(&gpf_quota_lock);
	gpf_machine.rings--;
	gpf_machine.bytes -= bytes;
	account->rings--;
	account->bytes -= bytes;
	gpf_account_free_if_unused(account);
	mutex_unlock(&gpf_quota_lock);
}
