// SPDX-License-Identifier: MIT
/*
 * Calls lz4 and zstd. Where the system has no static ones, a shared one is loaded for each call and
 * no longer: while loaded, it would displace a copy that the program brings along.
 */
#include <dlfcn.h>
#include <lz4.h>
#include <stdint.h>
#include <zstd.h>

#include "base/util.h"
#include "cuda/image/unpack.h"

#ifdef GPF_STATIC_UNPACKERS
#define CALL(soname, function, ...) return (size_t)function(__VA_ARGS__)
#else
static void *borrow(const char *soname, const char *name, void **library)
{
	void *function;

	*library = dlopen(soname, RTLD_LAZY);
	function = *library ? dlsym(*library, name) : NULL;
	if (!function)
		gpf_warn_once("packed CUDA code keeps its native printf: %s", dlerror());
	return function;
}

static void give_back(void **library)
{
	if (*library)
		dlclose(*library);
}

#define CALL(soname, function, ...)                                             \
	__attribute__((cleanup(give_back))) void *library = NULL;               \
	__typeof__(&(function)) borrowed = borrow(soname, #function, &library); \
	return borrowed ? (size_t)borrowed(__VA_ARGS__) : SIZE_MAX
#endif

size_t gpf_unpack_lz4(char *to, size_t room, const char *from, size_t size)
{
	CALL("liblz4.so.1", LZ4_decompress_safe, from, to, (int)size, (int)room);
}

size_t gpf_unpack_zstd(char *to, size_t room, const char *from, size_t size)
{
	CALL("libzstd.so.1", ZSTD_decompress, to, room, from, size);
}
