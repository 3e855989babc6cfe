// SPDX-License-Identifier: MIT
/* Puts the new module together: the old one's instructions, with what writer.h adds between them. */
#include <search.h>
#include <stdlib.h>

#include "base/util.h"
#include "vulkan/spirv/writer.h"

#define HINTS_EXTENSION "SPV_KHR_non_semantic_info"

struct rewrite {
	struct gpf_spv_job job;
	const struct gpf_spv_module *module;
	uint32_t version;
	struct gpf_spv_prologue *prologues; /* for each entry */
	spv_id *writers; /* for each call */
	struct gpf_text code, out; /* the module's functions, and the whole */
};

static void make_privates(struct gpf_spv_job *job)
{
	struct spv_builder *b = &job->b;

	for (uint32_t i = 0; i < GPF_SPV_PRIVATES; i++)
		job->privates[i] = spv_global(b, SpvStorageClassPrivate,
					      i == GPF_SPV_SILENT ? b->boolean :
					      i >= GPF_SPV_PLACE  ? b->u64 :
								    b->u32);
}

static void make_prologues(struct rewrite *rewrite)
{
	const struct gpf_spv_module *module = rewrite->module;
	const struct gpf_spv_entry *entries = (const void *)module->entries.data;
	struct gpf_spv_job *job = &rewrite->job;

	job->has_subgroups = job->has_calls = true;
	for (uint32_t i = 0; i < GPF_COUNT(struct gpf_spv_entry, module->entries); i++) {
		job->has_subgroups &= job->target->subgroup_stages >> entries[i].stage & 1;
		job->has_calls &= job->target->calling_stages >> entries[i].stage & 1;
		rewrite->prologues[i] = gpf_spv_prologue(
			job, &entries[i],
			job->first_gate + i * GPF_COUNT(struct gpf_spv_call, module->calls));
	}
}

static int compare_cells(const void *left, const void *right)
{
	const struct gpf_spv_call *a = left, *b = right;
	int order = gpf_compare(a->nargs, b->nargs);

	for (uint32_t i = 0; !order && i < a->nargs; i++)
		order = gpf_compare(GPF_CELL_SIZE(a->types[i]), GPF_CELL_SIZE(b->types[i]));
	return order;
}

static void keep(void *call)
{
	(void)call;
}

/* Calls share a writer if their cells have the same sizes, unless it holds a call's site. */
static void make_writers(struct rewrite *rewrite)
{
	const struct gpf_spv_call *calls = (const void *)rewrite->module->calls.data;
	uint32_t count = GPF_COUNT(struct gpf_spv_call, rewrite->module->calls);
	void *seen = NULL;

	for (uint32_t i = 0; i < count && !rewrite->job.b.failed; i++) {
		const struct gpf_spv_call **first = tsearch(&calls[i], &seen, compare_cells);

		rewrite->writers[i] =
			first && *first != &calls[i] && !rewrite->job.target->pack_site ?
				rewrite->writers[*first - calls] :
				gpf_spv_writer(&rewrite->job, &calls[i]);
	}
	tdestroy(seen, keep);
}

/* The call keeps its id, which a name or a decoration may refer to. */
static void replace_call(struct rewrite *rewrite, const struct gpf_spv_call *call, uint32_t number)
{
	const uint32_t *inst = rewrite->module->code + call->at;
	struct spv_builder *b = &rewrite->job.b;
	uint32_t words[3 + GPF_SPV_MAX_PARAMS] = { b->none, inst[2], rewrite->writers[number] };
	spv_id *privates = words + 3, offset = spv_rare_constant(b, b->u32, number);
	size_t count = 3 + GPF_SPV_PRIVATES;

	for (uint32_t i = 0; i < GPF_SPV_PRIVATES; i++)
		privates[i] = spv_get(b, rewrite->job.privates[i]);
	privates[GPF_SPV_GATES] = spv_op(b, SpvOpIAdd, privates[GPF_SPV_GATES], offset);
	for (uint32_t i = 0; i < call->nargs; i++) {
		gpf_spv_split(b, call->types[i], inst[GPF_SPV_ARGS + i], words + count);
		count += gpf_spv_pieces(call->types[i]);
	}
	spv_emit(b, b->out, SpvOpFunctionCall, words, count);
}

