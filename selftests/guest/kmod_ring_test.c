// SPDX-License-Identifier: GPL-2.0
/* A ring's memory and its doorbells. */
#include <drm.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <kselftest_harness.h>

#include "kmod/client.h"

FIXTURE(ring)
{
	struct client client;
	int local, journal; /* readers */
	int local_bell, journal_bell;
};

FIXTURE_SETUP(ring)
{
	ASSERT_EQ(0, module_reload(""));
	ASSERT_EQ(0, client_open(&self->client, LOCAL | JOURNAL));
	self->local = call(self->client.fd, GPF_IOC_OPEN_READER, NULL);
	self->journal = claim(NULL);
	self->local_bell = add_doorbell(self->local);
	self->journal_bell = add_doorbell(self->journal);
	ASSERT_LE(0, self->local_bell);
	ASSERT_LE(0, self->journal_bell);
}

FIXTURE_TEARDOWN(ring)
{
}

TEST_F(ring, starts_as_zeroes_that_both_readers_share)
{
	char *mine = (char *)self->client.map;
	struct gpf_ring *local, *journal;
	static const char zeroes[SMALL_SIZE];

	ASSERT_EQ(0, map_ring(self->local, SMALL_SIZE, &local));
	ASSERT_EQ(0, map_ring(self->journal, SMALL_SIZE, &journal));
	EXPECT_EQ(0, memcmp(mine, zeroes, SMALL_SIZE));
	for (size_t i = 0; i < SMALL_SIZE; i++)
		mine[i] = (char)(i % 251);
	EXPECT_EQ(0, memcmp(mine, local, SMALL_SIZE));
	EXPECT_EQ(0, memcmp(mine, journal, SMALL_SIZE));
}

#define CREATE_WITH(field, value)                         \
	({                                                \
		struct gpf_create spoiled = other.create; \
		spoiled.field = (value);                  \
		call(other.fd, GPF_IOC_CREATE, &spoiled); \
	})

