// SPDX-License-Identifier: GPL-2.0
/*
 * How long rings last, and what they may cost.
 *
 * timeout: 1200
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "kmod/client.h"

#define MIB_SLOTS ((1u << 20) / GPF_SLOT_SIZE)

FIXTURE(module){};

FIXTURE_SETUP(module)
{
	ASSERT_EQ(0, module_reload(""));
}

FIXTURE_TEARDOWN(module)
{
}

static bool kernel_said(const char *text)
{
	char command[256];

	snprintf(command, sizeof(command), "dmesg | grep -q 'never read.*\\[%d\\].*%s'", getpid(),
		 text);
	return !system(command);
}

TEST_F(module, ring_outlives_its_producer_until_retired)
{
	int control = open(GPF_CONTROL_PATH, O_RDWR), reader;
	struct gpf_identity who;
	struct gpf_ring *map;
	int64_t id;

	EXPECT_EQ(0, poll_events(control, 0));
	EXPECT_EQ(-EAGAIN, claim(NULL));
	id = leave_ring();
	EXPECT_EQ(POLLIN, poll_events(control, 0));

	close(claim(NULL));
	reader = claim(&who);
	EXPECT_EQ(0, poll_events(control, 0));
	EXPECT_EQ(id, who.id);
	EXPECT_EQ(GPF_IDENTITY_GONE, who.flags);
	ASSERT_EQ(0, map_ring(reader, SMALL_SIZE, &map));
	EXPECT_EQ(GPF_TAG(0, 1), *(__u64 *)((char *)map + GPF_TAGS_OFFSET));
	munmap(map, SMALL_SIZE);

	EXPECT_EQ(0, call(reader, GPF_IOC_RETIRE, NULL));
	close(reader);
	EXPECT_EQ(-EAGAIN, claim(NULL));
	EXPECT_EQ(0, count_rings());
}

TEST_F(module, oldest_ring_is_claimed_first)
{
	int64_t first = leave_ring(), second = leave_ring(), third = leave_ring();
	int readers[] = { claim(NULL), claim(NULL) };
	struct gpf_identity who;

	close(readers[0]);
	close(readers[1]);
	claim(&who);
	EXPECT_EQ(first, who.id);
	claim(&who);
	EXPECT_EQ(second, who.id);
	claim(&who);
	EXPECT_EQ(third, who.id);
}

TEST_F(module, claim_that_fails_leaves_the_ring_on_offer)
{
	int control = open(GPF_CONTROL_PATH, O_RDWR);
	struct rlimit usual, none = { 0 };

	ASSERT_LT(0, leave_ring());
	getrlimit(RLIMIT_NOFILE, &usual);
	none.rlim_max = usual.rlim_max;
	setrlimit(RLIMIT_NOFILE, &none);
	EXPECT_EQ(-EMFILE, call(control, GPF_IOC_CLAIM, NULL));
	setrlimit(RLIMIT_NOFILE, &usual);
	EXPECT_LE(0, claim(NULL));
}

TEST_F(module, ring_is_kept_only_if_the_journal_has_something_to_learn)
{
	struct client client;

	ASSERT_EQ(0, client_open(&client, LOCAL));
	client_commit(&client, 0);
	EXPECT_EQ(-EAGAIN, claim(NULL));
	client_close(&client);
	ASSERT_EQ(0, client_open(&client, JOURNAL));
	client_close(&client);
	EXPECT_EQ(0, count_rings());

	/* A record behind a hole, and a drop with no record at all. */
	ASSERT_EQ(0, client_open(&client, JOURNAL));
	client_commit(&client, GPF_MIN_SLOTS - 1);
	client_close(&client);
	ASSERT_EQ(0, client_open(&client, JOURNAL));
	((__u64 *)((char *)client.map + GPF_DROPS_OFFSET))[GPF_DROP_CELLS - 1] = 1;
	client_close(&client);
	EXPECT_EQ(2, count_rings());
}

TEST_F(module, cannot_be_unloaded_from_under_a_ring)
{
	struct client client;
	int reader, buffer;

	ASSERT_EQ(0, client_open(&client, LOCAL));
	close(client.fd);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	munmap(client.map, SMALL_SIZE);

	ASSERT_EQ(0, client_open(&client, LOCAL));
	reader = call(client.fd, GPF_IOC_OPEN_READER, NULL);
	client_close(&client);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(reader);

	ASSERT_EQ(0, client_open(&client, LOCAL));
	buffer = call(client.fd, GPF_IOC_EXPORT, NULL);
	client_close(&client);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(buffer);
	EXPECT_TRUE(EVENTUALLY(module_unload() == 0));
}

