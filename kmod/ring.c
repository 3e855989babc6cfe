// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A ring's pages and lifetime. The producer, each reader, each dma-buf and the
 * daemon's queue hold a reference. A mapping holds the file that it came from.
 */
#include "internal.h"

#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "trace.h"

/* A program can log without the module, so fail rather than wake the OOM killer. */
#define GPF_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static DEFINE_MUTEX(gpf_rings_lock);
static LIST_HEAD(gpf_rings);
static u64 gpf_last_id;

static void gpf_kring_free(struct kref *ref)
{
	struct gpf_kring *ring = container_of(ref, struct gpf_kring, ref);
	unsigned long i;

	/* First, since its worker uses the ring. */
	if (ring->log)
		gpf_log_free(ring->log);
	if (ring->id) {
		trace_gpuprintf_free(ring);
		mutex_lock(&gpf_rings_lock);
		list_del(&ring->all);
		mutex_unlock(&gpf_rings_lock);
	}
	gpf_doorbell_release(ring);

	/* A GPU driver's pin may outlive the ring, so pages are put and never reused. */
	for (i = 0; ring->pages && i < ring->nr_pages && ring->pages[i]; i++) {
		put_page(ring->pages[i]);
		cond_resched();
	}
	kvfree(ring->pages);
	gpf_quota_uncharge(ring->account, gpf_kring_size(ring));
	gpf_owner_release(&ring->owner);
	kfree(ring);
}

/* May sleep. */
void gpf_kring_put(struct gpf_kring *ring)
{
	kref_put(&ring->ref, gpf_kring_free);
}

