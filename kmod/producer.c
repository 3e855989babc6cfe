// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /dev/gpuprintf: each open makes one ring, for the process that opened it. */
#include "internal.h"

#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "mmap.h"

struct gpf_producer {
	/* Both are held, so neither address can come to mean another process. */
	struct pid *pid;
	struct mm_struct *mm;
	struct mutex create_lock;
	struct gpf_kring *ring; /* set once */
};

/* A process keeps its pid across exec, and a vfork child shares the mm: compare both. */
static bool gpf_is_opener(const struct gpf_producer *producer)
{
	return task_tgid(current) == producer->pid && current->mm == producer->mm;
}

struct gpf_kring *gpf_producer_ring(struct gpf_producer *producer)
{
	/* Pairs with the release in gpf_create(). mmap cannot take create_lock. */
	struct gpf_kring *ring = smp_load_acquire(&producer->ring);

	if (!gpf_is_opener(producer))
		return ERR_PTR(-EACCES);
	return ring ?: ERR_PTR(-ENXIO);
}

static int gpf_create(struct gpf_producer *producer, struct gpf_create __user *arg, size_t size)
{
	struct gpf_kring *ring;
	struct gpf_create req;
	u32 limit = 0;
	int err;

	if (size < offsetofend(struct gpf_create, pad))
		return -EINVAL;
	err = copy_struct_from_user(&req, sizeof(req), arg, size);
	if (err)
		return err;
	if (req.version != GPF_RING_VERSION)
		return -EPROTONOSUPPORT;
	if (req.flags || req.pad)
		return -EINVAL;
	if (producer->ring)
		return -EEXIST;
	/* Also finds a read-only argument while there is nothing to undo. */
	if (put_user(0, &arg->limit))
		return -EFAULT;

	ring = gpf_kring_new(req.slots, req.readers, NULL, &limit);
	if (IS_ERR(ring))
		return put_user(limit, &arg->limit) ?: PTR_ERR(ring);

	err = gpf_doorbell_connect(ring, req.kick_fd, req.wake_fd);
	if (err) {
		gpf_kring_put(ring);
		return err;
	}

	gpf_kring_publish(ring);
	if (put_user(ring->id, &arg->id)) {
		gpf_kring_leave(ring);
		return -EFAULT;
	}
	/* Pairs with the acquire in gpf_producer_ring(). */
	smp_store_release(&producer->ring, ring);
	return 0;
}

static long gpf_producer_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct gpf_producer *producer = file->private_data;
	struct gpf_kring *ring;
	int err;

	if (GPF_IOC_ANY_SIZE(cmd) == GPF_IOC_ANY_SIZE(GPF_IOC_CREATE)) {
		if (!gpf_is_opener(producer))
			return -EACCES;
		if (mutex_lock_killable(&producer->create_lock))
			return -EINTR;
		err = gpf_create(producer, (void __user *)arg, _IOC_SIZE(cmd));
		mutex_unlock(&producer->create_lock);
		return err;
	}

	if (cmd != GPF_IOC_OPEN_READER && cmd != GPF_IOC_EXPORT)
		return -ENOTTY;
	ring = gpf_producer_ring(producer);
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	if (cmd == GPF_IOC_EXPORT)
		return gpf_dmabuf_export(ring);
	if (!(ring->readers & BIT(GPF_READER_LOCAL)))
		return -EINVAL;
	return gpf_reader_open(ring, GPF_READER_LOCAL);
}

static int gpf_producer_open(struct inode *inode, struct file *file)
{
	struct gpf_producer *producer;

	if (!current->mm)
		return -EINVAL;
	producer = kzalloc(sizeof(*producer), GFP_KERNEL_ACCOUNT);
	if (!producer)
		return -ENOMEM;

	producer->pid = get_pid(task_tgid(current));
	producer->mm = current->mm;
	mmgrab(producer->mm);
	mutex_init(&producer->create_lock);
	file->private_data = producer;
	return nonseekable_open(inode, file);
}

static int gpf_producer_release(struct inode *inode, struct file *file)
{
	struct gpf_producer *producer = file->private_data;

	if (producer->ring)
		gpf_kring_leave(producer->ring);
	mmdrop(producer->mm);
	put_pid(producer->pid);
	kfree(producer);
	return 0;
}

const struct file_operations gpf_producer_fops = {
	.owner = THIS_MODULE,
	.open = gpf_producer_open,
	.release = gpf_producer_release,
	GPF_MMAP_OPERATION,
	.unlocked_ioctl = gpf_producer_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
