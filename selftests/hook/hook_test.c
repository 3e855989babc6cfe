// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <pthread.h>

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

TEST(a_child_forked_during_dlsym_can_call_it)
{
	pthread_t thread;
	int status = 0;

	gpf_hook_install(&set);
	ASSERT_EQ(0, pthread_create(&thread, NULL, look_up_for_ever, NULL));
	for (int i = 0; i < 300 && !status; i++) {
		if (!fork()) {
			alarm(10);
			_exit(!dlsym(RTLD_DEFAULT, "puts"));
		}
		wait(&status);
	}
	EXPECT_EQ(0, status);
}

TEST_HARNESS_MAIN
