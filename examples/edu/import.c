// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The other way in: a process hands the driver its own ring, as a dma-buf. This
 * is all that a GPU driver does, and it needs none of gpuprintf's functions.
 *
 * Writing a struct edu_copy to the "copy" file in sysfs makes the device store
 * its data in the dma-buf.
 */
#include <linux/dma-buf.h>
#include <linux/dma-resv.h>

#include "copy.h"
#include "edu.h"

static int edu_copy_to_table(struct edu *edu, struct sg_table *table, const struct edu_copy *copy)
{
	struct scatterlist *segment;
	u64 offset = copy->offset;
	int i, err;

	for_each_sgtable_dma_sg(table, segment, i) {
		if (offset < sg_dma_len(segment)) {
			if (offset + copy->size > sg_dma_len(segment))
				break;
			mutex_lock(&edu->lock);
			err = edu_write(edu, sg_dma_address(segment) + offset, copy->data,
					copy->size);
			mutex_unlock(&edu->lock);
			return err;
		}
		offset -= sg_dma_len(segment);
	}
	return -ERANGE;
}

/* A dynamic importer, as amdgpu is. The buffer cannot move while we hold its lock. */
static void edu_move_notify(struct dma_buf_attachment *attachment)
{
}

/* By position, since newer kernels have renamed the callback. The first is allow_peer2peer. */
static const struct dma_buf_attach_ops edu_attach_ops = { false, edu_move_notify };

static int edu_copy_to_buffer(struct edu *edu, struct dma_buf *buf, const struct edu_copy *copy)
{
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
	int err;

	attachment = dma_buf_dynamic_attach(buf, &edu->pdev->dev, &edu_attach_ops, NULL);
	if (IS_ERR(attachment))
		return PTR_ERR(attachment);

	dma_resv_lock(buf->resv, NULL);
	table = dma_buf_map_attachment(attachment, DMA_BIDIRECTIONAL);
	err = PTR_ERR_OR_ZERO(table);
	if (!err) {
		err = edu_copy_to_table(edu, table, copy);
		dma_buf_unmap_attachment(attachment, table, DMA_BIDIRECTIONAL);
	}
	dma_resv_unlock(buf->resv);

	dma_buf_detach(buf, attachment);
	return err;
}

static ssize_t copy_store(struct device *dev, struct device_attribute *attr, const char *bytes,
			  size_t length)
{
	struct edu_copy copy;
	struct dma_buf *buf;
	int err;

	if (length != sizeof(copy))
		return -EINVAL;
	memcpy(&copy, bytes, sizeof(copy));
	if (!copy.size || copy.size > sizeof(copy.data))
		return -EINVAL;

	buf = dma_buf_get(copy.fd);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	err = edu_copy_to_buffer(dev_get_drvdata(dev), buf, &copy);
	dma_buf_put(buf);
	return err ?: length;
}
static DEVICE_ATTR_WO(copy);

static struct attribute *edu_import_attrs[] = { &dev_attr_copy.attr, NULL };
const struct attribute_group edu_import_group = { .attrs = edu_import_attrs };
