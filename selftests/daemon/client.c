// SPDX-License-Identifier: MIT
/*
 * Usage: client ACTION [NUMBER [TAG]]
 * Does one thing to the daemon's socket, well or badly. Those that hold
 * something print "ready", and keep it until they are killed.
 */
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpuprintfd/channel.h"
#include "raw.h"

#define SEALED (F_SEAL_SHRINK | F_SEAL_GROW)
#define SMALL GPF_MIN_SLOTS
#define MANY 8
#define DEFAULT_SLOTS (1u << 18)

static const char *tag = "raw";

static void hold(void)
{
	puts("ready");
	fflush(stdout);
	pause();
}

static int offer(struct raw_ring *ring, uint32_t slots)
{
	int connection;

	raw_init(ring, slots, tag, SEALED);
	connection = raw_offer(ring);
	if (connection < 0)
		exit(1);
	return connection;
}

static void print(struct raw_ring *ring, unsigned int lines)
{
	while (ring->lines < lines)
		raw_print(ring);
	raw_kick(ring);
}

/* Prints as a GPU does, and ends when journald has it all. */
static void warps(unsigned int lines)
{
	struct raw_ring ring;

	offer(&ring, DEFAULT_SLOTS);
	ring.map->busy = 1;
	raw_kick(&ring);
	print(&ring, lines);
	raw_wait_drained(&ring);
}

static void print_and_hold(unsigned int lines)
{
	struct raw_ring ring;

	offer(&ring, DEFAULT_SLOTS);
	print(&ring, lines);
	hold();
}

/* Offers a ring that is already being read, and prints on after the first offer has ended. */
static void twice(unsigned int lines)
{
	struct raw_ring ring;
	int first = offer(&ring, SMALL);

	if (raw_offer(&ring) < 0)
		exit(1);
	print(&ring, lines / 2);
	close(first);
	usleep(200000);
	print(&ring, lines);
	raw_wait_drained(&ring);
}

static void rings(unsigned int count)
{
	struct raw_ring ring;

	while (count--)
		offer(&ring, SMALL);
	hold();
}

static void connections(unsigned int count)
{
	while (count--)
		raw_connect();
	hold();
}

static void status(unsigned int unused)
{
	struct gpf_request request = { GPF_SOCKET_VERSION, GPF_REQUEST_STATUS, 0, 0 };
	int connection = raw_request(&request, sizeof(request), NULL, 0);
	struct gpf_ring_status s;

	if (connection < 0)
		exit(1);
	while (read(connection, &s, sizeof(s)) == sizeof(s))
		printf("uid=%u pid=%u comm=%s mode=%u gpu=%d lines=%llu used=%llu worker=%u\n",
		       s.identity.uid, s.identity.pid, s.identity.comm, s.mode, s.ring.info.gpu,
		       s.lines, s.used, s.worker);
}

/* Leaves one listing unread while it asks for another, and then gives the first up. */
static void two_listings(unsigned int unused)
{
	struct gpf_request request = { GPF_SOCKET_VERSION, GPF_REQUEST_STATUS, 0, 0 };
	struct pollfd listings[2];
	struct gpf_ring_status s;
	unsigned int count = 0;

	for (int i = 0; i < 2; i++) {
		listings[i].fd = raw_request(&request, sizeof(request), NULL, 0);
		listings[i].events = POLLIN;
		poll(listings, 1, -1);
	}
	usleep(300000);
	printf("%d at once\n", poll(listings, 2, 0));
	if (listings[0].revents & POLLHUP)
		puts("the first has ended");
	close(listings[0].fd);
	while (read(listings[1].fd, &s, sizeof(s)) == sizeof(s))
		count++;
	printf("then %u rings\n", count);
}

/* Overwrites random words of a ring in use, sparing none, or punches out its pages. */
static void damage(unsigned int seed, bool punch)
{
	for (int round = 0; round < 20; round++) {
		struct raw_ring ring;
		int connection = offer(&ring, SMALL);
		uint32_t *words = (uint32_t *)ring.map;

		ring.map->busy = 1;
		for (int i = 0; i < 100; i++)
			raw_print(&ring);
		for (int i = 0; i < 2000; i++) {
			/* Mostly where the reader looks: control words, site, commit words, records. */
			static const uint32_t areas[][2] = {
				{ 0, sizeof(struct gpf_ring) },
				{ GPF_DROPS_OFFSET, 16 },
				{ GPF_TABLE_OFFSET, 64 },
				{ GPF_TAGS_OFFSET, SMALL * 8 },
				{ GPF_DATA_OFFSET(SMALL), SMALL * (GPF_SLOT_SIZE + 8) },
			};
			const uint32_t *area = areas[rand_r(&seed) % 5];
			uint32_t at = area[0] + rand_r(&seed) % area[1];

			if (punch)
				fallocate(ring.fds[0], FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
					  at, 8192);
			else
				words[at / 4] = (uint32_t)rand_r(&seed) * 2 >> i % 32;
			if (i % 100 == 0) {
				raw_kick(&ring);
				usleep(200);
			}
		}
		close(connection);
	}
}

static void scribble(unsigned int seed)
{
	damage(seed, false);
}

static void punch(unsigned int seed)
{
	damage(seed, true);
}

