// SPDX-License-Identifier: MIT
/*
 * Usage: client llvm|19|22 LANES SCENARIO
 * Simulated waves make LLVM libc's requests: of LLVM 19's own server, or of ours
 * with either version's opcodes. They check each answer, and leave what the streams
 * should get in the files expected.out, expected.err and expected.log.
 */
#include <err.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wave/arch.h"

#include <gpuprintf/rpc-client.h>
#include <gpuprintf/varargs.h>
#include <gpuprintf_rpc.h>

#include "base/util.h"
#include "wave/sim.h"

#define PORTS 3
#define EXPECT(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))

const void *llvm_start(unsigned int ports, unsigned int lanes, void *memory);
int llvm_serve(void);

static struct gpuprintf_rpc_client client;
static FILE *log_file, *expected[3];
static unsigned int base, width;
static bool running = true;

static int id(void)
{
	return (int)(gpf_block(0) * gpf_block_size(0) + gpf_thread(0));
}

/* Lanes share a port only if they share its opcode, which in LLVM is a template's argument. */
static struct gpf_port open_port(unsigned int opcode, unsigned int target)
{
	struct gpf_port port = gpf_port_open(&client, width, base + opcode + target);

	if (target == GPF_RPC_TO_STREAM) {
		port.words[0] = (uintptr_t)log_file;
		gpf_port_exchange(&port);
	}
	return port;
}

/* @block is the arguments as a GPU has them, and the rest the same again for glibc. */
__attribute__((format(printf, 4, 5))) static void print(unsigned int opcode, unsigned int target,
							const void *block, const char *format, ...)
{
	__u32 align = opcode == GPF_RPC_PRINTF ? 8 : 4;
	struct gpf_call call = { .format = format };
	struct gpf_varargs room;
	struct gpf_args args = gpf_read_varargs(&room, &call, block, align);
	struct gpf_port port = open_port(opcode, target);
	int count = gpf_port_printf(&port, format, &args, align);
	va_list list;

	gpf_port_close(&port);
	va_start(list, format);
	EXPECT(count == vfprintf(expected[target], format, list));
	va_end(list);
}

#define MIXED "%d %.3f %c %lx [%s] %*d [%.2s]\n"
#define MIXED_FIELDS   \
	int a;         \
	double b;      \
	int c;         \
	long d;        \
	const char *e; \
	int f, g;      \
	const char *h;

static void printfs(void *unused)
{
	char text[300] = "", format[200];
	int i = id();
#define MIXED_VALUES i, i / 8.0, 'a' + i % 26, i * 5000000000l, text, i % 7, -i, "abcd"
	struct {
		MIXED_FIELDS
	} aligned = { MIXED_VALUES };
	struct __attribute__((packed, aligned(4))) {
		MIXED_FIELDS
	} packed = { MIXED_VALUES };

	(void)unused;
	memset(text, 'x', i * 11 % 300);
	snprintf(format, sizeof(format), "%%d has a format of its own%*s\n", i % 150, "");
	for (unsigned int target = 0; target <= GPF_RPC_TO_STREAM; target++) {
		print(GPF_RPC_PRINTF, target, &aligned, MIXED, MIXED_VALUES);
		print(GPF_RPC_PRINTF_PACKED, target, &packed, MIXED, MIXED_VALUES);
	}
	/* Only some lanes, of which only some have strings. */
	if (i % 3)
		print(GPF_RPC_PRINTF, GPF_RPC_TO_STDOUT, &aligned, i % 2 ? format : MIXED,
		      MIXED_VALUES);
}

static void write_bytes(unsigned int opcode, unsigned int target, const char *text, size_t size)
{
	struct gpf_port port = open_port(opcode, target);

	gpf_port_send(&port, text, size, size);
	fwrite(text, 1, size, expected[target]);
	if (opcode == GPF_RPC_WRITE_LINE)
		size += fwrite("\n", 1, 1, expected[target]);
	EXPECT(port.words[0] == size);
	gpf_port_close(&port);
}

