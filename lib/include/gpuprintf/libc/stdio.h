/* SPDX-License-Identifier: MIT */
/*
 * printf, fprintf, vprintf and vfprintf for freestanding C on nvptx64 and amdgcn,
 * with clang 19 or later. There is nothing to link. See gpuprintf_libc(3).
 */
#ifndef GPUPRINTF_LIBC_STDIO_H
#define GPUPRINTF_LIBC_STDIO_H

#include <stdarg.h>
#include <stddef.h>

#if defined(__NVPTX__)
#include <gpuprintf/arch/nvptx.h>
#define GPF_LIBC_ALIGN 8
#define GPF_LIBC_OPCODE GPF_RPC_PRINTF
#ifndef GPF_WAVE_WIDTH
#define GPF_WAVE_WIDTH 32
#endif
#elif defined(__AMDGCN__)
#include <gpuprintf/arch/amdgcn.h>
#define GPF_LIBC_ALIGN 4
#define GPF_LIBC_OPCODE GPF_RPC_PRINTF_PACKED
#ifndef GPF_WAVE_WIDTH
#define GPF_WAVE_WIDTH __builtin_amdgcn_wavefrontsize()
#endif
#else
#error "this stdio.h is for nvptx64 and amdgcn"
#endif

/* Only the format says how many arguments there are. */
#undef GPF_UNROLL
#define GPF_UNROLL GPF_NO_UNROLL

#include <gpuprintf/rpc-client.h>
#include <gpuprintf/varargs.h>

/* Any other stream is a FILE * of the host's, which only the host can look into. */
typedef struct gpf_host_file FILE;
#define stdout ((FILE *)GPF_RPC_STDOUT)
#define stderr ((FILE *)GPF_RPC_STDERR)
#define EOF (-1)

/* Weak, so that every file of a program may include this one. */
#define GPF_LIBC_SHARED __attribute__((weak, visibility("protected")))

/* libgpuprintf sets the first, under the name that it has in device.h; the loader the second. */
GPF_LIBC_SHARED __attribute__((address_space(4))) __u64 gpf_libc_writer __asm__(GPF_STATE_SYMBOL);
GPF_LIBC_SHARED struct gpuprintf_rpc_client gpuprintf_rpc_client;

/* A call, kept by its caller for as long as its count may be asked for. */
struct gpf_libc_call {
	const char *format; /* NULL once the result is known */
	int result;
	struct gpf_args args;
	struct gpf_varargs room;
};

/*
 * Another name for gpf_libc_ask(). A request for a count changes nothing that the program can
 * see, and saying so lets the compiler drop the wait wherever the count is unused.
 */
int gpf_libc_count(const struct gpf_libc_call *call, FILE *nowhere) __asm__("gpf_libc_ask")
	__attribute__((pure));

/*
 * Has the server format the call and write it to @stream. Returns the count, or -1. Each file has
 * its own, since an amdgcn kernel gets the stack and registers that its own file's copy needs.
 * "used" has clang make it now: made after a call by the other name, it would be pure itself.
 */
__attribute__((used)) GPF_SLOW_FN int gpf_libc_ask(const struct gpf_libc_call *call, FILE *stream)
{
	struct gpf_port port;
	int result;

	if (!call->format)
		return call->result;
	if (!gpuprintf_rpc_client.ports)
		return -1;
	port = gpf_port_open(&gpuprintf_rpc_client, GPF_WAVE_WIDTH,
			     GPF_RPC_LIBC + GPF_LIBC_OPCODE + GPF_RPC_TO_STREAM);
	port.words[0] = (__u64)stream;
	gpf_port_exchange(&port);
	result = gpf_port_printf(&port, call->format, &call->args, GPF_LIBC_ALIGN);
	gpf_port_close(&port);
	return result;
}

