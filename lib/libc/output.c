// SPDX-License-Identifier: MIT
/* Where a client's text goes: stdout and stderr to a ring, any other stream to its FILE. */
#include <stdio.h>

#include <gpuprintf.h>

#include "base/util.h"
#include "core/judge.h"
#include "libc/rpc.h"

static struct gpf_site_desc site_of(bool to_stderr)
{
	static const uint8_t type = GPF_ARG_STR;

	return (struct gpf_site_desc){ .format = "%s",
				       .format_length = 2,
				       .flags = to_stderr ? GPF_SITE_STDERR : 0,
				       .level = GPF_LEVEL_INFO,
				       .nargs = 1,
				       .types = &type };
}

static bool open_ring(struct gpf_rpc_output *output)
{
	gpf_refuse_recorder("LLVM libc's output", "the host has to answer each call");
	if (!output->tried && (output->ring = gpf_ring_open(&output->info))) {
		for (int i = 0; i < 2; i++) {
			struct gpf_site_desc site = site_of(i);

			output->sites[i] = gpf_ring_add_site(output->ring, &site);
		}
	}
	output->tried = true;
	return output->ring;
}

/* LLVM's libc reports a failed assert by plain writes to stderr, so no filter hides those. */
static bool is_wanted(bool to_stderr, const struct gpf_text *format)
{
	const struct gpf_subject subject = gpf_printf_subject(format);

	return (to_stderr && !format) || gpf_judge_keeps(gpf_judge_now(), &subject, NULL);
}

/* A client does not say which thread it is. Its port and lane are the nearest thing. */
static int forward(struct gpf_rpc_output *output, bool to_stderr, unsigned int port,
		   unsigned int lane, const struct gpf_text *text, const struct gpf_text *format)
{
	struct gpf_record header = { .time = output->time, .block = { port }, .thread = lane };
	struct gpf_site_desc site = site_of(to_stderr);

	if (!open_ring(output))
		return -1;
	if (!is_wanted(to_stderr, format))
		return 0;
	header.site = output->sites[to_stderr];
	return gpf_ring_write_text(output->ring, &header, &site, text->data, text->length);
}

int64_t gpf_rpc_write(struct gpf_rpc_output *output, uint64_t stream, unsigned int port,
		      unsigned int lane, const struct gpf_text *text, const struct gpf_text *format)
{
	FILE *file = (FILE *)(uintptr_t)stream;
	bool failed;

	if (!text->length || stream == GPF_RPC_NOWHERE) {
		failed = false;
	} else if (stream == GPF_RPC_STDOUT || stream == GPF_RPC_STDERR) {
		failed = forward(output, stream == GPF_RPC_STDERR, port, lane, text, format);
	} else if (file == stdout || file == stderr) {
		/* The thread's calls before and after this one may be in the device's own ring. */
		gpuprintf_flush();
		failed = forward(output, file == stderr, port, lane, text, format);
		gpuprintf_flush();
	} else {
		failed = stream == GPF_RPC_STDIN ||
			 fwrite(text->data, 1, text->length, file) != text->length;
	}
	return failed ? -1 : (int64_t)text->length;
}

int gpf_rpc_flush(uint64_t stream)
{
	FILE *file = (FILE *)(uintptr_t)stream;

	if (file && !(stream & GPF_RPC_STANDARD) && file != stdout && file != stderr)
		return fflush(file);
	return gpuprintf_flush() | (file ? 0 : fflush(NULL));
}
