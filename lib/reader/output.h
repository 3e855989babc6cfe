/* SPDX-License-Identifier: MIT */
/*
 * A program's local outputs: its stdout, its stderr and the files in GPUPRINTF_OUTPUT. The program's
 * reader thread (core/local.c) writes them while it lives, and the guardian after its death.
 */
#ifndef GPF_READER_OUTPUT_H
#define GPF_READER_OUTPUT_H

#include <sys/syscall.h>
#include <sys/types.h>

#include "base/text.h"
#include "base/util.h"
#include "reader/sink.h"

#define GPF_MAX_FILES 8

/* Indices of gpf_outputs[]. The files follow the streams. */
#define GPF_STDOUT 0u
#define GPF_STDERR 1u
#define GPF_STREAMS 2u
#define GPF_OUTPUTS (GPF_STREAMS + GPF_MAX_FILES)

/* gpf_client.flags */
#define GPF_LOCAL_STDOUT (1u << GPF_STDOUT)
#define GPF_LOCAL_STDERR (1u << GPF_STDERR)
#define GPF_LOCAL_STREAMS (GPF_LOCAL_STDOUT | GPF_LOCAL_STDERR)
#define GPF_LOCAL_LINES (1u << 2)
#define GPF_LOCAL_PREFIX (1u << 3)
#define GPF_LOCAL_RECORDER (1u << 4) /* GPUPRINTF_FULL=overwrite */

/* The offsets in a file that a write is to fill. */
struct gpf_extent {
	uint64_t start, end;
};

/* How much of a batch's text an output has, so that the guardian need not repeat it. */
struct gpf_progress {
	uint64_t ring; /* gpf_stream.owner */
	uint64_t batch; /* gpf_stream.batch */
	uint64_t written; /* bytes for which write() has returned */
	uint64_t attempted; /* those, and the bytes of a write to a file that has yet to return */
	uint64_t origin; /* where in that file the batch's first byte would be */
	struct gpf_extent write; /* that is under way, in a batch or not; or its end is 0 */
};

/* The program being served. It shares this with its guardian. */
struct gpf_client {
	pid_t pid;
	char command[64];
	char host[65];
	uint32_t flags;
	unsigned int nfiles;
	struct {
		bool json;
		char name[255];
	} files[GPF_MAX_FILES];

	bool ending; /* it is in exit(), or dead */
	uint32_t interrupts; /* presses of Ctrl-C during the present backlog */
	uint32_t since_interrupt; /* bytes written to a terminal since they took effect */
	struct gpf_progress progress[GPF_OUTPUTS];
};

struct gpf_output {
	/* Gets at the descriptor, calls gpf_output_put() with it, and returns what that does. */
	int (*write)(struct gpf_output *output, const char *text, size_t length);
	/* For a stream: its descriptor, or -1. */
	int (*fileno)(unsigned int index);

	struct gpf_text queue;
	struct gpf_page scratch; /* for its sink */
	uint64_t ring, batch; /* that the queued text is from */
	struct gpf_progress resume; /* in the guardian: what the program has written already */
	struct gpf_extent cut; /* in the guardian: the write that the program died in */
	uint64_t resumed; /* bytes that have been checked against that */
	unsigned int index; /* in gpf_outputs[] */
	int unreported; /* its first error, until gpf_outputs_report() */
	bool failed; /* it has lost text */
	bool mid_line;
	bool torn; /* a write failed in mid-line */
};

extern struct gpf_client *gpf_client;
extern struct gpf_output gpf_outputs[GPF_OUTPUTS];

static inline void gpf_forget_interrupts(void)
{
	if (!gpf_acquire(&gpf_client->interrupts))
		return;
	gpf_release(&gpf_client->interrupts, 0);
	gpf_release(&gpf_client->since_interrupt, 0);
}

/* output.c */
/* Queues @text. It is written by gpf_output_flush() at the latest, and never in mid-line before. */
void gpf_output_add(struct gpf_output *output, const struct gpf_stream *stream, const char *text,
		    size_t length);
void gpf_output_flush(struct gpf_output *output);
/* Takes the result of a write, 0 or a negative errno. */
void gpf_output_note(struct gpf_output *output, int error);
/* Tells stderr of each output's first failure. It is apart, as the reader may not have stderr. */
void gpf_outputs_report(void);
/* Writes to @fd, which other processes may be writing to as well. Returns 0 or a negative errno. */
int gpf_output_put(struct gpf_output *output, int fd, const char *text, size_t length);
/* After a write that has failed with errno: waits if that may help, and returns whether it may. */
bool gpf_may_write_again(int fd, bool interruptible);
/* How much of @text to write at once, so as to stay within @limit and end with a line. */
size_t gpf_whole_lines(const char *text, size_t length, size_t limit);

/* Not write(), which may cancel a host thread while it holds stdio's lock. */
static inline ssize_t gpf_write(int fd, const char *text, size_t length)
{
#ifdef __x86_64__
	/* The return from a function of libc's would be mispredicted, which is a tenth of a call. */
	ssize_t result = SYS_write;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(fd), "S"(text), "d"(length)
			 : "rcx", "r11", "memory");
	if (result < 0)
		errno = (int)-result;
	return result;
#else
	return syscall(SYS_write, fd, text, length);
#endif
}

/*
 * Writes all of @text, waiting if need be. Returns how much it wrote; errno says why no more.
 * If @interruptible, a signal's handler ends the wait unless it has SA_RESTART, as with printf.
 */
static inline size_t gpf_write_all(int fd, const char *text, size_t length, bool interruptible)
{
	size_t done = 0;

	while (done < length) {
		ssize_t written = gpf_write(fd, text + done, length - done);

		if (written > 0)
			done += (size_t)written;
		else if (!written)
			errno = ENOSPC;
		if (written <= 0 && !gpf_may_write_again(fd, interruptible))
			break;
	}
	return done;
}

/* A sink that writes to one of gpf_outputs[]. */
struct gpf_local_sink {
	struct gpf_sink sink;
	struct gpf_output *outputs[2]; /* for most calls, and for those meant for stderr */
};

/* text.c */
/* Makes gpf_client's sinks. Returns their list, which ends with *@files: those of the files. */
struct gpf_sink *gpf_local_sinks(struct gpf_sink **files);

/* prefix.c: "[12:00:01.000123 rank 3 gpu 0 block 7,0,0 thread 31,0,0] " */
gpf_render_fn gpf_render_prefixed;
/* Appends @text to @out, with a prefix before each line that it begins. Returns 0 or -ENOMEM. */
int gpf_add_prefixes(struct gpf_text *out, const struct gpf_ring_info *info,
		     const struct gpf_origin *origin, bool in_line, const char *text,
		     size_t length);

/* json.c */
gpf_render_fn gpf_render_json;
int gpf_render_json_loss(struct gpf_page *page, const struct gpf_stream *stream,
			 const struct gpf_loss *loss);

#endif
