/* SPDX-License-Identifier: MIT */
/*
 * The memory through which LLVM's libc for GPUs calls its host, as LLVM 19 to 22
 * lay it out. For P ports and waves of L lanes:
 *
 *	__u32 inbox[P]			the server writes
 *	__u32 outbox[P]			clients write
 *	struct gpf_rpc_header [P]	clients write
 *	struct gpf_rpc_packet [P][L]	the port's owner writes
 *
 * A client owns a port while its two words are equal, and the server while they
 * differ. Each hands it over with a release and a flip of its own word.
 */
#ifndef GPUPRINTF_RPC_LAYOUT_H
#define GPUPRINTF_RPC_LAYOUT_H

#include <gpuprintf/types.h>

#define GPF_RPC_MAX_PORTS 4096u

/* LLVM 19 writes these alone, in 16 bits; later versions add GPF_RPC_LIBC. */
#define GPF_RPC_LIBC 0x63000000u
#define GPF_RPC_NOOP 0u
#define GPF_RPC_EXIT 1u
#define GPF_RPC_WRITE 2u /* plus a target */
#define GPF_RPC_WRITE_LINE 5u
#define GPF_RPC_ABORT 13u
#define GPF_RPC_FFLUSH 19u
#define GPF_RPC_PRINTF 21u /* plus a target; 8-byte arguments are aligned, as on nvptx64 */
#define GPF_RPC_PRINTF_PACKED 24u /* plus a target; as on amdgcn */

#define GPF_RPC_TO_STDOUT 0u
#define GPF_RPC_TO_STDERR 1u
#define GPF_RPC_TO_STREAM 2u /* a packet with the stream comes first */

/* A stream is a host FILE *, or one of these. */
#define GPF_RPC_NOWHERE 0u /* our own addition: a printf is only counted */
#define GPF_RPC_STDIN 1u
#define GPF_RPC_STDOUT 2u
#define GPF_RPC_STDERR 3u
/* In an fflush, LLVM puts one of those in these bits of an address that means nothing to the host. */
#define GPF_RPC_STANDARD 3u

struct gpf_rpc_header {
	__u64 lanes;
	__u32 opcode;
	__u32 pad;
};
GPF_PIN_SIZE(gpf_rpc_header, 16);

/* Data of any size starts with that size, in word 0. Lanes keep in step until the last is done. */
struct gpf_rpc_packet {
	__u64 words[8];
};

/* A variable on the device, which the loader fills in. */
struct gpuprintf_rpc_client {
	__u32 ports;
	__u32 pad;
	__u64 inbox, outbox, headers, packets; /* the device's addresses */
	__u64 locks[GPF_RPC_MAX_PORTS / 64];
};
GPF_PIN_SIZE(gpuprintf_rpc_client, 552);

#endif
