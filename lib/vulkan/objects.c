// SPDX-License-Identifier: MIT
/* Keeps the records of objects.h, and chooses each shader's name from them. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "vulkan/objects.h"
#include "vulkan/shader.h"

/* A shader, for as long as some object has it. */
struct code {
	struct gpf_vk_shader *shader;
	char *name; /* from its module, stage or shader object, which it may outlast */
	LIST_HEAD(, gpf_vk_use) uses;
};

struct gpf_vk_use {
	struct gpf_vk_object *object;
	struct code *code;
	struct gpf_vk_use *next; /* of the object's */
	LIST_ENTRY(gpf_vk_use) link; /* of the code's */
};

static int compare(const void *first, const void *second)
{
	const struct gpf_vk_object *a = first, *b = second;

	return gpf_compare(a->handle, b->handle) ?: gpf_compare(a->type, b->type);
}

static void set_name(char **place, const char *name)
{
	free(*place);
	*place = name && *name ? strdup(name) : NULL;
}

/* Code cannot tell which pipeline runs it, so it takes the name of one only if no other has it. */
static void choose_name(const struct code *code)
{
	const struct gpf_vk_object *pipeline = NULL;
	const struct gpf_vk_use *use;

	if (code->name) {
		gpf_vk_shader_name(code->shader, code->name);
		return;
	}
	LIST_FOREACH(use, &code->uses, link) {
		if (use->object->type != VK_OBJECT_TYPE_PIPELINE || use->object->is_library ||
		    !use->object->handle)
			continue;
		if (pipeline) {
			pipeline = NULL;
			break;
		}
		pipeline = use->object;
	}
	gpf_vk_shader_name(code->shader, pipeline ? pipeline->name : NULL);
}

/* @use is from the object's pool. */
static void add_use(struct gpf_vk_use *use, struct gpf_vk_object *object, struct code *code)
{
	*use = (struct gpf_vk_use){ .object = object, .code = code, .next = object->uses };
	object->uses = use;
	LIST_INSERT_HEAD(&code->uses, use, link);
}

static void free_object(void *record)
{
	struct gpf_vk_object *object = record;

	for (struct gpf_vk_use *use = object->uses; use; use = use->next) {
		struct code *code = use->code;

		LIST_REMOVE(use, link);
		if (!LIST_EMPTY(&code->uses)) {
			choose_name(code);
			continue;
		}
		gpf_vk_shader_free(code->shader);
		free(code->name);
		free(code);
	}
	gpf_vk_pool_free(&object->pool);
	free(object->name);
	free(object);
}

void gpf_vk_objects_init(struct gpf_vk_device *device)
{
	pthread_mutex_init(&device->objects.lock, NULL);
	pthread_mutex_init(&device->builds.lock, NULL);
}

void gpf_vk_objects_free(struct gpf_vk_device *device)
{
	tdestroy(device->objects.tree, free_object);
}

struct gpf_vk_object *gpf_vk_object_new(VkObjectType type)
{
	struct gpf_vk_object *object = calloc(1, sizeof(*object));

	if (object)
		object->type = type;
	return object;
}

bool gpf_vk_object_rewrite(struct gpf_vk_device *device, struct gpf_vk_object *object,
			   struct gpf_vk_pool *pool, const uint32_t **words, size_t *size,
			   const char *name)
{
	struct gpf_vk_use *use = gpf_vk_copy(&object->pool, NULL, sizeof(*use));
	struct code *code = use ? calloc(1, sizeof(*code)) : NULL;
	void *rewritten;

	if (!code)
		return false;
	code->shader = gpf_vk_shader_make(device, words, size);
	if (!code->shader) {
		free(code);
		return true;
	}
	/* No other thread knows of either yet. */
	add_use(use, object, code);
	set_name(&code->name, name);
	rewritten = (void *)*words;
	*words = gpf_vk_copy(pool, rewritten, *size);
	free(rewritten);
	return *words;
}

static bool has_code(const struct gpf_vk_object *object, const struct code *code)
{
	const struct gpf_vk_use *use = object->uses;

	while (use && use->code != code)
		use = use->next;
	return use;
}

bool gpf_vk_object_share(struct gpf_vk_device *device, struct gpf_vk_object *object,
			 const struct gpf_vk_object *other)
{
	for (const struct gpf_vk_use *theirs = other->uses; theirs; theirs = theirs->next) {
		struct gpf_vk_use *use;

		if (has_code(object, theirs->code))
			continue;
		use = gpf_vk_copy(&object->pool, NULL, sizeof(*use));
		if (!use)
			return false;
		pthread_mutex_lock(&device->objects.lock);
		add_use(use, object, theirs->code);
		pthread_mutex_unlock(&device->objects.lock);
	}
	return true;
}

void gpf_vk_object_add(struct gpf_vk_device *device, struct gpf_vk_object *object, uint64_t handle)
{
	if (!object)
		return;
	pthread_mutex_lock(&device->objects.lock);
	object->handle = handle;
	if (handle) {
		struct gpf_vk_object **node = tsearch(object, &device->objects.tree, compare);

		/* One that cannot be kept holds its shaders until the device goes. */
		if (node && *node == object)
			gpf_release(&device->objects.count, device->objects.count + 1);
		for (const struct gpf_vk_use *use = object->uses; use; use = use->next)
			choose_name(use->code);
	} else {
		free_object(object);
	}
	pthread_mutex_unlock(&device->objects.lock);
}

struct gpf_vk_object *gpf_vk_object_find(struct gpf_vk_device *device, VkObjectType type,
					 uint64_t handle)
{
	struct gpf_vk_object key = { .type = type, .handle = handle }, **node, *object;

	if (!gpf_acquire(&device->objects.count))
		return NULL;
	pthread_mutex_lock(&device->objects.lock);
	node = tfind(&key, &device->objects.tree, compare);
	object = node ? *node : NULL;
	pthread_mutex_unlock(&device->objects.lock);
	return object;
}

void gpf_vk_object_remove(struct gpf_vk_device *device, VkObjectType type, uint64_t handle)
{
	struct gpf_vk_object *object = gpf_vk_object_find(device, type, handle);

	if (!object)
		return;
	pthread_mutex_lock(&device->objects.lock);
	tdelete(object, &device->objects.tree, compare);
	gpf_release(&device->objects.count, device->objects.count - 1);
	free_object(object);
	pthread_mutex_unlock(&device->objects.lock);
}

bool gpf_vk_object_is_captured(const struct gpf_vk_object *object)
{
	return object && object->uses;
}

void gpf_vk_object_name(struct gpf_vk_device *device, struct gpf_vk_object *object,
			const char *name)
{
	bool is_pipeline = object->type == VK_OBJECT_TYPE_PIPELINE;

	pthread_mutex_lock(&device->objects.lock);
	if (is_pipeline)
		set_name(&object->name, name);
	for (const struct gpf_vk_use *use = object->uses; use; use = use->next) {
		if (!is_pipeline)
			set_name(&use->code->name, name);
		choose_name(use->code);
	}
	pthread_mutex_unlock(&device->objects.lock);
}
