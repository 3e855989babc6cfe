// SPDX-License-Identifier: MIT
/* Connects the reader thread's sinks to this process's files and streams, and keeps their errors. */
#include <signal.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "core/producer.h"

static int files[GPF_MAX_FILES]; /* in the library's own table */
static bool has_real_file; /* one that is not /dev/null */
static bool blocked;
static uint32_t failing; /* a bit for each output whose last write failed */
static int last_error, unreported_error;

static bool is_null(const struct stat *file)
{
	return S_ISCHR(file->st_mode) && file->st_rdev == makedev(1, 3);
}

int gpf_open_files(void *data)
{
	const struct gpf_settings *settings = gpf_settings();
	int *errors = data;

	for (unsigned int i = 0; i < settings->nfiles; i++) {
		unsigned int index = gpf_client->nfiles;
		struct stat file;

		files[index] = gpf_settings_open_file(i);
		errors[i] = files[index] < 0 ? files[index] : 0;
		if (errors[i])
			continue;
		has_real_file |= !fstat(files[index], &file) && !is_null(&file);
		gpf_client->files[index].json = settings->files[i].json;
		snprintf(gpf_client->files[index].name, sizeof(gpf_client->files[index].name), "%s",
			 settings->files[i].name);
		gpf_client->nfiles++;
	}
	return 0;
}

int gpf_file_fd(unsigned int index)
{
	return files[index - GPF_STREAMS];
}

struct file_write {
	struct gpf_output *output;
	const char *text;
	size_t length;
};

static int write_file(void *data)
{
	const struct file_write *job = data;

	return gpf_output_put(job->output, gpf_file_fd(job->output->index), job->text, job->length);
}

static int write_stream(struct gpf_output *output, const char *text, size_t length)
{
	size_t taken = gpf_tap_text(text, length);

	return gpf_stream_deliver(output, text + taken, length - taken);
}

static int write_output(struct gpf_output *output, const char *text, size_t length)
{
	struct file_write job = { output, text, length };
	bool is_stream = output->index < GPF_STREAMS;
	uint32_t bit = 1u << output->index;
	int err;

	gpf_release(&blocked, true);
	if (is_stream)
		err = write_stream(output, text, length);
	else if (gpf_has_only_files())
		err = write_file(&job);
	else
		err = gpf_with_descriptors_slowly(write_file, &job);
	gpf_release(&blocked, false);
	if (err)
		gpf_note_error(err);
	gpf_release(&failing, err ? failing | bit : failing & ~bit);
	/* The kernel sent it to this thread, which takes no signal. printf's would have got it. */
	if (is_stream && (err == -EPIPE || err == -EFBIG))
		kill(getpid(), err == -EPIPE ? SIGPIPE : SIGXFSZ);
	return err;
}

static int stream_fd(unsigned int index)
{
	return fileno_unlocked(gpf_stream(index));
}

struct gpf_sink *gpf_outputs_start(struct gpf_sink **file_sinks)
{
	for (unsigned int i = 0; i < GPF_OUTPUTS; i++) {
		gpf_outputs[i].write = write_output;
		gpf_outputs[i].fileno = stream_fd;
	}
	return gpf_local_sinks(file_sinks);
}

bool gpf_output_is_blocked(void)
{
	return gpf_acquire(&blocked);
}

bool gpf_stat_stream(struct stat *stream)
{
	uint32_t flags = gpf_client->flags;
	gpf_keep_errno();

	*stream = (struct stat){ 0 };
	return flags & GPF_LOCAL_STREAMS &&
	       !fstat(stream_fd(flags & GPF_LOCAL_STDOUT ? GPF_STDOUT : GPF_STDERR), stream);
}

void gpf_follow_streams(struct gpf_producer *ring, bool starting)
{
	const struct gpf_settings *settings = gpf_settings();
	uint32_t flags = has_real_file ? GPF_RING_COVERED : 0;
	struct stat stream;

	if (!gpf_has_reader(ring, GPF_READER_LOCAL))
		return;
	if (gpf_stat_stream(&stream) && !is_null(&stream))
		flags |= GPF_RING_COVERED;
	/* Then stdout is the output that the user chose, whatever becomes of its lines. */
	if (!settings->journal_named)
		flags |= GPF_RING_COVERED | GPF_RING_UNNAMED;
	if (stream.st_ino && stream.st_ino == settings->journal_inode &&
	    stream.st_dev == settings->journal_device)
		flags |= GPF_RING_STDOUT_JOURNAL;
	gpf_release(&ring->map->flags, flags);
	if (starting && gpf_acquire(&ring->to_streams)) {
		/* A program that goes on after Ctrl-C wants its new lines. */
		gpf_forget_interrupts();
		gpf_guardian_pass_streams(&stream);
	}
}

int gpf_outputs_error(uint32_t outputs)
{
	return gpf_acquire(&failing) & outputs ? gpf_acquire(&last_error) : 0;
}

void gpf_note_error(int error)
{
	gpf_release(&last_error, error);
	gpf_release(&unreported_error, error);
}

int gpf_take_error(void)
{
	return __atomic_exchange_n(&unreported_error, 0, __ATOMIC_ACQUIRE);
}

void gpf_outputs_forget(void)
{
	has_real_file = blocked = false;
	failing = 0;
	unreported_error = 0;
	memset(gpf_outputs, 0, sizeof(gpf_outputs));
}