static int gpf_kring_alloc_pages(struct gpf_kring *ring)
{
	unsigned long i;

	ring->pages = kvcalloc(ring->nr_pages, sizeof(*ring->pages), GPF_GFP);
	if (!ring->pages)
		return -ENOMEM;

	for (i = 0; i < ring->nr_pages; i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		ring->pages[i] = alloc_page(GPF_GFP);
		if (!ring->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/*
 * Makes a ring for the current process, or for @driver if that is not NULL.
 * With -EDQUOT, @limit says which quota is used up.
 */
struct gpf_kring *gpf_kring_new(u32 slots, u32 readers, const char *driver, u32 *limit)
{
	kuid_t payer = driver ? GLOBAL_ROOT_UID : gpf_quota_payer();
	u64 size = PAGE_ALIGN(GPF_MAP_SIZE(slots));
	struct gpf_account *account;
	struct gpf_kring *ring;
	int err;

	if (slots < GPF_MIN_SLOTS || slots > GPF_MAX_SLOTS || !is_power_of_2(slots))
		return ERR_PTR(-EINVAL);
	if (!readers || readers >> GPF_READERS)
		return ERR_PTR(-EINVAL);

	account = gpf_quota_charge(payer, size, limit);
	if (IS_ERR(account))
		return ERR_CAST(account);

	ring = kzalloc(sizeof(*ring), GPF_GFP);
	if (!ring) {
		gpf_quota_uncharge(account, size);
		return ERR_PTR(-ENOMEM);
	}
	kref_init(&ring->ref);
	ring->slots = slots;
	ring->readers = readers;
	ring->nr_pages = size >> PAGE_SHIFT;
	ring->account = account;
	INIT_LIST_HEAD(&ring->queued);
	gpf_owner_init(&ring->owner, driver);
	gpf_doorbell_init(ring);

	err = gpf_kring_alloc_pages(ring);
	if (err) {
		gpf_kring_put(ring);
		return ERR_PTR(err);
	}
	return ring;
}

/* Gives the ring its id and shows it to the daemon. */
void gpf_kring_publish(struct gpf_kring *ring)
{
	mutex_lock(&gpf_rings_lock);
	/* Counting from the clock keeps ids unique when the module is loaded again. */
	gpf_last_id = max_t(u64, gpf_last_id + 1, ktime_to_us(ktime_get_boottime()));
	ring->id = gpf_last_id;
	list_add_tail(&ring->all, &gpf_rings);
	mutex_unlock(&gpf_rings_lock);

	trace_gpuprintf_create(ring);
	if (ring->readers & BIT(GPF_READER_JOURNAL))
		gpf_queue_offer(ring);
}

/* The producer of a published ring is gone. Drops its reference. */
void gpf_kring_leave(struct gpf_kring *ring)
{
	trace_gpuprintf_leave(ring);
	/* A log's worker hangs up, after the last line. */
	if (!ring->log)
		gpf_doorbell_hang_up(ring);
	if (ring->readers & BIT(GPF_READER_JOURNAL))
		gpf_queue_abandon(ring);
	gpf_kring_put(ring);
}

static bool gpf_kring_is_zero(const struct gpf_kring *ring, size_t start, size_t end)
{
	while (start < end) {
		size_t length = min_t(size_t, end - start, PAGE_SIZE - offset_in_page(start));

		if (memchr_inv(gpf_kring_at(ring, start), 0, length))
			return false;
		start += length;
		cond_resched();
	}
	return true;
}

/* Was nothing ever committed or dropped? Any tag counts: the first record may be a hole. */
bool gpf_kring_is_blank(const struct gpf_kring *ring)
{
	return gpf_kring_is_zero(ring, GPF_TAGS_OFFSET, GPF_DATA_OFFSET(ring->slots)) &&
	       gpf_kring_is_zero(ring, GPF_DROPS_OFFSET, GPF_TABLE_OFFSET);
}

static vm_fault_t gpf_kring_fault(struct vm_fault *vmf)
{
	struct gpf_kring *ring = vmf->vma->vm_private_data;

	if (vmf->pgoff >= ring->nr_pages)
		return VM_FAULT_SIGBUS;
	vmf->page = ring->pages[vmf->pgoff];
	get_page(vmf->page);
	return 0;
}

/* No page_mkwrite: with one, GPU drivers could not pin these pages for writing. */
const struct vm_operations_struct gpf_kring_vm_ops = {
	.fault = gpf_kring_fault,
};

int gpf_kring_mmap(struct gpf_kring *ring, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (vma->vm_pgoff || vma_pages(vma) > ring->nr_pages)
		return -EINVAL;

	/* Fault pages in: inserting them sets VM_MIXEDMAP, which KFD's SVM refuses. */
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTCOPY | VM_DONTDUMP);
	vma->vm_ops = &gpf_kring_vm_ops;
	vma->vm_private_data = ring;
	return 0;
}

static const char *gpf_kring_journal_state(const struct gpf_kring *ring)
{
	if (!(ring->readers & BIT(GPF_READER_JOURNAL)))
		return "none";
	if (READ_ONCE(ring->retired))
		return "retired";
	return list_empty(&ring->queued) ? "claimed" : "waiting";
}

/* The listing in debugfs. It takes no ring's locks, so a row may mix two moments. */
int gpf_rings_show(struct seq_file *seq, void *unused)
{
	struct gpf_kring *ring;

	seq_puts(seq, "id pid uid bytes producer journal timer kicks ticks comm\n");
	mutex_lock(&gpf_rings_lock);
	list_for_each_entry(ring, &gpf_rings, all) {
		struct gpf_doorbell *doorbell = &ring->doorbell;
		struct gpf_identity who;

		gpf_identify(ring, &who);
		seq_printf(seq, "%llu %u %u %zu %s %s %s %llu %llu %*pE\n", who.id, who.pid,
			   who.uid, gpf_kring_size(ring),
			   who.flags & GPF_IDENTITY_GONE ? "gone" : "alive",
			   gpf_kring_journal_state(ring),
			   hrtimer_active(&doorbell->timer) ? "watching" : "parked",
			   READ_ONCE(doorbell->kicks), READ_ONCE(doorbell->ticks),
			   (int)strlen(who.comm), who.comm);
	}
	mutex_unlock(&gpf_rings_lock);
	return 0;
}
