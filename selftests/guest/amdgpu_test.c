// SPDX-License-Identifier: GPL-2.0
/* The libdrm_amdgpu route: the real library and the real module, over a fake driver. */
#include <fcntl.h>
#include <limits.h>
#include <time.h>

#include <amdgpu_drm.h>
#include <kselftest_harness.h>

#include "amdgpu/fake.h"
#include "amdgpu/private.h"
#include "kmod/client.h"

FIXTURE(amdgpu)
{
	char node[PATH_MAX], output[PATH_MAX];
	amdgpu_device_handle device;
};

static int start_device(const char *node, amdgpu_device_handle *device)
{
	int fd = open(node, O_RDWR | O_CREAT | O_TRUNC, 0600), err;
	uint32_t major, minor;

	fake_amdgpu.node = node;
	err = amdgpu_device_initialize(fd, &major, &minor, device);
	close(fd);
	return err;
}

FIXTURE_SETUP(amdgpu)
{
	ASSERT_EQ(0, module_reload(""));
	snprintf(self->node, PATH_MAX, "%s/node", getenv("TMPDIR"));
	snprintf(self->output, PATH_MAX, "file:%s/output.%d", getenv("TMPDIR"), getpid());
	setenv("GPUPRINTF_OUTPUT", self->output, true);
	setenv("GPUPRINTF_RING_SIZE", "64K", true);
	ASSERT_EQ(0, start_device(self->node, &self->device));
}

FIXTURE_TEARDOWN(amdgpu)
{
	EXPECT_EQ(0, fake_amdgpu.objects);
}

static const char *read_output(const char *setting)
{
	static char text[256];
	int fd = open(setting + strlen("file:"), O_RDONLY);
	ssize_t length = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[length < 0 ? 0 : length] = '\0';
	return text;
}

TEST_F(amdgpu, gpu_finds_the_ring_and_a_fresh_writer)
{
	const struct gpuprintf_amdgpu *ring;
	const struct gpf_writer *writer;
	const struct gpf_ring *map;
	int64_t now;

	ASSERT_EQ(0, gpuprintf_amdgpu_open(self->device, &ring));
	EXPECT_NE(NULL, ring->ring_bo);
	EXPECT_NE(NULL, ring->writer_bo);
	EXPECT_EQ(SMALL_SIZE, ring->ring_size);

	writer = fake_amdgpu_at(ring->writer_address);
	ASSERT_NE(NULL, fake_amdgpu_at(ring->writer_address + sizeof(*writer) - 1));
	EXPECT_EQ(ring->ring_address, writer->ring);
	EXPECT_EQ(GPF_MIN_SLOTS, writer->slots);
	EXPECT_EQ(0, writer->head | writer->used | writer->sites[GPF_SITE_SLOTS - 1].key);
	/* The fake's clock ticks every 10 ns. */
	EXPECT_EQ(10, writer->tick_shift);
	EXPECT_EQ(10240, writer->tick_ns);

	map = fake_amdgpu_at(writer->ring);
	EXPECT_EQ(GPF_API_AMDGPU, map->info.api);
	EXPECT_EQ(10ull << 32, map->clock_scale);
	now = (int64_t)FAKE_CLOCK_NOW * 10 + map->clock_offset;
	EXPECT_GT(30, labs(now / 1000000000 - time(NULL)));

	gpuprintf_amdgpu_close(ring);
	EXPECT_TRUE(EVENTUALLY(count_rings() == 0));
}

TEST_F(amdgpu, ring_is_watched_until_the_last_submission_ends)
{
	const struct gpuprintf_amdgpu *ring;
	const volatile struct gpf_ring *map;

	ASSERT_EQ(0, gpuprintf_amdgpu_open(self->device, &ring));
	map = fake_amdgpu_at(ring->ring_address);
	gpuprintf_amdgpu_begin(ring);
	gpuprintf_amdgpu_begin(ring);
	gpuprintf_amdgpu_end(ring);
	usleep(5 * SHORT_MS * 1000);
	EXPECT_NE(0, map->busy);
	gpuprintf_amdgpu_end(ring);
	EXPECT_TRUE(EVENTUALLY(!map->busy));
	gpuprintf_amdgpu_close(ring);
}

