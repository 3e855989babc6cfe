// SPDX-License-Identifier: MIT
/*
 * See shader.h. A shader's code names gates and not sites, so that its name and the filter can
 * change after the driver has compiled it.
 */
#include "vulkan/shader.h"

#include <stdlib.h>

#include "vulkan/filter.h"
#include "vulkan/sites.h"

struct gate {
	const struct gpf_vk_site *unnamed, *site; /* NULL if it is never used */
};

struct gpf_vk_shader {
	TAILQ_ENTRY(gpf_vk_shader) link;
	struct gpf_vk_device *device;
	uint32_t first, count; /* of its gates */
	uint32_t skips; /* as in gpf_spv_target */
	bool carries_sites; /* in its records, since the table has no room for some */
	struct gate gates[];
};

struct gpf_vk_shaders {
	struct gpf_vk_state *state;
	TAILQ_HEAD(, gpf_vk_shader) list; /* in the order of their gates */
	void *sites;
	uint32_t skips; /* the filter's "!every" terms */
};

/* It is never held across a call to the driver. */
GPF_DEFINE_LOCK(lock)

static void write_gates(const struct gpf_vk_shader *shader)
{
	uint32_t *gates = shader->device->shaders->state->gates + shader->first;

	for (uint32_t i = 0; i < shader->count; i++) {
		const struct gpf_vk_site *site = shader->gates[i].site;
		uint32_t verdict;

		if (!site)
			continue;
		verdict = gpf_vk_filter_gate(&site->desc);
		/* Only a site in the table has a counter. */
		gpf_release(&gates[i], site->id == GPF_SITE_INLINE ? verdict & GPF_VK_GATE_MUTED :
								     site->id | verdict);
	}
}

static struct gpf_vk_shaders *shaders_of(struct gpf_vk_device *device, struct gpf_vk_state *state)
{
	if (!device->shaders && (device->shaders = calloc(1, sizeof(*device->shaders)))) {
		device->shaders->state = state;
		TAILQ_INIT(&device->shaders->list);
		device->shaders->skips = gpf_vk_filter_update(&state->filter);
	}
	return device->shaders;
}

static bool add_sites(struct gpf_vk_shader *shader, const struct gpf_spv_module *module)
{
	struct gpf_vk_device *device = shader->device;

	for (uint32_t i = 0; i < shader->count; i++) {
		struct gate *gate = &shader->gates[i];
		struct gpf_site_desc desc;

		if (!gpf_spv_site(module, i, &desc))
			continue;
		gate->unnamed = gpf_vk_site(&device->shaders->sites, device->base.ring, &desc);
		gate->site = gate->unnamed;
		if (!gate->site)
			return false;
		shader->carries_sites |= gate->site->id == GPF_SITE_INLINE;
	}
	return true;
}

/* Gives it the lowest gates that are free, so that runs agree and drivers' caches can serve them. */
static bool place(struct gpf_vk_shader *shader)
{
	struct gpf_vk_shaders *shaders = shader->device->shaders;
	struct gpf_vk_shader *next;

	TAILQ_FOREACH(next, &shaders->list, link) {
		if (shader->first + shader->count <= next->first) {
			TAILQ_INSERT_BEFORE(next, shader, link);
			return true;
		}
		shader->first = next->first + next->count;
	}
	if (shader->first + shader->count > GPF_VK_GATES)
		return false;
	TAILQ_INSERT_TAIL(&shaders->list, shader, link);
	return true;
}

static struct gpf_vk_shader *add_shader(struct gpf_vk_device *device, struct gpf_vk_state *state,
					const struct gpf_spv_module *module)
{
	uint32_t count = gpf_spv_gates(module);
	struct gpf_vk_shader *shader = calloc(1, sizeof(*shader) + count * sizeof(struct gate));
	bool added = false;

	gpf_lock_checked(&lock);
	if (shader && shaders_of(device, state)) {
		*shader = (struct gpf_vk_shader){ .device = device, .count = count };
		/* Each test adds code to every call, so there are no more than are likely to be wanted. */
		shader->skips = device->shaders->skips ?: 1;
		added = add_sites(shader, module) && place(shader);
	}
	if (added)
		write_gates(shader);
	pthread_mutex_unlock(&lock);
	if (added)
		return shader;
	gpf_vk_not_captured("the shaders of %s that exist at once may have at most %u calls in all",
			    device->properties.deviceName, GPF_VK_GATES);
	free(shader);
	return NULL;
}

