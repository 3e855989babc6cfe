/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Today's interfaces on older kernels. probe.c finds out which are missing. */
#ifndef GPF_COMPAT_H
#define GPF_COMPAT_H

#include <linux/eventfd.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/scatterlist.h>

#include "probed.h"

#ifndef HAVE_EVENTFD_SIGNAL_WITHOUT_COUNT
#define eventfd_signal(ctx) eventfd_signal(ctx, 1)
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_SG_SEGMENT
static inline int sg_alloc_table_from_pages_segment(struct sg_table *table, struct page **pages,
						    unsigned int count, unsigned int offset,
						    unsigned long size, unsigned int segment,
						    gfp_t flags)
{
	return PTR_ERR_OR_ZERO(__sg_alloc_table_from_pages(table, pages, count, offset, size,
							   segment, NULL, 0, flags));
}
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#endif
