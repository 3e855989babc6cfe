/* SPDX-License-Identifier: MIT */
/* What vulkan_core.h needs first. On Linux, Vulkan's functions are called as any others are. */
#ifndef GPF_WHEEL_VK_PLATFORM_H
#define GPF_WHEEL_VK_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

#define VKAPI_ATTR
#define VKAPI_CALL
#define VKAPI_PTR

#endif
