// SPDX-License-Identifier: MIT
/* Has no GPU code, and does what a hook on fork() or dlsym() would get in the way of. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t respawns = 200;
static pthread_barrier_t turn;

static void start_worker(void)
{
	if (!fork())
		_exit(0);
}

static void respawn(int signal)
{
	int saved = errno;

	(void)signal;
	while (waitpid(-1, NULL, WNOHANG) > 0)
		if (respawns-- > 0)
			start_worker();
	errno = saved;
}

static int fork_in_handler(void)
{
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = respawn }, NULL);
	while (respawns > 0)
		start_worker();
	return 0;
}

static int hold_lock(struct dl_phdr_info *object, size_t size, void *data)
{
	(void)object;
	(void)size;
	(void)data;
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
	return 1;
}

static void *walk_objects(void *data)
{
	dl_iterate_phdr(hold_lock, NULL);
	return data;
}

/* The child inherits the dynamic linker's list locked. */
static int fork_then_dlsym(void)
{
	pthread_t thread;
	int status;

	pthread_barrier_init(&turn, NULL, 2);
	pthread_create(&thread, NULL, walk_objects, NULL);
	pthread_barrier_wait(&turn);
	if (!fork())
		_exit(!dlsym(RTLD_DEFAULT, "puts"));
	pthread_barrier_wait(&turn);
	pthread_join(thread, NULL);
	return wait(&status) < 0 || status;
}

/* Prints whose functions this program calls. */
static int name_owners(void)
{
	void *const functions[] = { (void *)dlopen, (void *)dlsym, (void *)dlclose, (void *)fork };
	Dl_info owner;

	for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++)
		puts(dladdr(functions[i], &owner) ? basename(owner.dli_fname) : "nobody");
	return 0;
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	if (!strcmp(what, "fork-in-handler"))
		return fork_in_handler();
	return strcmp(what, "fork-then-dlsym") ? name_owners() : fork_then_dlsym();
}
