// SPDX-License-Identifier: GPL-2.0
/* The RPC server, given what no sound client sends. */
#include <stdbool.h>

#include <gpuprintf_rpc.h>
#include <kselftest_harness.h>

#define PORTS 2
#define LANES 32

FIXTURE(rpc)
{
	uint64_t memory[PORTS * (3 + LANES * 8)];
	struct gpuprintf_rpc_config config;
	struct gpuprintf_rpc_client client;
	struct gpuprintf_rpc *rpc;
};

FIXTURE_SETUP(rpc)
{
	self->config = (struct gpuprintf_rpc_config){ self->memory, (uintptr_t)self->memory,
						      .ports = PORTS, .lanes = LANES };
	ASSERT_EQ(sizeof(self->memory), gpuprintf_rpc_size(PORTS, LANES));
	self->rpc = gpuprintf_rpc_new(&self->config, &self->client);
	ASSERT_NE(NULL, self->rpc);
}

FIXTURE_TEARDOWN(rpc)
{
	gpuprintf_rpc_free(self->rpc);
}

/* Hands over a port, with @word first in lane 0's packet. Returns that packet. */
static __u64 *request(const struct gpuprintf_rpc_client *client, size_t port, uint64_t lanes,
		      uint32_t opcode, uint64_t word)
{
	__u64 *words = ((struct gpf_rpc_packet *)client->packets)[port * LANES].words;

	((struct gpf_rpc_header *)client->headers)[port] =
		(struct gpf_rpc_header){ lanes, opcode, 0 };
	words[0] = word;
	((uint32_t *)client->outbox)[port] ^= 1;
	return words;
}

static int answered(const struct gpuprintf_rpc_client *client, size_t port)
{
	return ((uint32_t *)client->inbox)[port] == ((uint32_t *)client->outbox)[port];
}

TEST_F(rpc, sizes_past_the_limits_are_refused)
{
	const unsigned int sizes[][2] = { { 0, 32 }, { 4097, 32 }, { 1, 0 }, { 1, 65 } };
	size_t refused = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		self->config.ports = sizes[i][0];
		self->config.lanes = sizes[i][1];
		refused += !gpuprintf_rpc_new(&self->config, &self->client) && errno == EINVAL;
	}
	EXPECT_EQ(ARRAY_SIZE(sizes), refused);
}

TEST_F(rpc, lanes_outside_the_wave_are_refused)
{
	request(&self->client, 0, 1ull << LANES, GPF_RPC_PRINTF, 0);
	EXPECT_EQ(-EPROTO, gpuprintf_rpc_serve(self->rpc));
	EXPECT_FALSE(answered(&self->client, 0));
}

TEST_F(rpc, lanes_that_take_a_port_in_use_are_refused)
{
	request(&self->client, 0, 1, GPF_RPC_PRINTF, 0);
	EXPECT_EQ(1, gpuprintf_rpc_serve(self->rpc));
	request(&self->client, 0, 3, GPF_RPC_PRINTF, 0);
	EXPECT_EQ(-EBUSY, gpuprintf_rpc_serve(self->rpc));
	EXPECT_FALSE(answered(&self->client, 0));
}

TEST_F(rpc, unknown_opcode_is_an_error_that_stops_no_other_port)
{
	request(&self->client, 0, 1, 10, 0);
	request(&self->client, 1, 1, GPF_RPC_NOOP, 0);
	EXPECT_EQ(-EOPNOTSUPP, gpuprintf_rpc_serve(self->rpc));
	EXPECT_FALSE(answered(&self->client, 0));
	EXPECT_TRUE(answered(&self->client, 1));
}

static int add_opcode(void *data, unsigned int port, const struct gpf_rpc_header *header,
		      struct gpf_rpc_packet *packets)
{
	packets->words[0] += header->opcode + port + (uintptr_t)data;
	return 0;
}

