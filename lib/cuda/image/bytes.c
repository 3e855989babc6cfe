// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/util.h"
#include "cuda/image/bytes.h"

#define SMALLEST_PAGE 4096u

/* The kernel reads the signal set before it finds the request invalid, so nothing changes. */
static bool is_readable(uintptr_t address)
{
	return address >= SMALLEST_PAGE &&
	       !(syscall(SYS_rt_sigprocmask, -1, address & ~7ul, NULL, 8) && errno == EFAULT);
}

bool gpf_span_has(struct gpf_span span, uint64_t offset, uint64_t size)
{
	size_t limit = gpf_clamp(span.size, 0, GPF_MAX_IMAGE);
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

bool gpf_bytes_add(struct gpf_bytes *bytes, const void *data, size_t size)
{
	char *grown = size <= GPF_MAX_IMAGE - bytes->size ?
			      realloc(bytes->data, bytes->size + size + 1) :
			      NULL;

	if (!grown)
		return false;
	if (data)
		memcpy(grown + bytes->size, data, size);
	else
		memset(grown + bytes->size, 0, size);
	bytes->data = grown;
	bytes->size += size;
	grown[bytes->size] = '\0';
	return true;
}

bool gpf_bytes_pad(struct gpf_bytes *bytes, size_t align)
{
	return gpf_bytes_add(bytes, NULL, (align - bytes->size % align) % align);
}

void gpf_bytes_free(struct gpf_bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct gpf_bytes){ 0 };
}

struct gpf_bytes gpf_bytes_from_file(int fd)
{
	struct gpf_bytes bytes = { 0 };
	struct stat file;

	if (fd >= 0 && !fstat(fd, &file) && S_ISREG(file.st_mode) &&
	    gpf_bytes_add(&bytes, NULL, (size_t)file.st_size) &&
	    read(fd, bytes.data, bytes.size) != file.st_size)
		gpf_bytes_free(&bytes);
	gpf_close(&fd);
	return bytes;
}
