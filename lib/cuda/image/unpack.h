/* SPDX-License-Identifier: MIT */
/* Decompresses the entries of fat binaries. */
#ifndef GPF_CUDA_IMAGE_UNPACK_H
#define GPF_CUDA_IMAGE_UNPACK_H

#include <stddef.h>

/* Both sizes must fit an int. The result is the size unpacked, or more than @room on failure. */
size_t gpf_unpack_lz4(char *to, size_t room, const char *from, size_t size);
size_t gpf_unpack_zstd(char *to, size_t room, const char *from, size_t size);

#endif
