// SPDX-License-Identifier: MIT
/* A host program that does what its arguments say, in order. See steps[]. */
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpuprintf.h>

#include "core/guardian.h"
#include "core/ring.h"
#include "cuda/front/front.h"

static long threads = 1, count, dropped;
static int pieces;
static long *returned; /* in a file, so that it outlasts a SIGKILL */

static void *flood_thread(void *data)
{
	long id = (long)data, lost = 0;

	for (long i = 0; i < count; i++) {
		if (pieces) {
			gpuprintf("thread %ld", id);
			gpuprintf(" line %ld", i);
			gpuprintf("\n");
		} else {
			lost -= gpuprintf("thread %ld line %ld\n", id, i);
		}
		if (returned)
			__atomic_fetch_add(returned, 1, __ATOMIC_RELAXED);
	}
	__atomic_fetch_add(&dropped, lost, __ATOMIC_RELAXED);
	return NULL;
}

static void flood(const char *arg)
{
	static pthread_t ids[1000];

	count = atol(arg);
	for (long i = 0; i < threads; i++)
		pthread_create(&ids[i], NULL, flood_thread, (void *)i);
	for (long i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
}

static void flood_pieces(const char *arg)
{
	pieces = 1;
	flood(arg);
}

static void set_threads(const char *arg)
{
	threads = atol(arg);
}

static void line(const char *arg)
{
	gpuprintf("%s\n", arg);
}

static void piece(const char *arg)
{
	gpuprintf("%s", arg);
}

static void levels(const char *arg)
{
	gpuprintf_debug("debug %s\n", arg);
	gpuprintf_info("info %s\n", arg);
	gpuprintf_warn("warn %s\n", arg);
	gpuprintf_error("error %s\n", arg);
}

/* Three rounds over that many call sites. */
static void many_sites(const char *arg)
{
	for (long i = 0; i < 3 * atol(arg); i++)
		gpuprintf_print(GPUPRINTF_INFO, "many.c", 1 + i % atol(arg), 1, "site %ld\n", i);
}

/* As from a plugin that is loaded where another one was. */
static void from_file(const char *arg)
{
	static char file[32];

	snprintf(file, sizeof(file), "%s", arg);
	gpuprintf_print(GPUPRINTF_INFO, file, 1, 1, "from %s\n", arg);
}

static void limit_files(const char *arg)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = (rlim_t)atol(arg);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void native(const char *arg)
{
	printf("%s\n", arg);
}

static void flush(const char *arg)
{
	(void)arg;
	if (gpuprintf_flush())
		fprintf(stderr, "flush failed\n");
}

static void redirect(const char *arg)
{
	int fd = open(arg, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	dup2(fd, STDOUT_FILENO);
	close(fd);
}

static void touch(const char *arg)
{
	close(open(arg, O_WRONLY | O_CREAT, 0644));
}

static void await_file(const char *arg)
{
	while (access(arg, F_OK))
		usleep(2000);
}

static void sleep_ms(const char *arg)
{
	usleep(1000 * (useconds_t)atol(arg));
}

static void die(const char *arg)
{
	(void)arg;
	raise(SIGKILL);
}

static void report(const char *arg)
{
	(void)arg;
	fprintf(stderr, "dropped %ld\n", dropped);
}

static bool is_child;

/* After a fork, LeakSanitizer complains that it cannot stop the parent's threads. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return is_child;
}

static void child(const char *arg)
{
	if (!fork()) {
		is_child = true;
		line(arg);
		exit(0);
	}
	wait(NULL);
}

/* As a daemon does: its own file then gets every low number. */
static void close_all(const char *arg)
{
	(void)arg;
	closefrom(3);
	for (int i = 0; i < 20; i++)
		open("own", O_RDWR | O_CREAT, 0644);
}

static void tidy_child(const char *arg)
{
	if (!fork()) {
		is_child = true;
		close_all(arg);
		if (!chdir("/"))
			line(arg);
		exit(0);
	}
	wait(NULL);
}

static void wide(const char *arg)
{
	for (long i = 0; i < atol(arg); i++)
		gpuprintf("%60000ld\n", i);
}

static void reap(const char *arg)
{
	(void)arg;
	fprintf(stderr, "wait %d\n", wait(NULL));
}

static void replace(const char *arg)
{
	execlp(arg, arg, NULL);
}

static void tally(const char *arg)
{
	int fd = open(arg, O_RDWR | O_CREAT, 0644);

	if (ftruncate(fd, sizeof(*returned)))
		exit(2);
	returned = mmap(NULL, sizeof(*returned), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
}

/* Unlike "await", it sleeps without waking: on a FIFO, until a writer comes. */
static void open_to_read(const char *arg)
{
	close(open(arg, O_RDONLY));
}

static void close_fd(const char *arg)
{
	close(atoi(arg));
}

static void unbuffer(const char *arg)
{
	(void)arg;
	setvbuf(stdout, NULL, _IONBF, 0);
}

static void adopt_orphans(const char *arg)
{
	(void)arg;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void leave(int number)
{
	exit(number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do this */
}

static void exit_on_sigterm(const char *arg)
{
	(void)arg;
	signal(SIGTERM, leave);
}

static void *print_until_cancelled(void *data)
{
	for (long i = 0;; i++) {
		gpuprintf("thread %ld line %ld\n", (long)data, i);
		if (i % 1000 == 999)
			gpuprintf_flush();
		if (i % 100000 == 99999)
			pthread_testcancel();
	}
	return NULL;
}

static void cancel(const char *arg)
{
	for (long i = 0; i < atol(arg); i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, print_until_cancelled, (void *)i);
		usleep(300 * (useconds_t)i);
		pthread_cancel(thread);
		pthread_join(thread, NULL);
	}
}

static void say_goodbye(void)
{
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	gpuprintf("goodbye%s\n", sigismember(&blocked, SIGINT) ? ", deaf to signals" : "");
}

static void *print_late(void *text)
{
	await_file(text);
	line(text);
	return NULL;
}

/* Ends the main thread alone, leaving another to print the name @arg once that file exists. */
static void leave_thread(const char *arg)
{
	pthread_t thread;

	atexit(say_goodbye);
	if (*arg && !pthread_create(&thread, NULL, print_late, (void *)arg))
		pthread_detach(thread);
	pthread_exit(NULL);
}

/* As when the front library has brought us into a program that never asked. */
static void enter_by_door(const char *arg)
{
	(void)arg;
	gpf_cuda_front("cuInit", NULL);
}

/* A stand-in for a GPU: a ring that a host thread writes, whose lines are "thread 99 line N". */
static struct gpf_producer *gpu;
static pthread_t kernel_thread;
static bool kernel_runs;

static void launch(void)
{
	gpu = gpu ?: gpf_ring_open(&(struct gpf_device_info){ .api = GPF_API_CUDA });
	if (!gpu)
		exit(3);
	gpf_ring_begin(gpu);
}

static bool is_stuck(void *device)
{
	(void)device;
	await_file("unstuck");
	return false;
}

static void collect_stuck(void *device)
{
	is_stuck(device);
}

/* A flight recorder whose driver answers no call until the file "unstuck" exists. */
static void open_stuck_gpu(const char *arg)
{
	static const struct gpf_device_ops ops = { .is_running = is_stuck,
						   .collect = collect_stuck };

	(void)arg;
	gpu = gpf_ring_open(
		&(struct gpf_device_info){ .api = GPF_API_CUDA, .ops = &ops, .recorder = true });
}

/* Leaves room for @arg more MiB of mappings. A guardian that runs already keeps its own limit. */
static void limit_memory(const char *arg)
{
	FILE *statm = fopen("/proc/self/statm", "r");
	char pages[32];
	rlim_t limit;

	if (!statm || !fgets(pages, sizeof(pages), statm))
		exit(2);
	fclose(statm);
	limit = (rlim_t)atol(pages) * (rlim_t)getpagesize() + ((rlim_t)atol(arg) << 20);
	setrlimit(RLIMIT_AS, &(struct rlimit){ limit, limit });
}

static int gpu_print(const char *text)
{
	const struct gpf_site_desc site = { "%s", 2, .level = GPF_LEVEL_INFO, .nargs = 1,
					    .types = (const uint8_t[]){ GPF_ARG_STR } };

	return gpf_ring_write(gpu, &(struct gpf_record){ .site = GPF_SITE_INLINE }, &site,
			      &(struct gpf_value){ text, strlen(text) });
}

static void *run_kernel(void *lines)
{
	static long next;
	char text[40];

	for (long i = 0; i < (long)lines; i++) {
		snprintf(text, sizeof(text), "thread 99 line %ld\n", next++);
		__atomic_fetch_sub(&dropped, gpu_print(text), __ATOMIC_RELAXED);
		if (returned)
			__atomic_fetch_add(returned, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

static void start_kernel(const char *arg)
{
	launch();
	kernel_runs = !pthread_create(&kernel_thread, NULL, run_kernel, (void *)atol(arg));
}

/* The kernel has ended, but the program has not been told. */
static void end_kernel(const char *arg)
{
	(void)arg;
	if (kernel_runs)
		pthread_join(kernel_thread, NULL);
	kernel_runs = false;
}

static void wait_for_kernel(const char *arg)
{
	end_kernel(arg);
	gpf_ring_sync(gpu, false);
}

static void close_gpu(const char *arg)
{
	end_kernel(arg);
	gpf_ring_close(gpu);
	gpu = NULL;
}

/* As if a kernel ran until the file @arg exists. */
static void launch_until(const char *arg)
{
	for (; access(arg, F_OK); usleep(1000))
		launch();
}

static void launch_only(const char *arg)
{
	(void)arg;
	launch();
}

static void kernel_text(const char *arg)
{
	gpu_print(arg);
}

static void *launch_and_wait(void *rounds)
{
	for (long i = 0; i < (long)rounds; i++) {
		launch();
		run_kernel((void *)1);
		gpf_ring_sync(gpu, false);
	}
	return NULL;
}

static void start_launcher(const char *arg)
{
	launch();
	kernel_runs = !pthread_create(&kernel_thread, NULL, launch_and_wait, (void *)atol(arg));
}

static void native_piece(const char *arg)
{
	fputs(arg, stdout);
}

/* Lines of thread 98, each in three calls, and with the next one begun at once. */
static void native_rows(const char *arg)
{
	for (long i = 0; i < atol(arg); i++) {
		printf("thread 98");
		if (i % 64 == 0)
			usleep(100);
		printf(" line %ld", i);
		printf("\n");
	}
}

static void flush_stdio(const char *arg)
{
	(void)arg;
	fflush(stdout);
}

static void lock_stdout(const char *arg)
{
	(void)arg;
	flockfile(stdout);
}

static void *launch_thread(void *unused)
{
	launch();
	return unused;
}

static void launch_elsewhere(const char *arg)
{
	pthread_t thread;

	(void)arg;
	pthread_create(&thread, NULL, launch_thread, NULL);
	pthread_join(thread, NULL);
}

/* Prints with stdout in memory, and then shows what arrived there. */
static void to_memory(const char *arg)
{
	FILE *before = stdout, *memory;
	size_t size;
	char *text;

	stdout = memory = open_memstream(&text, &size);
	line(arg);
	launch();
	gpu_print("kernel\n");
	gpf_ring_sync(gpu, false);
	stdout = before;
	fflush(memory);
	fprintf(stderr, "%s", text);
}

/* Leaves the buffer holding text from beyond the stream's position. */
static void read_back(const char *arg)
{
	if (!freopen(arg, "r+", stdout) || fseek(stdout, 0, SEEK_SET) || fgetc(stdout) == EOF)
		exit(2);
	rewind(stdout);
}

static void *print_under_lock(void *text)
{
	flockfile(stdout);
	line(text);
	funlockfile(stdout);
	native(text);
	return NULL;
}

/* Its first thread gets the stack, and so the identity, of one of the parent's. */
static void threaded_child(const char *arg)
{
	pthread_t thread;

	if (!fork()) {
		is_child = true;
		pthread_create(&thread, NULL, print_under_lock, (void *)arg);
		pthread_join(thread, NULL);
		native(arg);
		exit(0);
	}
	wait(NULL);
}

/* In the child this is the main thread, and its return ends the process. */
static void *fork_from_thread(void *text)
{
	pthread_t thread;

	if (fork())
		wait(NULL);
	else if (!pthread_create(&thread, NULL, print_under_lock, text))
		pthread_join(thread, NULL);
	return NULL;
}

static void child_of_thread(const char *arg)
{
	pthread_t thread;

	pthread_create(&thread, NULL, fork_from_thread, (void *)arg);
	pthread_join(thread, NULL);
}

/* Spoils the count of files in the page that the guardian shares. */
static void spoil_page(const char *arg)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char text[512];

	while (fgets(text, sizeof(text), maps))
		if (strstr(text, "gpuprintf-guardian"))
			((struct gpf_shared *)strtoul(text, NULL, 16))->client.nfiles = atoi(arg);
	fclose(maps);
}

static void close_stdout(const char *arg)
{
	(void)arg;
	fclose(stdout);
}

static void tell(const char *arg)
{
	(void)arg;
	fprintf(stderr, "at %ld\n", ftell(stdout));
}

static void rewind_stdout(const char *arg)
{
	(void)arg;
	rewind(stdout);
}

/* What a call, a flush and ferror() say. */
static void errors(const char *arg)
{
	int call = *arg ? gpuprintf("%s\n", arg) : 0, call_error = errno;
	int flushed = gpuprintf_flush();

	fprintf(stderr, "call %s, flush %s, ferror %d\n", call ? strerrorname_np(call_error) : "ok",
		flushed ? strerrorname_np(errno) : "ok", !!ferror(stdout));
}

static void list_descriptors(const char *arg)
{
	(void)arg;
	for (int fd = 0; fd < 1024; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			fprintf(stderr, "%d ", fd);
}

static void make_nonblocking(const char *arg)
{
	(void)arg;
	fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
}

static void raw_child(const char *arg)
{
	int status;

	if (!_Fork()) {
		is_child = true;
		if (*arg)
			line(arg);
		exit(0);
	}
	if (wait(&status) < 0 || status)
		exit(4);
}

/* The child goes on with the call that was interrupted, and ends before the next. */
static void fork_and_return(int number)
{
	int saved = errno, status;

	(void)number;
	if (!fork()) {
		is_child = true;
		close(STDOUT_FILENO);
	} else if (wait(&status) < 0 || status) {
		_exit(4);
	}
	errno = saved;
}

static void fork_and_tell(int number)
{
	(void)number;
	if (fork())
		touch("forked");
}

static void fork_on_sigusr1(const char *arg)
{
	(void)arg;
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = fork_and_tell, .sa_flags = SA_RESTART }, NULL);
}

static void forks_in_handler(const char *arg)
{
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = fork_and_return, .sa_flags = SA_RESTART },
		  NULL);
	for (long i = 0; i < atol(arg); i++) {
		if (i % 500 == 0)
			setitimer(ITIMER_REAL,
				  &(struct itimerval){ .it_value.tv_usec = 20 + i % 37 }, NULL);
		gpuprintf("thread 0 line %ld\n", i);
		if (is_child)
			_exit(0);
	}
	signal(SIGALRM, SIG_IGN);
	if (is_child)
		_exit(0);
}

/* Makes a system call fail from now on, as a container's seccomp filter does. */
static void forbid(const char *arg)
{
	static const struct {
		const char *name;
		unsigned int number;
	} calls[] = { { "close_range", SYS_close_range },
		      { "unshare", SYS_unshare },
		      { "clone", SYS_clone },
		      { "clone3", SYS_clone3 },
		      { "execve", SYS_execve },
		      { "ppoll", SYS_ppoll },
		      { "memfd_create", SYS_memfd_create } };
	struct sock_filter code[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
				      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
				      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
				      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };

	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		if (!strcmp(arg, calls[i].name))
			code[1].k = calls[i].number;
	if (!code[1].k || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }))
		exit(2);
}

/* Prints each number twice, by printf to stderr, in the locale of the environment. */
static void numbers(const char *arg)
{
	static const int modes[] = { FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO };

	(void)arg;
	setlocale(LC_ALL, "");
	for (int i = 0; i < 4; i++) {
		fesetround(modes[i]);
		fprintf(stderr, "%.1f %.1e %g\n", 3.0625, -4.6875, 0.1234565);
		gpuprintf("%.1f %.1e %g\n", 3.0625, -4.6875, 0.1234565);
	}
	fprintf(stderr, "%'d\n", 1234567);
	gpuprintf("%'d\n", 1234567);
}

static void trap_floats(const char *arg)
{
	(void)arg;
	feclearexcept(FE_ALL_EXCEPT);
	gpuprintf("%f\n", 0.1);
	feenableexcept(FE_INVALID | FE_OVERFLOW);
	gpuprintf("%f %.2e\n", NAN, 1e308);
	exit(fetestexcept(FE_ALL_EXCEPT));
}

static void do_nothing(int number)
{
	(void)number;
}

/* Prints until a handler that has no SA_RESTART breaks a call off. */
static void until_interrupted(const char *arg)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { .tv_usec = 10000 }, { .tv_usec = 10000 } },
		  NULL);
	while (!gpuprintf("%s\n", arg))
		;
	fprintf(stderr, "%s\n", strerrorname_np(errno));
}