TEST_F(ring, bad_requests_are_refused_and_cost_nothing)
{
	struct client other;

	ASSERT_EQ(0, client_prepare(&other, GPF_MIN_SLOTS, LOCAL));
	EXPECT_EQ(-EPROTONOSUPPORT, CREATE_WITH(version, GPF_RING_VERSION + 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(flags, 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(pad, 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(slots, 0));
	EXPECT_EQ(-EINVAL, CREATE_WITH(slots, GPF_MIN_SLOTS / 2));
	EXPECT_EQ(-EINVAL, CREATE_WITH(slots, GPF_MIN_SLOTS + 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(slots, GPF_MAX_SLOTS * 2));
	EXPECT_EQ(-EINVAL, CREATE_WITH(readers, 0));
	EXPECT_EQ(-EINVAL, CREATE_WITH(readers, 1u << GPF_READERS));
	EXPECT_EQ(-EBADF, CREATE_WITH(kick_fd, -1));
	EXPECT_EQ(-EBADF, CREATE_WITH(wake_fd, -1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(kick_fd, other.fd));
	EXPECT_EQ(-EINVAL, CREATE_WITH(wake_fd, other.fd));
	EXPECT_EQ(-EFAULT, call(other.fd, GPF_IOC_CREATE, NULL));
	EXPECT_EQ(-ENXIO, try_map(other.fd));
	EXPECT_EQ(-ENXIO, call(other.fd, GPF_IOC_EXPORT, NULL));
	EXPECT_EQ(1, count_rings());

	EXPECT_EQ(0, client_create(&other));
	EXPECT_EQ(-EEXIST, client_create(&other));
}

#define WITH_SIZE(request, size) (((request) & ~IOCSIZE_MASK) | (size) << IOCSIZE_SHIFT)

TEST_F(ring, structures_may_grow_at_the_end)
{
	struct {
		struct gpf_create known;
		uint64_t more;
	} create = { .more = 1 };
	struct {
		struct gpf_identity known;
		uint64_t more;
	} who = { .more = 1 };
	struct client other;

	ASSERT_EQ(0, client_prepare(&other, GPF_MIN_SLOTS, LOCAL));
	create.known = other.create;
	EXPECT_EQ(-EINVAL, call(other.fd, WITH_SIZE(GPF_IOC_CREATE, 16), &create));
	EXPECT_EQ(-E2BIG, call(other.fd, WITH_SIZE(GPF_IOC_CREATE, sizeof(create)), &create));
	create.more = 0;
	EXPECT_EQ(0, call(other.fd, WITH_SIZE(GPF_IOC_CREATE, sizeof(create)), &create));

	EXPECT_EQ(0, call(self->local, WITH_SIZE(GPF_IOC_IDENTITY, 8), &who));
	EXPECT_EQ(self->client.create.id, who.known.id);
	EXPECT_EQ(0, who.known.slots);
	EXPECT_EQ(0, call(self->local, WITH_SIZE(GPF_IOC_IDENTITY, sizeof(who)), &who));
	EXPECT_EQ(GPF_MIN_SLOTS, who.known.slots);
	EXPECT_EQ(0, who.more);
}

TEST_F(ring, each_descriptor_takes_only_its_own_requests)
{
	EXPECT_EQ(-ENOTTY, call(self->client.fd, GPF_IOC_CLAIM, NULL));
	EXPECT_EQ(-ENOTTY, call(self->client.fd, GPF_IOC_RETIRE, NULL));
	EXPECT_EQ(-ENOTTY, call(self->local, GPF_IOC_CLAIM, NULL));
	EXPECT_EQ(-ENOTTY, call(self->local, GPF_IOC_EXPORT, NULL));
	EXPECT_EQ(-EPERM, call(self->local, GPF_IOC_RETIRE, NULL));
	EXPECT_EQ(FD_CLOEXEC, fcntl(self->local, F_GETFD));
	EXPECT_EQ(FD_CLOEXEC, fcntl(self->journal, F_GETFD));
}

TEST_F(ring, mapping_cannot_be_private_or_reach_past_the_end)
{
	int fd = self->client.fd;

	EXPECT_EQ(MAP_FAILED, mmap(NULL, SMALL_SIZE, PROT_READ, MAP_PRIVATE, fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, SMALL_SIZE + 1, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, SMALL_SIZE, PROT_READ, MAP_SHARED, fd, 4096));
	EXPECT_EQ(MAP_FAILED, mremap(self->client.map, SMALL_SIZE, 2 * SMALL_SIZE, MREMAP_MAYMOVE));
}

TEST_F(ring, pages_cannot_be_swapped_for_others)
{
	self->client.map->flush = 42;
	EXPECT_EQ(-1, madvise(self->client.map, SMALL_SIZE, MADV_REMOVE));
	EXPECT_EQ(0, madvise(self->client.map, SMALL_SIZE, MADV_DONTNEED));
	EXPECT_EQ(42, self->client.map->flush);
}

TEST_F(ring, mapping_has_no_flag_that_gpu_drivers_refuse)
{
	FILE *smaps = fopen("/proc/self/smaps", "re");
	char line[512];

	while (fgets(line, sizeof(line), smaps) && !strstr(line, GPF_DEVICE_PATH))
		;
	while (fgets(line, sizeof(line), smaps) && !strstr(line, "VmFlags:"))
		;
	ASSERT_NE(NULL, strstr(line, " dc "));
	EXPECT_EQ(NULL, strstr(line, " io "));
	EXPECT_EQ(NULL, strstr(line, " pf "));
	EXPECT_EQ(NULL, strstr(line, " mm "));
}

/* The same long-term pin for writing that NVIDIA's driver takes. */
TEST_F(ring, pin_may_outlive_the_ring)
{
	struct iovec buffer = { self->client.map, SMALL_SIZE };
	struct io_uring_params params = { 0 };
	int uring = (int)syscall(SYS_io_uring_setup, 1, &params), err;

	if (uring < 0)
		SKIP(return, "this kernel has no io_uring");
	err = (int)syscall(SYS_io_uring_register, uring, IORING_REGISTER_BUFFERS, &buffer, 1);
	if (err && errno == EOPNOTSUPP)
		SKIP(return, "this kernel's io_uring pins no file's pages");
	ASSERT_EQ(0, err);
	client_close(&self->client);
	close(self->local);
	close(self->journal);
	EXPECT_EQ(0, count_rings());
	EXPECT_EQ(0, syscall(SYS_io_uring_register, uring, IORING_UNREGISTER_BUFFERS, NULL, 0));
}

TEST_F(ring, dma_buf_imports_into_vgem_and_holds_the_ring)
{
	struct drm_prime_handle prime = { .fd = call(self->client.fd, GPF_IOC_EXPORT, NULL) };
	const char *info = "/sys/kernel/debug/dma_buf/bufinfo";
	glob_t nodes;
	int drm;

	EXPECT_EQ(SMALL_SIZE, lseek(prime.fd, 0, SEEK_END));
	EXPECT_EQ(FD_CLOEXEC, fcntl(prime.fd, F_GETFD));
	EXPECT_NE(0, try_map(prime.fd));
	if (system("modprobe -q vgem"))
		SKIP(return, "this kernel has no vgem");
	/* The guest has no other DRM device. */
	ASSERT_EQ(0, glob("/dev/dri/card*", 0, NULL, &nodes));
	drm = open(nodes.gl_pathv[0], O_RDWR);
	ASSERT_EQ(0, call(drm, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	EXPECT_EQ(1, read_number(info, "Total "));

	close(prime.fd);
	client_close(&self->client);
	close(self->local);
	close(self->journal);
	EXPECT_EQ(1, count_rings());
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(drm);
	EXPECT_TRUE(EVENTUALLY(count_rings() == 0));
	EXPECT_EQ(0, read_number(info, "Total "));
}

TEST_F(ring, kick_rings_every_doorbell)
{
	int served = 0;

	EXPECT_FALSE(rings(self->local_bell, SHORT_MS));
	for (; served < 100; served++) {
		client_kick(&self->client);
		if (!rings(self->local_bell, LONG_MS) || !rings(self->journal_bell, LONG_MS))
			break;
	}
	EXPECT_EQ(100, served);
}

TEST_F(ring, reader_wakes_the_producer)
{
	EXPECT_FALSE(rings(self->client.create.wake_fd, 0));
	EXPECT_EQ(0, call(self->journal, GPF_IOC_WAKE, NULL));
	EXPECT_TRUE(rings(self->client.create.wake_fd, 0));
}

TEST_F(ring, arming_after_the_commit_rings_at_once)
{
	client_commit(&self->client, 7);
	EXPECT_EQ(0, arm(self->local, 7));
	EXPECT_TRUE(rings(self->local_bell, 0));
	EXPECT_FALSE(rings(self->journal_bell, 0));
}

TEST_F(ring, bare_store_rings_the_reader_that_waits_for_it_once)
{
	uint64_t position = 3 * GPF_MIN_SLOTS + 5;

	client_set_busy(&self->client, true);
	ASSERT_TRUE(rings(self->local_bell, LONG_MS));
	ASSERT_TRUE(rings(self->journal_bell, LONG_MS));
	ASSERT_EQ(0, arm(self->local, position));
	ASSERT_EQ(0, arm(self->journal, position + 1));

	client_commit(&self->client, position - GPF_MIN_SLOTS);
	EXPECT_FALSE(rings(self->local_bell, SHORT_MS));
	client_commit(&self->client, position);
	EXPECT_TRUE(rings(self->local_bell, LONG_MS));
	EXPECT_FALSE(rings(self->local_bell, SHORT_MS));
	EXPECT_FALSE(rings(self->journal_bell, 0));
	client_commit(&self->client, position + 1);
	EXPECT_TRUE(rings(self->journal_bell, LONG_MS));
}

static long ticks(const struct client *client)
{
	struct ring_row row;

	return find_ring(client->create.id, &row) ?: (long)row.ticks;
}

static bool parks(const struct client *client)
{
	struct ring_row row;
	long before;

	if (!EVENTUALLY(!find_ring(client->create.id, &row) && !strcmp(row.timer, "parked")))
		return false;
	before = ticks(client);
	usleep(2 * SHORT_MS * 1000);
	return ticks(client) == before;
}

TEST_F(ring, nothing_wakes_while_idle_and_a_kick_resumes_the_watch)
{
	ASSERT_EQ(0, arm(self->local, 0));
	EXPECT_TRUE(parks(&self->client));
	EXPECT_EQ(0, ticks(&self->client));

	client_set_busy(&self->client, true);
	EXPECT_TRUE(EVENTUALLY(ticks(&self->client) > 5));
	client_set_busy(&self->client, false);
	EXPECT_TRUE(parks(&self->client));

	ASSERT_TRUE(rings(self->local_bell, 0));
	client_set_busy(&self->client, true);
	ASSERT_TRUE(rings(self->local_bell, LONG_MS));
	client_commit(&self->client, 0);
	EXPECT_TRUE(rings(self->local_bell, LONG_MS));
	/* Still busy, but nobody is waiting. */
	EXPECT_TRUE(parks(&self->client));
}

TEST_F(ring, producer_that_dies_busy_hangs_up_and_parks)
{
	client_set_busy(&self->client, true);
	ASSERT_TRUE(rings(self->local_bell, LONG_MS));
	ASSERT_EQ(0, arm(self->local, 0));
	EXPECT_EQ(0, poll_events(self->local, 0));

	client_close(&self->client);
	EXPECT_EQ(POLLHUP, poll_events(self->local, LONG_MS));
	EXPECT_EQ(POLLHUP, poll_events(self->journal, LONG_MS));
	EXPECT_TRUE(rings(self->local_bell, LONG_MS));
	ASSERT_EQ(0, arm(self->local, 0));
	EXPECT_TRUE(parks(&self->client));
}

/* A loaded machine only makes fewer ticks, so upper bounds are safe to test. */
TEST_F(ring, silence_backs_off_to_16_ms)
{
	double start;
	long before;

	client_set_busy(&self->client, true);
	ASSERT_TRUE(rings(self->local_bell, LONG_MS));
	ASSERT_EQ(0, arm(self->local, 0));
	usleep(200000);
	start = seconds();
	before = ticks(&self->client);
	for (int i = 0; i < 5; i++) {
		usleep(100000);
		ASSERT_EQ(0, arm(self->local, 0));
	}
	before = ticks(&self->client) - before;
	EXPECT_LT(0, before);
	EXPECT_GE((long)((seconds() - start) / 0.016) + 2, before);
}

TEST_F(ring, storm_of_kicks_is_served_at_a_bounded_rate)
{
	double start = seconds();
	long served;

	while (seconds() < start + 0.3) {
		for (int i = 0; i < 1000; i++)
			client_kick(&self->client);
	}
	served = ticks(&self->client);
	EXPECT_GE((long)((seconds() - start) / 25e-6) + 10, served);
	EXPECT_TRUE(parks(&self->client));
}

TEST_F(ring, doorbell_wired_to_the_kick_does_not_ring_for_ever)
{
	ASSERT_EQ(0, call(self->local, GPF_IOC_SET_DOORBELL, &self->client.create.kick_fd));
	client_kick(&self->client);
	EXPECT_TRUE(parks(&self->client));
}

TEST_F(ring, new_local_reader_replaces_the_old)
{
	int next = call(self->client.fd, GPF_IOC_OPEN_READER, NULL), bell;

	EXPECT_EQ(-ESTALE, arm(self->local, 0));
	EXPECT_EQ(POLLERR, poll_events(self->local, 0));
	EXPECT_EQ(-ENOTCONN, arm(next, 0));
	bell = add_doorbell(next);
	close(self->local);
	client_kick(&self->client);
	EXPECT_TRUE(rings(bell, LONG_MS));
	EXPECT_FALSE(rings(self->local_bell, 0));
}

TEST_HARNESS_MAIN
