/* SPDX-License-Identifier: MIT */
/* What the stub asks of libgpuprintf. Their versions may differ, so this is fixed. */
#ifndef GPF_VULKAN_STUB_STUB_H
#define GPF_VULKAN_STUB_STUB_H

struct VkNegotiateLayerInterface;

/* Fills in @layer, of interface version 2, with the layer of the copy that owns the process. */
void gpf_vulkan_layer(struct VkNegotiateLayerInterface *layer);

#endif
