// SPDX-License-Identifier: MIT
/* Turns the calls that read.c finds into call sites: their types, and the entry points that reach them. */
#include <stdlib.h>

#include "base/util.h"
#include "vulkan/spirv/module.h"

/* Each search may cover every function, so this bounds the time. */
#define MAX_ENTRY_POINTS 4096u

/* Values of under 32 bits are widened, as C's are. */
static uint8_t scalar_type(const uint32_t *type)
{
	uint32_t op = type ? gpf_spv_op(type) : SpvOpNop, length = type ? gpf_spv_length(type) : 0;

	if (op == SpvOpTypeBool)
		return GPF_ARG_U32;
	if (op == SpvOpTypeInt && length == 4 && type[2] < 32 && type[3])
		return type[2] <= 8 ? GPF_ARG_WAS_I8 : GPF_ARG_WAS_I16;
	if (op == SpvOpTypeInt && length == 4 && type[2] <= 32)
		return type[3] ? GPF_ARG_I32 : GPF_ARG_U32;
	if (op == SpvOpTypeInt && length == 4 && type[2] == 64)
		return type[3] ? GPF_ARG_I64 : GPF_ARG_U64;
	if (op == SpvOpTypeFloat && length >= 3 && (type[2] <= 32 || type[2] == 64))
		return type[2] == 64 ? GPF_ARG_F64 : GPF_ARG_F32;
	return GPF_ARG_OTHER;
}

static uint8_t arg_type(const struct gpf_spv_module *module, const uint32_t *value)
{
	static const uint8_t widths[] = { [2] = GPF_ARG_V2, [3] = GPF_ARG_V3, [4] = GPF_ARG_V4 };
	const uint32_t *vector = gpf_spv_find_op(module, value[1], SpvOpTypeVector, 4);
	const uint32_t *pointer = gpf_spv_find_op(module, value[1], SpvOpTypePointer, 4);
	uint8_t kind = scalar_type(gpf_spv_find(module, vector ? vector[2] : value[1]));

	if (pointer && pointer[2] == SpvStorageClassPhysicalStorageBuffer)
		return GPF_ARG_PTR;
	if (!vector || kind == GPF_ARG_OTHER)
		return kind;
	return vector[3] >= 2 && vector[3] <= 4 ? kind | widths[vector[3]] : GPF_ARG_OTHER;
}

const char *gpf_spv_read_args(const struct gpf_spv_module *module, struct gpf_spv_call *call)
{
	const uint32_t *inst = module->code + call->at;
	uint32_t pieces = 0;

	for (uint32_t i = GPF_SPV_ARGS; i < gpf_spv_length(inst) && call->nargs < GPF_MAX_ARGS;
	     i++) {
		const uint32_t *value = gpf_spv_find(module, inst[i]);
		uint8_t type;

		if (!value || value == inst)
			return "an argument of a call is not a value of any known type";
		/* A string or a type has its own id first, where a value has its type's. */
		type = value[1] == inst[i] ? GPF_ARG_OTHER : arg_type(module, value);
		pieces += gpf_spv_pieces(type);
		if (pieces > GPF_SPV_MAX_PIECES)
			break;
		call->types[call->nargs++] = type;
	}
	return NULL;
}

static uint32_t stage_of(uint32_t model)
{
	static const uint32_t models[][2] = {
		{ SpvExecutionModelVertex, GPF_STAGE_VERTEX },
		{ SpvExecutionModelTessellationControl, GPF_STAGE_TESS_CONTROL },
		{ SpvExecutionModelTessellationEvaluation, GPF_STAGE_TESS_EVALUATION },
		{ SpvExecutionModelGeometry, GPF_STAGE_GEOMETRY },
		{ SpvExecutionModelFragment, GPF_STAGE_FRAGMENT },
		{ SpvExecutionModelGLCompute, GPF_STAGE_COMPUTE },
		{ SpvExecutionModelTaskNV, GPF_STAGE_TASK },
		{ SpvExecutionModelTaskEXT, GPF_STAGE_TASK },
		{ SpvExecutionModelMeshNV, GPF_STAGE_MESH },
		{ SpvExecutionModelMeshEXT, GPF_STAGE_MESH },
		{ SpvExecutionModelRayGenerationKHR, GPF_STAGE_RAY_GENERATION },
		{ SpvExecutionModelIntersectionKHR, GPF_STAGE_INTERSECTION },
		{ SpvExecutionModelAnyHitKHR, GPF_STAGE_ANY_HIT },
		{ SpvExecutionModelClosestHitKHR, GPF_STAGE_CLOSEST_HIT },
		{ SpvExecutionModelMissKHR, GPF_STAGE_MISS },
		{ SpvExecutionModelCallableKHR, GPF_STAGE_CALLABLE },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(models); i++)
		if (models[i][0] == model)
			return models[i][1];
	return 0;
}

