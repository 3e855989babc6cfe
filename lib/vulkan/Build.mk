# SPDX-License-Identifier: MIT
# The Vulkan layer. It links with no Vulkan library: the loader hands it the functions.

SPIRV_OBJS := $(call objects,lib/vulkan/spirv/*.c)
LIB_OBJS += $(call objects,lib/vulkan/*.c) $(SPIRV_OBJS)
