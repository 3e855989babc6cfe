// SPDX-License-Identifier: MIT
#include "identity.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* Linux 6.5; the number is that of all architectures with GPUs. */
#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77
#endif

static bool ends_with(const char *text, const char *suffix)
{
	const char *dot = strrchr(text, '.');

	return dot && dot != text && !strcmp(dot, suffix);
}

/* Takes the first name in @path that is no slice, as systemd does, and returns what follows. */
static char *find_unit(char *path, char unit[static 256])
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789:-_.\\@";
	static const char *const types[] = { ".service", ".scope", ".socket", ".mount", ".swap" };
	const char *name;

	do {
		name = strsep(&path, "/");
	} while (name && (!*name || ends_with(name, ".slice")));
	if (!name)
		return NULL;
	/* systemd puts this before a name that could be taken for one of the kernel's files. */
	name += *name == '_';
	if (strlen(name) > 255 || name[strspn(name, allowed)])
		return NULL;
	for (size_t i = 0; i < GPF_ARRAY_SIZE(types); i++) {
		if (ends_with(name, types[i])) {
			snprintf(unit, 256, "%s", name);
			return path;
		}
	}
	return NULL;
}

/* sd_pid_get_unit() would do this, but only for a process that still runs. */
void gpfd_owner_init(struct gpfd_owner *owner, const struct gpf_identity *identity)
{
	struct gpf_identity *copy = &owner->identity;
	char path[sizeof(copy->cgroup)], *rest;

	*owner = (struct gpfd_owner){ .identity = *identity };
	copy->comm[sizeof(copy->comm) - 1] = '\0';
	copy->cgroup[sizeof(copy->cgroup) - 1] = '\0';
	memcpy(path, copy->cgroup, sizeof(path));
	rest = find_unit(path, owner->unit);
	if (!strncmp(owner->unit, "user@", 5))
		find_unit(rest, owner->user_unit);
}

uid_t gpfd_range_start(const char *subuid, uid_t uid)
{
	FILE *file = fopen(subuid, "re");
	char line[512];

	while (file && fgets(line, sizeof(line), file)) {
		char *at = *line == '#' ? NULL : strchr(line, ':');
		unsigned long start = at ? strtoul(at + 1, &at, 10) : 0;

		if (start && *at == ':' && uid >= start &&
		    uid - start < strtoul(at + 1, NULL, 10)) {
			uid = start;
			break;
		}
	}
	if (file)
		fclose(file);
	return uid;
}

/* The rest of the line that starts with @key, which starts with a newline. */
static char *find_line(char *text, const char *key)
{
	char *found = strstr(text, key);

	if (!found)
		return NULL;
	found += strlen(key);
	*strchrnul(found, '\n') = '\0';
	return found;
}

/* Was the peer still there when its folder in /proc was opened? Before 6.5 there is no telling. */
static bool peer_may_be_alive(int connection)
{
	struct pollfd pidfd = { .events = POLLIN };
	socklen_t size = sizeof(pidfd.fd);
	bool alive;

	if (getsockopt(connection, SOL_SOCKET, SO_PEERPIDFD, &pidfd.fd, &size))
		return errno == ENOPROTOOPT;
	alive = poll(&pidfd, 1, 0) == 0;
	close(pidfd.fd);
	return alive;
}

static void describe(struct gpf_identity *identity, int process)
{
	static char text[64 << 10];
	char *line, *uids;
	size_t length;

	gpf_read_text(process, "status", text, sizeof(text));
	/* find_line() cuts the text, so take NSpid before Uid, which comes earlier. */
	line = find_line(text, "\nNSpid:");
	uids = find_line(text, "\nUid:\t");
	uids = uids ? strchr(uids, '\t') : NULL;
	/* Even with no pidfd, a reused pid never yields another user's command name. */
	if (!uids || strtoul(uids, NULL, 10) != identity->uid)
		return;
	line = line ? strrchr(line, '\t') : NULL;
	if (line)
		identity->inner_pid = strtoul(line, NULL, 10);

	length = gpf_read_text(process, "comm", text, sizeof(identity->comm) + 1);
	if (length)
		memcpy(identity->comm, text, length - 1);

	text[0] = '\n';
	gpf_read_text(process, "cgroup", text + 1, sizeof(text) - 1);
	line = find_line(text, "\n0::");
	snprintf(identity->cgroup, sizeof(identity->cgroup), "%s", line ?: "");
}

void gpfd_identify_peer(struct gpf_identity *identity, int connection, const struct ucred *peer)
{
	char path[32];
	int process;

	*identity = (struct gpf_identity){ .pid = peer->pid, .uid = peer->uid, .gid = peer->gid };
	/* The folder stays that of one process, whatever becomes of the number. */
	snprintf(path, sizeof(path), "/proc/%d", peer->pid);
	process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (process < 0)
		return;
	if (peer_may_be_alive(connection))
		describe(identity, process);
	close(process);
}
