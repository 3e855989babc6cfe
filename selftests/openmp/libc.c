// SPDX-License-Identifier: MIT
/*
 * As much of a GPU's libc as program.c calls, on our own RPC client, for libomptarget's server to
 * answer. It spares CI the download of LLVM's, which "make check-llvm" links instead.
 */
#include <stdarg.h>
#include <stddef.h>

#include <gpuprintf/arch/amdgcn.h>
#include <gpuprintf/rpc-client.h>
#include <gpuprintf/varargs.h>

#define VISIBLE __attribute__((visibility("protected"), used))

#if __clang_major__ == 19
#define OPCODES 0
static struct gpuprintf_rpc_client client;
VISIBLE void *__llvm_libc_rpc_client = &client;
#else
#define OPCODES GPF_RPC_LIBC
VISIBLE struct gpuprintf_rpc_client client __asm__("__llvm_rpc_client");
#endif

void *stdout = (void *)GPF_RPC_STDOUT, *stderr = (void *)GPF_RPC_STDERR;

/* The lanes that call together have the same stream. */
static struct gpf_port open_port(__u32 opcode, void *stream)
{
	__u32 target = stream == stdout ? GPF_RPC_TO_STDOUT :
		       stream == stderr ? GPF_RPC_TO_STDERR :
					  GPF_RPC_TO_STREAM;
	struct gpf_port port =
		gpf_port_open(&client, __builtin_amdgcn_wavefrontsize(), OPCODES + opcode + target);

	if (target == GPF_RPC_TO_STREAM) {
		port.words[0] = (__u64)stream;
		gpf_port_exchange(&port);
	}
	return port;
}

static int print(void *stream, const char *format, const void *block, __u32 align)
{
	struct gpf_call call = { .format = format };
	struct gpf_varargs room;
	struct gpf_args args = gpf_read_varargs(&room, &call, block, align);
	struct gpf_port port =
		open_port(align == 8 ? GPF_RPC_PRINTF : GPF_RPC_PRINTF_PACKED, stream);
	int count = gpf_port_printf(&port, format, &args, align);

	gpf_port_close(&port);
	return count;
}

/* What clang 19 makes of printf. */
int rpc_fprintf(void *stream, const char *format, const void *block,
		__attribute__((unused)) size_t size)
{
	return print(stream, format, block, 8);
}

int printf(const char *format, ...)
{
	va_list list;

	va_start(list, format);
	return print(stdout, format, list, 4);
}

int fprintf(void *stream, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	return print(stream, format, list, 4);
}

static size_t put(__u32 opcode, void *stream, const void *data, __u32 size)
{
	struct gpf_port port = open_port(opcode, stream);
	size_t count;

	gpf_port_send(&port, data, size, size);
	count = port.words[0];
	gpf_port_close(&port);
	return count;
}

size_t fwrite(const void *data, size_t size, size_t count, void *stream)
{
	return put(GPF_RPC_WRITE, stream, data, size * count) / size;
}

int puts(const char *text)
{
	__u32 length = gpf_text_length(text, GPF_MAX_TEXT);

	return put(GPF_RPC_WRITE_LINE, stdout, text, length) == length + 1 ? 0 : -1;
}
