/* SPDX-License-Identifier: MIT */
/*
 * Seeing a program's calls to a GPU library, with no linker flags and no
 * profiler interface. Callers reach such a library through their import tables
 * or through dlsym(); both are pointed at thunks, in every object that is
 * loaded now or later. No code is changed, and nothing in the library itself.
 */
#ifndef GPF_HOOK_HOOK_H
#define GPF_HOOK_HOOK_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A hooked function returns an int, and takes at most this many integers and pointers. */
#define GPF_HOOK_ARGS 14
#define GPF_PARAMETERS                                                                            \
	void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, void *a7, void *a8, \
		void *a9, void *a10, void *a11, void *a12, void *a13
#define GPF_ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13

typedef int (*gpf_any_function)(GPF_PARAMETERS);

struct gpf_hook;

struct gpf_hooked {
	const struct gpf_hook *hook;
	const char *name; /* as it was asked for */
	void *real;
	bool per_thread; /* this version's null stream is the thread's own */
	void *args[GPF_HOOK_ARGS]; /* of a 32-bit argument, only the low half counts */
};

struct gpf_hook {
	const char *name; /* also stands for NAME_v2, NAME_ptsz and the like, and __NAME_13_0 */
	int (*handle)(struct gpf_hooked *call);
	int arg; /* the handler's own: which argument it wants, say */
};

struct gpf_hook_set {
	const char *library; /* how its file's name starts */
	const struct gpf_hook *hooks;
	size_t count;
	struct gpf_hook_set *next;
};

/* Lets gpf_hook_wrap() know the set, and changes no object. */
void gpf_hook_declare(struct gpf_hook_set *set);
/* Installing a set again only looks for new objects. */
void gpf_hook_install(struct gpf_hook_set *set);
/* Once set, it is called as each hooked call returns. */
extern void (*gpf_hook_after_call)(void);
/* Once set, it is called at each dlsym() of a hooked object. */
extern void (*gpf_hook_before_lookup)(void);
/* Is this thread within such a call? */
bool gpf_hook_in_call(void);
/* Calls the real function with call->args. */
int gpf_hook_forward(const struct gpf_hooked *call);
/* The thunk to hand out for the function @name at @real; or @real, if that is not hooked. */
void *gpf_hook_wrap(const char *name, void *real, bool per_thread);
/* The handler for cuGetProcAddress() and hipGetProcAddress(), which wraps what they return. */
int gpf_hook_get_proc_address(struct gpf_hooked *call);
/* A symbol of the loaded library whose file's name starts with @library, or NULL. */
void *gpf_hook_symbol(const char *library, const char *name);

/*
 * For a caller that has looked its functions up already: swaps each address that
 * gpf_hook_wrap() has seen for its thunk, in the writable data of the objects
 * whose file's name starts with @library, and of the one that holds @address.
 */
void gpf_hook_retrofit(const char *library, const void *address);

/* Between the files of this folder. */
extern struct gpf_hook_set *gpf_hook_sets;
const struct gpf_hook *gpf_hook_find(const char *name, const struct gpf_hook_set **set);
/*
 * The thunk for an import, which finds the real function when first called; or
 * NULL. @soname is the library that the importer was linked with, or "" if unknown.
 */
void *gpf_hook_import(const char *name, const char *soname);
/* The thunk that stands for @real, or NULL. */
void *gpf_hook_thunk_of(const void *real);
/* Every such address lies between these two. */
void gpf_hook_bounds(uintptr_t *low, uintptr_t *high);
/* Hooks the imports of objects that have been loaded since the last time. */
void gpf_hook_refresh(void);
/* As dl_iterate_phdr(). It visits nothing in a child that has inherited that call's lock. */
int gpf_hook_walk(int (*visit)(struct dl_phdr_info *object, size_t size, void *data), void *data);
void *gpf_hook_dlsym(void *handle, const char *name);

#endif
