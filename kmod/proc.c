// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each log's folder in /proc/driver/gpuprintf, where root reads it and sets its levels.
 * It is not in debugfs, which a kernel locked down by Secure Boot does not let anyone write to.
 */
#include "log.h"

#include <linux/capability.h>
#include <linux/ctype.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define GPF_PROC_ROOT "driver/gpuprintf"

/* From GPUPRINTF_LEVEL_OFF on: dmesg's names, and then other usual ones. */
static const char *const gpf_level_names[][3] = {
	{ "off", "none" }, { "emerg", "0" },	    { "alert", "1" },
	{ "crit", "2" },   { "err", "3", "error" }, { "warn", "4", "warning" },
	{ "notice", "5" }, { "info", "6" },	    { "debug", "7", "dbg" },
};

static struct proc_dir_entry *gpf_proc_root;

/* pde_data() has had two names, and this has not. */
static struct gpf_log *gpf_log_at(const struct inode *inode)
{
	return proc_get_parent_data(inode);
}

static int gpf_dump_open(struct inode *inode, struct file *file)
{
	size_t size;

	/* As for the kernel's log: lines may hold addresses, and a container has a root too. */
	if (!capable(CAP_SYSLOG))
		return -EPERM;
	file->private_data = gpuprintf_log_dump(&gpf_log_at(inode)->public, &size, GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static ssize_t gpf_dump_read(struct file *file, char __user *to, size_t count, loff_t *at)
{
	const struct gpf_dump *dump = file->private_data;

	return simple_read_from_buffer(to, count, at, dump, dump->size);
}

static int gpf_dump_release(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	return 0;
}

static const struct proc_ops gpf_dump_ops = {
	.proc_open = gpf_dump_open,
	.proc_read = gpf_dump_read,
	.proc_lseek = default_llseek,
	.proc_release = gpf_dump_release,
};

static int gpf_level_show(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "%s\n",
		   gpf_level_names[READ_ONCE(*(int *)seq->private) - GPUPRINTF_LEVEL_OFF][0]);
	return 0;
}

static int gpf_level_open(struct inode *inode, struct file *file)
{
	struct gpf_log *log = gpf_log_at(inode);
	bool echo = strcmp(file_dentry(file)->d_name.name, "level");

	if (file->f_mode & FMODE_WRITE && !capable(CAP_SYSLOG))
		return -EPERM;
	return single_open(file, gpf_level_show, echo ? &log->echo.level : &log->public.level);
}

static ssize_t gpf_level_write(struct file *file, const char __user *from, size_t count, loff_t *at)
{
	struct seq_file *seq = file->private_data;
	char buffer[64] = "";
	const char *word;
	int i, j;

	if (count >= sizeof(buffer))
		return -EINVAL;
	if (copy_from_user(buffer, from, count))
		return -EFAULT;
	word = strim(buffer);
	/* A shell may write each line by itself, and a blank one changes nothing. */
	if (!*word)
		return count;
	for (i = 0; i < ARRAY_SIZE(gpf_level_names); i++) {
		for (j = 0; j < ARRAY_SIZE(gpf_level_names[i]); j++) {
			if (gpf_level_names[i][j] && !strcasecmp(word, gpf_level_names[i][j])) {
				WRITE_ONCE(*(int *)seq->private, i + GPUPRINTF_LEVEL_OFF);
				return count;
			}
		}
	}
	pr_warn_ratelimited(
		"\"%*pE\" is no level; use off, emerg, alert, crit, err, warn, notice, info or debug\n",
		(int)strlen(word), word);
	return -EINVAL;
}

static const struct proc_ops gpf_level_ops = {
	.proc_open = gpf_level_open,
	.proc_read = seq_read,
	.proc_write = gpf_level_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

static bool gpf_name_is_taken(const char *name)
{
	struct gpf_history *history;

	list_for_each_entry(history, &gpf_histories, all) {
		struct gpf_log *other = container_of(history, struct gpf_log, history);

		if (other->folder && !strcmp(other->folder_name, name))
			return true;
	}
	return false;
}

static void gpf_name_folder(struct gpf_log *log)
{
	const struct gpf_dump *names = &log->history.header;
	char *name = log->folder_name, *c;
	size_t room = sizeof(log->folder_name), length;
	unsigned int copy = 1;

	length = scnprintf(name, room, "%s%s%s", names->name[0] ? names->name : "_",
			   log->dev ? "-" : "", names->device);
	/* No path, hidden file or word that a shell would split. */
	for (c = name; *c; c++) {
		if (*c == '/' || !isgraph(*c) || (c == name && *c == '.'))
			*c = '_';
	}
	while (gpf_name_is_taken(name))
		scnprintf(name + length, room - length, ".%u", ++copy);
}

/* The caller of this and of gpf_proc_remove() holds the lock on gpf_histories. */
int gpf_proc_add(struct gpf_log *log)
{
	gpf_name_folder(log);
	log->folder = proc_mkdir_data(log->folder_name, 0555, gpf_proc_root, log);
	if (log->folder && proc_create(GPF_LOG_DUMP, 0400, log->folder, &gpf_dump_ops) &&
	    proc_create("level", 0644, log->folder, &gpf_level_ops) &&
	    proc_create("kernel_level", 0644, log->folder, &gpf_level_ops))
		return 0;
	gpf_proc_remove(log);
	return -ENOMEM;
}

/* Waits for calls on the log's files, and shuts those that are open. */
void gpf_proc_remove(struct gpf_log *log)
{
	proc_remove(log->folder);
	log->folder = NULL;
}

int __init gpf_proc_init(void)
{
	gpf_proc_root = proc_mkdir(GPF_PROC_ROOT, NULL);
	return gpf_proc_root ? 0 : -ENOMEM;
}

void gpf_proc_exit(void)
{
	proc_remove(gpf_proc_root);
}
