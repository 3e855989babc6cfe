// SPDX-License-Identifier: GPL-2.0
/* The guardian has a redirected stdout before a launch can print, however fast launches come. */
#include <kselftest_harness.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/util.h"
#include "core/ring.h"

static __thread ino_t passed_on; /* the last stdout that this thread gave the guardian */

void __wrap_gpf_guardian_pass_streams(const struct stat *stream)
{
	passed_on = stream->st_ino;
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

TEST(every_launch_of_a_burst_follows_a_redirect)
{
	static const struct gpf_device_ops ops = { .is_running = is_running };
	static char device;
	struct gpf_producer *ring;

	setenv("GPUPRINTF_OUTPUT", "stdout", 1);
	/* Its work never ends, so it stays busy. */
	ring = gpf_ring_open(&(struct gpf_device_info){ GPF_API_CUDA, 0, "GPU", &ops, &device });
	ASSERT_NE(NULL, ring);
	for (int i = 0; i < 1000; i++) {
		ino_t file = redirect();

		gpf_ring_begin(ring);
		ASSERT_EQ(file, passed_on);
	}
}

TEST_HARNESS_MAIN