static struct gpf_spv_module *read_code(const struct gpf_vk_device *device, const uint32_t *code,
					size_t size)
{
	struct gpf_spv_module *module;
	static const char *told;
	const char *why;

	if (device->lacks) {
		gpf_vk_not_captured("%s lacks %s", device->properties.deviceName, device->lacks);
		return NULL;
	}
	module = gpf_spv_read(code, size, &device->target, &why);
	if (why && __atomic_exchange_n(&told, why, __ATOMIC_RELAXED) != why)
		gpf_warn("a Vulkan shader's printf is not captured: %s", why);
	return module;
}

static uint32_t *rewrite(const struct gpf_vk_shader *shader, const struct gpf_spv_module *module,
			 size_t *size)
{
	struct gpf_spv_target target = shader->device->target;

	target.skips = shader->skips;
	target.pack_site = shader->carries_sites ? gpf_pack_site : NULL;
	return gpf_spv_rewrite(module, &target, shader->first, size);
}

struct gpf_vk_shader *gpf_vk_shader_make(struct gpf_vk_device *device, const uint32_t **code,
					 size_t *size)
{
	struct gpf_spv_module *module =
		gpf_spv_may_print(*code, *size) ? read_code(device, *code, *size) : NULL;
	struct gpf_vk_state *state = module ? gpf_vk_open_ring(device) : NULL;
	struct gpf_vk_shader *shader = state ? add_shader(device, state, module) : NULL;
	uint32_t *rewritten = shader ? rewrite(shader, module, size) : NULL;

	gpf_spv_free(module);
	if (rewritten) {
		*code = rewritten;
		return shader;
	}
	if (shader) {
		gpf_vk_not_captured("a shader is too large to rewrite");
		gpf_vk_shader_free(shader);
	}
	return NULL;
}

void gpf_vk_shader_free(struct gpf_vk_shader *shader)
{
	gpf_lock_checked(&lock);
	TAILQ_REMOVE(&shader->device->shaders->list, shader, link);
	pthread_mutex_unlock(&lock);
	free(shader);
}

void gpf_vk_shader_name(struct gpf_vk_shader *shader, const char *name)
{
	struct gpf_vk_device *device = shader->device;

	gpf_lock_checked(&lock);
	for (struct gate *gate = shader->gates; gate < shader->gates + shader->count; gate++) {
		const struct gpf_vk_site *named;
		struct gpf_site_desc desc;

		gate->site = gate->unnamed;
		if (!gate->unnamed || !name || shader->carries_sites || !device->base.ring)
			continue;
		desc = gate->unnamed->desc;
		desc.kernel = name;
		named = gpf_vk_site(&device->shaders->sites, device->base.ring, &desc);
		if (named && named->id != GPF_SITE_INLINE)
			gate->site = named;
	}
	write_gates(shader);
	pthread_mutex_unlock(&lock);
}

void gpf_vk_shaders_filter(struct gpf_vk_device *device, const struct gpf_writer *from)
{
	const struct gpf_vk_shader *shader;

	(void)from;
	gpf_lock_checked(&lock);
	if (device->shaders) {
		device->shaders->skips = gpf_vk_filter_update(&device->shaders->state->filter);
		TAILQ_FOREACH(shader, &device->shaders->list, link) {
			write_gates(shader);
			if (shader->skips < device->shaders->skips)
				gpf_warn_once(
					"a Vulkan shader that has already been made obeys only "
					"the first %u of the filter's !every terms",
					shader->skips);
		}
	}
	pthread_mutex_unlock(&lock);
}

void gpf_vk_shaders_free(struct gpf_vk_device *device)
{
	struct gpf_vk_shaders *shaders = device->shaders;

	if (!shaders)
		return;
	for (struct gpf_vk_shader *shader = TAILQ_FIRST(&shaders->list), *next; shader;
	     shader = next) {
		next = TAILQ_NEXT(shader, link);
		free(shader);
	}
	gpf_vk_sites_free(shaders->sites);
	free(shaders);
	device->shaders = NULL;
}
