/* SPDX-License-Identifier: MIT */
/*
 * Which kernels are running, for fault.c. A dead context answers no questions, so the hooks note
 * each launch and each wait beforehand. A launch is running until a wait has shown that it ended.
 */
#ifndef GPF_CUDA_NOTES_H
#define GPF_CUDA_NOTES_H

#include <stdbool.h>
#include <stdint.h>

/* The last launch of one kernel on one stream. The first of a kernel's list starts as zeroes. */
struct gpf_cuda_launch {
	uint64_t serial; /* 0 for none */
	void *context;
	void *stream;
	struct gpf_cuda_launch *next;
};

/* All graphs count as one kernel. */
extern struct gpf_cuda_launch gpf_cuda_graph_launches;

void gpf_cuda_note_launch(struct gpf_cuda_launch *list, void *context, void *stream);
uint64_t gpf_cuda_launch_count(void);
/* Of the first @count launches, those on @stream of @context (NULL for all streams) have ended. */
void gpf_cuda_note_wait(uint64_t count, void *context, void *stream);
/* The serial of the list's last launch that is running in @context, or 0. */
uint64_t gpf_cuda_last_running(const struct gpf_cuda_launch *list, const void *context);
/* The list is about to serve another kernel. */
void gpf_cuda_clear_launches(struct gpf_cuda_launch *list);

#endif