static void writes(void *unused)
{
	char text[200];
	int size = snprintf(text, sizeof(text), "%d 100%% raw%c%*s\n", id(), 0, id() % 150, "");
	struct gpf_port port;

	(void)unused;
	for (unsigned int target = 0; target <= GPF_RPC_TO_STREAM; target++)
		write_bytes(GPF_RPC_WRITE, target, text, size);
	write_bytes(GPF_RPC_WRITE_LINE, 0, text, size - 1);

	port = open_port(GPF_RPC_FFLUSH, 0);
	port.words[0] = (uintptr_t)log_file;
	gpf_port_exchange(&port);
	EXPECT(!port.words[0] && lseek(fileno(log_file), 0, SEEK_CUR) >= size);
	gpf_port_close(&port);
}

static void quit(void *unused)
{
	struct gpf_port port;

	(void)unused;
	if (id())
		return;
	write_bytes(GPF_RPC_WRITE_LINE, 0, "0 last words", 12);
	port = open_port(GPF_RPC_EXIT, 0);
	gpf_port_exchange(&port);
	port.words[0] = 42;
	gpf_port_exchange(&port);
}

/* LLVM 19's server prints "[x] [(null)]". */
static void null_string(void *unused)
{
	struct {
		int i;
		const char *null, *text;
	} block = { id(), NULL, "x" };

	(void)unused;
	print(GPF_RPC_PRINTF, 0, &block, "%d [%s] [%s]\n", block.i, "(null)", block.text);
}

static void long_write(void *unused)
{
	static char text[70000];

	(void)unused;
	if (!id())
		write_bytes(GPF_RPC_WRITE_LINE, 0, memset(text, '0', sizeof(text)), sizeof(text));
}

static void *run(void *launch)
{
	wave_run(launch);
	gpf_release(&running, false);
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*kernel)(void *unused);
	} scenarios[] = { { "printfs", printfs },
			  { "writes", writes },
			  { "quit", quit },
			  { "null_string", null_string },
			  { "long_write", long_write } };
	struct wave_launch launch = { .grid = { 2, 1, 1 }, .block = { 70, 1, 1 }, .lockstep = 1 };
	static _Alignas(64) char memory[PORTS * (24 + 64 * 64)];
	struct gpuprintf_rpc_config config = { memory, (uintptr_t)memory, .ports = PORTS };
	bool llvm = argc == 4 && !strcmp(argv[1], "llvm");
	struct gpuprintf_rpc *rpc;
	pthread_t thread;

	for (size_t i = 0; argc == 4 && i < GPF_ARRAY_SIZE(scenarios); i++)
		if (!strcmp(argv[3], scenarios[i].name))
			launch.kernel = scenarios[i].kernel;
	EXPECT(launch.kernel);
	base = strcmp(argv[1], "22") ? 0 : GPF_RPC_LIBC;
	launch.width = config.lanes = width = strtoul(argv[2], NULL, 10);
	launch.block[0] = width + 6;
	log_file = fopen("log", "w");
	expected[GPF_RPC_TO_STDOUT] = fopen("expected.out", "w");
	expected[GPF_RPC_TO_STDERR] = fopen("expected.err", "w");
	expected[GPF_RPC_TO_STREAM] = fopen("expected.log", "w");
	wave_host_memory(memory, sizeof(memory));

	rpc = gpuprintf_rpc_new(&config, &client);
	EXPECT(rpc);
	if (llvm) {
		struct gpuprintf_rpc_client theirs;

		memcpy(&theirs, llvm_start(PORTS, width, memory), sizeof(theirs));
		theirs.pad = 0;
		EXPECT(!memcmp(&client, &theirs, sizeof(client)));
	}
	EXPECT(!pthread_create(&thread, NULL, run, &launch));
	while (gpf_acquire(&running)) {
		int served = llvm ? llvm_serve() : gpuprintf_rpc_serve(rpc);

		EXPECT(served >= 0);
		if (!served)
			usleep(10);
	}
	pthread_join(thread, NULL);
	gpuprintf_rpc_free(rpc);
	return 0;
}
