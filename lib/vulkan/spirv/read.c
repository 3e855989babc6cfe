// SPDX-License-Identifier: MIT
/*
 * Walks a module once, checks its structure, and notes its types, functions and calls. It needs no
 * table of opcodes, so it takes instructions that are newer than the headers it was built with.
 */
#include <stdlib.h>

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spirv/unified1/NonSemanticDebugPrintf.h>

#include "vulkan/spirv/module.h"

#define PRINTF_SET "NonSemantic.DebugPrintf"
#define DEBUG_INFO_SET "NonSemantic.Shader.DebugInfo."
#define HINT_SET "NonSemantic."
/* Older headers lack these. */
#define OP_MEMBER_DECORATE_ID 5127u
#define OP_UNTYPED_VARIABLE 4418u

struct walk {
	struct gpf_spv_module *module;
	struct gpf_spv_function *function; /* the one that is open, or NULL */
	const char *file;
	uint32_t line;
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* Does the instruction at @at end within the module? */
static bool is_whole(const uint32_t *code, size_t length, size_t at)
{
	return gpf_spv_length(code + at) && gpf_spv_length(code + at) <= length - at;
}

bool gpf_spv_may_print(const uint32_t *code, size_t size)
{
	size_t length = size / 4;

	if (!code || length < GPF_SPV_HEADER_WORDS || *code != SpvMagicNumber)
		return false;
	for (size_t at = GPF_SPV_HEADER_WORDS; at < length && is_whole(code, length, at);
	     at += gpf_spv_length(code + at)) {
		uint32_t op = gpf_spv_op(code + at);

		if (op == SpvOpMemoryModel)
			break;
		if (op == SpvOpExtInstImport &&
		    !strcmp(gpf_spv_string(code + at, 2) ?: "", PRINTF_SET))
			return true;
	}
	return false;
}

/* Does it belong ahead of the types? */
static bool is_preamble(uint32_t op)
{
	switch (op) {
	case SpvOpCapability:
	case SpvOpExtension:
	case SpvOpExtInstImport:
	case SpvOpMemoryModel:
	case SpvOpSamplerImageAddressingModeNV:
	case SpvOpEntryPoint:
	case SpvOpExecutionMode:
	case SpvOpExecutionModeId:
	case SpvOpString:
	case SpvOpSource:
	case SpvOpSourceContinued:
	case SpvOpSourceExtension:
	case SpvOpName:
	case SpvOpMemberName:
	case SpvOpModuleProcessed:
	case SpvOpDecorate:
	case SpvOpDecorateId:
	case SpvOpDecorateString:
	case SpvOpMemberDecorate:
	case SpvOpMemberDecorateString:
	case OP_MEMBER_DECORATE_ID:
	case SpvOpDecorationGroup:
	case SpvOpGroupDecorate:
	case SpvOpGroupMemberDecorate:
		return true;
	default:
		return false;
	}
}

static bool is_type(const uint32_t *inst)
{
	return inst && gpf_spv_op(inst) >= SpvOpTypeVoid && gpf_spv_op(inst) <= SpvOpTypeFunction;
}

/* Notes that word @i of the instruction at @at is a new id. */
static const char *define(struct gpf_spv_module *module, uint32_t at, uint32_t i)
{
	const uint32_t *inst = module->code + at;

	if (i >= gpf_spv_length(inst) || !inst[i] || inst[i] >= module->bound ||
	    module->ids[inst[i]].at)
		return GPF_SPV_MALFORMED;
	module->ids[inst[i]].at = at;
	return NULL;
}

static const char *append(struct gpf_text *array, const void *item, size_t size)
{
	return gpf_text_append(array, item, size) ? GPF_SPV_NO_MEMORY : NULL;
}

static const char *read_import(struct gpf_spv_module *module, uint32_t at)
{
	const uint32_t *inst = module->code + at;
	const char *name = gpf_spv_string(inst, 2);
	enum gpf_spv_set set = GPF_SPV_OTHER_SET;

	if (!name || define(module, at, 1))
		return GPF_SPV_MALFORMED;
	if (!strcmp(name, PRINTF_SET))
		set = GPF_SPV_PRINTF_SET;
	else
		module->has_other_hints |= starts_with(name, HINT_SET);
	module->ids[inst[1]].note =
		starts_with(name, DEBUG_INFO_SET) ? GPF_SPV_DEBUG_INFO_SET : set;
	return NULL;
}

static const char *read_preamble(struct gpf_spv_module *module, uint32_t at)
{
	const uint32_t *inst = module->code + at;
	uint32_t length = gpf_spv_length(inst);

	module->decorations_end = at + length;
	switch (gpf_spv_op(inst)) {
	case SpvOpCapability:
		if (at != module->capabilities_end)
			return GPF_SPV_MALFORMED;
		module->capabilities_end += length;
		return NULL;
	case SpvOpExtension:
		return gpf_spv_string(inst, 1) ? NULL : GPF_SPV_MALFORMED;
	case SpvOpExtInstImport:
		return read_import(module, at);
	case SpvOpMemoryModel:
		if (length != 3 || module->memory_model)
			return GPF_SPV_MALFORMED;
		module->memory_model = at;
		return inst[1] == SpvAddressingModelLogical ||
				       inst[1] == SpvAddressingModelPhysicalStorageBuffer64 ?
			       NULL :
			       "its addressing model is not one of Vulkan's";
	case SpvOpEntryPoint:
		return gpf_spv_string(inst, 3) ? NULL : GPF_SPV_MALFORMED;
	case SpvOpString:
		return gpf_spv_string(inst, 2) ? define(module, at, 1) : GPF_SPV_MALFORMED;
	case SpvOpDecorate:
		if (length < 3 || inst[1] >= module->bound || module->ids[inst[1]].at)
			return GPF_SPV_MALFORMED;
		if (length == 4 && inst[2] == SpvDecorationBuiltIn)
			module->ids[inst[1]].note = inst[3] + 1;
		return NULL;
	case SpvOpMemberDecorate:
		if (length == 5 && inst[3] == SpvDecorationBuiltIn)
			return append(&module->members, &at, sizeof(at));
		return NULL;
	default:
		return NULL;
	}
}

static const char *text_of(const struct gpf_spv_module *module, uint32_t id)
{
	const uint32_t *inst = gpf_spv_find_op(module, id, SpvOpString, 3);

	return inst ? (const char *)(inst + 2) : NULL;
}

/* Debug information that makes no sense only costs the call its file and line. */
static void read_debug_info(struct walk *walk, const uint32_t *inst)
{
	const struct gpf_spv_module *module = walk->module;
	const uint32_t *source, *line;

	if (inst[4] == NonSemanticShaderDebugInfo100DebugNoLine)
		walk->file = NULL;
	if (inst[4] != NonSemanticShaderDebugInfo100DebugLine || gpf_spv_length(inst) < 7)
		return;
	source = gpf_spv_find_op(module, inst[5], SpvOpExtInst, 6);
	line = gpf_spv_find_op(module, inst[6], SpvOpConstant, 4);
	walk->file = source && line ? text_of(module, source[5]) : NULL;
	walk->line = line ? line[3] : 0;
}

static const char *read_extended(struct walk *walk, uint32_t at)
{
	struct gpf_spv_module *module = walk->module;
	const uint32_t *inst = module->code + at;
	struct gpf_spv_call call = { .at = at };

	if (gpf_spv_length(inst) < 5)
		return GPF_SPV_MALFORMED;
	if (gpf_spv_set_of(module, inst[3]) == GPF_SPV_DEBUG_INFO_SET)
		read_debug_info(walk, inst);
	if (gpf_spv_set_of(module, inst[3]) != GPF_SPV_PRINTF_SET)
		return NULL;
	if (!walk->function || !walk->function->start || gpf_spv_length(inst) < GPF_SPV_ARGS ||
	    inst[4] != NonSemanticDebugPrintfDebugPrintf ||
	    !gpf_spv_find_op(module, inst[1], SpvOpTypeVoid, 2) ||
	    !text_of(module, inst[GPF_SPV_FORMAT]))
		return GPF_SPV_MALFORMED;
	call.function = GPF_COUNT(struct gpf_spv_function, module->functions) - 1;
	/* A shader that was compiled from memory may have lines, and a file with no name. */
	call.file = walk->file && *walk->file ? walk->file : NULL;
	call.line = walk->file ? walk->line : 0;
	return gpf_spv_read_args(module, &call) ?: append(&module->calls, &call, sizeof(call));
}

static const char *open_function(struct walk *walk, uint32_t at)
{
	struct gpf_spv_module *module = walk->module;
	uint32_t index = GPF_COUNT(struct gpf_spv_function, module->functions);
	struct gpf_spv_function function = { .first_callee = GPF_COUNT(uint32_t, module->callees) };

	if (walk->function || define(module, at, 2))
		return GPF_SPV_MALFORMED;
	if (append(&module->functions, &function, sizeof(function)))
		return GPF_SPV_NO_MEMORY;
	module->ids[module->code[at + 2]].note = index;
	module->globals_end = module->globals_end ?: at;
	walk->function = GPF_ITEMS(struct gpf_spv_function, module->functions) + index;
	return NULL;
}

static const char *read_instruction(struct walk *walk, uint32_t at)
{
	struct gpf_spv_module *module = walk->module;
	struct gpf_spv_function *function = walk->function;
	const uint32_t *inst = module->code + at;
	uint32_t op = gpf_spv_op(inst), length = gpf_spv_length(inst);

	if (is_preamble(op))
		return at == module->decorations_end ? read_preamble(module, at) :
						       GPF_SPV_MALFORMED;
	if (is_type(inst))
		return module->globals_end ? GPF_SPV_MALFORMED : define(module, at, 1);
	if (op == SpvOpFunction)
		return open_function(walk, at);
	/* Only an instruction that makes a value has a type as its first operand. */
	if (length >= 3 && op != SpvOpTypeForwardPointer &&
	    is_type(gpf_spv_find(module, inst[1])) && define(module, at, 2))
		return GPF_SPV_MALFORMED;
	switch (op) {
	case SpvOpLine:
		walk->file = length == 4 ? text_of(module, inst[1]) : NULL;
		walk->line = walk->file ? inst[2] : 0;
		return NULL;
	case SpvOpNoLine:
		walk->file = NULL;
		return NULL;
	case SpvOpExtInst:
		return read_extended(walk, at);
	case SpvOpLabel:
		if (!function)
			return GPF_SPV_MALFORMED;
		/* A line lasts until the end of its block. */
		if (function->start)
			walk->file = NULL;
		else
			function->start = at + length;
		return NULL;
	case SpvOpVariable:
	case OP_UNTYPED_VARIABLE:
		if (function && function->start)
			function->start = at + length;
		return NULL;
	case SpvOpFunctionCall:
		if (!function || length < 4)
			return GPF_SPV_MALFORMED;
		return append(&module->callees, &inst[3], sizeof(*inst));
	case SpvOpFunctionEnd:
		walk->function = NULL;
		walk->file = NULL;
		return function ? NULL : GPF_SPV_MALFORMED;
	default:
		return NULL;
	}
}

static const char *read_module(struct gpf_spv_module *module, const uint32_t *code, size_t size)
{
	struct walk walk = { module, NULL, NULL, 0 };
	const char *why = NULL;

	if (size % 4 || size / 4 < GPF_SPV_HEADER_WORDS || size > UINT32_MAX ||
	    code[3] > GPF_SPV_MAX_BOUND || (code[1] & ~0xff00u) != GPF_SPV_VERSION(0))
		return GPF_SPV_MALFORMED;
	module->code = code;
	module->length = (uint32_t)(size / 4);
	module->bound = code[3];
	module->capabilities_end = module->decorations_end = GPF_SPV_HEADER_WORDS;
	module->ids = calloc(module->bound + 1, sizeof(*module->ids));
	if (!module->ids)
		return GPF_SPV_NO_MEMORY;
	for (uint32_t at = GPF_SPV_HEADER_WORDS; !why && at < module->length;
	     at += gpf_spv_length(code + at))
		why = is_whole(code, module->length, at) ? read_instruction(&walk, at) :
							   GPF_SPV_MALFORMED;
	return why ?: walk.function || !module->memory_model ? GPF_SPV_MALFORMED : NULL;
}

struct gpf_spv_module *gpf_spv_read(const uint32_t *code, size_t size,
				    const struct gpf_spv_target *target, const char **why)
{
	struct gpf_spv_module *module = calloc(1, sizeof(*module));

	*why = module ? read_module(module, code, size) : GPF_SPV_NO_MEMORY;
	if (!*why && module->calls.length)
		*why = gpf_spv_read_entries(module, target);
	if (!*why && module->entries.length)
		return module;
	gpf_spv_free(module);
	return NULL;
}

void gpf_spv_free(struct gpf_spv_module *module)
{
	if (!module)
		return;
	free(module->ids);
	free(module->calls.data);
	free(module->functions.data);
	free(module->entries.data);
	free(module->callees.data);
	free(module->members.data);
	free(module->reached.data);
	free(module);
}