/* A socket whose last close waits for a minute: its peer, which stays ours, never reads. */
static int lingering_socket(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	int server = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct linger linger = { 1, 60 };
	socklen_t size = sizeof(address);
	static char filler[1 << 16];

	if (ioctl(fd, SIOCSIFFLAGS, &loopback) || bind(server, (void *)&address, size) ||
	    listen(server, 1) || getsockname(server, (void *)&address, &size) ||
	    connect(fd, (void *)&address, size) ||
	    setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)))
		err(2, "loopback");
	while (send(fd, filler, sizeof(filler), MSG_DONTWAIT) > 0)
		;
	return fd;
}

/* More than gpf_send() takes. */
static void send_many(int connection, const void *data, size_t size, const int fds[MANY])
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(MANY * sizeof(int))];
	} rights = { { CMSG_LEN(MANY * sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec iov = { (void *)data, size };

	memcpy(rights.space + CMSG_LEN(0), fds, MANY * sizeof(int));
	if (sendmsg(connection, &(struct msghdr){ NULL, 0, &iov, 1, &rights, sizeof(rights), 0 },
		    0) < 0)
		err(2, "cannot send");
}

/* Leaves such sockets in a request, and in a message that is never read. */
static void linger(unsigned int unused)
{
	int connection = raw_connect();

	if (unshare(CLONE_NEWNET))
		err(2, "unshare");
	for (int i = 0; i < 2; i++) {
		int fds[MANY];

		for (int j = 0; j < MANY; j++)
			fds[j] = lingering_socket();
		send_many(connection, "?", 1, fds);
		gpf_close_all(fds, MANY);
	}
	hold();
}

/* Each of these is a good offer with one thing wrong. */
static void bad_offers(unsigned int unused)
{
	int many[GPF_MAX_FDS], plain = open(".", O_TMPFILE | O_RDWR, 0600);
	struct raw_ring good, ring;
	char path[32];

#define TRY(name, change)                  \
	do {                               \
		ring = good;               \
		change;                    \
		printf(name " ");          \
		if (raw_offer(&ring) >= 0) \
			puts("accepted");  \
	} while (0)

	raw_init(&good, SMALL, tag, SEALED);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", good.fds[0]);
	if (ftruncate(plain, GPF_MAP_SIZE(SMALL)))
		err(2, "file");
	TRY("version", ring.request.version = 9);
	TRY("op", ring.request.op = 9);
	TRY("reserved", ring.request.reserved = 1);
	TRY("slots", ring.request.slots = SMALL + 1);
	TRY("size", ring.request.slots = SMALL * 4);
	TRY("unsealed", raw_init(&ring, SMALL, tag, F_SEAL_GROW));
	TRY("read-only", ring.fds[0] = open(path, O_RDONLY));
	TRY("file", ring.fds[0] = plain);
	TRY("huge", ring.fds[0] = memfd_create("huge", MFD_HUGETLB | MFD_ALLOW_SEALING);
	    ring.fds[0] = ring.fds[0] < 0 ? plain : ring.fds[0]);
	TRY("doorbell", ring.fds[2] = plain);

	for (int i = 0; i < GPF_MAX_FDS; i++)
		many[i] = good.fds[0];
	printf("many ");
	raw_request(&good.request, sizeof(good.request), many, GPF_MAX_FDS);
	printf("short ");
	raw_request(&good.request, 8, good.fds, 3);
}

/* Writes a record as the module does for a driver, in a ring that claims to be a driver's. */
static void pose_as_driver(unsigned int number)
{
	const struct {
		struct gpf_record header;
		struct gpf_caller caller;
		struct gpf_site site;
		char format[8];
	} record = {
		{ .type = GPF_RECORD_CALL,
		  .size = sizeof(record.header) + sizeof(record.caller),
		  .site = GPF_SITE_INLINE,
		  .lanes = 1 },
		{ .cpu = 1, .comm = "init" },
		{ .format_length = 7, .level = GPF_LEVEL_INFO, .flags = GPF_SITE_CALLER },
		"posing\n",
	};
	struct raw_ring ring;

	raw_init(&ring, SMALL, tag, SEALED);
	ring.map->info.api = GPF_API_KERNEL;
	memcpy((char *)ring.map + GPF_DATA_OFFSET(SMALL), &record, sizeof(record));
	*(uint64_t *)((char *)ring.map + GPF_TAGS_OFFSET) = GPF_TAG(0, 1);
	exit(raw_offer(&ring) < 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(unsigned int number);
	} actions[] = {
		{ "warps", warps },
		{ "print-and-hold", print_and_hold },
		{ "twice", twice },
		{ "rings", rings },
		{ "status", status },
		{ "connections", connections },
		{ "punch", punch },
		{ "scribble", scribble },
		{ "pose-as-driver", pose_as_driver },
		{ "linger", linger },
		{ "bad-offers", bad_offers },
		{ "two-listings", two_listings },
	};

	if (argc > 3)
		tag = argv[3];
	for (size_t i = 0; argc > 1 && i < sizeof(actions) / sizeof(*actions); i++) {
		if (!strcmp(argv[1], actions[i].name)) {
			actions[i].run(argc > 2 ? strtoul(argv[2], NULL, 10) : 0);
			return 0;
		}
	}
	errx(2, "unknown action");
}
