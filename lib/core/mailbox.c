// SPDX-License-Identifier: MIT
/*
 * Passes descriptors between two tables that share no socket: stdout to the guardian (guardian.c),
 * and a dma-buf to the program (modes.c). The receiver's socket has an abstract name, which any
 * process can find, so the kernel is told to discard what does not start with a random key.
 */
#include <arpa/inet.h>
#include <linux/filter.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/fd.h"
#include "base/util.h"
#include "core/descriptors.h"

static int require_key(int fd, uint64_t key)
{
	/* The filter loads words in network order. */
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl((uint32_t)key), 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 4),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl((uint32_t)(key >> 32)), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog filter = { GPF_ARRAY_SIZE(code), code };

	return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter));
}

int gpf_mailbox_open(struct gpf_mailbox *mailbox)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), err;
	uint64_t random[2];

	if (fd >= 0 && getrandom(random, sizeof(random), GRND_NONBLOCK) == sizeof(random)) {
		*mailbox = (struct gpf_mailbox){ { .sun_family = AF_UNIX }, random[0] };
		snprintf(mailbox->address.sun_path + 1, sizeof(mailbox->address.sun_path) - 1,
			 "gpuprintf-%016jx", (uintmax_t)random[1]);
		if (!require_key(fd, mailbox->key) &&
		    !bind(fd, (struct sockaddr *)&mailbox->address, sizeof(mailbox->address)))
			return fd;
	}
	err = -errno;
	gpf_close(&fd);
	return err;
}

int gpf_mailbox_send(const struct gpf_mailbox *mailbox, const void *message, size_t size,
		     const int *fds, unsigned int nfds)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), err;

	if (fd < 0 ||
	    connect(fd, (const struct sockaddr *)&mailbox->address, sizeof(mailbox->address)))
		err = -errno;
	else
		err = gpf_send(fd, message, size, fds, nfds, MSG_DONTWAIT);
	gpf_close(&fd);
	return err;
}
