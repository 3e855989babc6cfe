/* SPDX-License-Identifier: MIT */
/*
 * The module's interface. There are three kinds of descriptor:
 *
 * producer	an open of /dev/gpuprintf. It makes one ring and maps it. The
 *		ring's producer is gone once this file is released.
 * reader	comes from GPF_IOC_OPEN_READER or GPF_IOC_CLAIM. It maps the ring,
 *		and polls as EPOLLHUP once the producer is gone.
 * control	an open of /dev/gpuprintf-control, for the daemon alone. It polls
 *		as EPOLLIN while a ring with a journal cursor is unclaimed.
 *
 * Map GPF_MAP_SIZE(slots) bytes at offset 0, MAP_SHARED. Structures grow at
 * the end: the size in the ioctl's number says how much the caller knows.
 */
#ifndef GPUPRINTF_IOCTL_H
#define GPUPRINTF_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define GPF_DEVICE_PATH "/dev/gpuprintf"
#define GPF_CONTROL_PATH "/dev/gpuprintf-control"

/* gpf_create.limit: what a refusal with EDQUOT ran into */
#define GPF_LIMIT_USER_RINGS 1u
#define GPF_LIMIT_USER_BYTES 2u
#define GPF_LIMIT_RINGS 3u
#define GPF_LIMIT_BYTES 4u

struct gpf_create {
	__u32 version; /* in: GPF_RING_VERSION */
	__u32 flags; /* in: zero */
	__u32 slots; /* in */
	__u32 readers; /* in: as gpf_ring_info.readers */
	__s32 kick_fd; /* in: eventfd; a write rings every reader's doorbell */
	__s32 wake_fd; /* in: eventfd that GPF_IOC_WAKE signals */
	__u64 id; /* out: never reused while the machine is up */
	__u32 limit; /* out */
	__u32 pad; /* in: zero */
};

/* gpf_identity.flags */
#define GPF_IDENTITY_GONE (1u << 0) /* the producer is gone */
#define GPF_IDENTITY_KERNEL (1u << 1) /* a driver made the ring; comm names it */

/* The module writes all of it: who made the ring, in the caller's namespaces. */
struct gpf_identity {
	__u64 id;
	__u64 start_time; /* of the process: CLOCK_BOOTTIME, ns */
	__u32 flags;
	__u32 slots;
	__u32 readers;
	__u32 pid;
	__u32 inner_pid; /* as the process knows itself */
	__u32 uid;
	__u32 gid;
	__u32 pad;
	char comm[16];
	char cgroup[512]; /* its path in the unified hierarchy */
	/* A driver's device, as the kernel's own journal entries name it; or empty. */
	char kernel_subsystem[16]; /* _KERNEL_SUBSYSTEM, such as "pci" */
	char kernel_device[48]; /* _KERNEL_DEVICE, such as "+pci:0000:00:02.0" */
};

#define GPF_IOC_TYPE 0xb9

/* Producer. The ring starts as zeroes; the producer fills in gpf_ring.info. */
#define GPF_IOC_CREATE _IOWR(GPF_IOC_TYPE, 0x40, struct gpf_create)
/* Producer. Returns a descriptor for the local reader, in place of any earlier one. */
#define GPF_IOC_OPEN_READER _IO(GPF_IOC_TYPE, 0x41)
/* Producer. Returns a dma-buf of the whole mapping. */
#define GPF_IOC_EXPORT _IO(GPF_IOC_TYPE, 0x42)

/*
 * Control. Returns the journal reader's descriptor for the oldest unclaimed
 * ring, or EAGAIN. Closing it before GPF_IOC_RETIRE offers the ring again.
 */
#define GPF_IOC_CLAIM _IO(GPF_IOC_TYPE, 0x48)

/* Reader. */
#define GPF_IOC_IDENTITY _IOR(GPF_IOC_TYPE, 0x50, struct gpf_identity)
/* Reader. Names the eventfd that is its doorbell. */
#define GPF_IOC_SET_DOORBELL _IOW(GPF_IOC_TYPE, 0x51, __s32)
/*
 * Reader. Ring the doorbell once, when a record is committed at this position.
 * The module looks at once, then with back-off for as long as gpf_ring.busy is set.
 */
#define GPF_IOC_ARM _IOW(GPF_IOC_TYPE, 0x52, __u64)
/* Reader. Signals the producer's wake_fd: there is space, or a flush is served. */
#define GPF_IOC_WAKE _IO(GPF_IOC_TYPE, 0x53)
/* Journal reader. The ring is drained for good: do not offer it again. */
#define GPF_IOC_RETIRE _IO(GPF_IOC_TYPE, 0x54)

#endif