TEST_F_TIMEOUT(amdgpu, each_failing_request_is_reported_and_leaks_nothing, 120)
{
	unsigned int request = 1;
	const char *step;
	int err;

	for (;; request++) {
		fake_amdgpu.fail_at = request;
		err = gpf_amdgpu_check(self->device, "written by PM4\n", &step);
		EXPECT_EQ(0, fake_amdgpu.objects);
		EXPECT_TRUE(EVENTUALLY(count_rings() == 0));
		if (fake_amdgpu.fail_at)
			break;
		EXPECT_EQ(-FAKE_ERROR, err)
		{
			TH_LOG("request %u, to %s", request, step);
		}
	}
	EXPECT_EQ(0, err);
	/* Three buffers, the clock, the queues, a list, a context, a submission and a wait. */
	EXPECT_EQ(3 + 2 + 3 + 6, request - 1);
	/* Once from the run whose wait failed, and once from the last. */
	EXPECT_STREQ("written by PM4\nwritten by PM4\n", read_output(self->output));
}

TEST_F(amdgpu, self_check_notices_a_hang_and_lost_writes)
{
	const char *step;

	fake_amdgpu.hangs = true;
	EXPECT_EQ(-ETIMEDOUT, gpf_amdgpu_check(self->device, "never\n", &step));
	ASSERT_TRUE(EVENTUALLY(count_rings() == 0));
	fake_amdgpu.hangs = false;
	fake_amdgpu.loses_writes = true;
	EXPECT_EQ(-EIO, gpf_amdgpu_check(self->device, "never\n", &step));
	EXPECT_STREQ("", read_output(self->output));
}

TEST_F(amdgpu, self_check_submits_only_to_a_queue_that_exists)
{
	const char *step;

	fake_amdgpu.compute_queues = 0;
	EXPECT_EQ(GPF_AMDGPU_NO_QUEUE, gpf_amdgpu_check(self->device, "never\n", &step));
	ASSERT_TRUE(EVENTUALLY(count_rings() == 0));
	fake_amdgpu.gfx_queues = 2;
	EXPECT_EQ(0, gpf_amdgpu_check(self->device, "by graphics\n", &step));
	EXPECT_STREQ("by graphics\n", read_output(self->output));
}

TEST_F(amdgpu, opens_only_for_its_own_version_of_the_state)
{
	const struct gpuprintf_amdgpu *ring;

	EXPECT_EQ(-EPROTO,
		  gpuprintf_amdgpu_open_version(self->device, &ring, GPF_STATE_VERSION + 1));
	EXPECT_EQ(NULL, ring);
	/* As a program that was built with 0.1.0 calls it. */
	EXPECT_EQ(GPF_STATE_VERSION == 1 ? 0 : -EPROTO,
		  (gpuprintf_amdgpu_open)(self->device, &ring));
	gpuprintf_amdgpu_close(ring);
}

TEST_F(amdgpu, needs_the_module_and_gfx9)
{
	const struct gpuprintf_amdgpu *ring;

	ASSERT_EQ(0, module_unload());
	EXPECT_EQ(-ENODEV, gpuprintf_amdgpu_open(self->device, &ring));
	EXPECT_EQ(NULL, ring);

	amdgpu_device_deinitialize(self->device);
	fake_amdgpu.family = AMDGPU_FAMILY_VI;
	ASSERT_EQ(0, start_device(self->node, &self->device));
	EXPECT_EQ(-EOPNOTSUPP, gpuprintf_amdgpu_open(self->device, &ring));
}

TEST_HARNESS_MAIN
