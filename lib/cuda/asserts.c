// SPDX-License-Identifier: MIT
/*
 * Failed asserts, as the driver reports them on stderr.
 *
 * Nearly all of PyTorch's kernels can assert. Capturing that needs a ring, and a program that
 * only "gpuprintf enable" has brought us into must not pay for one that it never uses. So there
 * the asserts stay native, and the driver's stderr is a stream of ours that passes everything on.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cuda/context.h"
#include "hook/imports.h"

/* More than the driver's own buffer holds by default. */
#define MAX_HEARD (32 << 20)

static FILE *drivers_stderr;
/* Under that stream's lock. */
static struct gpf_text heard;

static ssize_t pass_on(void *cookie, const char *bytes, size_t size)
{
	size_t written = fwrite(bytes, 1, size, stderr);
	gpf_keep_errno();

	(void)cookie;
	/* The driver's own fflush() no longer reaches it. */
	fflush(stderr);
	if (heard.length < MAX_HEARD)
		gpf_text_append(&heard, bytes, size);
	return (ssize_t)written;
}

void gpf_cuda_overhear_asserts(const struct gpf_cuda_driver *cu)
{
	struct gpf_swap swap = { cu->DriverGetVersion, "stderr", (void *)&drivers_stderr, NULL };
	static bool started;

	if (__atomic_exchange_n(&started, true, __ATOMIC_RELAXED))
		return;
	gpf_release(&drivers_stderr,
		    fopencookie(NULL, "w", (cookie_io_functions_t){ .write = pass_on }));
	if (drivers_stderr && !setvbuf(drivers_stderr, NULL, _IONBF, 0))
		gpf_hook_walk(gpf_swap_in_object, &swap);
}

/*
 * @line may be "FILE:LINE: FUNCTION: block: [X,Y,Z], thread: [X,Y,Z] Assertion `TEXT` failed.".
 * Its record has the text of a captured assert: see device/sites.h.
 */
static bool write_assert(struct gpf_producer *ring, char *line, const char *kernel)
{
	struct gpf_record header = { .site = GPF_SITE_INLINE, .time = gpf_now(CLOCK_REALTIME) };
	struct gpf_site_desc site = { .format = "%s%s\n",
				      .format_length = 5,
				      .file = line,
				      .flags = GPF_SITE_ASSERT,
				      .level = GPF_LEVEL_ERROR,
				      .nargs = 2,
				      .types = (const uint8_t[]){ GPF_ARG_STR, GPF_ARG_STR },
				      .kernel = kernel };
	const char *place = strstr(line, "block: [");
	int file_end, function = 0, claim = 0;
	uint32_t x, y, z;

	/* NOLINTBEGIN(cert-err34-c): the driver has printed these numbers from 32 bits */
	if (!place || sscanf(line, "%*[^:]%n:%u: %n", &file_end, &site.line, &function) != 1 ||
	    sscanf(place, "block: [%u,%u,%u], thread: [%u,%u,%u] %n", &header.block[0],
		   &header.block[1], &header.block[2], &x, &y, &z, &claim) != 6 ||
	    !function || !claim || line + function > place)
		return false;
	/* NOLINTEND(cert-err34-c) */
	/* The block's size is not known, so this is the smallest that has the thread. */
	header.dim[0] = (uint16_t)(x + 1);
	header.dim[1] = (uint16_t)(y + 1);
	header.thread = x + (x + 1) * (y + (y + 1) * z);
	line[file_end] = '\0';
	gpf_ring_write(ring, &header, &site,
		       (struct gpf_value[]){ { line + function, (size_t)(place - line - function) },
					     { place + claim, strlen(place + claim) } });
	return true;
}

bool gpf_cuda_write_overheard(struct gpf_producer *ring, const char *kernel)
{
	FILE *stream = gpf_acquire(&drivers_stderr);
	gpf_scoped char *all = NULL;
	bool any = false;

	if (!stream)
		return false;
	flockfile(stream);
	if (!gpf_text_append(&heard, "", 1)) {
		all = heard.data;
		heard = (struct gpf_text){ 0 };
	}
	funlockfile(stream);
	for (char *rest = all, *line; (line = strsep(&rest, "\n"));)
		any |= write_assert(ring, line, kernel);
	return any;
}
