/* SPDX-License-Identifier: MIT */
/*
 * A server, in the program's own process, for the printf of LLVM's libc and for
 * the calls of <gpuprintf/libc/stdio.h> that wait. See gpuprintf_rpc(3).
 */
#ifndef GPUPRINTF_RPC_H
#define GPUPRINTF_RPC_H

#include <stddef.h>
#include <stdint.h>

#include <gpuprintf/ring.h>
#include <gpuprintf/rpc.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gpuprintf_rpc;

struct gpuprintf_rpc_config {
	void *memory; /* gpuprintf_rpc_size() bytes that host and device both reach, uncached */
	uint64_t address; /* of that memory, on the device */
	unsigned int ports; /* 1 to 4096 */
	unsigned int lanes; /* of a wave: 1 to 64 */

	/* Where the lines are said to come from. */
	unsigned int api; /* GPF_API_* */
	int gpu;
	const char *name; /* may be NULL */

	/*
	 * Called each time a port with another opcode is handed to the server. It
	 * answers in place, and returns 0 or a negative errno. May be NULL.
	 */
	int (*other)(void *data, unsigned int port, const struct gpf_rpc_header *header,
		     struct gpf_rpc_packet *packets);
	void *data;
};

/* How to reach the variables of a loaded module. */
struct gpuprintf_rpc_module {
	/* Returns the variable's size and sets its address, or returns 0 if there is none. */
	size_t (*find)(void *data, const char *name, uint64_t *address);
	/* These return 0 or a negative errno. The address need not be one that find gave. */
	int (*read)(void *data, void *to, uint64_t from, size_t size);
	int (*write)(void *data, uint64_t to, const void *from, size_t size);
	void *data;
};

size_t gpuprintf_rpc_size(unsigned int ports, unsigned int lanes);
/* Clears the memory, and fills in @client unless it is NULL. Returns NULL with errno set. */
struct gpuprintf_rpc *gpuprintf_rpc_new(const struct gpuprintf_rpc_config *config,
					struct gpuprintf_rpc_client *client);
/*
 * Sets up the clients that @module has, ours and LLVM's. Returns how many there are,
 * or a negative errno after saying why on stderr. A server takes one module.
 */
int gpuprintf_rpc_connect(struct gpuprintf_rpc *rpc, const struct gpuprintf_rpc_module *module);
/*
 * Answers each port that is waiting, once, and never waits for the device. Returns
 * how many there were, or a negative errno if one of them cannot be answered.
 */
int gpuprintf_rpc_serve(struct gpuprintf_rpc *rpc);
/* Delivers what is left. */
void gpuprintf_rpc_free(struct gpuprintf_rpc *rpc);

#ifdef __cplusplus
}
#endif

#endif
