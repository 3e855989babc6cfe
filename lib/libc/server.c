// SPDX-License-Identifier: MIT
/*
 * The ports. Each keeps its place in an exchange and moves on by one packet at a
 * time, so a wave that is slow, or has trapped, holds up no other and no loader.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "libc/rpc.h"

#define for_each_lane(port) \
	for (struct lane *lane = (port)->lanes; lane < (port)->lanes + (port)->count; lane++)

/* What the next packet holds. */
enum step {
	IDLE,
	STREAM,
	BYTES,
	FORMAT,
	ARGS,
	STRING,
	STATUS
};

struct lane {
	unsigned int index;
	uint64_t *words; /* its packet */
	uint64_t stream;
	struct gpf_text data;
	uint64_t left; /* bytes of data still to come */
	bool failed; /* out of memory */
	struct gpf_rpc_call call;
};

struct port {
	unsigned int index;
	uint32_t turn; /* what the inbox holds */
	enum step step;
	struct gpf_rpc_header header; /* as the exchange began */
	uint32_t opcode; /* less its target */
	bool receiving; /* the packet with the sizes has come */
	bool reported;
	unsigned int count;
	struct lane *lanes; /* the active ones; made when first needed */
};

struct gpuprintf_rpc {
	struct gpuprintf_rpc_config config;
	struct gpuprintf_rpc_client host; /* with the host's addresses */
	struct gpf_rpc_output output;
	struct gpf_rpc_formats formats;
	struct gpf_text text;
	char name[64];
	struct port ports[];
};

static struct gpuprintf_rpc_client lay_out(uint64_t address, unsigned int ports)
{
	struct gpuprintf_rpc_client client = { .ports = ports, .inbox = address };

	client.outbox = client.inbox + ports * sizeof(uint32_t);
	client.headers = client.outbox + ports * sizeof(uint32_t);
	client.packets = client.headers + ports * sizeof(struct gpf_rpc_header);
	return client;
}

size_t gpuprintf_rpc_size(unsigned int ports, unsigned int lanes)
{
	return lay_out(0, ports).packets + sizeof(struct gpf_rpc_packet) * ports * lanes;
}

struct gpuprintf_rpc *gpuprintf_rpc_new(const struct gpuprintf_rpc_config *config,
					struct gpuprintf_rpc_client *client)
{
	struct gpuprintf_rpc *rpc;

	if (!config->memory || ((uintptr_t)config->memory | config->address) % 8 ||
	    !config->ports || config->ports > GPF_RPC_MAX_PORTS || !config->lanes ||
	    config->lanes > GPF_MAX_LANES) {
		errno = EINVAL;
		return NULL;
	}
	rpc = calloc(1, sizeof(*rpc) + config->ports * sizeof(*rpc->ports));
	if (!rpc)
		return NULL;
	rpc->config = *config;
	rpc->host = lay_out((uintptr_t)config->memory, config->ports);
	strncpy(rpc->name, config->name ? config->name : "", sizeof(rpc->name) - 1);
	rpc->output.info = (struct gpf_device_info){ .api = config->api,
						     .gpu = config->gpu,
						     .name = rpc->name };
	for (unsigned int i = 0; i < config->ports; i++)
		rpc->ports[i].index = i;
	memset(config->memory, 0, gpuprintf_rpc_size(config->ports, config->lanes));
	if (client)
		*client = lay_out(config->address, config->ports);
	return rpc;
}

int gpuprintf_rpc_connect(struct gpuprintf_rpc *rpc, const struct gpuprintf_rpc_module *module)
{
	const struct gpuprintf_rpc_client all = lay_out(rpc->config.address, rpc->config.ports);

	return gpf_rpc_connect(module, &all, rpc->config.lanes);
}

void gpuprintf_rpc_free(struct gpuprintf_rpc *rpc)
{
	if (!rpc)
		return;
	if (rpc->output.ring)
		gpf_ring_close(rpc->output.ring);
	for (struct port *port = rpc->ports; port < rpc->ports + rpc->config.ports; port++) {
		port->count = port->lanes ? rpc->config.lanes : 0;
		for (unsigned int i = 0; i < port->count; i++) {
			free(port->lanes[i].data.data);
			gpf_rpc_call_free(&port->lanes[i].call);
		}
		free(port->lanes);
	}
	gpf_rpc_call_free(&rpc->formats.last);
	gpf_format_cache_free(&rpc->formats.compiled);
	free(rpc->text.data);
	free(rpc);
}

