// SPDX-License-Identifier: GPL-2.0
/*
 * Races and failures. The kernel is the main judge: the runner fails on any
 * warning, and "make check-kasan" boots one that looks much harder.
 *
 * timeout: 3600
 */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "../../examples/edu/copy.h"
#include "kmod/client.h"

#define DEBUGFS "/sys/kernel/debug/"
#define EDU_DRIVER "/sys/bus/pci/drivers/gpuprintf_edu/"

/* The threads close and replace these descriptors under each other's feet. */
#define FIRST_FD 200
#define EACH_KIND 3
enum kind {
	PRODUCER,
	READER,
	EVENTFD,
	DMA_BUF,
	CONTROL,
	KINDS
};

enum action {
	OPEN,
	CLOSE,
	CREATE,
	OPEN_READER,
	EXPORT,
	CLAIM,
	SCRIBBLE,
	KICK,
	SET_DOORBELL,
	ARM,
	WAKE,
	IDENTIFY,
	RETIRE,
	POLL,
	LIST,
	ACTIONS
};

static unsigned long succeeded[ACTIONS];
static bool stop;

static bool is_debug_kernel(void)
{
	return !access(DEBUGFS "failslab", F_OK);
}

/* Now and then, one of another kind. */
static int pick(enum kind kind, unsigned int *seed)
{
	if (rand_r(seed) % 16 == 0)
		kind = rand_r(seed) % KINDS;
	return FIRST_FD + (int)kind * EACH_KIND + rand_r(seed) % EACH_KIND;
}

static int keep(int fd, enum kind kind, unsigned int *seed)
{
	if (fd >= 0) {
		dup2(fd, FIRST_FD + (int)kind * EACH_KIND + rand_r(seed) % EACH_KIND);
		close(fd);
	}
	return fd;
}

static int scribble(int fd, unsigned int *seed)
{
	struct client client = { .create.slots = GPF_MIN_SLOTS };
	int err = map_ring(fd, SMALL_SIZE, &client.map);

	if (err)
		return err;
	client.map->busy = rand_r(seed) % 4;
	client_commit(&client, rand_r(seed) % 4 * GPF_MIN_SLOTS);
	return munmap(client.map, SMALL_SIZE);
}

static int act(enum action action, unsigned int *seed)
{
	int producer = pick(PRODUCER, seed), reader = pick(READER, seed);
	int event = pick(EVENTFD, seed);
	struct gpf_create create = { .version = GPF_RING_VERSION,
				     .slots = GPF_MIN_SLOTS,
				     .readers = rand_r(seed) % 4,
				     .kick_fd = event,
				     .wake_fd = pick(EVENTFD, seed) };
	struct gpf_identity who;

	switch (action) {
	case OPEN:
		keep(eventfd(0, EFD_NONBLOCK), EVENTFD, seed);
		keep(open(GPF_CONTROL_PATH, O_RDWR), CONTROL, seed);
		return keep(open(GPF_DEVICE_PATH, O_RDWR), PRODUCER, seed);
	case CLOSE:
		return close(pick(rand_r(seed) % KINDS, seed));
	case CREATE:
		return call(producer, GPF_IOC_CREATE, &create);
	case OPEN_READER:
		return keep(call(producer, GPF_IOC_OPEN_READER, NULL), READER, seed);
	case EXPORT:
		return keep(call(producer, GPF_IOC_EXPORT, NULL), DMA_BUF, seed);
	case CLAIM:
		return keep(call(pick(CONTROL, seed), GPF_IOC_CLAIM, NULL), READER, seed);
	case SCRIBBLE:
		return scribble(rand_r(seed) % 2 ? producer : reader, seed);
	case KICK:
		return eventfd_write(event, 1);
	case SET_DOORBELL:
		return call(reader, GPF_IOC_SET_DOORBELL, &event);
	case ARM:
		return arm(reader, rand_r(seed) % 4 * GPF_MIN_SLOTS);
	case WAKE:
		return call(reader, GPF_IOC_WAKE, NULL);
	case IDENTIFY:
		return call(reader, GPF_IOC_IDENTITY, &who);
	case RETIRE:
		return rand_r(seed) % 4 ? -1 : call(reader, GPF_IOC_RETIRE, NULL);
	case POLL:
		return poll_events(pick(rand_r(seed) % KINDS, seed), 1);
	default:
		return count_rings();
	}
}

