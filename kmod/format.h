/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef GPF_FORMAT_H
#define GPF_FORMAT_H

#include <linux/kernel.h>

__printf(3, 0) size_t gpf_format(char *buffer, size_t size, const char *format, va_list *args);

#endif
