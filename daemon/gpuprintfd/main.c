// SPDX-License-Identifier: MIT
/* gpuprintfd: delivers the lines in programs' rings to the journal. See gpuprintfd(8). */
#include "daemon.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <systemd/sd-daemon.h>

#include "log.h"
#include "sandbox.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: gpuprintfd [OPTION]...\n"
	"Delivers what GPU kernels and gpuprintf() print to the journal.\n"
	"\n"
	"  --config=FILE  read FILE and FILE.d/*.conf, not " GPFD_CONFIG_PATH "\n"
	"  --socket=PATH  listen at PATH, not at $GPUPRINTF_SOCKET or " GPF_SOCKET_PATH "\n"
	"  --user=NAME    when started as root, run as NAME, not as gpuprintf or nobody\n"
	"  --check        print the settings, and fail if any is wrong\n"
	"  --version      print the version\n"
	"  --help         print this\n";

struct options {
	const char *config;
	const char *socket;
	const char *user;
	bool check;
};

static void run_worker(const char *ids)
{
	char *end;
	uid_t uid = strtoul(ids, &end, 10);

	if (*end == ':')
		gpfd_worker_main(uid, strtoul(end + 1, NULL, 10));
	exit(EXIT_USAGE);
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "socket", required_argument, NULL, 's' },
		{ "user", required_argument, NULL, 'u' },
		{ "check", no_argument, NULL, 'k' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{ "worker", required_argument, NULL, 'w' },
		{ 0 },
	};
	struct options options = { .socket = getenv("GPUPRINTF_SOCKET") };
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 'c':
			options.config = optarg;
			break;
		case 's':
			options.socket = optarg;
			break;
		case 'u':
			options.user = optarg;
			break;
		case 'k':
			options.check = true;
			break;
		case 'w':
			run_worker(optarg);
			break;
		case 'V':
			puts("gpuprintfd " GPF_VERSION);
			exit(EXIT_SUCCESS);
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			fputs(usage, stderr);
			exit(EXIT_USAGE);
		}
	}
	if (optind < argc) {
		gpfd_log("unexpected argument '%s'", argv[optind]);
		exit(EXIT_USAGE);
	}
	if (!options.socket || !*options.socket)
		options.socket = GPF_SOCKET_PATH;
	return options;
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *context)
{
	struct gpfd *daemon = context;

	/* A second signal exits at once, in case journald has stalled. */
	if (daemon->stop_at)
		_exit(EXIT_FAILURE);
	gpfd_stop_begin(daemon);
	return 0;
}

static int watch_signals(struct gpfd *daemon)
{
	sigset_t signals;
	int r;

	signal(SIGPIPE, SIG_IGN);
	/* Were it inherited as ignored, workers would vanish with no exit status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	r = sd_event_add_signal(daemon->event, NULL, SIGTERM, on_signal, daemon);
	return r < 0 ? r : sd_event_add_signal(daemon->event, NULL, SIGINT, on_signal, daemon);
}

/* Takes back the stored rings. Returns the listening socket, or -1 if systemd passed none. */
static int inherit(struct gpfd *daemon)
{
	char **names = NULL;
	int count = sd_listen_fds_with_names(true, &names), listener = -1;

	for (int i = 0; i < count; i++) {
		int fd = SD_LISTEN_FDS_START + i;

		if (listener < 0 && sd_is_socket_unix(fd, SOCK_SEQPACKET, true, NULL, 0) > 0)
			listener = fd;
		else if (!gpfd_store_restore(daemon, fd, names[i]))
			close(fd);
		free(names[i]);
	}
	free(names);
	return listener;
}

static void raise_file_limit(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static bool failed(int r, const char *what, const char *name)
{
	if (r < 0)
		gpfd_log("cannot %s %s: %s", what, name, strerror(-r));
	return r < 0;
}

static bool start(struct gpfd *daemon, const struct options *options)
{
	struct gpfd_user *user;
	int listener;

	raise_file_limit();
	TAILQ_INIT(&daemon->turns);
	daemon->budget.size = (double)daemon->config.machine.journal_budget;
	daemon->budget.rate = (double)daemon->config.machine.journal_rate;
	if (failed(sd_event_new(&daemon->event), "make", "the event loop") ||
	    failed(watch_signals(daemon), "watch", "signals") ||
	    failed(gpfd_journal_open(&daemon->journal, daemon->event, gpfd_sender_run, daemon),
		   "make", "a socket for journald"))
		return false;

	listener = inherit(daemon);
	if (listener < 0)
		listener = gpfd_listener_bind(options->socket);
	if (failed(listener, "listen at", options->socket) ||
	    failed(gpfd_listener_start(daemon, listener), "listen at", options->socket))
		return false;

	/* The socket still serves if this fails. */
	if (!geteuid() || gpfd_can_impersonate())
		failed(gpfd_module_start(daemon), "watch for", GPF_CONTROL_PATH);
	if (!geteuid() &&
	    failed(gpfd_leave_root(options->user), "become user", options->user ?: "gpuprintf"))
		return false;
	daemon->impersonates = gpfd_can_impersonate();
	LIST_FOREACH(user, &daemon->users, link)
		gpfd_worker_update(user);
	return true;
}

int main(int argc, char **argv)
{
	static struct gpfd daemon;
	struct options options = parse_options(argc, argv);
	int faults;

	gpfd_config_defaults(&daemon.config);
	faults = gpfd_config_load(&daemon.config, options.config);
	if (options.check) {
		gpfd_config_print(&daemon.config, stdout);
		return faults ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	if (!start(&daemon, &options))
		return EXIT_FAILURE;

	sd_notify(false, "READY=1");
	while (!daemon.stop_at || !gpfd_stop_step(&daemon))
		if (failed(sd_event_run(daemon.event, daemon.stop_at ? GPFD_STOP_POLL : UINT64_MAX),
			   "run", "the event loop"))
			return EXIT_FAILURE;
	/* Nothing is freed or retired: the module and the store keep the rings for the next one. */
	_exit(EXIT_SUCCESS);
}
