// SPDX-License-Identifier: MIT
/*
 * A thunk stands for one version of one function. Integers and pointers each
 * take one register or stack slot, so a thunk can pass its arguments on without
 * knowing them: new versions of a function need no new prototype here.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/util.h"
#include "hook/hook.h"

struct binding {
	const struct gpf_hook *hook; /* set last */
	const struct gpf_hook_set *set;
	void *real;
	bool imported;
	bool per_thread;
	char name[102];
	char soname[64]; /* of an import */
};

#define MAX_THUNKS 512

struct gpf_hook_set *gpf_hook_sets;
void (*gpf_hook_after_call)(void);
static struct binding bindings[MAX_THUNKS];
static unsigned int used;
static __thread const struct gpf_hook *handling __attribute__((tls_model("initial-exec")));

static bool same_object(const void *a, const void *b)
{
	Dl_info first, second;

	return dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase;
}

/* Is @address in @library, of any version and under any name that a Python wheel gives it? */
static bool in_library(const void *address, const char *library)
{
	Dl_info object;

	return dladdr(address, &object) &&
	       !strncmp(basename(object.dli_fname), library, strcspn(library, "."));
}

static void *resolve(const struct binding *binding)
{
	void *first = dlsym(RTLD_DEFAULT, binding->name), *library, *own = NULL;

	/* In the program itself, that is only the stub that has led here. */
	if (first && same_object(first, (const void *)getauxval(AT_PHDR)))
		first = NULL;
	/* An interposer comes first, but not another version of the library. */
	if (binding->soname[0] && (!first || in_library(first, binding->set->library)) &&
	    (library = dlopen(binding->soname, RTLD_LAZY | RTLD_NOLOAD)))
		own = dlsym(library, binding->name);
	return own ?: first ?: gpf_hook_symbol(binding->set->library, binding->name);
}

__attribute__((noinline)) static int dispatch(struct binding *binding, GPF_PARAMETERS)
{
	struct gpf_hooked call = { binding->hook,
				   binding->name,
				   gpf_acquire(&binding->real),
				   binding->per_thread,
				   { GPF_ARGUMENTS } };
	const struct gpf_hook *outer = handling;
	int result;

	if (!call.real) {
		call.real = resolve(binding);
		gpf_release(&binding->real, call.real);
	}
	if (!call.real) {
		/* As the dynamic linker would have. */
		gpf_warn("undefined symbol: %s", binding->name);
		_exit(127);
	}
	/* A call can meet two thunks: an import's, and then the front library's. */
	if (outer == call.hook)
		return gpf_hook_forward(&call);
	handling = call.hook;
	result = call.hook->handle(&call);
	handling = outer;
	if (gpf_acquire(&gpf_hook_after_call))
		gpf_hook_after_call();
	return result;
}

bool gpf_hook_in_call(void)
{
	return handling;
}

int gpf_hook_forward(const struct gpf_hooked *call)
{
	void *const *a = call->args;

	return ((gpf_any_function)call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
					      a[9], a[10], a[11], a[12], a[13]);
}

