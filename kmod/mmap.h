/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* GPF_MMAP_OPERATION goes in the file_operations of a descriptor that maps its ring. */
#ifndef GPF_MMAP_H
#define GPF_MMAP_H

#include "internal.h"

#ifdef HAVE_MMAP_PREPARE
int gpf_mmap_prepare(struct vm_area_desc *desc);
#define GPF_MMAP_OPERATION .mmap_prepare = gpf_mmap_prepare
#else
int gpf_mmap(struct file *file, struct vm_area_struct *vma);
#define GPF_MMAP_OPERATION .mmap = gpf_mmap
#endif

/* producer.c */
struct gpf_producer;
struct gpf_kring *gpf_producer_ring(struct gpf_producer *producer);

#endif
