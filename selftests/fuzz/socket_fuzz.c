// SPDX-License-Identifier: MIT
/*
 * A message on the daemon's socket: the first byte picks its descriptors, and
 * the rest is sent as it is. Also a client's cgroup, from the same bytes.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpuprintfd/identity.h"
#include "gpuprintfd/offer.h"

enum {
	SEALED,
	EVENT,
	UNSEALED,
	SOCKET,
	KINDS
};

static int kinds[KINDS], pair[2];

static int memory(int seals)
{
	int fd = memfd_create("fuzz", MFD_ALLOW_SEALING);

	if (ftruncate(fd, GPF_MAP_SIZE(GPF_MIN_SLOTS)) || fcntl(fd, F_ADD_SEALS, seals))
		abort();
	return fd;
}

static void set_up(void)
{
	kinds[SEALED] = memory(F_SEAL_SHRINK | F_SEAL_GROW);
	kinds[UNSEALED] = memory(0);
	kinds[EVENT] = eventfd(0, 0);
	kinds[SOCKET] = socket(AF_UNIX, SOCK_DGRAM, 0);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair))
		abort();
}

static void try_request(uint8_t choice, const uint8_t *data, size_t size)
{
	int sent[] = { kinds[choice & 3], kinds[choice >> 2 & 3], kinds[choice >> 4 & 3] };
	const struct gpf_request good = { GPF_SOCKET_VERSION, GPF_REQUEST_RING, GPF_MIN_SLOTS, 0 };
	struct gpf_request request;
	struct gpf_reply reply;
	struct gpf_fds fds;
	uint64_t id;

	if (gpf_send(pair[0], data, size, sent, choice >> 6, MSG_DONTWAIT) < 0)
		return;
	if (gpf_receive(pair[1], &request, sizeof(request), &fds, MSG_DONTWAIT) != (ssize_t)size)
		abort();
	if (!gpfd_check_request(&request, size, &fds, &id, &reply)) {
		if (!reply.error || !*reply.reason || reply.reason[sizeof(reply.reason) - 1])
			abort();
	} else if (request.op == GPF_REQUEST_STATUS || request.op == GPF_REQUEST_TOTALS) {
		if (fds.count)
			abort();
	} else if (choice != (3 << 6 | EVENT << 4 | EVENT << 2 | SEALED) ||
		   memcmp(&request, &good, sizeof(good)) != 0) {
		/* These descriptors make just one good offer. */
		abort();
	}
	gpf_close_all(fds.fd, fds.count);
}

static void try_cgroup(const uint8_t *data, size_t size)
{
	struct gpf_identity identity = { 0 };
	struct gpfd_owner owner;

	memcpy(identity.cgroup, data,
	       size < sizeof(identity.cgroup) ? size : sizeof(identity.cgroup));
	gpfd_owner_init(&owner, &identity);
	if (strpbrk(owner.unit, "/\n") || strpbrk(owner.user_unit, "/\n"))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!pair[0])
		set_up();
	if (size)
		try_request(data[0], data + 1, size - 1);
	try_cgroup(data, size);
	return 0;
}
