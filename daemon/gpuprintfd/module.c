// SPDX-License-Identifier: MIT
/* Rings from gpuprintf.ko, which may be loaded before the daemon starts, later, or never. */
#include "daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "log.h"

static bool take_ring(struct gpfd *daemon, int fd)
{
	struct gpf_identity identity;
	struct gpfd_user *user;

	if (ioctl(fd, GPF_IOC_IDENTITY, &identity))
		return false;
	user = gpfd_user_get(daemon, identity.uid);
	if (!user || !gpfd_ring_new(user, &identity, &fd, 1, 0))
		return false;
	gpfd_worker_update(user);
	return true;
}

static int on_ring(sd_event_source *source, int control, uint32_t events, void *context)
{
	int fd = ioctl(control, GPF_IOC_CLAIM);

	if (fd < 0 && errno == EAGAIN)
		return 0;
	if (fd >= 0 && take_ring(context, fd))
		return 0;
	gpfd_log_limited("cannot take a ring from the module: %m");
	/* The module offers a closed ring again. */
	if (fd >= 0)
		close(fd);
	return 0;
}

static void try_open(struct gpfd *daemon)
{
	int fd = open(GPF_CONTROL_PATH, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || gpfd_watch(daemon->event, &daemon->control, fd, EPOLLIN, on_ring, daemon) < 0)
		return;
	/* A claim that keeps failing must not spin. */
	sd_event_source_set_ratelimit(daemon->control, 100 * GPFD_MS, 2000);
	gpfd_source_free(&daemon->device_watch);
}

/* The node is made for root; it opens once udev has changed its owner. */
static int on_device(sd_event_source *source, const struct inotify_event *event, void *context)
{
	if (!event->len || !strcmp(event->name, basename(GPF_CONTROL_PATH)))
		try_open(context);
	return 0;
}

int gpfd_module_start(struct gpfd *daemon)
{
	int r = sd_event_add_inotify(daemon->event, &daemon->device_watch, "/dev",
				     IN_CREATE | IN_ATTRIB, on_device, daemon);

	try_open(daemon);
	if (daemon->control)
		return 0;
	if (errno != ENOENT)
		gpfd_log("cannot open " GPF_CONTROL_PATH " yet: %m");
	return r;
}

void gpfd_module_stop(struct gpfd *daemon)
{
	gpfd_source_free(&daemon->device_watch);
	gpfd_source_free(&daemon->control);
}
