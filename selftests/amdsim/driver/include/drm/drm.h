/* SPDX-License-Identifier: MIT */
/* linux/kfd_ioctl.h includes this name, which Debian 12 has only in libdrm's folder. */
#include <libdrm/drm.h>
