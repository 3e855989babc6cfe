// SPDX-License-Identifier: MIT
/*
 * The RPC server. The input is a run of hand-overs: a byte for the port and its
 * lanes, one for the opcode, and for each lane a length and that much of a packet.
 */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "libc/rpc.h"

#define PORTS 2
#define LANES 3

/* In place of output.c, which must take a client's word for a FILE *. */
int64_t gpf_rpc_write(struct gpf_rpc_output *output, uint64_t stream, unsigned int port,
		      unsigned int lane, const struct gpf_text *text, const struct gpf_text *format)
{
	(void)output;
	(void)stream;
	if (port >= PORTS || lane >= LANES || text->length > text->capacity ||
	    (format && format->length > format->capacity))
		abort();
	return (int64_t)text->length;
}

int gpf_rpc_flush(uint64_t stream)
{
	return !stream;
}

void gpf_ring_close(struct gpf_producer *ring)
{
	(void)ring;
	abort();
}

void gpf_warn(const char *format, ...)
{
	(void)format;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *memory = malloc(gpuprintf_rpc_size(PORTS, LANES));
	struct gpuprintf_rpc_config config = { memory, (uintptr_t)memory, .ports = PORTS,
					       .lanes = LANES };
	struct gpuprintf_rpc_client client;
	struct gpuprintf_rpc *rpc = gpuprintf_rpc_new(&config, &client);
	const uint8_t *end = data + size;

	while (end - data >= 2) {
		struct gpf_rpc_header header = { data[0] >> 1 & 15, data[1] % 32, 0 };
		size_t port = data[0] % PORTS;
		uint32_t *inbox = (uint32_t *)client.inbox + port;
		struct gpf_rpc_packet *packets =
			(struct gpf_rpc_packet *)client.packets + port * LANES;

		data += 2;
		if (header.opcode == GPF_RPC_EXIT || header.opcode == GPF_RPC_ABORT)
			continue;
		for (int lane = 0; lane < LANES && data < end; lane++) {
			size_t length;

			if (!(header.lanes >> lane & 1))
				continue;
			length = *data++ % (sizeof(*packets) + 1);
			length = gpf_clamp(length, 0, end - data);
			memcpy(&packets[lane], data, length);
			data += length;
		}
		((struct gpf_rpc_header *)client.headers)[port] = header;
		((uint32_t *)client.outbox)[port] = !*inbox;
		if (gpuprintf_rpc_serve(rpc) >= 0 && *inbox != ((uint32_t *)client.outbox)[port])
			abort();
	}
	gpuprintf_rpc_free(rpc);
	free(memory);
	return 0;
}
