/* SPDX-License-Identifier: MIT */
/* The process's filter, in the form that shaders test: see state.h. */
#ifndef GPF_VULKAN_FILTER_H
#define GPF_VULKAN_FILTER_H

#include "core/ring.h"
#include "vulkan/state.h"

/* Brings the terms on coordinates and counts up to date. Returns how many are "!every". */
uint32_t gpf_vk_filter_update(struct gpf_vk_filter *filter);
/* The GPF_VK_GATE_* bit of a site, or 0. */
uint32_t gpf_vk_filter_gate(const struct gpf_site_desc *site);

#endif
