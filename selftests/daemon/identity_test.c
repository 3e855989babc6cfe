// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "kselftest_harness.h"

#include "gpuprintfd/identity.h"

static const char *units_of(const char *cgroup)
{
	struct gpf_identity identity = { 0 };
	struct gpfd_owner owner;
	static char text[600];

	snprintf(identity.cgroup, sizeof(identity.cgroup), "%s", cgroup);
	gpfd_owner_init(&owner, &identity);
	snprintf(text, sizeof(text), "%s %s", owner.unit, owner.user_unit);
	return text;
}

TEST(units_come_from_the_cgroup)
{
	EXPECT_STREQ("a.service ", units_of("/system.slice/a.service"));
	EXPECT_STREQ("a@b\\x2dc.service ", units_of("/system.slice/a.slice/a@b\\x2dc.service"));
	EXPECT_STREQ("cpu.service ", units_of("/system.slice/_cpu.service"));
	EXPECT_STREQ("session-3.scope ", units_of("/user.slice/user-7.slice/session-3.scope"));
	EXPECT_STREQ("user@7.service b.service",
		     units_of("/user.slice/user-7.slice/user@7.service/app.slice/b.service/x"));
	EXPECT_STREQ(" ", units_of(""));
	EXPECT_STREQ(" ", units_of("/"));
	EXPECT_STREQ(" ", units_of("/docker/0123"));
}

TEST(a_delegated_cgroup_cannot_name_another_unit)
{
	EXPECT_STREQ("a.service ", units_of("/system.slice/a.service/system.slice/ssh.service"));
	EXPECT_STREQ(" ", units_of("/jobs/system.slice/ssh.service"));
	EXPECT_STREQ("user@7.service ", units_of("/user@7.service/b\nPRIORITY=0.service"));
}

FIXTURE(peer)
{
	pid_t child;
	int connection;
	struct ucred peer;
};

/* A child named "first" connects, and stays. */
FIXTURE_SETUP(peer)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = sizeof(address), peer_size = sizeof(self->peer);

	ASSERT_EQ(0, bind(listener, (void *)&address, sizeof(sa_family_t)));
	ASSERT_EQ(0, getsockname(listener, (void *)&address, &size));
	ASSERT_EQ(0, listen(listener, 1));
	self->child = fork();
	if (!self->child) {
		prctl(PR_SET_NAME, "first\n");
		if (!connect(socket(AF_UNIX, SOCK_SEQPACKET, 0), (void *)&address, size))
			pause();
		_exit(1);
	}
	self->connection = accept(listener, NULL, NULL);
	ASSERT_EQ(0,
		  getsockopt(self->connection, SOL_SOCKET, SO_PEERCRED, &self->peer, &peer_size));
}

FIXTURE_TEARDOWN(peer)
{
	if (self->child > 0)
		kill(self->child, SIGKILL);
}

TEST_F(peer, a_live_peer_is_described)
{
	struct gpf_identity identity;

	gpfd_identify_peer(&identity, self->connection, &self->peer);
	EXPECT_EQ((unsigned int)self->child, identity.pid);
	EXPECT_EQ(getuid(), identity.uid);
	EXPECT_STREQ("first\n", identity.comm);
}

TEST_F(peer, a_reused_pid_does_not_lend_another_user_s_name)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&self->peer.pid,
		.set_tid_size = 1,
	};
	struct gpf_identity identity;
	int ready[2];
	char byte;

	kill(self->child, SIGKILL);
	waitpid(self->child, NULL, 0);
	ASSERT_EQ(0, pipe(ready));
	self->child = (pid_t)syscall(SYS_clone3, &args, sizeof(args));
	if (self->child < 0)
		SKIP(return, "cannot choose a pid: %m");
	if (!self->child) {
		if (!syscall(SYS_setresuid, 1002, 1002, 1002) && write(ready[1], "", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		SKIP(return, "needs root");
	ASSERT_EQ(self->peer.pid, self->child);

	gpfd_identify_peer(&identity, self->connection, &self->peer);
	EXPECT_EQ(getuid(), identity.uid);
	EXPECT_STREQ("", identity.comm);
	EXPECT_STREQ("", identity.cgroup);
}

TEST_HARNESS_MAIN
