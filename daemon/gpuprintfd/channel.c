// SPDX-License-Identifier: MIT
#include "channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool index_names(struct gpfd_names *list, const char *name, const char *end, long longest)
{
	list->count = 0;
	list->names[0] = "";
	while (name < end) {
		const char *nul = memchr(name, '\0', end - name);

		if (!nul || nul == name || list->count == GPFD_CHUNK_LINES)
			return false;
		list->names[++list->count] = name;
		if (nul - name > longest)
			return false;
		name = nul + 1;
	}
	return true;
}

static bool header_is_valid(const struct gpfd_chunk_header *header, size_t size)
{
	if (size < sizeof(*header) || header->flags & ~GPFD_CHUNK_FLAGS)
		return false;
	if (header->lines > (header->flags & GPFD_CHUNK_FINISHED ? 0 : GPFD_CHUNK_LINES))
		return false;
	if (header->files_length > GPFD_CHUNK_NAMES || header->kernels_length > GPFD_CHUNK_NAMES ||
	    header->event >= GPF_EVENTS)
		return false;
	if (header->text_length > (header->lines == 1 ? GPF_MAX_LINE : GPFD_CHUNK_TEXT))
		return false;
	return size == sizeof(*header) + header->lines * sizeof(struct gpfd_line) +
			       header->files_length + header->kernels_length + header->text_length;
}

int gpfd_chunk_parse(struct gpfd_chunk *chunk, const void *message, size_t size)
{
	const struct gpfd_chunk_header *header = message;
	uint64_t text_length = 0;
	const char *files, *kernels;

	if (!header_is_valid(header, size))
		return -EBADMSG;
	chunk->header = header;
	chunk->lines = (const void *)(header + 1);
	files = (const char *)(chunk->lines + header->lines);
	kernels = files + header->files_length;
	chunk->text = kernels + header->kernels_length;
	if (!index_names(&chunk->files, files, kernels, GPF_MAX_FILE) ||
	    !index_names(&chunk->kernels, kernels, chunk->text, GPF_MAX_KERNEL))
		return -EBADMSG;

	for (unsigned int i = 0; i < header->lines; i++) {
		const struct gpfd_line *line = &chunk->lines[i];

		if (line->file > chunk->files.count || line->kernel > chunk->kernels.count ||
		    line->level > GPF_LEVEL_DEBUG || line->unfinished > 1)
			return -EBADMSG;
		text_length += line->length;
	}
	return text_length == header->text_length ? 0 : -EBADMSG;
}

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int) * GPFD_MAX_PASSED)];
};

ssize_t gpfd_send(int socket, const void *data, size_t size, const int *fds, unsigned int count)
{
	union rights rights = { .space = { 0 } };
	struct iovec iov = { (void *)data, size };
	struct msghdr message = { .msg_iov = &iov, .msg_iovlen = 1 };
	ssize_t sent;

	if (count) {
		rights.header.cmsg_len = CMSG_LEN(sizeof(int) * count);
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(rights.space + CMSG_LEN(0), fds, sizeof(int) * count);
		message.msg_control = &rights;
		message.msg_controllen = CMSG_SPACE(sizeof(int) * count);
	}
	sent = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
	return sent < 0 ? -errno : sent;
}

ssize_t gpfd_receive(int socket, void *data, size_t size, struct gpfd_fds *fds, int flags)
{
	union rights rights;
	struct iovec iov = { data, size };
	struct msghdr message = {
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = sizeof(rights),
	};
	ssize_t got;

	fds->count = 0;
	got = recvmsg(socket, &message, flags | MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);
	if (got < 0)
		return -errno;
	/* None of our sockets asks for any other kind of control message. */
	if (CMSG_FIRSTHDR(&message) && rights.header.cmsg_type == SCM_RIGHTS) {
		fds->count = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fd, rights.space + CMSG_LEN(0), sizeof(int) * fds->count);
	}
	return message.msg_flags & MSG_CTRUNC && fds->count < GPFD_MAX_PASSED ? -EMFILE : got;
}

void gpfd_close_all(const int *fds, unsigned int count)
{
	while (count--)
		close(*fds++);
}
