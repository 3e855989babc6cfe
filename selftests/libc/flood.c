// SPDX-License-Identifier: MIT
/*
 * Usage: flood llvm|ours|printf LANES FORMATS LINES
 * A thread makes LLVM 19's printf requests for a whole wave, as fast as the server answers them.
 * Calls take turns among FORMATS formats. "printf" prints the same lines with no server.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf_rpc.h>

#include "base/util.h"

#define PORTS 64
#define FORMAT_SIZE 48

const void *llvm_start(unsigned int ports, unsigned int lanes, void *memory);
int llvm_serve(void);

static struct gpuprintf_rpc_client client;
static unsigned int lanes, nformats, lines;
static char (*formats)[FORMAT_SIZE];
static bool running = true;

struct args {
	int thread, step;
	double value;
};

static struct args args_of(unsigned int line)
{
	return (struct args){ (int)line, (int)(line % 200), line * 0.37 };
}

static const char *format_of(unsigned int line)
{
	return formats[line / lanes % nformats];
}

static void fill(unsigned int lane, const void *data, uint64_t size)
{
	struct gpf_rpc_packet *packet = (struct gpf_rpc_packet *)client.packets + lane;

	packet->words[0] = size;
	memcpy(&packet->words[1], data, size);
}

static void exchange(void)
{
	uint32_t *outbox = (uint32_t *)client.outbox, turn = !*outbox;

	gpf_release(outbox, turn);
	while (gpf_acquire((uint32_t *)client.inbox) != turn)
		sched_yield();
}

static void *request(void *unused)
{
	*(struct gpf_rpc_header *)client.headers =
		(struct gpf_rpc_header){ .lanes = UINT64_MAX >> (64 - lanes),
					 .opcode = GPF_RPC_PRINTF + GPF_RPC_TO_STDOUT };
	for (unsigned int line = 0; line < lines; line += lanes) {
		for (unsigned int lane = 0; lane < lanes; lane++)
			fill(lane, format_of(line), strlen(format_of(line)) + 1);
		exchange();
		for (unsigned int lane = 0; lane < lanes; lane++) {
			struct args args = args_of(line + lane);

			fill(lane, &args, sizeof(args));
		}
		exchange();
	}
	gpf_release(&running, false);
	return unused;
}

static void serve(bool llvm)
{
	static _Alignas(64) char memory[PORTS * (24 + 64 * 64)];
	struct gpuprintf_rpc_config config = { memory, (uintptr_t)memory, .ports = PORTS,
					       .lanes = lanes };
	struct gpuprintf_rpc *rpc = gpuprintf_rpc_new(&config, &client);
	pthread_t thread;

	if (llvm)
		llvm_start(PORTS, lanes, memory);
	if (!rpc || pthread_create(&thread, NULL, request, NULL))
		errx(1, "cannot start");
	while (gpf_acquire(&running)) {
		if ((llvm ? llvm_serve() : gpuprintf_rpc_serve(rpc)) < 0)
			errx(1, "a request failed");
		if (gpf_acquire((uint32_t *)client.outbox) == *(uint32_t *)client.inbox)
			sched_yield();
	}
	pthread_join(thread, NULL);
	gpuprintf_rpc_free(rpc);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: flood llvm|ours|printf LANES FORMATS LINES");
	lanes = strtoul(argv[2], NULL, 10);
	nformats = strtoul(argv[3], NULL, 10);
	lines = strtoul(argv[4], NULL, 10);
	formats = calloc(nformats, sizeof(*formats));
	if (!formats)
		errx(1, "out of memory");
	for (unsigned int i = 0; i < nformats; i++)
		snprintf(formats[i], FORMAT_SIZE, "%u: thread %%d step %%d value %%f\n", i);

	if (strcmp(argv[1], "printf") != 0) {
		serve(!strcmp(argv[1], "llvm"));
		return 0;
	}
	for (unsigned int line = 0; line < lines; line++) {
		struct args args = args_of(line);

		printf(format_of(line), args.thread, args.step, args.value);
	}
	return 0;
}
