/* SPDX-License-Identifier: MIT */
/*
 * The module's interface with no library in between, for tests in the guest.
 * Calls return a negative errno on failure.
 */
#ifndef GPF_SELFTESTS_KMOD_CLIENT_H
#define GPF_SELFTESTS_KMOD_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <gpuprintf/ioctl.h>
#include <gpuprintf/ring.h>

#define ALICE 1000
#define BOB 1001

#define LOCAL (1u << GPF_READER_LOCAL)
#define JOURNAL (1u << GPF_READER_JOURNAL)
#define SMALL_SIZE GPF_MAP_SIZE(GPF_MIN_SLOTS)

/* For what must happen, on however loaded a machine; and for what must not. */
#define LONG_MS 20000
#define SHORT_MS 100

struct client {
	int fd;
	struct gpf_create create;
	struct gpf_ring *map;
};

/* A row of the listing in debugfs. */
struct ring_row {
	char producer[16], journal[16], timer[16];
	unsigned long long kicks, ticks;
};

/* Loads the module afresh. Outside the guest it refuses. */
int module_reload(const char *parameters);
int module_unload(void);
/* Writes @format's text to the file at @path. */
int write_file(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The number after the first line of @path that starts with @key, or -1. */
long read_number(const char *path, const char *key);
#define PARAMETER(name) "/sys/module/gpuprintf/parameters/" name

/* Opens the device and fills in a request, which a test may then spoil. */
int client_prepare(struct client *client, uint32_t slots, uint32_t readers);
/* Sends the request, and maps the ring. */
int client_create(struct client *client);
/* Both, for the smallest ring. */
int client_open(struct client *client, uint32_t readers);
void client_close(struct client *client);
/* Fills in the header, for a real reader. */
void client_describe(struct client *client, uint32_t api);
void client_commit(struct client *client, uint64_t position);
void client_kick(struct client *client);
void client_set_busy(struct client *client, bool busy);
/* Makes a journal ring with a record in it, and lets go of it. Returns its id. */
int64_t leave_ring(void);

int call(int fd, unsigned long request, void *argument);
int map_ring(int fd, size_t size, struct gpf_ring **map);
/* What mapping the smallest ring's size from @fd returns. */
int try_map(int fd);
/* The daemon's side: a reader's descriptor, and its identity if @who is not NULL. */
int claim(struct gpf_identity *who);
/* Gives @reader a new eventfd, and returns it. */
int add_doorbell(int reader);
int arm(int reader, uint64_t position);
/* Waits for the eventfd @fd, and empties it. */
bool rings(int fd, int timeout_ms);
int poll_events(int fd, int timeout_ms);

int count_rings(void);
int find_ring(uint64_t id, struct ring_row *row);

void become(uid_t uid);
/* Runs @body in a child, and returns what it returned: -255 to 0. */
int in_child(int (*body)(void *), void *argument);
int wait_child(pid_t pid);
double seconds(void);

/* Polls until @condition holds; false if it never did. */
#define EVENTUALLY(condition)                                           \
	({                                                              \
		double deadline_ = seconds() + LONG_MS / 1000.0;        \
		bool held_;                                             \
		while (!(held_ = (condition)) && seconds() < deadline_) \
			usleep(5000);                                   \
		held_;                                                  \
	})

#endif
