/* SPDX-License-Identifier: MIT */
/* What steps.c needs of a back end. Each area that has one defines it in its backend.* file. */
#ifndef GPF_SELFTESTS_DEVICE_BACKEND_H
#define GPF_SELFTESTS_DEVICE_BACKEND_H

#ifdef __cplusplus
extern "C" {
#endif

#define QUEUES 2
#define MAX_JOBS 16

/*
 * One launch of one thread. It prints "item N" for each N from first up to middle, sets reached,
 * waits until released is set, and then prints the rest, up to end.
 */
struct job {
	int first, middle, end;
	int reached, released;
};

extern struct job jobs[MAX_JOBS];

void backend_open(void);
void backend_launch(int queue, struct job *job);
void backend_wait(int queue);
/* Lets the kernels end, and gives up the device in the API's own way. */
void backend_close(void);

#ifdef __cplusplus
}
#endif

#endif
