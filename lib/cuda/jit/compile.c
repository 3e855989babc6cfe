// SPDX-License-Identifier: MIT
/* The driver's compiler is a library of its own, with the interface of nvPTXCompiler.h. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "cuda/driver.h"
#include "cuda/jit/jit.h"

#define COMPILER "libnvidia-ptxjitcompiler.so.1"
#define MAX_FLAGS 64

/* Each returns 0 for success. */
#define FUNCTIONS(X)                                                 \
	X(Create, (void **job, size_t size, const char *ptx))        \
	X(Compile, (void *job, int count, const char *const *flags)) \
	X(GetCompiledProgramSize, (void *job, size_t *size))         \
	X(GetCompiledProgram, (void *job, char *to))                 \
	X(GetInfoLogSize, (void *job, size_t *size))                 \
	X(GetInfoLog, (void *job, char *to))                         \
	X(Destroy, (void **job))

struct compiler {
	FUNCTIONS(GPF_CUDA_MEMBER)
};

/* It stays loaded, as it does for the driver. */
static bool find_compiler(struct compiler *compiler)
{
	void *library = dlopen(COMPILER, RTLD_LAZY);
	bool found = library;

#define LOOK_UP(name, parameters) \
	found = found && (*(void **)&compiler->name = dlsym(library, "nvPTXCompiler" #name));
	FUNCTIONS(LOOK_UP)
	/* It is not the program's error. */
	dlerror();
	return found;
}

static bool fetch(struct gpf_bytes *to, void *job, int (*get_size)(void *job, size_t *size),
		  int (*get)(void *job, char *to))
{
	size_t size;

	return !get_size(job, &size) && gpf_bytes_add(to, NULL, size) &&
	       (!size || !get(job, to->data));
}

/* @flags is cut up. */
static const char *run(struct gpf_compiled *compiled, struct gpf_span ptx, char *flags)
{
	const char *list[MAX_FLAGS], *flag;
	struct compiler compiler;
	int count = 0;
	void *job;
	bool ok;

	if (!find_compiler(&compiler))
		return "the driver's compiler, " COMPILER ", is missing or too old";
	while ((flag = strsep(&flags, " "))) {
		if (count == MAX_FLAGS)
			return "its PTX has too many options";
		if (*flag)
			list[count++] = flag;
	}
	if (compiler.Create(&job, ptx.size, ptx.data))
		return "the driver's compiler does not start";
	ok = !compiler.Compile(job, count, list) &&
	     fetch(&compiled->cubin, job, compiler.GetCompiledProgramSize,
		   compiler.GetCompiledProgram) &&
	     fetch(&compiled->log, job, compiler.GetInfoLogSize, compiler.GetInfoLog);
	compiler.Destroy(&job);
	return ok ? NULL : "its PTX does not compile by itself";
}

/* The compiler comes with the driver, whose file is at hand without loading anything. */
static struct stat driver_file(void)
{
	struct stat file = { 0 };
	Dl_info driver;

	if (dladdr(gpf_cuda_driver()->DriverGetVersion, &driver))
		stat(driver.dli_fname, &file);
	return file;
}

const char *gpf_compile(struct gpf_compiled *compiled, struct gpf_span ptx, unsigned int arch,
			const char *flags)
{
	struct stat driver = driver_file();
	gpf_scoped_bytes key = { 0 };
	const char *why = NULL;
	gpf_scoped char *line = NULL;
	int length;

	*compiled = (struct gpf_compiled){ 0 };
	/* The driver, too, compiles for all that the GPU has: sm_90a, say. */
	length = asprintf(&line, "%jd.%jd --gpu-name=sm_%u%s %s", (intmax_t)driver.st_size,
			  (intmax_t)driver.st_mtime, arch, arch >= 90 ? "a" : "", flags);
	if (length < 0)
		return strerror(ENOMEM);
	if (!gpf_bytes_add(&key, line, (size_t)length + 1) ||
	    !gpf_bytes_add(&key, ptx.data, ptx.size)) {
		why = strerror(ENOMEM);
	} else if (!gpf_cache_find(gpf_span_of(key), compiled)) {
		/* The copy in the key ends with a NUL. */
		ptx.data = key.data + length + 1;
		why = run(compiled, ptx, strchr(line, ' '));
		if (!why)
			gpf_cache_store(gpf_span_of(key), compiled);
	}
	if (why) {
		gpf_bytes_free(&compiled->cubin);
		gpf_bytes_free(&compiled->log);
	}
	return why;
}