/* Returns 0, or -1 if the call was dropped. */
GPF_FN int gpf_libc_log(struct gpf_call *site, struct gpf_args args)
{
	struct gpf_writer *w = (struct gpf_writer *)gpf_libc_writer;
	__u32 lengths[GPF_MAX_ARGS], i;

	if (!w)
		return -1;
	if (site->file) {
		site->file_hash = gpf_file_hash(site->file);
		site->key = gpf_hash_add(gpf_hash_text(site->key, site->file), site->line);
	}
	if (!gpf_wanted(w, site) || gpf_is_muted(w, site))
		return 0;
	/* The writer replaces each string's limit, which a count will need again. */
	GPF_NO_UNROLL
	for (i = 0; i < args.count; i++)
		lengths[i] = args.lengths[i];
	args.lengths = lengths;
	return gpf_write_call(w, site, &args);
}

/* Does all of a call but count what went to the ring. */
GPF_SLOW_FN struct gpf_libc_call *gpf_libc_vstart(struct gpf_libc_call *call, const char *file,
						  __u32 line, FILE *stream, const char *format,
						  va_list list)
{
	struct gpf_call site = {
		format, file, 0, 0, line, GPF_LEVEL_INFO, stream == stderr ? GPF_SITE_STDERR : 0
	};

	call->format = NULL;
	call->result = -1;
	if (!format || !stream)
		return call;
	call->format = format;
	call->args = gpf_read_varargs(&call->room, &site, list, GPF_LIBC_ALIGN);
	if (stream != stdout && stream != stderr)
		call->result = gpf_libc_ask(call, stream);
	else if (!gpf_libc_log(&site, call->args))
		return call;
	call->format = NULL;
	return call;
}

__attribute__((format(printf, 5, 6))) GPF_SLOW_FN struct gpf_libc_call *
gpf_libc_start(struct gpf_libc_call *call, const char *file, __u32 line, FILE *stream,
	       const char *format, ...)
{
	va_list list;

	va_start(list, format);
	gpf_libc_vstart(call, file, line, stream, format, list);
	va_end(list);
	return call;
}

/* Not pure itself, so that an unused result draws no warning. */
GPF_FN int gpf_libc_finish(const struct gpf_libc_call *call)
{
	return gpf_libc_count(call, (FILE *)GPF_RPC_NOWHERE);
}

/* The functions serve callers that take their address. They cannot tell if the count is used. */
__attribute__((format(printf, 2, 0))) GPF_LIBC_SHARED int vfprintf(FILE *stream, const char *format,
								   va_list list)
{
	struct gpf_libc_call call;

	return gpf_libc_finish(gpf_libc_vstart(&call, NULL, 0, stream, format, list));
}

__attribute__((format(printf, 1, 0))) GPF_LIBC_SHARED int vprintf(const char *format, va_list list)
{
	return vfprintf(stdout, format, list);
}

__attribute__((format(printf, 2, 3))) GPF_LIBC_SHARED int fprintf(FILE *stream, const char *format,
								  ...)
{
	va_list list;
	int result;

	va_start(list, format);
	result = vfprintf(stream, format, list);
	va_end(list);
	return result;
}

__attribute__((format(printf, 1, 2))) GPF_LIBC_SHARED int printf(const char *format, ...)
{
	va_list list;
	int result;

	va_start(list, format);
	result = vfprintf(stdout, format, list);
	va_end(list);
	return result;
}

/* A compound literal would be cleared each time. */
#define GPF_LIBC_CALL(start, ...)                                                    \
	__extension__({                                                              \
		struct gpf_libc_call gpf_call_;                                      \
		gpf_libc_finish(start(&gpf_call_, __FILE__, __LINE__, __VA_ARGS__)); \
	})
#define printf(...) GPF_LIBC_CALL(gpf_libc_start, stdout, __VA_ARGS__)
#define fprintf(...) GPF_LIBC_CALL(gpf_libc_start, __VA_ARGS__)
#define vprintf(...) GPF_LIBC_CALL(gpf_libc_vstart, stdout, __VA_ARGS__)
#define vfprintf(...) GPF_LIBC_CALL(gpf_libc_vstart, __VA_ARGS__)

#endif