static void *act_at_random(void *first_seed)
{
	unsigned int seed = (uintptr_t)first_seed;

	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		enum action action = rand_r(&seed) % ACTIONS;

		if (act(action, &seed) >= 0)
			__atomic_fetch_add(&succeeded[action], 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

static unsigned long rarest_success(void)
{
	unsigned long least = ULONG_MAX;

	for (int i = 0; i < ACTIONS; i++) {
		unsigned long count = __atomic_load_n(&succeeded[i], __ATOMIC_RELAXED);

		least = count < least ? count : least;
	}
	return least;
}

FIXTURE(stress){};

FIXTURE_SETUP(stress)
{
	ASSERT_EQ(0, system("rmmod gpuprintf_edu 2>/dev/null; true"));
	/* Small, so that refusals, expiry and making room all happen. */
	ASSERT_EQ(0, module_reload("max_rings=8 keep_min_seconds=0 keep_max_seconds=1"));
}

FIXTURE_TEARDOWN(stress)
{
}

TEST_F_TIMEOUT(stress, concurrent_random_requests, 1800)
{
	unsigned long wanted = is_debug_kernel() ? 1000 : 10, total = 0;
	pthread_t threads[6];

	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, act_at_random, (void *)(i + 1)));
	while (rarest_success() < wanted)
		usleep(100000);
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < ACTIONS; i++)
		total += succeeded[i];
	TH_LOG("%lu requests succeeded, %lu of them making rings", total, succeeded[CREATE]);

	for (int fd = FIRST_FD; fd < FIRST_FD + KINDS * EACH_KIND; fd++)
		close(fd);
	EXPECT_TRUE(EVENTUALLY(count_rings() == 0));
	EXPECT_TRUE(EVENTUALLY(module_unload() == 0));
}

/*
 * Runs @body with its first allocation or user copy failing, then its second, and so on,
 * until a run has none left to fail. @clean_up follows each run, with nothing failing.
 * Returns how many failed, or a negative errno.
 */
static int fail_each_in_turn(int (*body)(void), bool (*clean_up)(void))
{
	int fd = open("/proc/thread-self/fail-nth", O_RDWR);

	/* An injected failure is not a warning. */
	if (system("cd " DEBUGFS " && echo 0 | tee fail*/verbose fail*/ignore-gfp-* "
		   "fail_page_alloc/min-order >/dev/null"))
		return -EIO;

	for (int n = 1;; n++) {
		char left = 0, text[16];
		int err, length = snprintf(text, sizeof(text), "%d", n);

		if (pwrite(fd, text, length, 0) != length)
			return -errno;
		err = body();
		/* If the failure is still to come, it may hit one of these instead. */
		if (pread(fd, &left, 1, 0) != 1)
			left = '1';
		while (pwrite(fd, "0", 1, 0) != 1)
			;
		if (!clean_up())
			return -ENOTRECOVERABLE;
		if (left != '0')
			return err ?: n - 1;
	}
}

static bool use(int fd)
{
	struct gpf_identity who;

	return fd >= 0 && !call(fd, GPF_IOC_IDENTITY, &who) && add_doorbell(fd) >= 0 &&
	       !arm(fd, 0) && !try_map(fd);
}

static struct client client;
static char edu_name[NAME_MAX];

static int use_a_ring(void)
{
	int err = client_open(&client, LOCAL | JOURNAL);

	if (err)
		return err;
	client_set_busy(&client, true);
	if (!use(call(client.fd, GPF_IOC_OPEN_READER, NULL)) || !use(claim(NULL)))
		return -EIO;
	return call(client.fd, GPF_IOC_EXPORT, NULL) < 0 ? -EIO : 0;
}

