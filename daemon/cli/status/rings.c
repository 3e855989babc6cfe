// SPDX-License-Identifier: MIT
/* A ring is read with pread(), not mapped: its owner can change anything in it, even its size. */
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "cli/status/rings.h"
#include "core/filter.h"

#define RING_MEMFD "gpuprintf-ring"
#define TAGS_AT_ONCE 8192u

const char *gpf_mode_name(uint32_t mode)
{
	return mode == GPF_MODE_MODULE ? "module" : mode == GPF_MODE_SOCKET ? "socket" : "private";
}

char *gpf_user_name(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);

	return user ? gpf_printable(user->pw_name, SIZE_MAX) : gpf_sprintf("%u", uid);
}

static uint32_t slots_of(uint64_t map_size)
{
	for (uint32_t slots = GPF_MIN_SLOTS; slots <= GPF_MAX_SLOTS; slots *= 2)
		if (GPF_MAP_SIZE(slots) == map_size)
			return slots;
	return 0;
}

/* From the tail to the end of the last committed record. */
static uint64_t used_slots(int fd, uint64_t base, uint32_t slots, const struct gpf_ring *ring)
{
	uint64_t tags[TAGS_AT_ONCE], used = 0, tail = ring->tail;

	/* Nobody moves a recorder's. */
	if (ring->info.flags & GPF_INFO_RECORDER)
		tail = gpf_mark_load(&ring->cursor[GPF_READER_LOCAL].at).pos;
	for (uint32_t first = 0; first < slots; first += TAGS_AT_ONCE) {
		ssize_t size = pread(fd, tags, sizeof(*tags) * gpf_clamp(slots, 0, TAGS_AT_ONCE),
				     (off_t)(base + GPF_TAGS_OFFSET + first * sizeof(*tags)));

		for (ssize_t i = 0; i < size / (ssize_t)sizeof(*tags); i++) {
			uint64_t offset = (first + (uint64_t)i - tail) & (slots - 1);

			if (gpf_tag_is_unread(tags[i], tail + offset, ring->info.flags))
				used = gpf_clamp(offset + GPF_TAG_SLOTS(tags[i]), used, slots);
		}
	}
	return used;
}

/* @status has its identity. The ring is at @base in @fd. */
static void add(struct gpf_rings *rings, struct gpf_ring_status status, int fd, uint64_t base)
{
	union {
		struct gpf_ring ring;
		char with_drops[GPF_TABLE_OFFSET];
	} head;

	if (!status.identity.slots)
		return;
	status.time = gpf_now(CLOCK_MONOTONIC);
	if (pread(fd, &head, sizeof(head), (off_t)base) == sizeof(head)) {
		status.ring = head.ring;
		status.identity.readers = head.ring.info.readers;
		status.dropped = gpf_dropped(&head.ring);
		status.used = used_slots(fd, base, status.identity.slots, &head.ring);
	}
	/* A socket-mode ring that gpuprintfd did not list, because it is down. */
	if (status.mode == GPF_MODE_PRIVATE && status.identity.readers & 1u << GPF_READER_JOURNAL)
		status.mode = GPF_MODE_SOCKET;
	gpf_grow(&rings->items, rings->count, sizeof(status));
	rings->items[rings->count++] = status;
}

/* The daemon's id for a memfd ends in its inode number. Its pid for a process may not be ours. */
static bool has_memfd(const struct gpf_rings *rings, const struct stat *file)
{
	for (size_t i = 0; i < rings->count; i++)
		if (rings->items[i].mode != GPF_MODE_MODULE &&
		    (uint32_t)rings->items[i].identity.id == (uint32_t)file->st_ino)
			return true;
	return false;
}

static void add_memfds(struct gpf_rings *rings, struct gpf_ring_status status, DIR *fds)
{
	struct stat file;

	status.mode = GPF_MODE_PRIVATE;
	for (int fd; (fd = gpf_next_memfd(fds, RING_MEMFD, O_RDONLY)) >= 0; close(fd)) {
		if (fstat(fd, &file))
			continue;
		status.identity.id = file.st_ino;
		status.identity.slots = slots_of((uint64_t)file.st_size);
		if (!has_memfd(rings, &file))
			add(rings, status, fd, 0);
	}
}

/* All of a process's rings have the same readers, so the daemon has every one or none. */
static bool has_module_ring(const struct gpf_rings *rings, uint32_t pid)
{
	for (size_t i = 0; i < rings->count; i++)
		if (rings->items[i].mode == GPF_MODE_MODULE &&
		    (rings->items[i].identity.pid == pid ||
		     rings->items[i].identity.inner_pid == pid))
			return true;
	return false;
}

/* The module lets nobody else map a ring, so only the right to debug its process shows one. */
static void add_mappings(struct gpf_rings *rings, struct gpf_ring_status status, DIR *fds)
{
	int memory = openat(dirfd(fds), "../mem", O_RDONLY | O_CLOEXEC);
	FILE *maps = fdopen(openat(dirfd(fds), "../maps", O_RDONLY | O_CLOEXEC), "r");
	gpf_scoped char *line = NULL;
	size_t size;

	status.mode = GPF_MODE_MODULE;
	while (maps && getline(&line, &size, maps) > 0) {
		char *at;

		if (strcmp(strchrnul(line, '/'), GPF_DEVICE_PATH "\n") != 0)
			continue;
		status.identity.id = strtoull(line, &at, 16);
		status.identity.slots = slots_of(strtoull(at + 1, NULL, 16) - status.identity.id);
		add(rings, status, memory, status.identity.id);
	}
	if (maps)
		fclose(maps);
	gpf_close(&memory);
}

void gpf_add_own_rings(struct gpf_rings *rings, const struct gpf_process *process)
{
	struct gpf_ring_status status = { .identity.pid = (uint32_t)process->pid };
	DIR *fds = gpf_process_fds(process->pid, 0);
	struct stat filter;
	int fd;

	if (!fds)
		return;
	/* The filter's owner is the process's user. */
	fd = gpf_next_memfd(fds, GPF_FILTER_MEMFD, O_RDONLY);
	if (fd >= 0 && !fstat(fd, &filter)) {
		status.identity.uid = filter.st_uid;
		memcpy(status.identity.comm, process->command, sizeof(status.identity.comm));
		if (!has_module_ring(rings, status.identity.pid))
			add_mappings(rings, status, fds);
		rewinddir(fds);
		add_memfds(rings, status, fds);
	}
	gpf_close(&fd);
	closedir(fds);
}
