// SPDX-License-Identifier: MIT
/* The library's life in a process: its start at the first ring or host call, fork, and exit. */
#include <sys/mman.h>

#include "core/printed.h"
#include "core/producer.h"

bool gpf_exiting;
/* The process whose start has finished, or 0. exit() reads it with no lock. */
static pid_t started;
/* gpf_client, unless there is a page to share with the guardian. */
static struct gpf_client unshared;

static void describe_client(const int *errors)
{
	const struct gpf_settings *settings = gpf_settings();

	gpf_client->pid = getpid();
	snprintf(gpf_client->command, sizeof(gpf_client->command), "%s",
		 program_invocation_short_name);
	gethostname(gpf_client->host, sizeof(gpf_client->host) - 1);
	gpf_client->flags = settings->local;
	/* If only the journal is named, stdout is where lines go when there is no journal. */
	if (!settings->nfiles && !(settings->local & GPF_LOCAL_STDERR))
		gpf_client->flags |= GPF_LOCAL_STDOUT;
	for (unsigned int i = 0; i < settings->nfiles; i++) {
		if (errors[i]) {
			gpf_settings_cannot_open(i, errors[i]);
			gpf_client->flags |= GPF_LOCAL_STDOUT;
		}
	}
}

/* Holds signals back: the child of a handler's fork() could not finish a start that is half done. */
void gpf_process_start(void)
{
	sigset_t mask = gpf_block_signals();
	int errors[GPF_MAX_FILES], err, cancel;
	bool main_has_left = false;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	gpf_process_check();
	gpf_settings();
	pthread_mutex_lock(&gpf_lock);
	while (!started) {
		pid_t pid = getpid();

		gpf_client = &unshared;
		/* Without descriptors there is no journal, file or guardian, but stdout still works. */
		err = gpf_descriptors_start();
		for (unsigned int i = 0; i < GPF_MAX_FILES; i++)
			errors[i] = err;
		gpf_with_descriptors(gpf_filter_share, NULL);
		gpf_with_descriptors(gpf_guardian_share, NULL);
		/* Opening a FIFO can block for good, so signals get through. A child starts again. */
		gpf_restore_signals(&mask);
		gpf_with_descriptors(gpf_open_files, errors);
		gpf_block_signals();
		if (pid != getpid()) {
			gpf_process_check();
			pthread_mutex_lock(&gpf_lock);
			continue;
		}
		main_has_left = gpf_with_descriptors(gpf_open_proc, NULL) > 0;
		describe_client(errors);
		gpf_release(&started, pid);
	}
	pthread_mutex_unlock(&gpf_lock);
	if (main_has_left)
		gpf_monitor_start();
	pthread_setcancelstate(cancel, NULL);
	gpf_restore_signals(&mask);
}

/* It takes no lock, as a signal's handler may fork in the middle of any of our calls. */
static void before_fork(void)
{
	gpf_process_check();
	/* The child's lines belong after the parent's, in a file too. */
	gpf_drain_host();
	gpf_printed_catch_up();
}

/* What cannot wait for forget_parent(), by when the child may have started threads. */
static void in_child(void)
{
	const struct gpf_producer *ring = gpf_host_ring;
	gpf_keep_errno();

	gpf_streams_forget();
	gpf_watch_main_thread();
	/* If a handler forked in the middle of a host call, the child goes on with its stores. */
	if (ring)
		(void)mmap(ring->map, GPF_MAP_SIZE(ring->slots), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
			   0);
}

/* It frees nothing: after _Fork(), one of the parent's threads may have left the heap locked. */
static void forget_parent(void)
{
	/* The structures stay, for whoever points at them. */
	static struct gpf_producer *volatile inherited;

	while (gpf_rings) {
		struct gpf_producer *ring = gpf_rings;

		gpf_rings = ring->next;
		ring->next = inherited;
		inherited = ring;
		ring->inherited = true;
	}
	pthread_mutex_init(&gpf_lock, NULL);
	pthread_rwlock_init(&gpf_rings_lock, NULL);
	started = 0;
	gpf_threads = 0;
	unshared = (struct gpf_client){ 0 };
	gpf_client = &unshared;
	gpf_descriptors_forget();
	gpf_guardian_forget();
	gpf_journal_forget();
	gpf_local_forget();
	gpf_outputs_forget();
	gpf_streams_forget();
	gpf_monitor_forget();
	gpf_filter_forget();
	gpf_print_forget();
	gpf_printed_forget();
	gpf_recorder_forget();
	gpf_tap_forget();
	gpf_listener_forget();
	gpf_write_forget();
	gpf_watch_main_thread();
}

__attribute__((constructor)) static void watch_process(void)
{
	gpf_client = gpf_client ?: &unshared;
	gpf_watch_main_thread();
	gpf_on_fork(forget_parent);
	pthread_atfork(before_fork, NULL, in_child);
}

bool gpf_process_ending(void)
{
	gpf_process_check();
	/* The child of a vfork() shares our memory, but the rings are not its to end. */
	if (gpf_acquire(&started) != getpid())
		return false;
	gpf_release(&gpf_client->ending, true);
	return true;
}

/*
 * This runs after the program's exit handlers and before stdio is flushed. The
 * rings stay open, as other threads may still print. The journal is not waited
 * for: the daemon or the module keeps the ring.
 */
__attribute__((destructor)) static void drain_at_exit(void)
{
	struct gpf_producer *ring;

	if (!gpf_process_ending())
		return;
	gpf_release(&gpf_exiting, true);
	/* Only for reading: a signal's handler may have called exit() from inside a flush. */
	pthread_rwlock_rdlock(&gpf_rings_lock);
	gpf_for_each_ring(ring)
		gpf_call_daemon(ring, true);
	gpf_for_each_ring(ring) {
		gpf_drain(ring, gpf_is_busy(ring) ? 0 : GPF_OMIT_SEARCH);
		/* The guardian would give a busy GPU time to stop, holding stdout meanwhile. */
		if (ring->ops.is_running &&
		    gpf_acquire(&ring->settled) == gpf_acquire(&ring->launches))
			gpf_release(&ring->map->busy, 0);
	}
	pthread_rwlock_unlock(&gpf_rings_lock);
	gpf_outputs_report();
	gpf_streams_detach();
}