static bool leaves_no_ring(void)
{
	if (client.map)
		munmap(client.map, SMALL_SIZE);
	client.map = NULL;
	/* 3 is fail-nth. */
	closefrom(4);
	return EVENTUALLY(count_rings() == 0);
}

#define NEED_DEBUG_KERNEL()                                                   \
	do {                                                                  \
		if (!is_debug_kernel())                                       \
			SKIP(return, "needs the kernel of make check-kasan"); \
		closefrom(3);                                                 \
	} while (0)

TEST_F_TIMEOUT(stress, each_allocation_for_a_ring_may_fail, 900)
{
	int failures;

	NEED_DEBUG_KERNEL();
	/* With the least quota, a single lost charge fails the last run. */
	ASSERT_EQ(0, write_file(PARAMETER("max_rings"), "1"));
	failures = fail_each_in_turn(use_a_ring, leaves_no_ring);
	TH_LOG("%d failures", failures);
	EXPECT_LT((int)(SMALL_SIZE / 4096), failures);
	EXPECT_TRUE(EVENTUALLY(module_unload() == 0));
}

static int bind_edu(void)
{
	return write_file(EDU_DRIVER "bind", "%s", edu_name);
}

static bool unbind_edu(void)
{
	write_file(EDU_DRIVER "unbind", "%s", edu_name);
	return leaves_no_ring();
}

static int import_into_edu(void)
{
	/* Out of range, so that it is mapped but there is no slow transfer. */
	struct edu_copy copy = { .fd = 100, .size = 1, .offset = SMALL_SIZE };
	ssize_t written = write(101, &copy, sizeof(copy));

	return written < 0 && errno == ERANGE ? 0 : -EIO;
}

static bool nothing_to_do(void)
{
	return true;
}

TEST_F_TIMEOUT(stress, each_allocation_for_a_driver_may_fail, 900)
{
	char path[PATH_MAX];
	glob_t devices;
	int failures;

	NEED_DEBUG_KERNEL();
	/* The driver's log counts as three, and the ring that it imports is the fourth. */
	ASSERT_EQ(0, write_file(PARAMETER("max_rings"), "4"));
	ASSERT_EQ(0, system("modprobe gpuprintf_edu"));
	ASSERT_EQ(0, glob(EDU_DRIVER "0000:*", 0, NULL, &devices));
	snprintf(edu_name, sizeof(edu_name), "%s", basename(devices.gl_pathv[0]));
	ASSERT_TRUE(unbind_edu());
	/* Else each probe runs the ACPI interpreter, which does not survive a failed allocation. */
	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/enable", edu_name);
	ASSERT_EQ(0, write_file(path, "1"));
	failures = fail_each_in_turn(bind_edu, unbind_edu);
	TH_LOG("%d failures in making a driver's ring", failures);
	EXPECT_LT((int)(SMALL_SIZE / 4096), failures);

	ASSERT_EQ(0, bind_edu());
	ASSERT_EQ(0, client_open(&client, LOCAL));
	snprintf(path, sizeof(path), "%s/copy", devices.gl_pathv[0]);
	ASSERT_EQ(100, dup2(call(client.fd, GPF_IOC_EXPORT, NULL), 100));
	ASSERT_EQ(101, dup2(open(path, O_WRONLY), 101));
	failures = fail_each_in_turn(import_into_edu, nothing_to_do);
	TH_LOG("%d failures in importing a dma-buf", failures);
	EXPECT_LT(2, failures);
	EXPECT_TRUE(unbind_edu());
}

/* Last of the module's tests, so it speaks for them all. */
TEST_F_TIMEOUT(stress, kmemleak_finds_nothing, 900)
{
	NEED_DEBUG_KERNEL();
	/* It reports an object once that is 5 s old and unchanged between two scans. */
	sleep(6);
	ASSERT_EQ(0, write_file(DEBUGFS "kmemleak", "scan"));
	ASSERT_EQ(0, write_file(DEBUGFS "kmemleak", "scan"));
	EXPECT_EQ(0, system("! grep . " DEBUGFS "kmemleak"));
}

TEST_HARNESS_MAIN
