/* SPDX-License-Identifier: MIT */
/*
 * The device's side of rpc.h. The lanes that open a port together make every
 * later call on it together. Include one of arch/ first.
 */
#ifndef GPUPRINTF_RPC_CLIENT_H
#define GPUPRINTF_RPC_CLIENT_H

#include <gpuprintf/rpc.h>
#include <gpuprintf/warp.h>

/* Volatile accesses are relaxed, at system scope, on both vendors' GPUs. */
struct gpf_port {
	gpf_mask lanes;
	__u32 turn; /* what the outbox holds */
	__u64 *lock;
	volatile __u32 *inbox, *outbox;
	volatile __u64 *words; /* this lane's packet */
};

/* LLVM's client has a bit for each port. The writer's atomics take a word, so we use fewer. */
GPF_FN __u32 gpf_port_claim(struct gpuprintf_rpc_client *client)
{
	__u32 ports = client->ports < 64 ? client->ports : 64;
	__u32 index = gpf_block(0) * 5 + gpf_thread(0) / 32;

	while (gpf_load(&client->locks[index % ports]) ||
	       gpf_xchg(&client->locks[index % ports], 1)) {
		gpf_pause((struct gpf_writer *)0, 1);
		index++;
	}
	/* Pairs with the fence in gpf_port_close(). */
	gpf_fence();
	return index % ports;
}

/* Waits until the server has handed the port back. */
GPF_FN void gpf_port_wait(const struct gpf_port *port)
{
	while (!gpf_rank(port->lanes) && *port->inbox != port->turn)
		gpf_pause((struct gpf_writer *)0, 0);
	gpf_converge(port->lanes);
	/* Pairs with the server's release of the inbox. */
	gpf_fence();
}

/* @width is the lanes of a wave, as the server was told. */
GPF_FN struct gpf_port gpf_port_open(struct gpuprintf_rpc_client *client, __u32 width, __u32 opcode)
{
	struct gpf_port port;
	__u32 index = 0, turn = 0;

	port.lanes = gpf_active();
	if (!gpf_rank(port.lanes)) {
		volatile struct gpf_rpc_header *header;

		index = gpf_port_claim(client);
		turn = ((volatile __u32 *)client->outbox)[index];
		header = (volatile struct gpf_rpc_header *)client->headers + index;
		header->lanes = port.lanes;
		header->opcode = opcode;
	}
	index = gpf_shuffle(port.lanes, index, gpf_first(port.lanes));
	port.turn = gpf_shuffle(port.lanes, turn, gpf_first(port.lanes));
	port.lock = &client->locks[index];
	port.inbox = (volatile __u32 *)client->inbox + index;
	port.outbox = (volatile __u32 *)client->outbox + index;
	port.words = ((struct gpf_rpc_packet *)client->packets)[index * width + gpf_lane()].words;
	gpf_converge(port.lanes);
	return port;
}

/* Hands the packets to the server, and returns once it has answered in them. */
GPF_FN void gpf_port_exchange(struct gpf_port *port)
{
	/* Pairs with the server's acquire of the outbox. */
	gpf_fence();
	gpf_converge(port->lanes);
	port->turn ^= 1;
	if (!gpf_rank(port->lanes))
		*port->outbox = port->turn;
	gpf_port_wait(port);
}

GPF_FN void gpf_port_close(const struct gpf_port *port)
{
	gpf_fence();
	gpf_converge(port->lanes);
	if (!gpf_rank(port->lanes))
		gpf_xchg(port->lock, 0);
	gpf_converge(port->lanes);
}

/* Sends @size bytes, of which the first @length are at @data and the rest are zeroes. */
GPF_SLOW_FN void gpf_port_send(struct gpf_port *port, const void *data, __u32 length, __u32 size)
{
	__u32 at = 0, i = 1, byte;

	port->words[0] = size;
	do {
		GPF_NO_UNROLL
		for (; i < 8 && at < size; i++) {
			__u64 word = 0;

			GPF_NO_UNROLL
			for (byte = 0; byte < 8; byte++, at++)
				if (at < length)
					word |= (__u64)((const __u8 *)data)[at] << 8 * byte;
			port->words[i] = word;
		}
		i = 0;
		gpf_port_exchange(port);
	} while (gpf_ballot(port->lanes, at < size));
}

/* One byte more than a call may have, so that the server can tell that the text is too long. */
GPF_FN void gpf_port_send_text(struct gpf_port *port, const char *text, __u32 limit)
{
	__u32 length =
		text ? gpf_text_length(text, limit <= GPF_MAX_TEXT ? limit : GPF_MAX_TEXT + 1) : 0;

	gpf_port_send(port, text, length, text ? length + 1 : 0);
}

/* The most bytes to read of the string at @address, which may lack a terminator. */
GPF_FN __u32 gpf_string_limit(const struct gpf_args *args, __u64 address)
{
	__u32 limit = 0, i;

	GPF_NO_UNROLL
	for (i = 0; i < args->count; i++)
		if (args->types[i] == GPF_ARG_STR && args->values[i] == address &&
		    args->lengths[i] > limit)
			limit = args->lengths[i];
	return limit;
}

/*
 * LLVM's printf exchange, after the stream if it has one. @align is that of
 * 8-byte arguments under the port's opcode. Returns the server's count.
 */
GPF_FN int gpf_port_printf(struct gpf_port *port, const char *format, const struct gpf_args *args,
			   __u32 align)
{
	__u32 block[2 * GPF_MAX_ARGS], used = 0, i;
	__u64 string;

	GPF_NO_UNROLL
	for (i = 0; i < args->count; i++) {
		int wide = GPF_CELL_SIZE(args->types[i]) == 8;

		if (wide && align == 8 && used & 1)
			block[used++] = 0;
		block[used++] = (__u32)args->values[i];
		if (wide)
			block[used++] = (__u32)(args->values[i] >> 32);
	}
	gpf_port_send_text(port, format, GPF_NO_PRECISION);
	/* The answer is how many bytes the format takes; we know that already. */
	gpf_port_send(port, block, 4 * used, 4 * used);
	while (gpf_ballot(port->lanes, (string = port->words[1]) != 0))
		gpf_port_send_text(port, (const char *)string, gpf_string_limit(args, string));
	return (int)port->words[0];
}

#endif
