// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A reader's descriptor. Holding it is the permission: it is made to be handed on. */
#include "internal.h"

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "mmap.h"

static int gpf_reader_identity(struct gpf_reader *reader, void __user *arg, size_t size)
{
	size_t known = min(size, sizeof(struct gpf_identity));
	struct gpf_identity identity;

	gpf_identify(reader->ring, &identity);
	if (copy_to_user(arg, &identity, known) || clear_user(arg + known, size - known))
		return -EFAULT;
	return 0;
}

static long gpf_reader_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	struct gpf_reader *reader = file->private_data;
	struct gpf_kring *ring = reader->ring;
	void __user *arg = (void __user *)value;
	u64 position;
	s32 fd;

	if (GPF_IOC_ANY_SIZE(cmd) == GPF_IOC_ANY_SIZE(GPF_IOC_IDENTITY))
		return gpf_reader_identity(reader, arg, _IOC_SIZE(cmd));

	switch (cmd) {
	case GPF_IOC_SET_DOORBELL:
		if (copy_from_user(&fd, arg, sizeof(fd)))
			return -EFAULT;
		return gpf_doorbell_set(reader, fd);
	case GPF_IOC_ARM:
		if (copy_from_user(&position, arg, sizeof(position)))
			return -EFAULT;
		return gpf_doorbell_arm(reader, position);
	case GPF_IOC_WAKE:
		if (ring->log)
			gpf_feed_soon(ring->log);
		else
			eventfd_signal(ring->doorbell.wake);
		return 0;
	case GPF_IOC_RETIRE:
		if (reader->cursor != GPF_READER_JOURNAL)
			return -EPERM;
		gpf_queue_retire(ring);
		return 0;
	default:
		return -ENOTTY;
	}
}

static __poll_t gpf_reader_poll(struct file *file, poll_table *wait)
{
	return gpf_doorbell_poll(file->private_data, file, wait);
}

static int gpf_reader_release(struct inode *inode, struct file *file)
{
	struct gpf_reader *reader = file->private_data;

	gpf_doorbell_detach(reader);
	if (reader->cursor == GPF_READER_JOURNAL)
		gpf_queue_offer(reader->ring);
	gpf_kring_put(reader->ring);
	kfree(reader);
	return 0;
}

static const struct file_operations gpf_reader_fops = {
	.owner = THIS_MODULE,
	.release = gpf_reader_release,
	GPF_MMAP_OPERATION,
	.poll = gpf_reader_poll,
	.unlocked_ioctl = gpf_reader_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* Returns a descriptor. After a failure the ring is as it was. */
int gpf_reader_open(struct gpf_kring *ring, unsigned int cursor)
{
	struct gpf_reader *reader;
	struct file *file;
	int fd, err;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;

	reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);
	if (!reader) {
		err = -ENOMEM;
		goto err_put_fd;
	}
	file = anon_inode_getfile("[gpuprintf-reader]", &gpf_reader_fops, reader, O_RDWR);
	if (IS_ERR(file)) {
		err = PTR_ERR(file);
		goto err_free;
	}

	reader->ring = gpf_kring_get(ring);
	reader->cursor = cursor;
	gpf_doorbell_attach(reader);
	fd_install(fd, file);
	return fd;

err_free:
	kfree(reader);
err_put_fd:
	put_unused_fd(fd);
	return err;
}
