// SPDX-License-Identifier: GPL-2.0
/* The guardian has a redirected stdout before a launch can print, however fast launches come. */
#include <kselftest_harness.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/util.h"
#include "core/ring.h"

static ino_t by_launch, by_monitor; /* the last stdout that each has passed on */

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

	if (fstat(fd, &file) || dup2(fd, STDOUT_FILENO) < 0 || close(fd))
		abort();
	return file.st_ino;
}

/* Its work never ends, so it stays busy. */
static struct gpf_producer *open_ring(void)
{
	static const struct gpf_device_ops ops = { .is_running = is_running };
	struct gpf_producer *ring;

	setenv("GPUPRINTF_OUTPUT", "stdout", 1);
	ring = gpf_ring_open(&(struct gpf_device_info){
		.api = GPF_API_CUDA, .name = "GPU", .ops = &ops, .device = &by_launch });
	if (!ring)
		abort();
	return ring;
}

TEST(every_launch_of_a_burst_follows_a_redirect)
{
	struct gpf_producer *ring = open_ring();

	for (int i = 0; i < 1000; i++) {
		ino_t file = redirect();

		gpf_ring_begin(ring);
		ASSERT_EQ(file, by_launch);
	}
}

/* The harness's timeout ends it otherwise. */
TEST(the_monitor_follows_if_no_later_launch_does)
{
	struct gpf_producer *ring = open_ring();
	ino_t file;

	gpf_ring_begin(ring);
	file = redirect();
	while (gpf_acquire(&by_monitor) != file)
		usleep(1000);
	EXPECT_NE(file, by_launch);
}

TEST_HARNESS_MAIN
