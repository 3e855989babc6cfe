// SPDX-License-Identifier: MIT
#include "journal.h"

#include <errno.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/un.h>
#include <unistd.h>

#include "log.h"

/*
 * The kernel doubles this, and lets one more entry in while there is any room:
 * under 1 MiB waits at journald, so no line stands behind more than that.
 */
#define SEND_BUFFER (256 << 10)
#define RETRY_DELAY (100 * GPFD_MS)
/* A wait for room that is longer than this means that journald is behind. */
#define PATIENCE (250 * GPFD_MS)

static void update(struct gpfd_journal *journal)
{
	bool on = journal->wanted && !journal->resting;

	sd_event_source_set_enabled(journal->writable, on ? SD_EVENT_ON : SD_EVENT_OFF);
}

static int on_writable(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct gpfd_journal *journal = context;
	uint64_t now = gpfd_now();

	if (now - journal->waiting_since > PATIENCE)
		journal->behind_until = now + GPFD_SECOND;
	journal->wanted = journal->ready(journal->context);
	journal->waiting_since = gpfd_now();
	update(journal);
	return 0;
}

static int on_retry(sd_event_source *source, uint64_t time, void *context)
{
	struct gpfd_journal *journal = context;

	journal->resting = false;
	update(journal);
	return 0;
}

/* Only a connected socket can be polled for room in journald's queue. */
static int reconnect(struct gpfd_journal *journal)
{
	static const struct sockaddr_un address = { AF_UNIX, "/run/systemd/journal/socket" };

	return connect(journal->fd, (const struct sockaddr *)&address, sizeof(address));
}

static ssize_t send_entry(struct gpfd_journal *journal, const struct gpfd_entry *entry)
{
	/* Our own pid keeps the entry in this unit; the uid decides who may read it. */
	struct ucred sender = { getpid(), entry->uid, entry->gid };
	union {
		char space[CMSG_SPACE(sizeof(sender))];
		struct cmsghdr header;
	} control = { { 0 } };
	struct iovec iov = { (void *)entry->data, entry->length };
	struct msghdr message = {
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	control.header.cmsg_len = CMSG_LEN(sizeof(sender));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_CREDENTIALS;
	memcpy(control.space + CMSG_LEN(0), &sender, sizeof(sender));
	return sendmsg(journal->fd, &message, MSG_NOSIGNAL);
}

bool gpfd_journal_send(struct gpfd_journal *journal, const struct gpfd_entry *entry)
{
	ssize_t sent = send_entry(journal, entry);

	if (sent < 0 && (errno == ENOTCONN || errno == ECONNREFUSED) && !reconnect(journal))
		sent = send_entry(journal, entry);
	if (sent >= 0) {
		journal->failing = false;
		return true;
	}
	if (errno == EAGAIN)
		return false;
	/* After these errors a retry would fail too, and delay other users' entries. */
	if (errno == EMSGSIZE || errno == EINVAL) {
		gpfd_log_limited("lost an entry of %zu bytes for user %u: %m", entry->length,
				 entry->uid);
		return true;
	}
	if (!journal->failing)
		gpfd_log_limited("cannot reach journald, and will keep trying: %m");
	journal->failing = journal->resting = true;
	gpfd_timer_set(journal->retry, RETRY_DELAY);
	return false;
}

void gpfd_journal_want(struct gpfd_journal *journal)
{
	if (journal->wanted)
		return;
	journal->wanted = true;
	journal->waiting_since = gpfd_now();
	update(journal);
}

bool gpfd_journal_keeps_up(const struct gpfd_journal *journal, uint64_t now)
{
	return now >= journal->behind_until;
}

bool gpfd_journal_is_drained(const struct gpfd_journal *journal)
{
	int queued;

	return ioctl(journal->fd, SIOCOUTQ, &queued) || !queued;
}

int gpfd_journal_open(struct gpfd_journal *journal, sd_event *event, bool (*ready)(void *context),
		      void *context)
{
	int size = SEND_BUFFER, r;

	*journal = (struct gpfd_journal){ .ready = ready, .context = context };
	journal->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (journal->fd < 0 || setsockopt(journal->fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)))
		return -errno;
	r = sd_event_add_io(event, &journal->writable, journal->fd, EPOLLOUT, on_writable, journal);
	if (r < 0)
		return r;
	update(journal);
	return gpfd_timer_new(event, &journal->retry, on_retry, journal);
}