/* One call site, whose format is in a buffer that changes. */
static void made_format(const char *arg)
{
	static char format[64];

	snprintf(format, sizeof(format), "%s\n", arg);
	gpuprintf(format, 255, "text");
}

static void survive_sigint(const char *arg)
{
	(void)arg;
	signal(SIGINT, SIG_IGN);
}

static const struct {
	const char *name;
	void (*run)(const char *arg);
} steps[] = {
	{ "threads", set_threads },
	{ "flood", flood },
	{ "pieces", flood_pieces },
	{ "line", line },
	{ "piece", piece },
	{ "levels", levels },
	{ "native", native },
	{ "flush", flush },
	{ "redirect", redirect },
	{ "touch", touch },
	{ "await", await_file },
	{ "sleep", sleep_ms },
	{ "die", die },
	{ "report", report },
	{ "child", child },
	{ "tidy-child", tidy_child },
	{ "wide", wide },
	{ "reap", reap },
	{ "exec", replace },
	{ "tally", tally },
	{ "read", open_to_read },
	{ "close", close_fd },
	{ "unbuffer", unbuffer },
	{ "subreaper", adopt_orphans },
	{ "exit-on-sigterm", exit_on_sigterm },
	{ "cancel", cancel },
	{ "door", enter_by_door },
	{ "kernel", start_kernel },
	{ "reset", close_gpu },
	{ "launcher", start_launcher },
	{ "ended", end_kernel },
	{ "wait", wait_for_kernel },
	{ "launch", launch_only },
	{ "launch-until", launch_until },
	{ "gpu", kernel_text },
	{ "native-piece", native_piece },
	{ "native-rows", native_rows },
	{ "fflush", flush_stdio },
	{ "flockfile", lock_stdout },
	{ "launch-elsewhere", launch_elsewhere },
	{ "memstream", to_memory },
	{ "read-back", read_back },
	{ "threaded-child", threaded_child },
	{ "child-of-thread", child_of_thread },
	{ "spoil-page", spoil_page },
	{ "fork-on-sigusr1", fork_on_sigusr1 },
	{ "fclose", close_stdout },
	{ "ftell", tell },
	{ "rewind", rewind_stdout },
	{ "errors", errors },
	{ "closefrom", close_all },
	{ "descriptors", list_descriptors },
	{ "nonblocking", make_nonblocking },
	{ "raw-child", raw_child },
	{ "forks-in-handler", forks_in_handler },
	{ "forbid", forbid },
	{ "numbers", numbers },
	{ "until-interrupted", until_interrupted },
	{ "format", made_format },
	{ "traps", trap_floats },
	{ "survive-sigint", survive_sigint },
	{ "leave-thread", leave_thread },
	{ "sites", many_sites },
	{ "from", from_file },
	{ "files", limit_files },
	{ "memory", limit_memory },
	{ "stuck-gpu", open_stuck_gpu },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *arg = argv[i];
		const char *name = strsep(&arg, "=");
		size_t step = 0;

		while (strcmp(steps[step].name, name) != 0)
			if (++step == sizeof(steps) / sizeof(steps[0]))
				return 2;
		steps[step].run(arg ? arg : "");
	}
	return 0;
}
