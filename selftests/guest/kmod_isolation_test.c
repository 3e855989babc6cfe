// SPDX-License-Identifier: GPL-2.0
/* A ring belongs to the process that made it, and says truly who that was. */
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "kmod/client.h"

#define INHERITED_FD 100
#define SUBORDINATE_UID 100000

FIXTURE(isolation){};

FIXTURE_SETUP(isolation)
{
	ASSERT_EQ(0, module_reload(""));
}

FIXTURE_TEARDOWN(isolation)
{
}

/* -EACCES if every use of a producer's descriptor is refused so; else 0. */
static int use_producer(void *argument)
{
	struct client client;
	int fd = *(int *)argument;

	client_prepare(&client, GPF_MIN_SLOTS, LOCAL);
	if (try_map(fd) == -EACCES && call(fd, GPF_IOC_OPEN_READER, NULL) == -EACCES &&
	    call(fd, GPF_IOC_EXPORT, NULL) == -EACCES &&
	    call(fd, GPF_IOC_CREATE, &client.create) == -EACCES)
		return -EACCES;
	return 0;
}

static int find_mapping(void *map)
{
	return madvise(map, SMALL_SIZE, MADV_NORMAL) ? -errno : 0;
}

TEST_F(isolation, forked_child_has_neither_the_mapping_nor_a_way_to_it)
{
	struct client client, unused;

	ASSERT_EQ(0, client_open(&client, LOCAL));
	EXPECT_EQ(-ENOMEM, in_child(find_mapping, client.map));
	EXPECT_EQ(-EACCES, in_child(use_producer, &client.fd));
	ASSERT_EQ(0, client_prepare(&unused, GPF_MIN_SLOTS, LOCAL));
	EXPECT_EQ(-EACCES, in_child(use_producer, &unused.fd));
}

static int use_producer_for_status(void *fd)
{
	return -use_producer(fd);
}

TEST_F(isolation, child_that_shares_memory_is_refused)
{
	static char stack[1 << 16] __attribute__((aligned(16)));
	struct client client;

	ASSERT_EQ(0, client_open(&client, LOCAL));
	EXPECT_EQ(-EACCES, wait_child(clone(use_producer_for_status, stack + sizeof(stack),
					    CLONE_VM | CLONE_VFORK | SIGCHLD, &client.fd)));
}

static void *map_in_thread(void *fd)
{
	*(int *)fd = try_map(*(int *)fd);
	return NULL;
}

TEST_F(isolation, any_thread_of_the_process_is_served)
{
	struct client client;
	pthread_t thread;

	ASSERT_EQ(0, client_open(&client, LOCAL));
	ASSERT_EQ(0, pthread_create(&thread, NULL, map_in_thread, &client.fd));
	pthread_join(thread, NULL);
	EXPECT_EQ(0, client.fd);
}

static int exec_with_ring(void *unused __attribute__((unused)))
{
	struct client client;

	if (client_open(&client, LOCAL) || dup2(client.fd, INHERITED_FD) < 0)
		return -EIO;
	execl("/proc/self/exe", "after-exec", NULL);
	return -errno;
}

TEST_F(isolation, next_program_of_the_same_pid_is_refused)
{
	EXPECT_EQ(-EACCES, in_child(exec_with_ring, NULL));
}

/* Sends @fd, or with -1 receives one. */
static int pass_fd(int socket, int fd)
{
	char byte = 0, control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8))) = { 0 };
	struct iovec data = { &byte, 1 };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	if ((fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)) != 1)
		return -1;
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

static int send_ring_as_alice(void *socket)
{
	struct client client;

	become(ALICE);
	prctl(PR_SET_NAME, "first");
	if (client_open(&client, LOCAL | JOURNAL))
		return -EIO;
	prctl(PR_SET_NAME, "renamed");
	memset(client.map, 0xff, SMALL_SIZE);
	return pass_fd(*(int *)socket, client.fd) < 0 ? -EIO : 0;
}

static pid_t fork_as(pid_t pid)
{
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (uintptr_t)&pid,
				   .set_tid_size = 1 };

	return (pid_t)syscall(SYS_clone3, &args, sizeof(args));
}

TEST_F(isolation, passed_descriptor_is_useless_even_to_a_process_with_the_same_pid)
{
	struct gpf_identity who;
	int sockets[2], fd;
	pid_t first, second;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	first = fork();
	if (!first)
		_exit(-send_ring_as_alice(&sockets[0]));
	ASSERT_EQ(0, wait_child(first));
	fd = pass_fd(sockets[1], -1);
	EXPECT_EQ(-EACCES, use_producer(&fd));

	second = fork_as(first);
	if (!second) {
		become(ALICE);
		_exit(-use_producer(&fd));
	}
	EXPECT_EQ(first, second);
	EXPECT_EQ(-EACCES, wait_child(second));

	ASSERT_LE(0, claim(&who));
	EXPECT_EQ(first, who.pid);
	EXPECT_EQ(ALICE, who.uid);
	EXPECT_EQ(ALICE, who.gid);
	EXPECT_EQ(GPF_MIN_SLOTS, who.slots);
	EXPECT_STREQ("first", who.comm);
}

