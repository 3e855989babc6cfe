/* SPDX-License-Identifier: MIT */
/* What is known of the code that a program has loaded, and of the driver's handles for it. */
#ifndef GPF_CUDA_CODE_H
#define GPF_CUDA_CODE_H

#include <sys/queue.h>

#include "cuda/driver.h"
#include "cuda/image/survey.h"
#include "cuda/jit/jit.h"
#include "cuda/notes.h"

/* A module or library that can print. */
struct gpf_cuda_code {
	struct gpf_survey survey;
	struct gpf_bytes image; /* to load in place of the program's; none if that stays */
	struct gpf_bytes log; /* of compiling it */
	const char *why_native; /* NULL unless calls to the driver's functions stay as they are */
	bool changed; /* the driver has taken our image */
	bool told;
	struct gpf_cuda_link *links; /* one for each context that it has run in */
};

/*
 * A handle of the driver's: a module or a library, or what was got from one. Launches read it
 * without a lock, so it is never freed. It is filled in anew when the driver reuses its value.
 */
struct gpf_cuda_handle {
	void *value;
	struct gpf_cuda_handle *next; /* in its bucket */
	bool live;
	bool is_kernel; /* a CUkernel, which is not yet tied to a context */
	unsigned int calls; /* GPF_CALLS_*, of a function or kernel */
	unsigned int number; /* in its code's survey, or 0 */
	char *name; /* mangled; NULL if it has none */
	struct gpf_cuda_code *code; /* NULL if nothing in it prints */
	struct gpf_cuda_handle *parent; /* what it was got from, or NULL */
	struct gpf_cuda_handle *root; /* the module or library whose unloading ends it */
	LIST_HEAD(, gpf_cuda_handle) derived;
	LIST_ENTRY(gpf_cuda_handle) sibling;
	void *context; /* in which it was last started */
	struct gpf_cuda_launch launches;
};

/* capture.c */
struct gpf_cuda_load {
	struct gpf_span image;
	struct gpf_jit_options options;
	bool everywhere; /* it is for every GPU, not just the current context's */
	unsigned int wanted; /* GPF_CALLS_* */
	bool unknown; /* set if no code could be read from it */
};

/* Returns NULL for code that makes none of the wanted calls, or that cannot be understood. */
struct gpf_cuda_code *gpf_cuda_capture(const struct gpf_cuda_driver *cu,
				       struct gpf_cuda_load *load);
void gpf_cuda_code_free(struct gpf_cuda_code *code);

/* handles.c */
/* NULL for a handle that has not been seen. */
struct gpf_cuda_handle *gpf_cuda_handle_find(const void *value);
/* Records a module or library, and takes @code, which may be NULL. A stray's load was not seen. */
struct gpf_cuda_handle *gpf_cuda_handle_add(void *value, struct gpf_cuda_code *code, bool is_stray);
/* The handle @value has been got from @parent. @name is NULL to keep the parent's. */
struct gpf_cuda_handle *gpf_cuda_handle_derive(void *value, struct gpf_cuda_handle *parent,
					       const char *name, bool is_kernel);
/* Forgets a module or library, and all that was got from it. Returns its code. */
struct gpf_cuda_code *gpf_cuda_handle_remove(void *value);
/* Forgets the stray modules, since their unloading may not be seen either. */
void gpf_cuda_forget_strays(void);
/* Calls @visit for each live handle, none of which changes meanwhile. */
void gpf_cuda_for_each_handle(void (*visit)(const struct gpf_cuda_handle *handle, void *data),
			      void *data);

/* load.c */
/* The record of a function or kernel that is about to run; NULL if the driver does not know it. */
struct gpf_cuda_handle *gpf_cuda_identify(const struct gpf_cuda_driver *cu, void *function);

#endif
