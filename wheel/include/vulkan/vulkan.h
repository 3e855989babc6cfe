/* SPDX-License-Identifier: MIT */
/* Khronos's header of this name adds the window systems, which the layer does not use. */
#include <vulkan/vulkan_core.h>