static struct gpf_spv_function *function_of(const struct gpf_spv_module *module, uint32_t id)
{
	if (!gpf_spv_find_op(module, id, SpvOpFunction, 3))
		return NULL;
	return GPF_ITEMS(struct gpf_spv_function, module->functions) + module->ids[id].note;
}

/* Marks every function that @root reaches with @visit. @stack has room for them all. */
static bool search(const struct gpf_spv_module *module, struct gpf_spv_function *root,
		   uint32_t visit, struct gpf_spv_function **stack)
{
	const struct gpf_spv_function *last =
		GPF_ITEMS(struct gpf_spv_function, module->functions) +
		GPF_COUNT(struct gpf_spv_function, module->functions) - 1;
	size_t depth = 0;

	root->visit = visit;
	for (stack[depth++] = root; depth;) {
		const struct gpf_spv_function *function = stack[--depth];
		uint32_t end = function == last ? GPF_COUNT(uint32_t, module->callees) :
						  function[1].first_callee;

		for (uint32_t i = function->first_callee; i < end; i++) {
			struct gpf_spv_function *callee =
				function_of(module, GPF_ITEMS(uint32_t, module->callees)[i]);

			if (!callee)
				return false;
			if (callee->visit != visit)
				stack[depth++] = callee;
			callee->visit = visit;
		}
	}
	return true;
}

/* Keeps the entry point at @at if it prints. Its search is marked with @at too. */
static const char *read_entry(struct gpf_spv_module *module, const struct gpf_spv_target *target,
			      uint32_t at, struct gpf_spv_function **stack)
{
	const struct gpf_spv_function *functions = (const void *)module->functions.data;
	const struct gpf_spv_call *calls = (const void *)module->calls.data;
	uint32_t count = GPF_COUNT(struct gpf_spv_call, module->calls);
	struct gpf_spv_entry entry = { at, stage_of(module->code[at + 1]) };
	struct gpf_spv_function *root = function_of(module, module->code[at + 2]);
	bool *reached;

	if (!root || !root->start || !search(module, root, at, stack))
		return GPF_SPV_MALFORMED;
	if (gpf_text_reserve(&module->reached, count))
		return GPF_SPV_NO_MEMORY;
	reached = GPF_ITEMS(bool, module->reached) + module->reached.length;
	for (uint32_t i = 0; i < count; i++)
		reached[i] = functions[calls[i].function].visit == at;
	if (!memchr(reached, true, count))
		return NULL;
	if (!entry.stage)
		return "it prints from a stage that gpuprintf does not know";
	if (!(target->storing_stages >> entry.stage & 1))
		return "it prints from a stage in which this device cannot store to memory";
	if (root->entry)
		return "two of its entry points are the same function";
	module->reached.length += count;
	if (module->reached.length > GPF_VK_GATES)
		return "it has too many calls";
	root->entry = GPF_COUNT(struct gpf_spv_entry, module->entries) + 1;
	return gpf_text_append(&module->entries, &entry, sizeof(entry)) ? GPF_SPV_NO_MEMORY : NULL;
}

const char *gpf_spv_read_entries(struct gpf_spv_module *module, const struct gpf_spv_target *target)
{
	struct gpf_spv_function **stack =
		calloc(GPF_COUNT(struct gpf_spv_function, module->functions), sizeof(void *));
	const char *why = stack ? NULL : GPF_SPV_NO_MEMORY;
	uint32_t seen = 0;

	for (uint32_t at = module->memory_model; !why && at < module->decorations_end;
	     at += gpf_spv_length(module->code + at))
		if (gpf_spv_op(module->code + at) == SpvOpEntryPoint)
			why = ++seen > MAX_ENTRY_POINTS ? "it has too many entry points" :
							  read_entry(module, target, at, stack);
	free(stack);
	return why;
}

uint32_t gpf_spv_gates(const struct gpf_spv_module *module)
{
	return (uint32_t)module->reached.length;
}

bool gpf_spv_site(const struct gpf_spv_module *module, uint32_t gate, struct gpf_site_desc *site)
{
	uint32_t count = GPF_COUNT(struct gpf_spv_call, module->calls);
	const struct gpf_spv_call *call =
		GPF_ITEMS(struct gpf_spv_call, module->calls) + gate % count;
	const struct gpf_spv_entry *entry =
		GPF_ITEMS(struct gpf_spv_entry, module->entries) + gate / count;
	const uint32_t *inst = module->code + call->at;
	const char *format = (const char *)(gpf_spv_find(module, inst[GPF_SPV_FORMAT]) + 2);

	*site = (struct gpf_site_desc){
		.format = format,
		.format_length = strlen(format),
		.file = call->file,
		.line = call->line,
		.flags = entry->stage << GPF_SITE_STAGE_SHIFT |
			 (call->nargs < gpf_spv_length(inst) - GPF_SPV_ARGS ? GPF_SITE_EXCESS : 0),
		.level = GPF_LEVEL_INFO,
		.nargs = call->nargs,
		.types = call->types,
		.kernel = (const char *)(module->code + entry->at + 3),
	};
	return GPF_ITEMS(bool, module->reached)[gate];
}
