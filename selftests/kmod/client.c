// SPDX-License-Identifier: MIT
#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LISTING "/sys/kernel/debug/gpuprintf/rings"

static int result(long value)
{
	return value < 0 ? -errno : (int)value;
}

int module_unload(void)
{
	if (!getenv("GPF_GUEST"))
		return -EPERM;
	return result(syscall(SYS_delete_module, "gpuprintf", O_NONBLOCK));
}

int module_reload(const char *parameters)
{
	char path[PATH_MAX];
	struct utsname kernel;
	int fd, err;

	/* The last test's descriptors may still be closing. */
	(void)EVENTUALLY((err = module_unload()) != -EWOULDBLOCK);
	if (err && err != -ENOENT)
		return err;

	uname(&kernel);
	snprintf(path, sizeof(path), "/lib/modules/%s/updates/gpuprintf.ko", kernel.release);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = result(syscall(SYS_finit_module, fd, parameters, 0));
	close(fd);
	return err;
}

int write_file(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), written;
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	written = result(vdprintf(fd, format, args));
	va_end(args);
	close(fd);
	return written < 0 ? written : 0;
}

long read_number(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	long number = -1;
	char line[256];

	if (!file)
		return -1;
	while (number < 0 && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key)))
			number = strtol(line + strlen(key), NULL, 10);
	}
	fclose(file);
	return number;
}

int call(int fd, unsigned long request, void *argument)
{
	return result(ioctl(fd, request, argument));
}

int map_ring(int fd, size_t size, struct gpf_ring **map)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	*map = address == MAP_FAILED ? NULL : address;
	return *map ? 0 : -errno;
}

int try_map(int fd)
{
	struct gpf_ring *map;
	int err = map_ring(fd, SMALL_SIZE, &map);

	return err ?: munmap(map, SMALL_SIZE);
}

int client_prepare(struct client *client, uint32_t slots, uint32_t readers)
{
	*client = (struct client){
		.create.version = GPF_RING_VERSION,
		.create.slots = slots,
		.create.readers = readers,
		.create.kick_fd = eventfd(0, EFD_CLOEXEC),
		.create.wake_fd = eventfd(0, EFD_CLOEXEC),
	};
	client->fd = result(open(GPF_DEVICE_PATH, O_RDWR | O_CLOEXEC));
	return client->fd < 0 ? client->fd : 0;
}

int client_create(struct client *client)
{
	int err = call(client->fd, GPF_IOC_CREATE, &client->create);

	return err ?: map_ring(client->fd, GPF_MAP_SIZE(client->create.slots), &client->map);
}

int client_open(struct client *client, uint32_t readers)
{
	return client_prepare(client, GPF_MIN_SLOTS, readers) ?: client_create(client);
}

void client_close(struct client *client)
{
	if (client->map)
		munmap(client->map, GPF_MAP_SIZE(client->create.slots));
	close(client->fd);
	close(client->create.kick_fd);
	close(client->create.wake_fd);
}

void client_describe(struct client *client, uint32_t api)
{
	client->map->info = (struct gpf_ring_info){
		.version = GPF_RING_VERSION,
		.slots = client->create.slots,
		.readers = client->create.readers,
		.api = api,
		.rank = -1,
	};
	__atomic_store_n(&client->map->info.magic, GPF_RING_MAGIC, __ATOMIC_RELEASE);
}

void client_commit(struct client *client, uint64_t position)
{
	__u64 *tags = (__u64 *)((char *)client->map + GPF_TAGS_OFFSET);

	__atomic_store_n(&tags[position % client->create.slots], GPF_TAG(position, 1),
			 __ATOMIC_RELEASE);
}

void client_kick(struct client *client)
{
	eventfd_write(client->create.kick_fd, 1);
}

void client_set_busy(struct client *client, bool busy)
{
	__atomic_store_n(&client->map->busy, busy, __ATOMIC_RELEASE);
	client_kick(client);
}

int64_t leave_ring(void)
{
	struct client client;
	int err = client_open(&client, JOURNAL);

	if (!err)
		client_commit(&client, 0);
	client_close(&client);
	return err ?: (int64_t)client.create.id;
}

int claim(struct gpf_identity *who)
{
	int control = open(GPF_CONTROL_PATH, O_RDWR | O_CLOEXEC), reader;

	if (control < 0)
		return -errno;
	reader = call(control, GPF_IOC_CLAIM, NULL);
	close(control);
	if (reader < 0 || !who)
		return reader;
	return call(reader, GPF_IOC_IDENTITY, who) ?: reader;
}

int add_doorbell(int reader)
{
	int bell = eventfd(0, EFD_CLOEXEC);

	return call(reader, GPF_IOC_SET_DOORBELL, &bell) ?: bell;
}

int arm(int reader, uint64_t position)
{
	return call(reader, GPF_IOC_ARM, &position);
}

int poll_events(int fd, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return poll(&entry, 1, timeout_ms) < 0 ? -errno : entry.revents;
}

bool rings(int fd, int timeout_ms)
{
	eventfd_t count;

	return poll_events(fd, timeout_ms) == POLLIN && !eventfd_read(fd, &count);
}

int count_rings(void)
{
	FILE *file = fopen(LISTING, "re");
	int lines = 0, c;

	if (!file)
		return -errno;
	while ((c = getc(file)) != EOF)
		lines += c == '\n';
	fclose(file);
	return lines - 1;
}

int find_ring(uint64_t id, struct ring_row *row)
{
	FILE *file = fopen(LISTING, "re");
	unsigned long long found;
	int err = -ENOENT;
	char line[256];

	if (!file)
		return -errno;
	while (err && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%llu %*u %*u %*u %15s %15s %15s %llu %llu", &found, row->producer,
			   row->journal, row->timer, &row->kicks, &row->ticks) == 6 &&
		    found == id)
			err = 0;
	}
	fclose(file);
	return err;
}

void become(uid_t uid)
{
	if (setgroups(0, NULL) || setgid(uid) || setuid(uid))
		abort();
}

int wait_child(pid_t pid)
{
	int status;

	if (pid < 0 || waitpid(pid, &status, 0) < 0 || !WIFEXITED(status))
		return -ECHILD;
	return -WEXITSTATUS(status);
}

int in_child(int (*body)(void *), void *argument)
{
	pid_t pid = fork();

	if (!pid)
		_exit(-body(argument));
	return wait_child(pid);
}

double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
