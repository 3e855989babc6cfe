// SPDX-License-Identifier: MIT
#include "base/span.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096u

/* The kernel reads the signal set before it finds the request invalid, so nothing changes. */
static bool is_readable(uintptr_t address)
{
	return address >= SMALLEST_PAGE &&
	       !(syscall(SYS_rt_sigprocmask, -1, address & ~7ul, NULL, 8) && errno == EFAULT);
}

bool gpf_span_has(struct gpf_span span, uint64_t offset, uint64_t size)
{
	size_t limit = span.size == GPF_UNKNOWN_SIZE ? GPF_MAX_IMAGE : span.size;
	uintptr_t start = (uintptr_t)span.data + offset;

	if (offset > limit || size > limit - offset)
		return false;
	for (uintptr_t at = start; span.size == GPF_UNKNOWN_SIZE && at - start < size;
	     at = (at | (SMALLEST_PAGE - 1)) + 1)
		if (!is_readable(at))
			return false;
	return true;
}

bool gpf_span_read(struct gpf_span span, uint64_t offset, void *to, size_t size)
{
	if (!gpf_span_has(span, offset, size))
		return false;
	memcpy(to, span.data + offset, size);
	return true;
}

size_t gpf_span_text_length(struct gpf_span span)
{
	if (span.size != GPF_UNKNOWN_SIZE)
		return strnlen(span.data, span.size);
	for (size_t length = 0; gpf_span_has(span, length, 1);) {
		size_t page = SMALLEST_PAGE - ((uintptr_t)span.data + length) % SMALLEST_PAGE;
		size_t part = strnlen(span.data + length, page);

		length += part;
		if (part < page)
			return length;
	}
	return 0;
}
