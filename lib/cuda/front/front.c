// SPDX-License-Identifier: MIT
/*
 * A libcuda.so.1 that stands in front of the driver's. It exports only the
 * hooked functions, and needs the driver under another name, so the dynamic
 * linker finds every other symbol there. There are no locks: a first call may
 * come from a constructor, inside the dynamic linker's own.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/door.h"
#include "base/library.h"
#include "base/util.h"
#include "cuda/front/front.h"
#include "cuda/names.h"
#include "hook/hook.h"

#define CUDA_ERROR_NOT_SUPPORTED 801

typedef __typeof__(&gpf_cuda_front) wrapper;

static wrapper chosen;
/* From errno to glibc's pointer to the thread's dlerror(), alike in all threads. 0 if unknown. */
static intptr_t error_offset;

/* Any call to the dynamic linker forgets the last error, and no public function puts one back. */
__attribute__((constructor)) static void find_dlerror(void)
{
	gpf_keep_errno();
	void *state = dlvsym(RTLD_DEFAULT, "__libc_dlerror_result", "GLIBC_PRIVATE");

	if (state)
		error_offset = (intptr_t)state - (intptr_t)&errno;
	else
		dlerror();
}

/* The dynamic linker passes over a symbol that has no value. */
static void withdraw(const void *function)
{
	size_t size = (size_t)getpagesize();
	ElfW(Sym) *symbol = NULL;
	Dl_info info;
	char *page;

	if (!dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
		return;
	page = (char *)((uintptr_t)&symbol->st_value & ~(size - 1));
	if (mprotect(page, size, PROT_READ | PROT_WRITE))
		return;
	symbol->st_value = 0;
	mprotect(page, size, PROT_READ);
}

static void *swap_dlerror(void *state)
{
	void **current = (void **)((intptr_t)&errno + error_offset);

	return error_offset ? __atomic_exchange_n(current, state, __ATOMIC_RELAXED) : NULL;
}

static const char *path_of(void *library)
{
	const struct link_map *map;

	return dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) ? "" : map->l_name;
}

static bool has_file(const char *dir, const char *name, const char *file)
{
	gpf_scoped char *path = NULL;

	return asprintf(&path, "%s/%s", dir, name) >= 0 && gpf_is_same_file(path, file);
}

/*
 * The driver was chosen before the program began. One that has since joined
 * LD_LIBRARY_PATH behind us would have been loaded instead, and it is too late.
 */
static void check_driver(const char *front, void *driver, const void *function)
{
	gpf_scoped Dl_serinfo *list = gpf_search_path(dlopen(front, RTLD_LAZY | RTLD_NOLOAD));
	bool in_variable = false;
	gpf_scoped char *first = NULL;
	Dl_info used;

	if (!list || !dladdr(function, &used))
		return;
	/* From the end: the default folders, our DT_RUNPATH, and then LD_LIBRARY_PATH. */
	for (const Dl_serpath *dir = list->dls_serpath + list->dls_cnt;
	     dir-- > list->dls_serpath;) {
		char *path;

		in_variable |= has_file(dir->dls_name, GPF_FRONT_DRIVER, path_of(driver));
		if (!in_variable || asprintf(&path, "%s/" GPF_FRONT_SONAME, dir->dls_name) < 0)
			continue;
		if (gpf_ends_search(path) && !gpf_is_same_file(path, front)) {
			free(first);
			first = path;
		} else {
			free(path);
		}
	}
	if (first && !gpf_is_same_file(first, used.dli_fname))
		dprintf(STDERR_FILENO,
			"gpuprintf: %s is not used, as its folder joined LD_LIBRARY_PATH after "
			"gpuprintf chose the CUDA driver; add it before\n",
			first);
}

static void *pass_through(const char *name, void *real)
{
	(void)name;
	return real;
}

/* @function is one of the driver's. */
static wrapper choose_wrapper(void *driver, const void *function)
{
	wrapper found = gpf_acquire(&chosen), earlier = NULL;
	void *library;
	Dl_info self;

	if (found || !dladdr(&chosen, &self))
		return found ?: pass_through;
	library = gpf_may_capture() ? gpf_open_library(self.dli_fname) : NULL;
	found = library ? (wrapper)dlsym(library, "gpf_cuda_front") : NULL;
	if (!__atomic_compare_exchange_n(&chosen, &earlier, found ?: pass_through, false,
					 __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return earlier;
	if (library && !found)
		dprintf(STDERR_FILENO,
			"gpuprintf: %s is older than the gpuprintf that captures this program, so "
			"CUDA kernels keep their native printf\n",
			path_of(library));
	if (strstr(self.dli_fname, GPF_FRONT_FOLDER))
		check_driver(self.dli_fname, driver, function);
	return found ?: pass_through;
}

static int not_supported(void)
{
	return CUDA_ERROR_NOT_SUPPORTED;
}

/* Of threads that race here, all get the winner's answer. */
__attribute__((noinline)) static gpf_any_function bind(const char *name, gpf_any_function *slot,
						       gpf_any_function unbound)
{
	gpf_keep_errno();
	void *error = swap_dlerror(NULL);
	void *driver = dlopen(GPF_FRONT_DRIVER, RTLD_LAZY | RTLD_NOLOAD);
	void *real = driver ? dlsym(driver, name) : NULL;
	gpf_any_function target =
		real ? choose_wrapper(driver, real)(name, real) : (void *)not_supported;

	/* The first call gives an error of ours, and the second frees it. */
	if (dlerror())
		dlerror();
	swap_dlerror(error);
	if (__atomic_compare_exchange_n(slot, &unbound, target, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return target;
	return unbound;
}

/* In C, a compiler may copy the arguments that are on the stack. */
/* clang-format off */
#if defined(__x86_64__)
#define JUMP(slot) "endbr64; jmp *" slot "(%rip)"
#elif defined(__aarch64__)
#define JUMP(slot) "hint 34; adrp x16, " slot "; add x16, x16, :lo12:" slot "; ldar x16, [x16]; br x16"
#else
#error "the jump is known for x86-64 and arm64 only"
#endif

#define EXPORT(name)								\
	static int first_##name(GPF_PARAMETERS);				\
	__attribute__((used, visibility("hidden")))				\
	gpf_any_function gpf_slot_##name = first_##name;				\
	extern const char gpf_own_##name[] __attribute__((visibility("hidden")));	\
	static int first_##name(GPF_PARAMETERS)					\
	{									\
		return bind(#name, &gpf_slot_##name, first_##name)(GPF_ARGUMENTS);	\
	}									\
	__asm__(".pushsection .text; .p2align 4\n"				\
		".globl " #name "; .type " #name ", %function\n"		\
		"gpf_own_" #name ": " #name ": .cfi_startproc; " JUMP("gpf_slot_" #name) "\n"		\
		".cfi_endproc; .size " #name ", . - " #name "; .popsection");
/* clang-format on */

GPF_CUDA_HOOKED(EXPORT)

/* Programs choose between versions of a function by what dlsym() finds, so it must find no more. */
__attribute__((constructor)) static void match_driver(void)
{
	gpf_keep_errno();
	void *driver = dlopen(GPF_FRONT_DRIVER, RTLD_LAZY | RTLD_NOLOAD);

#define MATCH(name)                          \
	if (driver && !dlsym(driver, #name)) \
		withdraw(gpf_own_##name);
	GPF_CUDA_HOOKED(MATCH)
	dlerror();
}