TEST_F(module, unread_ring_does_not_stop_unloading_and_ids_go_on)
{
	int64_t id = leave_ring();

	ASSERT_LT(0, id);
	ASSERT_EQ(0, module_reload(""));
	EXPECT_TRUE(kernel_said("with the module"));
	EXPECT_LT(id, leave_ring());
}

TEST_F(module, unread_ring_expires_but_an_open_one_never)
{
	struct client running;
	struct ring_row row;
	int64_t claimed, unread;

	ASSERT_EQ(0, write_file(PARAMETER("keep_max_seconds"), "1"));
	claimed = leave_ring();
	ASSERT_LE(0, claim(NULL));
	ASSERT_EQ(0, client_open(&running, JOURNAL));
	client_commit(&running, 0);
	unread = leave_ring();
	ASSERT_LT(0, unread);

	EXPECT_TRUE(EVENTUALLY(find_ring(unread, &row) == -ENOENT));
	EXPECT_TRUE(kernel_said("keep_max_seconds"));
	EXPECT_EQ(0, find_ring(claimed, &row));
	EXPECT_EQ(0, find_ring(running.create.id, &row));
}

/* Returns the limit that refused the ring, 0 if none did, or a negative errno. */
static int limit_for(uid_t uid, uint32_t slots, struct client *client)
{
	int err;

	if (seteuid(uid))
		abort();
	err = client_prepare(client, slots, LOCAL) ?: client_create(client);
	if (seteuid(0))
		abort();
	return err == -EDQUOT ? (int)client->create.limit : err;
}

TEST_F(module, unread_rings_give_way_to_their_own_user_once_old_enough)
{
	struct client client;
	struct ring_row row;
	int64_t older, newer;

	ASSERT_EQ(0, module_reload("max_rings=2 keep_min_seconds=1000"));
	older = leave_ring();
	newer = leave_ring();
	EXPECT_EQ(GPF_LIMIT_RINGS, limit_for(0, GPF_MIN_SLOTS, &client));

	ASSERT_EQ(0, write_file(PARAMETER("keep_min_seconds"), "0"));
	EXPECT_EQ(GPF_LIMIT_RINGS, limit_for(BOB, GPF_MIN_SLOTS, &client));
	EXPECT_EQ(GPF_LIMIT_USER_BYTES, limit_for(0, GPF_MAX_SLOTS, &client));
	EXPECT_EQ(2, count_rings());

	EXPECT_EQ(0, limit_for(0, GPF_MIN_SLOTS, &client));
	EXPECT_EQ(-ENOENT, find_ring(older, &row));
	EXPECT_EQ(0, find_ring(newer, &row));
	EXPECT_TRUE(kernel_said("to make room"));
}

TEST_F(module, ring_quotas_name_the_limit)
{
	struct client first, client;

	ASSERT_EQ(0, module_reload("max_user_rings=2 max_rings=3"));
	EXPECT_EQ(0, limit_for(ALICE, GPF_MIN_SLOTS, &first));
	EXPECT_EQ(0, limit_for(ALICE, GPF_MIN_SLOTS, &client));
	EXPECT_EQ(GPF_LIMIT_USER_RINGS, limit_for(ALICE, GPF_MIN_SLOTS, &client));
	EXPECT_EQ(0, limit_for(BOB, GPF_MIN_SLOTS, &client));
	EXPECT_EQ(GPF_LIMIT_RINGS, limit_for(BOB, GPF_MIN_SLOTS, &client));
	client_close(&first);
	EXPECT_EQ(0, limit_for(ALICE, GPF_MIN_SLOTS, &client));
}

TEST_F(module, byte_quotas_name_the_limit_and_last_as_long_as_the_pages)
{
	struct client first, client;
	int buffer;

	/* Such a ring takes 1.375 MiB. */
	ASSERT_EQ(0, module_reload("max_user_mb=3 max_mb=5"));
	EXPECT_EQ(0, limit_for(ALICE, MIB_SLOTS, &first));
	EXPECT_EQ(0, limit_for(ALICE, MIB_SLOTS, &client));
	EXPECT_EQ(GPF_LIMIT_USER_BYTES, limit_for(ALICE, MIB_SLOTS, &client));
	EXPECT_EQ(0, limit_for(BOB, MIB_SLOTS, &client));
	EXPECT_EQ(GPF_LIMIT_BYTES, limit_for(BOB, MIB_SLOTS, &client));

	buffer = call(first.fd, GPF_IOC_EXPORT, NULL);
	client_close(&first);
	EXPECT_EQ(GPF_LIMIT_USER_BYTES, limit_for(ALICE, MIB_SLOTS, &client));
	close(buffer);
	EXPECT_EQ(0, limit_for(ALICE, MIB_SLOTS, &client));
}