static int claim_as_bob(void *unused __attribute__((unused)))
{
	become(BOB);
	if (claim(NULL) != -EACCES || count_rings() != -EACCES)
		return 0;
	return unshare(CLONE_NEWUSER) ? -errno : claim(NULL);
}

TEST_F(isolation, users_cannot_claim_or_list_rings)
{
	ASSERT_LT(0, leave_ring());
	EXPECT_EQ(-EACCES, in_child(claim_as_bob, NULL));
}

static int leave_ring_for_status(void *unused __attribute__((unused)))
{
	int64_t id = leave_ring();

	return id < 0 ? (int)id : 0;
}

#define CGROUP "/gpuprintf-test.service"

static int leave_ring_in_container(void *unused __attribute__((unused)))
{
	pid_t pid;

	if (write_file("/sys/fs/cgroup" CGROUP "/cgroup.procs", "0"))
		return -EIO;
	become(ALICE);
	prctl(PR_SET_DUMPABLE, 1);
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWCGROUP) ||
	    write_file("/proc/self/uid_map", "0 %d 1", ALICE) || getuid() != 0)
		return -EPERM;
	pid = fork();
	if (!pid)
		_exit(-leave_ring_for_status(NULL));
	return wait_child(pid);
}

static uint64_t boot_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

TEST_F(isolation, root_of_a_container_is_known_as_its_real_self)
{
	uint64_t before = boot_time();
	struct gpf_identity who;

	ASSERT_EQ(0, mkdir("/sys/fs/cgroup" CGROUP, 0755));
	EXPECT_EQ(0, in_child(leave_ring_in_container, NULL));
	EXPECT_TRUE(EVENTUALLY(!rmdir("/sys/fs/cgroup" CGROUP)));

	ASSERT_LE(0, claim(&who));
	EXPECT_EQ(ALICE, who.uid);
	EXPECT_EQ(ALICE, who.gid);
	EXPECT_EQ(1, who.inner_pid);
	EXPECT_LT(1, who.pid);
	EXPECT_STREQ(CGROUP, who.cgroup);
	EXPECT_LE(before, who.start_time);
	EXPECT_GE(boot_time(), who.start_time);
}

static int identify_outsider(void *reader)
{
	struct gpf_identity who;

	return call(*(int *)reader, GPF_IOC_IDENTITY, &who) ?: who.pid ? -EEXIST : 0;
}

TEST_F(isolation, pid_from_outside_the_readers_namespace_is_zero)
{
	int reader;

	ASSERT_LT(0, leave_ring());
	reader = claim(NULL);
	EXPECT_EQ(-EEXIST, identify_outsider(&reader));
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	EXPECT_EQ(0, in_child(identify_outsider, &reader));
}

/* Leaves a ring as @uid of a namespace that @owner made and root gave two ids, as newuidmap does. */
static int leave_ring_as_subordinate(uid_t owner, uid_t uid)
{
	char path[64];
	pid_t pid = fork();

	if (!pid) {
		become(owner);
		if (unshare(CLONE_NEWUSER) || raise(SIGSTOP) || setuid(uid))
			_exit(EPERM);
		_exit(-leave_ring_for_status(NULL));
	}
	waitpid(pid, NULL, WUNTRACED);
	snprintf(path, sizeof(path), "/proc/%d/uid_map", pid);
	write_file(path, "0 %d 2", SUBORDINATE_UID);
	kill(pid, SIGCONT);
	return wait_child(pid);
}

TEST_F(isolation, subordinate_uids_share_their_owners_quota)
{
	struct gpf_identity who;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_rings"), "1"));
	EXPECT_EQ(0, leave_ring_as_subordinate(ALICE, 0));
	EXPECT_EQ(-EDQUOT, leave_ring_as_subordinate(ALICE, 1));
	ASSERT_LE(0, claim(&who));
	EXPECT_EQ(SUBORDINATE_UID, who.uid);

	/* In a container that root made, they are separate people. */
	EXPECT_EQ(0, leave_ring_as_subordinate(0, 0));
	EXPECT_EQ(0, leave_ring_as_subordinate(0, 1));
}

int main(int argc, char **argv)
{
	int inherited = INHERITED_FD;

	if (!strcmp(argv[0], "after-exec"))
		return -use_producer(&inherited);
	return test_harness_run(argc, argv);
}
