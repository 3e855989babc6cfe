/* SPDX-License-Identifier: MIT */
/*
 * The call sites in a device's ring. Its table only grows, and programs make the same shader many
 * times over, so each site is added once. One thread at a time may call these.
 */
#ifndef GPF_VULKAN_SITES_H
#define GPF_VULKAN_SITES_H

#include "core/ring.h"

struct gpf_vk_site {
	struct gpf_site_desc desc; /* its texts follow */
	uint32_t id; /* GPF_SITE_INLINE if the table had no room for it */
};

/* *@sites starts as NULL. Returns NULL without memory. */
const struct gpf_vk_site *gpf_vk_site(void **sites, struct gpf_producer *ring,
				      const struct gpf_site_desc *desc);
void gpf_vk_sites_free(void *sites);

#endif
