// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A ring as a device sees it: mapped for DMA, or exported as a dma-buf. */
#include "internal.h"

#include <linux/dma-buf.h>
#include <linux/dma-map-ops.h>
#include <linux/dma-mapping.h>
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/slab.h>

/* Would the device's writes stay unseen, in a bounce buffer or behind a cache, until a sync? */
static bool gpf_needs_sync(struct device *dev, struct sg_table *table)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);
	struct scatterlist *segment;
	unsigned int i;

	/* An IOMMU bounces no whole page, but dma_need_sync() may say yes to all that it maps. */
	if (domain && domain->type & __IOMMU_DOMAIN_DMA_API)
		return !dev_is_dma_coherent(dev);

	for_each_sgtable_dma_sg(table, segment, i) {
		if (dma_need_sync(dev, sg_dma_address(segment)))
			return true;
	}
	return false;
}

/* Nobody syncs a live ring, so a mapping that would need it is refused with -EOPNOTSUPP. */
struct sg_table *gpf_kring_map_dma(struct gpf_kring *ring, struct device *dev,
				   enum dma_data_direction direction)
{
	size_t longest = min_t(size_t, dma_get_max_seg_size(dev), dma_max_mapping_size(dev));
	unsigned int segment = max_t(size_t, longest & PAGE_MASK, PAGE_SIZE);
	struct sg_table *table;
	int err;

	table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);
	if (!table)
		return ERR_PTR(-ENOMEM);

	err = sg_alloc_table_from_pages_segment(table, ring->pages, ring->nr_pages, 0,
						gpf_kring_size(ring), segment, GFP_KERNEL);
	if (err)
		goto err_free_table;
	err = dma_map_sgtable(dev, table, direction, 0);
	if (err)
		goto err_free_table;

	if (gpf_needs_sync(dev, table)) {
		dev_err_ratelimited(dev, "gpuprintf: cannot share a ring: %s\n",
				    dev_is_dma_coherent(dev) ? "DMA goes through bounce buffers" :
							       "DMA is not cache-coherent");
		gpf_kring_unmap_dma(dev, table, direction);
		return ERR_PTR(-EOPNOTSUPP);
	}
	return table;

err_free_table:
	sg_free_table(table);
	kfree(table);
	return ERR_PTR(err);
}

void gpf_kring_unmap_dma(struct device *dev, struct sg_table *table,
			 enum dma_data_direction direction)
{
	/* Copying a bounce buffer back would overwrite the readers' cursors. */
	dma_unmap_sgtable(dev, table, direction, DMA_ATTR_SKIP_CPU_SYNC);
	sg_free_table(table);
	kfree(table);
}

static struct sg_table *gpf_dmabuf_map(struct dma_buf_attachment *attachment,
				       enum dma_data_direction direction)
{
	return gpf_kring_map_dma(attachment->dmabuf->priv, attachment->dev, direction);
}

static void gpf_dmabuf_unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
			     enum dma_data_direction direction)
{
	gpf_kring_unmap_dma(attachment->dev, table, direction);
}

static void gpf_dmabuf_release(struct dma_buf *buf)
{
	gpf_kring_put(buf->priv);
}

/* No mmap: the CPU's way in is the producer's descriptor, which checks who asks. */
static const struct dma_buf_ops gpf_dmabuf_ops = {
	.map_dma_buf = gpf_dmabuf_map,
	.unmap_dma_buf = gpf_dmabuf_unmap,
	.release = gpf_dmabuf_release,
};

/* Returns a descriptor. */
int gpf_dmabuf_export(struct gpf_kring *ring)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *buf;
	int fd;

	info.ops = &gpf_dmabuf_ops;
	info.size = gpf_kring_size(ring);
	info.flags = O_RDWR;
	info.priv = ring;
	buf = dma_buf_export(&info);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	gpf_kring_get(ring);

	fd = dma_buf_fd(buf, O_CLOEXEC);
	if (fd < 0)
		dma_buf_put(buf);
	return fd;
}
