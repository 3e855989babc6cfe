// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Kbuild compiles this once for each PROBE_*, and defines HAVE_* if that works. */

#ifdef PROBE_EVENTFD_SIGNAL_WITHOUT_COUNT
#include <linux/eventfd.h>

static void __maybe_unused probe(struct eventfd_ctx *ctx)
{
	eventfd_signal(ctx);
}
#endif

#ifdef PROBE_HRTIMER_SETUP
#include <linux/hrtimer.h>

static void *probe __maybe_unused = hrtimer_setup;
#endif

#ifdef PROBE_MMAP_PREPARE
#include <linux/fs.h>
#include <linux/mm.h>

/* The hook's first releases set flags in another way. They keep to .mmap, which works there. */
static int __maybe_unused probe(const struct file_operations *fops, struct vm_area_desc *desc)
{
	vma_desc_set_flags(desc, VMA_DONTCOPY_BIT);
	return vma_desc_test_any(desc, VMA_SHARED_BIT) + vma_desc_pages(desc) +
	       fops->mmap_prepare(desc);
}
#endif

#ifdef PROBE_SG_SEGMENT
#include <linux/scatterlist.h>

static void *probe __maybe_unused = sg_alloc_table_from_pages_segment;
#endif

#ifdef PROBE_VM_FLAGS_SET
#include <linux/mm.h>

static void __maybe_unused probe(struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_DONTCOPY);
}
#endif
