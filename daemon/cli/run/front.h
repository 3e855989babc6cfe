/* SPDX-License-Identifier: MIT */
/*
 * A front is a library of ours that has a driver's name, and needs the driver under another. The
 * variables put it on LD_LIBRARY_PATH, and "gpuprintf enable" in the dynamic loader's cache.
 */
#ifndef GPF_CLI_RUN_FRONT_H
#define GPF_CLI_RUN_FRONT_H

#include "cuda/front/front.h"

/* How the name of every front's file ends. */
#define GPF_FRONT_END "-front.so"

struct gpf_front {
	const char *api; /* for messages */
	const char *file; /* in the private folder */
	const char *soname; /* what programs ask for */
	const char *driver; /* the name under which it needs the driver */
	const char *folder; /* how the name of its folder on the path starts */
	const char *door; /* its folder on an enabled machine */
	const char *conf_end; /* how the name of its file in ld.so.conf.d ends */
};

/* What a folder on the path is to hold. */
struct gpf_links {
	const struct gpf_front *front;
	const char *alias; /* a second name for it, or NULL */
	char *path; /* to the front's file */
	char *choices[GPF_FRONT_CHOICES]; /* of driver, or NULL */
};

extern const struct gpf_front gpf_cuda_front_names;
/* It ends with an entry that has no file. */
extern const struct gpf_front gpf_intel_fronts[];

/* front.c. Each string is in new memory. */
/* The installed file, or NULL having said why not. */
char *gpf_front_path(const struct gpf_front *front);
/* LD_LIBRARY_PATH without this front of an outer run, of this installation or another. */
char *gpf_native_path(const struct gpf_front *front);
/*
 * A path to @front by way of the driver's folder. Where that is missing, as on
 * another node that shares our home, the loader then finds no front and goes on.
 */
char *gpf_detour(const char *front, const char *driver);
/* Where distributions put the driver. It may not be there. */
char *gpf_usual_driver(const struct gpf_front *front);
/*
 * Sets the path to @list with a folder of @links before @item, or last: one that came before the
 * driver's still does. Frees the links' strings. Returns false having said why not.
 */
bool gpf_put_on_path(struct gpf_links *links, const char *list, const char *item, bool lasting);

#endif
