/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What a process writes to the edu device's "copy" file. */
#ifndef EDU_COPY_H
#define EDU_COPY_H

#include <gpuprintf/ring.h>

struct edu_copy {
	__s32 fd; /* a dma-buf */
	__u32 size;
	__u64 offset; /* the data must not cross a page */
	__u8 data[GPF_SLOT_SIZE];
};

#endif