static void copy_functions(struct rewrite *rewrite)
{
	const struct gpf_spv_module *module = rewrite->module;
	const struct gpf_spv_function *functions = (const void *)module->functions.data;
	const struct gpf_spv_call *calls = (const void *)module->calls.data;
	const struct gpf_spv_function *function = functions;
	struct spv_builder *b = &rewrite->job.b;
	uint32_t call = 0;

	b->out = &rewrite->code;
	for (uint32_t at = module->globals_end; at < module->length;
	     at += gpf_spv_length(module->code + at)) {
		const uint32_t *inst = module->code + at;
		uint32_t op = gpf_spv_op(inst);

		if (op == SpvOpFunction)
			function = &functions[module->ids[inst[2]].note];
		if (function->entry && at == function->start)
			spv_call(b, rewrite->prologues[function->entry - 1].function);
		/* It becomes a helper invocation. Some drivers make a killed one into that too. */
		if (op == SpvOpDemoteToHelperInvocationEXT || op == SpvOpKill)
			spv_set(b, rewrite->job.privates[GPF_SPV_SILENT],
				spv_constant(b, b->boolean, true));
		if (call < GPF_COUNT(struct gpf_spv_call, module->calls) && at == calls[call].at) {
			replace_call(rewrite, &calls[call], call);
			call++;
		} else {
			spv_copy(b, b->out, inst, gpf_spv_length(inst));
		}
	}
}

static void add_extension(struct spv_builder *b, const char *name)
{
	uint32_t words[16] = { 0 };

	memcpy(words, name, strlen(name) + 1);
	spv_emit(b, b->out, SpvOpExtension, words, strlen(name) / 4 + 1);
}

/* The module may have some of these already, which does no harm. */
static void add_capabilities(struct rewrite *rewrite)
{
	const struct gpf_spv_module *module = rewrite->module;
	const struct gpf_spv_target *target = rewrite->job.target;
	struct spv_builder *b = &rewrite->job.b;

	spv_do(b, SpvOpCapability, SpvCapabilityInt64);
	spv_do(b, SpvOpCapability, SpvCapabilityInt64Atomics);
	spv_do(b, SpvOpCapability, SpvCapabilityPhysicalStorageBufferAddresses);
	if (module->code[module->memory_model + 2] == SpvMemoryModelVulkan)
		spv_do(b, SpvOpCapability, SpvCapabilityVulkanMemoryModelDeviceScope);
	if (rewrite->job.has_subgroups)
		spv_do(b, SpvOpCapability, SpvCapabilityGroupNonUniformBallot);
	if (rewrite->job.has_subgroups && gpf_spv_seals(&rewrite->job))
		spv_do(b, SpvOpCapability, SpvCapabilityGroupNonUniformArithmetic);
	if (target->has_clock) {
		spv_do(b, SpvOpCapability, SpvCapabilityShaderClockKHR);
		add_extension(b, "SPV_KHR_shader_clock");
	}
	add_extension(b, "SPV_KHR_physical_storage_buffer");
}

/* @prologue is NULL if it does not print. It may still use the variable that silences it. */
static void copy_entry(struct rewrite *rewrite, const uint32_t *inst,
		       const struct gpf_spv_prologue *prologue)
{
	uint32_t inputs = prologue ? prologue->ninputs : 0, privates = 0, length;
	struct spv_builder *b = &rewrite->job.b;

	if (rewrite->version >= GPF_SPV_VERSION(4))
		privates = prologue ? GPF_SPV_PRIVATES : GPF_SPV_SILENT + 1;
	length = gpf_spv_length(inst) + inputs + privates;
	b->failed |= length > UINT16_MAX;
	spv_copy(b, b->out, SPV_WORDS(length << SpvWordCountShift | SpvOpEntryPoint));
	spv_copy(b, b->out, inst + 1, gpf_spv_length(inst) - 1);
	spv_copy(b, b->out, prologue ? prologue->inputs : NULL, inputs);
	spv_copy(b, b->out, rewrite->job.privates, privates);
}

