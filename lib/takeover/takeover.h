/* SPDX-License-Identifier: MIT */
/*
 * Captures what a GPU runtime prints for its kernels. Such a runtime formats the text itself and
 * hands it to stdio, so a few of that library's imports are pointed at stand-ins, which pass the
 * text on to the outputs. No other object is changed, so the program's own calls never come here.
 *
 * To add a runtime, define a row in a file of its own, declare it below, and list it in table.c.
 * Its API's door then calls gpf_takeover_start().
 */
#ifndef GPF_TAKEOVER_TAKEOVER_H
#define GPF_TAKEOVER_TAKEOVER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <gpuprintf/ring.h>

#include "takeover/start.h"

/* Any function may have one. To stay native, it calls the function of that name. */
struct gpf_stand_in {
	const char *name; /* a fortified form, such as __vfprintf_chk, needs an entry of its own */
	void *function;
	bool optional; /* it carries no text, and so is no sign that the library is as expected */
};

/* An import whose function this library cannot call by name, as it is not libc's. */
struct gpf_watch {
	const char *name;
	void *function;
	void *original; /* a library that has another, or has yet to bind it, is not watched */
};

struct gpf_takeover {
	/* "libfoo" stands for libfoo.so*, and for a Python wheel's libfoo-1a2b3c4d.so*. */
	const char *library;
	uint32_t api; /* GPF_API_* */
	/*
	 * Ends with a NULL name. A library that imports none but optional ones is left as it is,
	 * and named once on stderr. So is every library of a row that has no list.
	 */
	const struct gpf_stand_in *imports;
	/* A message for stderr that has this in it is a failed assert. May be NULL. */
	const char *assert_mark;
	/* May be NULL. */
	struct gpf_watch *watch;
	/* It is named on stderr only under ROCr: on other GPUs, the driver prints for it. */
	bool named_under_rocr;
};

extern const struct gpf_takeover gpf_hip_takeover;
extern const struct gpf_takeover gpf_openmp_takeover, gpf_gcc_openmp_takeover;
extern const struct gpf_takeover gpf_llvm_offload_takeover;
extern const struct gpf_takeover gpf_sycl_takeover, gpf_sycl_preview_takeover;
extern const struct gpf_takeover gpf_intel_cpu_takeover;
extern const struct gpf_takeover gpf_neo_opencl_takeover, gpf_older_neo_opencl_takeover;
extern const struct gpf_takeover gpf_neo_ze_takeover, gpf_older_neo_ze_takeover;

#define GPF_INTEL_ASSERT "] Assertion `"

/* table.c */
bool gpf_takeover_is_loaded(const char *library);
/* Starts a watch now, in the library that holds @address. */
void gpf_takeover_watch(const void *address, struct gpf_watch *import);

/*
 * messages.c, for the stand-ins. A message is the text of one call on the device. Each thread's
 * pieces are held until the last, and then go out together.
 */
#define GPF_FIRST_PIECE (1u << 0) /* what this thread holds is a message that has ended */
#define GPF_LAST_PIECE (1u << 1)
#define GPF_WHOLE_MESSAGE (GPF_FIRST_PIECE | GPF_LAST_PIECE)
/* If each piece has one of these, the filter can test the format that the kernel gave. */
#define GPF_KERNELS_FORMAT (1u << 2) /* the piece's format is the next part of that */
#define GPF_KERNELS_TEXT (1u << 3) /* the piece's text is */

/*
 * These return what fwrite(text, 1, ...) and vfprintf() would, and are those calls for a stream
 * other than stdout and stderr. @flags says where the message ends. Text may be empty, or hold NULs.
 */
size_t gpf_takeover_write(const struct gpf_takeover *row, unsigned int flags, FILE *stream,
			  const void *text, size_t length);
int gpf_takeover_vprintf(const struct gpf_takeover *row, unsigned int flags, FILE *stream,
			 const char *format, va_list args) __attribute__((format(printf, 4, 0)));
/* Ends this thread's message, if it has one. */
void gpf_takeover_end(void);
/* The same, where the program may already be going on: its next wait or exit waits for the text. */
void gpf_takeover_idle(void);

#endif
