// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "hook/fake.h"
#include "hook/hook.h"

static int seen;
static void *reached;

static int count(struct gpf_hooked *call)
{
	seen++;
	reached = call->real;
	return gpf_hook_forward(call);
}

static const struct gpf_hook hooks[] = { { "fakeSum", count, 0 } };
static struct gpf_hook_set set = { "libfake.so", hooks, 1, NULL };

FIXTURE(client)
{
	char path[4096];
};

FIXTURE_VARIANT(client)
{
	const char *file;
};

FIXTURE_VARIANT_ADD(client, lazy){ "client-lazy.so" };
/* Its import table is read-only by the time that it is hooked. */
FIXTURE_VARIANT_ADD(client, sealed){ "client-now.so" };

FIXTURE_SETUP(client)
{
	snprintf(self->path, sizeof(self->path), "%s/selftests/hook/%s", getenv("GPF_BUILD"),
		 variant->file);
}

FIXTURE_TEARDOWN(client)
{
}

static int call(void *client, const char *name)
{
	return ((int (*)(void))dlsym(client, name))();
}

TEST_F(client, calls_are_seen_with_all_their_arguments)
{
	void *client = dlopen(self->path, RTLD_LAZY);

	ASSERT_NE(NULL, client);
	gpf_hook_install(&set);
	EXPECT_EQ(FAKE_RESULT, call(client, "by_import"));
	EXPECT_EQ(FAKE_RESULT, call(client, "by_import"));
	EXPECT_EQ(FAKE_RESULT, call(client, "by_dlsym"));
	EXPECT_EQ(3, seen);
}

TEST_F(client, one_loaded_later_is_hooked_each_time)
{
	gpf_hook_install(&set);
	for (int i = 1; i <= 3; i++) {
		void *client = dlopen(self->path, RTLD_LAZY);

		ASSERT_NE(NULL, client);
		EXPECT_EQ(FAKE_RESULT, call(client, "by_import"));
		EXPECT_EQ(i, seen);
		dlclose(client);
	}
}

TEST_F(client, a_saved_pointer_is_retrofitted)
{
	void *client = dlopen(self->path, RTLD_LAZY);

	ASSERT_NE(NULL, client);
	gpf_hook_install(&set);
	EXPECT_EQ(FAKE_RESULT, call(client, "by_saved_pointer"));
	EXPECT_EQ(0, seen);
	ASSERT_NE(NULL, dlsym(client, "fakeSum_v2"));
	gpf_hook_retrofit("client-", NULL);
	EXPECT_EQ(FAKE_RESULT, call(client, "by_saved_pointer"));
	EXPECT_EQ(1, seen);
}

TEST_F(client, dlsym_still_searches_from_its_caller)
{
	void *client = dlopen(self->path, RTLD_LAZY);

	ASSERT_NE(NULL, client);
	gpf_hook_install(&set);
	EXPECT_TRUE(call(client, "finds_itself_by_default"));
	EXPECT_TRUE(call(client, "skips_itself_with_next"));
	EXPECT_EQ(NULL, dlsym(client, "fakeSum_v9"));
	EXPECT_NE(NULL, dlerror());
}

TEST_F(client, a_longer_name_is_another_function)
{
	void *client = dlopen(self->path, RTLD_LAZY);

	ASSERT_NE(NULL, client);
	gpf_hook_install(&set);
	EXPECT_EQ(7, call(client, "fakeSumOther"));
	EXPECT_EQ(0, seen);
}

TEST(each_client_reaches_its_own_copy_of_the_library)
{
	gpf_hook_install(&set);
	for (int version = 12; version <= 13; version++) {
		char path[4096], library[32];
		Dl_info object;
		void *client;

		snprintf(path, sizeof(path), "%s/selftests/hook/user-%d.so", getenv("GPF_BUILD"),
			 version);
		snprintf(library, sizeof(library), "libfake-%d.so", version);
		client = dlopen(path, RTLD_LAZY | (version == 12 ? RTLD_GLOBAL : RTLD_LOCAL));
		ASSERT_NE(NULL, client);
		EXPECT_EQ(FAKE_RESULT, call(client, "by_import"));
		ASSERT_TRUE(dladdr(reached, &object));
		EXPECT_STREQ(library, basename(object.dli_fname));
	}
}

static void *look_up_for_ever(void *unused)
{
	while (dlsym(RTLD_DEFAULT, "puts"))
		;
	return unused;
}

/* Unlike dlsym(), this takes no lock that a child of _Fork() would find taken natively. */
static void *install_for_ever(void *unused)
{
	for (;;)
		gpf_hook_install(&set);
	return unused;
}

static bool succeeds(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && !status;
}

/* The walk of loaded objects blocks signals, so only SIGKILL ends a child that hangs in it. */
static void limit_time(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	timer_t timer;

	if (!timer_create(CLOCK_MONOTONIC, &event, &timer))
		timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = 20 }, NULL);
}

TEST_F(client, a_child_forked_during_dlsym_hooks_what_it_loads)
{
	pthread_t thread;

	gpf_hook_install(&set);
	ASSERT_EQ(0, pthread_create(&thread, NULL, look_up_for_ever, NULL));
	for (int i = 0; i < 150; i++) {
		pid_t child = fork();

		if (!child) {
			limit_time();
			call(dlopen(self->path, RTLD_LAZY), "by_import");
			_exit(seen != 1);
		}
		ASSERT_TRUE(succeeds(child));
	}
}

TEST(a_child_of_a_fork_without_handlers_can_call_dlsym)
{
	pthread_t thread;

	gpf_hook_install(&set);
	ASSERT_EQ(0, pthread_create(&thread, NULL, install_for_ever, NULL));
	for (int i = 0; i < 300; i++) {
		pid_t child = i % 2 ? _Fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		if (!child) {
			limit_time();
			_exit(!dlsym(RTLD_DEFAULT, "puts"));
		}
		ASSERT_TRUE(succeeds(child));
	}
}

static int wait_twice(struct dl_phdr_info *object, size_t size, void *barrier)
{
	(void)object;
	(void)size;
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	return 1;
}

static void *hold_the_lock(void *barrier)
{
	dl_iterate_phdr(wait_twice, barrier);
	return NULL;
}

TEST(a_child_forked_during_the_programs_own_walk_can_call_dlsym)
{
	pthread_barrier_t barrier;
	pthread_t thread;
	pid_t child;

	gpf_hook_install(&set);
	pthread_barrier_init(&barrier, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, hold_the_lock, &barrier));
	pthread_barrier_wait(&barrier);
	child = fork();
	if (!child) {
		limit_time();
		_exit(!dlsym(RTLD_DEFAULT, "puts"));
	}
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
	EXPECT_TRUE(succeeds(child));
}

static volatile sig_atomic_t forked = -1;

static void fork_in_handler(int number)
{
	(void)number;
	forked = fork();
}

/* The child returns from the handler to whatever the signal interrupted. */
TEST_F(client, a_signal_handler_may_fork_during_a_walk)
{
	signal(SIGUSR1, fork_in_handler);
	for (int i = 0; i < 100; i++) {
		struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
		timer_t timer;

		forked = -1;
		ASSERT_EQ(0, timer_create(CLOCK_MONOTONIC, &event, &timer));
		timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 100000 }, NULL);
		do
			gpf_hook_install(&set);
		while (forked < 0);
		if (!forked) {
			limit_time();
			call(dlopen(self->path, RTLD_LAZY), "by_import");
			_exit(seen != 1);
		}
		timer_delete(timer);
		ASSERT_TRUE(succeeds(forked));
	}
}

TEST_HARNESS_MAIN
