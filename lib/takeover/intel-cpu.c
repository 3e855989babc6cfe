// SPDX-License-Identifier: MIT
/*
 * The row of Intel's OpenCL runtime for CPUs. The thread that runs a work-item formats its call
 * under a mutex, with an fputc() for each character. Only the unlock says that the call has ended.
 * A failed assert is one fprintf(). All else that the runtime prints is its compiler's.
 */
#include <pthread.h>
#include <string.h>

#include "takeover/takeover.h"

/*
 * The core would let another thread deliver a piece of a call whose thread had been preempted, and
 * the line would be torn. So the characters wait here.
 */
static __thread char held[256];
static __thread size_t length;

static void deliver(void)
{
	gpf_takeover_write(&gpf_intel_cpu_takeover, GPF_WHOLE_MESSAGE, stdout, held, length);
	length = 0;
}

static int take_fputc(int letter, FILE *stream)
{
	if (stream != stdout)
		return fputc(letter, stream);
	held[length++] = (char)letter;
	if (letter == '\n' || length == sizeof(held))
		deliver();
	return (unsigned char)letter;
}

static int take_unlock(pthread_mutex_t *mutex)
{
	if (length)
		deliver();
	return pthread_mutex_unlock(mutex);
}

__attribute__((format(printf, 2, 3))) static int take_fprintf(FILE *stream, const char *format, ...)
{
	va_list args;
	int result;

	va_start(args, format);
	if (stream == stderr && strstr(format, GPF_INTEL_ASSERT))
		result = gpf_takeover_vprintf(&gpf_intel_cpu_takeover, GPF_WHOLE_MESSAGE, stream,
					      format, args);
	else
		result = vfprintf(stream, format, args);
	va_end(args);
	return result;
}

const struct gpf_takeover gpf_intel_cpu_takeover = {
	.library = "libintelocl",
	.api = GPF_API_OPENCL,
	.imports =
		(const struct gpf_stand_in[]){
			{ .name = "fputc", .function = take_fputc },
			{ .name = "fprintf", .function = take_fprintf, .optional = true },
			{ .name = "pthread_mutex_unlock",
			  .function = take_unlock,
			  .optional = true },
			{ 0 },
		},
	.assert_mark = GPF_INTEL_ASSERT,
};