/* Takes one packet of sized data from each lane. Returns true once all are done. */
static bool receive(struct port *port)
{
	size_t skip = !port->receiving, most = port->step == BYTES ? SIZE_MAX : GPF_RPC_KEEP;

	port->receiving = false;
	for_each_lane(port) {
		size_t length, keep;

		/* Memory grows with what comes, not with what is announced. */
		if (skip) {
			lane->left = lane->words[0];
			lane->data.length = 0;
		}
		length = gpf_clamp(lane->left, 0, sizeof(struct gpf_rpc_packet) - skip * 8);
		keep = gpf_clamp(length, 0, most - lane->data.length);
		if (keep && gpf_text_append(&lane->data, lane->words + skip, keep))
			lane->failed = true;
		lane->left -= length;
		port->receiving |= lane->left != 0;
	}
	return !port->receiving;
}

static enum step write_bytes(struct gpuprintf_rpc *rpc, struct port *port)
{
	rpc->output.time = gpf_now(CLOCK_REALTIME);
	for_each_lane(port) {
		int64_t count = 0;

		if (port->opcode == GPF_RPC_WRITE_LINE && gpf_text_append(&lane->data, "\n", 1))
			lane->failed = true;
		if (!lane->failed && lane->stream != GPF_RPC_NOWHERE)
			count = gpf_rpc_write(&rpc->output, lane->stream, port->index, lane->index,
					      &lane->data, NULL);
		lane->words[0] = count < 0 ? 0 : (uint64_t)count;
	}
	return IDLE;
}

/* Asks for each lane's next string. With none left, prints and gives the counts. */
static enum step fetch_or_print(struct gpuprintf_rpc *rpc, struct port *port)
{
	uint64_t wanted = 0;

	for_each_lane(port)
		wanted |= lane->words[1] = gpf_rpc_next_string(&lane->call);
	if (wanted)
		return STRING;
	rpc->output.time = gpf_now(CLOCK_REALTIME);
	for_each_lane(port) {
		int64_t count = -1;

		if (!lane->failed && !gpf_rpc_format(&lane->call, &rpc->formats, &rpc->text))
			count = gpf_rpc_write(&rpc->output, lane->stream, port->index, lane->index,
					      &rpc->text, &lane->call.format);
		lane->words[0] = (uint64_t)count;
	}
	return IDLE;
}

/* Acts on the packets, leaving the answer in them. Returns the next step. */
static enum step advance(struct gpuprintf_rpc *rpc, struct port *port)
{
	if (port->step == STATUS) {
		gpf_rpc_flush(GPF_RPC_NOWHERE);
		if (port->opcode == GPF_RPC_ABORT)
			abort();
		/* At exit() HIP waits for the kernel, whose other waves may be waiting for us. */
		quick_exit((int)port->lanes->words[0]);
	}
	if (port->step == STREAM) {
		for_each_lane(port)
			lane->stream = lane->words[0];
		return port->opcode == GPF_RPC_WRITE ? BYTES : FORMAT;
	}
	if (!receive(port))
		return port->step;
	if (port->step == BYTES)
		return write_bytes(rpc, port);
	for_each_lane(port) {
		if (port->step == FORMAT)
			lane->words[0] =
				gpf_rpc_take_format(&lane->call, &rpc->formats, &lane->data,
						    port->opcode == GPF_RPC_PRINTF_PACKED);
		else if (port->step == ARGS)
			gpf_rpc_take_args(&lane->call, &lane->data);
		else
			gpf_rpc_take_string(&lane->call, &lane->data);
	}
	return port->step == FORMAT ? ARGS : fetch_or_print(rpc, port);
}

static int gather_lanes(struct gpuprintf_rpc *rpc, struct port *port, uint64_t mask,
			struct gpf_rpc_packet *packets)
{
	if (!mask || mask >> (rpc->config.lanes - 1) > 1)
		return -EPROTO;
	if (!port->lanes && !(port->lanes = calloc(rpc->config.lanes, sizeof(*port->lanes))))
		return -ENOMEM;
	for (port->count = 0; mask; mask &= mask - 1) {
		struct lane *lane = &port->lanes[port->count++];

		lane->index = (unsigned int)__builtin_ctzll(mask);
		lane->words = (uint64_t *)packets[lane->index].words;
		lane->failed = false;
	}
	return 0;
}