/* clang-format off */
#define EACH_8(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define EACH_64(f, n) EACH_8(f, n##0) EACH_8(f, n##1) EACH_8(f, n##2) EACH_8(f, n##3) \
		      EACH_8(f, n##4) EACH_8(f, n##5) EACH_8(f, n##6) EACH_8(f, n##7)
#define EACH_THUNK(f) EACH_64(f, 00) EACH_64(f, 01) EACH_64(f, 02) EACH_64(f, 03) \
		      EACH_64(f, 04) EACH_64(f, 05) EACH_64(f, 06) EACH_64(f, 07)
#define DEFINE(octal) \
	static int thunk_##octal(GPF_PARAMETERS) { return dispatch(&bindings[octal], GPF_ARGUMENTS); }
#define LIST(octal) thunk_##octal,
EACH_THUNK(DEFINE)
static const gpf_any_function thunks[MAX_THUNKS] = { EACH_THUNK(LIST) };
/* clang-format on */

/* Is @suffix made of "_v2", "_ptsz", "_ptds" and "_13"-like parts alone? */
static bool is_version(const char *suffix)
{
	while (*suffix == '_') {
		if (!strncmp(suffix, "_ptsz", 5) || !strncmp(suffix, "_ptds", 5)) {
			suffix += 5;
			continue;
		}
		suffix += 1 + (suffix[1] == 'v');
		if (!isdigit((unsigned char)*suffix))
			return false;
		suffix += strspn(suffix, "0123456789");
	}
	return !*suffix;
}

const struct gpf_hook *gpf_hook_find(const char *name, const struct gpf_hook_set **found)
{
	name += strspn(name, "_");
	for (const struct gpf_hook_set *set = gpf_acquire(&gpf_hook_sets); set; set = set->next) {
		for (const struct gpf_hook *hook = set->hooks; hook < set->hooks + set->count;
		     hook++) {
			const char *own = hook->name + (hook->name[0] == '_' ? 2 : 0);

			if (own[0] != name[0] || own[1] != name[1] ||
			    strncmp(own, name, strlen(own)) != 0 || !is_version(name + strlen(own)))
				continue;
			if (found)
				*found = set;
			return hook;
		}
	}
	return NULL;
}

/* No lock, since this runs inside the dynamic linker's. A race makes two thunks for one function. */
static void *bind(const char *name, const char *soname, void *real, bool per_thread)
{
	unsigned int count = (unsigned int)gpf_clamp(gpf_acquire(&used), 0, MAX_THUNKS), i;
	const struct gpf_hook_set *set;
	const struct gpf_hook *hook = gpf_hook_find(name, &set);
	struct binding *binding;

	if (!hook || strlen(name) >= sizeof(binding->name) ||
	    strlen(soname) >= sizeof(binding->soname))
		return NULL;
	per_thread |= strstr(name, "_ptsz") || strstr(name, "_ptds");
	for (i = 0; i < count; i++) {
		binding = &bindings[i];
		if (gpf_acquire(&binding->hook) != hook)
			continue;
		if (real ? real == (void *)thunks[i] || real == gpf_acquire(&binding->real) :
			   binding->imported && !strcmp(binding->name, name) &&
				    !strcmp(binding->soname, soname))
			return (void *)thunks[i];
	}
	i = __atomic_fetch_add(&used, 1, __ATOMIC_RELAXED);
	if (i >= MAX_THUNKS) {
		if (i == MAX_THUNKS)
			gpf_warn("too many versions of GPU functions; calls to %s go unseen", name);
		return NULL;
	}
	binding = &bindings[i];
	binding->set = set;
	binding->real = real;
	binding->imported = !real;
	binding->per_thread = per_thread;
	snprintf(binding->name, sizeof(binding->name), "%s", name);
	snprintf(binding->soname, sizeof(binding->soname), "%s", soname);
	gpf_release(&binding->hook, hook);
	return (void *)thunks[i];
}

void *gpf_hook_wrap(const char *name, void *real, bool per_thread)
{
	void *thunk = real ? bind(name, "", real, per_thread) : NULL;

	return thunk ? thunk : real;
}

int gpf_hook_get_proc_address(struct gpf_hooked *call)
{
	/* CU_ and HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM */
	bool per_thread = (uintptr_t)call->args[3] & 2;
	void **function = call->args[1];
	int error = gpf_hook_forward(call);

	if (!error)
		*function = gpf_hook_wrap(call->args[0], *function, per_thread);
	return error;
}

void *gpf_hook_import(const char *name, const char *soname)
{
	return bind(name, soname, NULL, false);
}

void *gpf_hook_thunk_of(const void *real)
{
	unsigned int count = (unsigned int)gpf_clamp(gpf_acquire(&used), 0, MAX_THUNKS);

	for (unsigned int i = 0; real && i < count; i++)
		if (gpf_acquire(&bindings[i].hook) && gpf_acquire(&bindings[i].real) == real)
			return (void *)thunks[i];
	return NULL;
}

void gpf_hook_bounds(uintptr_t *low, uintptr_t *high)
{
	unsigned int count = (unsigned int)gpf_clamp(gpf_acquire(&used), 0, MAX_THUNKS);

	*low = UINTPTR_MAX;
	*high = 0;
	for (unsigned int i = 0; i < count; i++) {
		uintptr_t real = gpf_acquire(&bindings[i].hook) ?
					 (uintptr_t)gpf_acquire(&bindings[i].real) :
					 0;

		*low = real && real < *low ? real : *low;
		*high = real > *high ? real : *high;
	}
}