TEST_F_TIMEOUT(module, defaults_fit_200_processes_and_an_8_gpu_job, 300)
{
	struct client client;

	for (int i = 0; i < 200; i++)
		ASSERT_EQ(0, limit_for(ALICE, MIB_SLOTS, &client));
	for (int i = 0; i < 8; i++)
		ASSERT_EQ(0, limit_for(ALICE, 32 * MIB_SLOTS, &client));
}

#define CGROUP "/sys/fs/cgroup/gpuprintf-test"

static int fill_cgroup(void *unused __attribute__((unused)))
{
	struct client client;

	if (write_file(CGROUP "/cgroup.procs", "0") || limit_for(0, 8 * MIB_SLOTS, &client))
		return -EIO;
	if (read_number(CGROUP "/memory.current", "") < (long)GPF_MAP_SIZE(8 * MIB_SLOTS))
		return -ERANGE;
	return limit_for(0, 16 * MIB_SLOTS, &client);
}

TEST_F(module, memory_cgroup_pays_and_its_limit_refuses_without_killing)
{
	ASSERT_EQ(0, write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	EXPECT_EQ(0, write_file(CGROUP "/memory.max", "20M"));
	EXPECT_EQ(-ENOMEM, in_child(fill_cgroup, NULL));
	EXPECT_EQ(0, read_number(CGROUP "/memory.events", "oom_kill "));
	EXPECT_EQ(0, count_rings());
	EXPECT_TRUE(EVENTUALLY(!rmdir(CGROUP)));
}

/* Uses every part of a ring, and lets go of the parts in an order that @seed picks. */
static int cycle(int control, unsigned int seed)
{
	struct client client;
	int fds[5], err = client_open(&client, LOCAL | JOURNAL);

	if (err)
		return err;
	fds[0] = call(client.fd, GPF_IOC_OPEN_READER, NULL);
	fds[1] = call(control, GPF_IOC_CLAIM, NULL);
	fds[2] = call(client.fd, GPF_IOC_EXPORT, NULL);
	fds[3] = add_doorbell(fds[0]);
	fds[4] = add_doorbell(fds[1]);
	client_set_busy(&client, true);
	client_commit(&client, 0);
	err = arm(fds[0], 1) ?: arm(fds[1], 0) ?: call(fds[1], GPF_IOC_RETIRE, NULL);
	for (unsigned int i = 0; i < 5; i++) {
		if (i == seed / 5 % 5)
			client_close(&client);
		if (close(fds[(seed + i) % 5]))
			err = -errno;
	}
	return err;
}

/* Slab objects and pages that are charged to the cgroup, in bytes. */
static long kernel_memory(void)
{
	return read_number(CGROUP "/memory.stat", "kernel ");
}

static int run_cycles(void *unused __attribute__((unused)))
{
	int control = open(GPF_CONTROL_PATH, O_RDWR), err;
	long before;

	err = write_file(CGROUP "/cgroup.procs", "0") ?: cycle(control, 0);
	before = kernel_memory();
	for (unsigned int i = 0; !err && i < 1000; i++)
		err = cycle(control, i);
	/* The statistics lag by a few batches. A lost page, file or ring in each cycle is more. */
	return err ?: before < 0 || !EVENTUALLY(kernel_memory() - before < 400000) ? -ERANGE : 0;
}

TEST_F_TIMEOUT(module, nothing_leaks_over_1000_cycles, 900)
{
	/* With the least quota, a single lost charge stops the next cycle. */
	ASSERT_EQ(0, module_reload("max_rings=1 max_mb=1"));
	ASSERT_EQ(0, write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	EXPECT_EQ(0, in_child(run_cycles, NULL));
	EXPECT_EQ(0, count_rings());
	EXPECT_TRUE(EVENTUALLY(!rmdir(CGROUP)));
	EXPECT_TRUE(EVENTUALLY(module_unload() == 0));
}

TEST_HARNESS_MAIN
