// SPDX-License-Identifier: GPL-2.0 OR MIT
/* mmap() of a producer's or a reader's descriptor, by whichever hook this Linux prefers. */
#include "mmap.h"

static struct gpf_kring *gpf_file_ring(struct file *file)
{
	if (file->f_op == &gpf_producer_fops)
		return gpf_producer_ring(file->private_data);
	return ((struct gpf_reader *)file->private_data)->ring;
}

#ifdef HAVE_MMAP_PREPARE
/* As gpf_kring_mmap(), but before there is a VMA. */
int gpf_mmap_prepare(struct vm_area_desc *desc)
{
	struct gpf_kring *ring = gpf_file_ring(desc->file);

	if (IS_ERR(ring))
		return PTR_ERR(ring);
	if (!vma_desc_test_any(desc, VMA_SHARED_BIT))
		return -EINVAL;
	if (desc->pgoff || vma_desc_pages(desc) > ring->nr_pages)
		return -EINVAL;

	vma_desc_set_flags(desc, VMA_DONTEXPAND_BIT, VMA_DONTCOPY_BIT, VMA_DONTDUMP_BIT);
	desc->vm_ops = &gpf_kring_vm_ops;
	desc->private_data = ring;
	return 0;
}
#else
int gpf_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct gpf_kring *ring = gpf_file_ring(file);

	return IS_ERR(ring) ? PTR_ERR(ring) : gpf_kring_mmap(ring, vma);
}
#endif