/* The driver need not know debug printf, nor its extension if nothing else needs that. */
static bool is_for_printf(const struct gpf_spv_module *module, const uint32_t *inst)
{
	uint32_t op = gpf_spv_op(inst);

	if (op == SpvOpExtension)
		return !module->has_other_hints &&
		       !strcmp((const char *)(inst + 1), HINTS_EXTENSION);
	return (op == SpvOpExtInstImport || op == SpvOpName) && gpf_spv_length(inst) > 1 &&
	       gpf_spv_set_of(module, inst[1]) == GPF_SPV_PRINTF_SET;
}

static void copy_preamble(struct rewrite *rewrite)
{
	const struct gpf_spv_module *module = rewrite->module;
	const struct gpf_spv_entry *entries = (const void *)module->entries.data;
	struct spv_builder *b = &rewrite->job.b;
	uint32_t entry = 0;

	for (uint32_t at = module->capabilities_end; at < module->decorations_end;
	     at += gpf_spv_length(module->code + at)) {
		const uint32_t *inst = module->code + at;

		if (at == module->memory_model)
			spv_do(b, SpvOpMemoryModel, SpvAddressingModelPhysicalStorageBuffer64,
			       inst[2]);
		else if (entry < GPF_COUNT(struct gpf_spv_entry, module->entries) &&
			 at == entries[entry].at)
			copy_entry(rewrite, inst, &rewrite->prologues[entry++]);
		else if (gpf_spv_op(inst) == SpvOpEntryPoint)
			copy_entry(rewrite, inst, NULL);
		else if (!is_for_printf(module, inst))
			spv_copy(b, b->out, inst, gpf_spv_length(inst));
	}
}

static void add_text(struct spv_builder *b, const struct gpf_text *text)
{
	spv_copy(b, b->out, GPF_ITEMS(uint32_t, *text), GPF_COUNT(uint32_t, *text));
}

static void assemble(struct rewrite *rewrite)
{
	const struct gpf_spv_module *module = rewrite->module;
	struct spv_builder *b = &rewrite->job.b;
	const uint32_t *code = module->code;

	rewrite->version = code[1];
	if (rewrite->job.has_subgroups && code[1] < GPF_SPV_VERSION(3))
		rewrite->version = GPF_SPV_VERSION(3);
	b->out = &rewrite->out;
	spv_copy(b, b->out,
		 SPV_WORDS(SpvMagicNumber, rewrite->version, code[2], b->bound, code[4]));
	spv_copy(b, b->out, code + GPF_SPV_HEADER_WORDS,
		 module->capabilities_end - GPF_SPV_HEADER_WORDS);
	add_capabilities(rewrite);
	copy_preamble(rewrite);
	add_text(b, &b->decorations);
	spv_copy(b, b->out, code + module->decorations_end,
		 module->globals_end - module->decorations_end);
	add_text(b, &b->shared);
	add_text(b, &b->globals);
	add_text(b, &rewrite->code);
	add_text(b, &b->functions);
}

uint32_t *gpf_spv_rewrite(const struct gpf_spv_module *module, const struct gpf_spv_target *target,
			  uint32_t first_gate, size_t *size)
{
	struct gpf_spv_prologue *prologues =
		calloc(GPF_COUNT(struct gpf_spv_entry, module->entries), sizeof(*prologues));
	spv_id *writers = calloc(GPF_COUNT(struct gpf_spv_call, module->calls), sizeof(*writers));
	struct rewrite rewrite = { .job = { .target = target, .first_gate = first_gate },
				   .module = module,
				   .prologues = prologues,
				   .writers = writers };
	struct spv_builder *b = &rewrite.job.b;

	spv_start(b, module);
	b->failed |= !prologues || !writers;
	if (!b->failed) {
		make_privates(&rewrite.job);
		make_prologues(&rewrite);
		make_writers(&rewrite);
		copy_functions(&rewrite);
		assemble(&rewrite);
	}
	free(prologues);
	free(writers);
	spv_free(b);
	free(rewrite.code.data);
	if (b->failed) {
		free(rewrite.out.data);
		return NULL;
	}
	*size = rewrite.out.length;
	return GPF_ITEMS(uint32_t, rewrite.out);
}
