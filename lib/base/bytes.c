// SPDX-License-Identifier: MIT
/* The buffers and bounded reads of bytes.h, which every reader of an image uses. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "base/bytes.h"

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
