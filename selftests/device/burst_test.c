// SPDX-License-Identifier: GPL-2.0
/* When the guardian is given a redirected stdout, since a burst of launches seldom looks at it. */
#include <kselftest_harness.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/util.h"
#include "core/ring.h"

#define MANY 100

static __thread uint64_t frozen; /* the launching thread's clock */
static ino_t by_launch, by_monitor; /* the last stdout that each has passed on */

int __real_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	if (!frozen)
		return __real_clock_gettime(clock, now);
	*now = gpf_timespec(frozen);
	return 0;
}

void __wrap_gpf_guardian_pass_streams(const struct stat *stream)
{
	by_launch = stream->st_ino;
}

uint64_t __wrap_gpf_guardian_tend(bool active, bool needs_streams)
{
	struct stat stream;

	if (active && needs_streams && !fstat(STDOUT_FILENO, &stream))
		gpf_release(&by_monitor, stream.st_ino);
	return GPF_SECOND;
}

static bool is_running(void *device)
{
	return device;
}

/* Returns the new file's number. */
static ino_t redirect(void)
{
	int fd = memfd_create("stdout", 0);
	struct stat file;

	if (fstat(fd, &file) || dup2(fd, STDOUT_FILENO) < 0)
		abort();
	return file.st_ino;
}

static void launch(struct gpf_producer *ring, int count)
{
	while (count--)
		gpf_ring_begin(ring);
}

/* Its work never ends, so it stays busy. */
static struct gpf_producer *open_ring(void)
{
	static const struct gpf_device_ops ops = { .is_running = is_running };
	struct gpf_producer *ring;

	setenv("GPUPRINTF_OUTPUT", "stdout", 1);
	ring = gpf_ring_open(&(struct gpf_device_info){ GPF_API_CUDA, 0, "GPU", &ops, &by_launch });
	if (!ring)
		abort();
	frozen = gpf_now(CLOCK_MONOTONIC);
	return ring;
}

TEST(each_of_a_few_launches_follows_a_redirect)
{
	struct gpf_producer *ring = open_ring();

	for (int i = 0; i < 16; i++) {
		ino_t file = redirect();

		launch(ring, 1);
		ASSERT_EQ(file, by_launch);
	}
}

TEST(so_does_the_first_after_a_burst_and_any_wait)
{
	struct gpf_producer *ring = open_ring();

	for (int kind = 0; kind < 3; kind++) {
		ino_t file;

		launch(ring, MANY);
		if (kind == 2)
			gpf_ring_sync_in_order(ring);
		else
			gpf_ring_sync(ring, kind);
		file = redirect();
		launch(ring, 1);
		ASSERT_EQ(file, by_launch);
	}
}

TEST(a_burst_follows_after_100_us)
{
	struct gpf_producer *ring = open_ring();
	ino_t file;

	launch(ring, MANY);
	file = redirect();
	frozen += 99 * GPF_US;
	launch(ring, MANY);
	EXPECT_NE(file, by_launch);
	frozen += GPF_US;
	launch(ring, 1);
	EXPECT_EQ(file, by_launch);
}

/* The harness's timeout ends it otherwise. */
TEST(the_monitor_follows_if_no_later_launch_does)
{
	struct gpf_producer *ring = open_ring();
	ino_t file;

	launch(ring, MANY);
	file = redirect();
	launch(ring, 1);
	while (gpf_acquire(&by_monitor) != file)
		usleep(1000);
	EXPECT_NE(file, by_launch);
}

TEST_HARNESS_MAIN
