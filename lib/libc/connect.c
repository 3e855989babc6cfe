// SPDX-License-Identifier: MIT
/* Finds a module's clients, checks that their layout is the one we serve, and gives them ports. */
#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "libc/rpc.h"

/* It has one more pointer, to a doorbell. */
#define LLVM_23_SIZE (sizeof(struct gpuprintf_rpc_client) + sizeof(uint64_t))

static const struct variable {
	const char *name;
	bool is_pointer;
} variables[] = {
	{ "gpuprintf_rpc_client", false },
	{ "__llvm_libc_rpc_client", true }, /* LLVM 19 */
	{ "__llvm_rpc_client", false }, /* from LLVM 20 on */
};

/* Returns 1 with the client's address, 0 if the module has no such variable, or a negative errno. */
static int locate(const struct gpuprintf_rpc_module *module, const struct variable *variable,
		  uint64_t *address)
{
	size_t size = module->find(module->data, variable->name, address);
	size_t known =
		variable->is_pointer ? sizeof(*address) : sizeof(struct gpuprintf_rpc_client);
	int err;

	if (!size)
		return 0;
	if (size != known) {
		gpf_warn(
			"cannot serve this module: %s has %zu bytes%s, not %zu; the libc of LLVM 19 to 22 is served",
			variable->name, size, size == LLVM_23_SIZE ? " as in LLVM 23" : "", known);
		return -EPROTO;
	}
	if (!variable->is_pointer)
		return 1;
	err = module->read(module->data, address, *address, sizeof(*address));
	if (!err && !*address)
		err = -EFAULT;
	if (err)
		gpf_warn("cannot follow %s: %s", variable->name, strerror(-err));
	return err ?: 1;
}

static void skip_ports(struct gpuprintf_rpc_client *client, unsigned int lanes)
{
	client->inbox += client->ports * sizeof(uint32_t);
	client->outbox += client->ports * sizeof(uint32_t);
	client->headers += client->ports * sizeof(struct gpf_rpc_header);
	client->packets += client->ports * sizeof(struct gpf_rpc_packet) * lanes;
}

int gpf_rpc_connect(const struct gpuprintf_rpc_module *module,
		    const struct gpuprintf_rpc_client *all, unsigned int lanes)
{
	uint64_t addresses[GPF_ARRAY_SIZE(variables)];
	struct gpuprintf_rpc_client client = *all;
	unsigned int count = 0;

	for (size_t i = 0; i < GPF_ARRAY_SIZE(variables); i++) {
		int found = locate(module, &variables[i], &addresses[count]);

		if (found < 0)
			return found;
		count += found;
	}
	if (count > all->ports) {
		gpf_warn("cannot serve this module: its %u clients need a port each", count);
		return -EINVAL;
	}
	/* Each client has locks of its own, so no two can share a port. */
	for (unsigned int i = 0; i < count; i++) {
		int err;

		client.ports = all->ports / count;
		err = module->write(module->data, addresses[i], &client, sizeof(client));
		if (err) {
			gpf_warn("cannot set up the module's client: %s", strerror(-err));
			return err;
		}
		skip_ports(&client, lanes);
	}
	return (int)count;
}
