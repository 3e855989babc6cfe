/* SPDX-License-Identifier: MIT */
/* A structure of some future extension, which request.c chains and quirks.c reads. */
#include <vulkan/vulkan_core.h>

#define FUTURE_TYPE ((VkStructureType)1999999000)

struct future {
	VkStructureType sType;
	const void *pNext;
	char filling[400];
	char text[16];
};