/* If the opcode is @base plus a target, answers its first packet. */
static bool begin_output(struct gpuprintf_rpc *rpc, struct port *port, uint32_t base, uint32_t last,
			 enum step step)
{
	uint32_t target = port->opcode - base;

	if (target > last)
		return false;
	port->opcode = base;
	for_each_lane(port)
		lane->stream = target == GPF_RPC_TO_STDERR ? GPF_RPC_STDERR : GPF_RPC_STDOUT;
	port->step = target == GPF_RPC_TO_STREAM ? STREAM : step;
	port->step = advance(rpc, port);
	return true;
}

static int begin(struct gpuprintf_rpc *rpc, struct port *port, struct gpf_rpc_header header)
{
	const struct gpuprintf_rpc_config *config = &rpc->config;
	struct gpf_rpc_packet *packets =
		(struct gpf_rpc_packet *)rpc->host.packets + (size_t)port->index * config->lanes;
	int err = gather_lanes(rpc, port, header.lanes, packets);

	port->header = header;
	/* The memory began as zeroes, so LLVM 19's short opcode reads the same in 32 bits. */
	port->opcode =
		header.opcode - (header.opcode >> 24 == GPF_RPC_LIBC >> 24 ? GPF_RPC_LIBC : 0);
	if (err || port->opcode == GPF_RPC_NOOP ||
	    begin_output(rpc, port, GPF_RPC_PRINTF, GPF_RPC_TO_STREAM, FORMAT) ||
	    begin_output(rpc, port, GPF_RPC_PRINTF_PACKED, GPF_RPC_TO_STREAM, FORMAT) ||
	    begin_output(rpc, port, GPF_RPC_WRITE, GPF_RPC_TO_STREAM, BYTES) ||
	    begin_output(rpc, port, GPF_RPC_WRITE_LINE, GPF_RPC_TO_STDOUT, BYTES))
		return err;
	if (port->opcode == GPF_RPC_EXIT || port->opcode == GPF_RPC_ABORT) {
		port->step = STATUS;
	} else if (port->opcode == GPF_RPC_FFLUSH) {
		for_each_lane(port)
			lane->words[0] = (uint64_t)gpf_rpc_flush(lane->words[0]);
	} else {
		err = config->other ? config->other(config->data, port->index, &header, packets) :
				      -EOPNOTSUPP;
	}
	return err;
}

static int answer(struct gpuprintf_rpc *rpc, struct port *port)
{
	struct gpf_rpc_header header = ((struct gpf_rpc_header *)rpc->host.headers)[port->index];

	if (port->step == IDLE)
		return begin(rpc, port, header);
	/*
	 * LLVM 19's client can let other lanes of an NVIDIA warp into a port that is in use. Going
	 * on would take their data for addresses.
	 */
	if (header.lanes != port->header.lanes || header.opcode != port->header.opcode)
		return -EBUSY;
	port->step = advance(rpc, port);
	return 0;
}

int gpuprintf_rpc_serve(struct gpuprintf_rpc *rpc)
{
	uint32_t *inbox = (uint32_t *)rpc->host.inbox, *outbox = (uint32_t *)rpc->host.outbox;
	int served = 0, failure = 0;

	for (struct port *port = rpc->ports; port < rpc->ports + rpc->config.ports; port++) {
		int err;

		/* Pairs with the client's fence: the header and the packets are complete. */
		if (!gpf_acquire(&outbox[port->index]) == !port->turn)
			continue;
		err = answer(rpc, port);
		if (err) {
			if (!port->reported)
				gpf_warn("cannot answer libc's request %u on port %u: %s",
					 port->opcode, port->index,
					 err == -EBUSY ?
						 "other lanes took the port before it was over" :
						 strerror(-err));
			port->reported = true;
			failure = err;
			continue;
		}
		port->turn ^= 1;
		gpf_release(&inbox[port->index], port->turn);
		served++;
	}
	return failure ? failure : served;
}
