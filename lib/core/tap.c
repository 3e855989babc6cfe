// SPDX-License-Identifier: MIT
/* See tap.h. The reader thread asks here for each ring's sinks, and so does printed.c for its text. */
#include <string.h>

#include "core/producer.h"

/* A sink of JSON, ahead of the ring's other sinks. */
struct tap_sink {
	struct gpf_sink sink;
	struct gpf_page page;
};

/* Held while the tap is being given text, so that it gets none once it has been replaced. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpf_tap tap;

unsigned int gpf_tap_flags(void)
{
	return gpf_acquire(&tap.flags);
}

int gpf_tap_set(const struct gpf_tap *next)
{
	const struct gpf_settings *settings = next->flags & GPF_TAP_JSON ? gpf_settings() : NULL;
	int err;

	if (settings && !settings->nfiles && !(settings->local & GPF_LOCAL_STREAMS))
		return -ENOTSUP;
	err = gpf_drain_all();
	pthread_mutex_lock(&lock);
	/* The reader may be amid a turn with the old sinks, whose lines must still go somewhere. */
	tap.json = next->json ?: tap.json;
	tap.text_fd = next->text_fd;
	gpf_release(&tap.flags, next->flags);
	pthread_mutex_unlock(&lock);
	/* Once this returns, the reader has had a turn at each ring with the new sinks. */
	return gpf_drain_all() ?: err;
}

/* Returns how much the file has taken. If it fills up, it gives back the line that was cut. */
static size_t write_text(int fd, const char *text, size_t length)
{
	size_t done = gpf_write_all(fd, text, length, false), cut;
	const char *newline;
	int err = errno;

	if (done == length)
		return done;
	newline = memrchr(text, '\n', done);
	cut = newline ? (size_t)(text + done - 1 - newline) : done;
	if (!ftruncate(fd, lseek(fd, -(off_t)cut, SEEK_CUR)))
		done -= cut;
	gpf_warn_once("the temporary folder cannot take more lines, so they go to stdout: %s",
		      strerror(err));
	return done;
}

size_t gpf_tap_text(const char *text, size_t length)
{
	size_t taken = 0;

	if (!(gpf_tap_flags() & GPF_TAP_TEXT))
		return 0;
	pthread_mutex_lock(&lock);
	if (tap.flags & GPF_TAP_TEXT)
		taken = write_text(tap.text_fd, text, length);
	pthread_mutex_unlock(&lock);
	return taken;
}

static void pass_on(struct gpf_sink *sink, const struct gpf_stream *stream, const char *text,
		    size_t length, unsigned int flags)
{
	int err;

	(void)sink;
	(void)stream;
	(void)flags;
	pthread_mutex_lock(&lock);
	err = tap.json(text, length);
	pthread_mutex_unlock(&lock);
	if (err)
		gpf_warn_once("captured lines are lost: %s", strerror(-err));
}

/* Takes the result of rendering on the sink's page. */
static void pass_page(struct gpf_sink *sink, int err)
{
	struct gpf_text *text = &((struct tap_sink *)sink)->page.text;

	if (err)
		gpf_warn_once("captured lines are lost: %s", strerror(-err));
	else
		pass_on(sink, NULL, text->data, text->length, 0);
	text->length = 0;
}

static void on_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		    const struct gpf_line *line)
{
	pass_page(sink, gpf_render_json(&((struct tap_sink *)sink)->page, stream, line, NULL));
}

static void on_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		    const struct gpf_loss *loss)
{
	pass_page(sink, gpf_render_json_loss(&((struct tap_sink *)sink)->page, stream, loss));
}

static void on_commit(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog)
{
	(void)sink;
	(void)stream;
	(void)backlog;
}

struct gpf_sink *gpf_tap_sinks(const struct gpf_producer *ring, struct gpf_sink *all,
			       struct gpf_sink *files)
{
	static const struct gpf_sink json = { .line = on_line,
					      .lines = pass_on,
					      .loss = on_loss,
					      .commit = on_commit,
					      .style = GPF_STYLE_JSON,
					      .render = gpf_render_json };
	/* One to go ahead of each list. */
	static struct tap_sink sinks[3];
	unsigned int flags = ring->map->info.api == GPF_API_HOST ? 0 : gpf_tap_flags();
	struct gpf_sink *others =
		gpf_listener_sinks(ring, flags & GPF_TAP_QUIET ? files : all, files);
	struct gpf_sink *sink = &sinks[others == files ? 0 : others == all ? 1 : 2].sink;

	if (!(flags & GPF_TAP_JSON))
		return others;
	*sink = json;
	sink->next = others;
	return sink;
}

void gpf_tap_forget(void)
{
	pthread_mutex_init(&lock, NULL);
	tap = (struct gpf_tap){ 0 };
}