TEST_F(rpc, loader_answers_other_opcodes)
{
	__u64 *words;

	gpuprintf_rpc_free(self->rpc);
	self->config.other = add_opcode;
	self->config.data = (void *)100;
	self->rpc = gpuprintf_rpc_new(&self->config, &self->client);
	words = request(&self->client, 1, 1, GPF_RPC_LIBC + 10, 1000);
	EXPECT_EQ(1, gpuprintf_rpc_serve(self->rpc));
	EXPECT_EQ(GPF_RPC_LIBC + 1111, words[0]);
}

TEST_F(rpc, client_that_dies_in_an_endless_transfer_holds_up_nobody)
{
	request(&self->client, 0, 1, GPF_RPC_WRITE, UINT64_MAX);
	EXPECT_EQ(1, gpuprintf_rpc_serve(self->rpc));
	EXPECT_EQ(0, gpuprintf_rpc_serve(self->rpc));
	request(&self->client, 1, 1, GPF_RPC_NOOP, 0);
	EXPECT_EQ(1, gpuprintf_rpc_serve(self->rpc));
}

/* LLVM's stdout is a variable on the device, whose address it sends with a mark. */
TEST_F(rpc, fflush_of_a_marked_address_does_not_follow_it)
{
	__u64 *words = request(&self->client, 0, 1, GPF_RPC_FFLUSH, 0x1000 | GPF_RPC_STDOUT);

	EXPECT_EQ(1, gpuprintf_rpc_serve(self->rpc));
	EXPECT_EQ(0, words[0]);
}

/* A module with our client and LLVM 19's. */
struct module {
	struct gpuprintf_rpc_client ours, theirs, *pointer;
	int write_error;
};

static size_t find(void *data, const char *name, uint64_t *address)
{
	struct module *module = data;
	bool ours = !strcmp(name, "gpuprintf_rpc_client");

	*address = ours ? (uintptr_t)&module->ours : (uintptr_t)&module->pointer;
	return ours ? sizeof(module->ours) : strcmp(name, "__llvm_libc_rpc_client") ? 0 : 8;
}

static int copy_out(void *data, void *to, uint64_t from, size_t size)
{
	(void)data;
	memcpy(to, (void *)(uintptr_t)from, size);
	return 0;
}

static int copy_in(void *data, uint64_t to, const void *from, size_t size)
{
	memcpy((void *)(uintptr_t)to, from, size);
	return ((struct module *)data)->write_error;
}

static int connect_to(struct gpuprintf_rpc *rpc, struct module *module)
{
	return gpuprintf_rpc_connect(
		rpc, &(struct gpuprintf_rpc_module){ find, copy_out, copy_in, module });
}

TEST_F(rpc, two_clients_get_ports_of_their_own)
{
	struct module module = { .pointer = &module.theirs };
	__u64 *ours, *theirs;

	ASSERT_EQ(2, connect_to(self->rpc, &module));
	EXPECT_EQ(PORTS, module.ours.ports + module.theirs.ports);
	ours = request(&module.ours, 0, 1, GPF_RPC_FFLUSH, GPF_RPC_STDOUT);
	theirs = request(&module.theirs, 0, 1, GPF_RPC_FFLUSH, GPF_RPC_STDOUT);
	EXPECT_EQ(2, gpuprintf_rpc_serve(self->rpc));
	EXPECT_TRUE(answered(&module.ours, 0) && answered(&module.theirs, 0));
	EXPECT_EQ(0, *ours | *theirs);
}

TEST_F(rpc, a_client_that_cannot_be_set_up_is_an_error)
{
	struct module module = { .write_error = -EIO };

	EXPECT_EQ(-EFAULT, connect_to(self->rpc, &module));
	module.pointer = &module.theirs;
	EXPECT_EQ(-EIO, connect_to(self->rpc, &module));
	gpuprintf_rpc_free(self->rpc);
	self->config.ports = 1;
	self->rpc = gpuprintf_rpc_new(&self->config, NULL);
	EXPECT_EQ(-EINVAL, connect_to(self->rpc, &module));
}

TEST_HARNESS_MAIN
