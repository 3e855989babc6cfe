// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Who made a ring. Nothing here comes from shared memory. */
#include "internal.h"

#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/netdevice.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>

/* @owner starts as zeroes, which are root's ids. */
void gpf_owner_init(struct gpf_owner *owner, const char *driver)
{
	struct task_struct *leader;

	if (driver) {
		strscpy(owner->comm, driver, sizeof(owner->comm));
		return;
	}

	owner->pid = get_pid(task_tgid(current));
	/* The effective ids, as SO_PEERCRED gives in socket mode. */
	current_euid_egid(&owner->uid, &owner->gid);

	rcu_read_lock();
	leader = current->group_leader;
	owner->start_time = leader->start_boottime;
	get_task_comm(owner->comm, leader);
#ifdef CONFIG_CGROUPS
	/* From the real root: in a cgroup namespace, a path could pose as any unit's. */
	cgroup_path(task_dfl_cgroup(current), owner->cgroup, sizeof(owner->cgroup));
#endif
	rcu_read_unlock();
}

/* As dev_printk() names a device, so that one match in the journal finds both kinds of line. */
void gpf_owner_name_device(struct gpf_owner *owner, const struct device *dev)
{
	const char *subsystem = dev->class ? dev->class->name : dev->bus ? dev->bus->name : NULL;
	size_t room = sizeof(owner->kernel_device);
	char *name = owner->kernel_device;

	if (!subsystem)
		return;
	strscpy(owner->kernel_subsystem, subsystem, sizeof(owner->kernel_subsystem));
	if (MAJOR(dev->devt))
		snprintf(name, room, "%c%u:%u", strcmp(subsystem, "block") ? 'c' : 'b',
			 MAJOR(dev->devt), MINOR(dev->devt));
	else if (!strcmp(subsystem, "net"))
		snprintf(name, room, "n%d", to_net_dev(dev)->ifindex);
	else
		scnprintf(name, room, "+%s:%s", subsystem, dev_name(dev));
}

void gpf_owner_release(struct gpf_owner *owner)
{
	put_pid(owner->pid);
}

/* Translates into the caller's namespaces. A struct pid keeps its numbers after exit. */
void gpf_identify(const struct gpf_kring *ring, struct gpf_identity *identity)
{
	const struct gpf_owner *owner = &ring->owner;

	memset(identity, 0, sizeof(*identity));
	identity->id = ring->id;
	identity->start_time = owner->start_time;
	identity->slots = ring->slots;
	identity->readers = ring->readers;
	identity->uid = from_kuid_munged(current_user_ns(), owner->uid);
	identity->gid = from_kgid_munged(current_user_ns(), owner->gid);
	strscpy(identity->comm, owner->comm, sizeof(identity->comm));
	strscpy(identity->cgroup, owner->cgroup, sizeof(identity->cgroup));
	memcpy(identity->kernel_subsystem, owner->kernel_subsystem,
	       sizeof(owner->kernel_subsystem));
	memcpy(identity->kernel_device, owner->kernel_device, sizeof(owner->kernel_device));

	/* A driver's ring hangs up only once it has been given all of the log's lines. */
	if (READ_ONCE(ring->doorbell.gone) || READ_ONCE(ring->abandoned))
		identity->flags |= GPF_IDENTITY_GONE;
	if (owner->pid) {
		identity->pid = pid_vnr(owner->pid);
		identity->inner_pid = pid_nr_ns(owner->pid, ns_of_pid(owner->pid));
	} else {
		identity->flags |= GPF_IDENTITY_KERNEL;
	}
}
