// SPDX-License-Identifier: MIT
/*
 * HIP's row. For hostcall and buffered printf alike, and so for assert and Triton, the runtime
 * takes a format apart and calls vfprintf() for each piece:
 *
 *	"%.*s"		the text up to the next %; then "%%", or that conversion with its arguments
 *	"%s"		the rest, which ends the message
 *
 * Where the arguments run out, it stops after the first kind, and only its thread's next wait shows
 * that the message has ended. Its own log and its errors go through other functions.
 */
#include <string.h>

#include "base/util.h"
#include "hook/linker.h"
#include "takeover/takeover.h"

static int64_t take_wait(uint64_t signal, int condition, int64_t value, uint64_t timeout, int hint);
static struct gpf_watch waits = { .name = "hsa_signal_wait_scacquire", .function = take_wait };

static int64_t take_wait(uint64_t signal, int condition, int64_t value, uint64_t timeout, int hint)
{
	__typeof__(&take_wait) original = gpf_acquire(&waits.original);

	gpf_takeover_idle();
	return original(signal, condition, value, timeout, hint);
}

/* A kernel's own "%s" or "%.*s" is a copy, on the runtime's stack. */
static bool is_runtimes(const char *format, const char *expected)
{
	return !strcmp(format, expected) && gpf_library_of(format);
}

__attribute__((format(printf, 2, 0))) static int take_vfprintf(FILE *stream, const char *format,
							       va_list args)
{
	static __thread bool at_conversion, watching;
	bool follows_text = at_conversion;
	unsigned int flags = GPF_KERNELS_FORMAT;

	at_conversion = is_runtimes(format, "%.*s");
	/* Not sooner: by now the import is bound, and a program that never prints is spared. */
	if (at_conversion && !watching) {
		watching = true;
		gpf_takeover_watch(format, &waits);
	}
	if (at_conversion || is_runtimes(format, "%s"))
		flags = GPF_KERNELS_TEXT | (follows_text ? GPF_FIRST_PIECE : 0) |
			(at_conversion ? 0 : GPF_LAST_PIECE);
	else if (!follows_text)
		flags = GPF_WHOLE_MESSAGE; /* from a module that was compiled as OpenCL */
	return gpf_takeover_vprintf(&gpf_hip_takeover, flags, stream, format, args);
}

__attribute__((format(printf, 3, 0))) static int take_vfprintf_chk(FILE *stream, int level,
								   const char *format, va_list args)
{
	(void)level;
	return take_vfprintf(stream, format, args);
}

const struct gpf_takeover gpf_hip_takeover = {
	.library = "libamdhip64",
	.api = GPF_API_HIP,
	.imports = (const struct gpf_stand_in[]){ { "vfprintf", take_vfprintf, false },
						  { "__vfprintf_chk", take_vfprintf_chk, false },
						  { 0 } },
	.assert_mark = "Device-side assertion `",
};
