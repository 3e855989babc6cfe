// SPDX-License-Identifier: MIT
/* Emits what an entry point does first: note its coordinates, and test them against the filter. */
#include "base/origin.h"
#include "vulkan/spirv/writer.h"

struct scope {
	struct gpf_spv_job *job;
	const uint32_t *entry;
	struct gpf_spv_prologue made;
};

/* The member of the struct @type that is @builtin, as its decoration; or NULL. */
static const uint32_t *find_member(const struct gpf_spv_module *module, spv_id type,
				   SpvBuiltIn builtin)
{
	const uint32_t *members = gpf_spv_find_op(module, type, SpvOpTypeStruct, 3);

	for (uint32_t i = 0; members && i < GPF_COUNT(uint32_t, module->members); i++) {
		const uint32_t *inst = module->code + GPF_ITEMS(uint32_t, module->members)[i];

		if (inst[1] == type && inst[4] == builtin && inst[2] < gpf_spv_length(members) - 2)
			return inst;
	}
	return NULL;
}

/* An entry point may list a built-in only once. Returns its value from the module's own, or 0. */
static spv_id read_listed(struct scope *scope, SpvBuiltIn builtin)
{
	struct spv_builder *b = &scope->job->b;
	const struct gpf_spv_module *module = b->module;

	for (uint32_t i = gpf_spv_interface(scope->entry); i < gpf_spv_length(scope->entry); i++) {
		spv_id id = scope->entry[i], whole;
		const uint32_t *variable = gpf_spv_find_op(module, id, SpvOpVariable, 4), *member;
		const uint32_t *pointer =
			variable ? gpf_spv_find_op(module, variable[1], SpvOpTypePointer, 4) : NULL;

		if (!pointer || variable[3] != SpvStorageClassInput)
			continue;
		member = find_member(module, pointer[3], builtin);
		if (!member && module->ids[id].note != builtin + 1u)
			continue;
		whole = spv_value(b, SpvOpLoad, pointer[3], id);
		if (!member)
			return whole;
		return spv_value(b, SpvOpCompositeExtract,
				 gpf_spv_find(module, pointer[3])[2 + member[2]], whole, member[2]);
	}
	return 0;
}

static spv_id read_builtin(struct scope *scope, SpvBuiltIn builtin, spv_id type)
{
	struct spv_builder *b = &scope->job->b;
	spv_id value = read_listed(scope, builtin), variable;

	/* The module's may be signed. */
	if (value)
		return spv_type_of(b, value) == type ? value :
						       spv_value(b, SpvOpBitcast, type, value);
	variable = spv_global(b, SpvStorageClassInput, type);
	spv_emit(b, &b->decorations, SpvOpDecorate,
		 SPV_WORDS(variable, SpvDecorationBuiltIn, builtin));
	scope->made.inputs[scope->made.ninputs++] = variable;
	return spv_get(b, variable);
}

static void read_xyz(struct scope *scope, SpvBuiltIn builtin, spv_id *xyz)
{
	struct spv_builder *b = &scope->job->b;
	spv_id vector = read_builtin(scope, builtin, spv_type(b, SpvOpTypeVector, b->u32, 3));

	for (uint32_t i = 0; i < 3; i++)
		xyz[i] = spv_value(b, SpvOpCompositeExtract, b->u32, vector, i);
}

static void read_pixel(struct scope *scope, spv_id *xy)
{
	struct spv_builder *b = &scope->job->b;
	spv_id f32 = spv_type(b, SpvOpTypeFloat, 32);
	spv_id vector =
		read_builtin(scope, SpvBuiltInFragCoord, spv_type(b, SpvOpTypeVector, f32, 4));

	for (uint32_t i = 0; i < 2; i++)
		xy[i] = spv_value(b, SpvOpConvertFToU, b->u32,
				  spv_value(b, SpvOpCompositeExtract, f32, vector, i));
}

/* How many bits it takes to hold @value. */
static spv_id width_of(struct spv_builder *b, spv_id value)
{
	for (uint32_t shift = 1; shift < 32; shift *= 2)
		value = spv_op(b, SpvOpBitwiseOr, value,
			       spv_op_n(b, SpvOpShiftRightLogical, value, shift));
	return spv_value(b, SpvOpBitCount, b->u32, value);
}

/* Sets the @axes that the stage has, and the @bits of a place that the thread's x and y take. */
static void locate(struct scope *scope, uint32_t stage, spv_id *axes, spv_id *bits)
{
	struct spv_builder *b = &scope->job->b;
	spv_id *thread = axes + 3, size[3];

	bits[0] = spv_u32(b, 32);
	bits[1] = spv_u32(b, 31);
	switch (stage) {
	case GPF_STAGE_VERTEX:
		thread[0] = read_builtin(scope, SpvBuiltInVertexIndex, b->u32);
		thread[1] = read_builtin(scope, SpvBuiltInInstanceIndex, b->u32);
		break;
	case GPF_STAGE_TESS_CONTROL:
	case GPF_STAGE_GEOMETRY:
		thread[1] = read_builtin(scope, SpvBuiltInInvocationId, b->u32);
		/* fall through */
	case GPF_STAGE_TESS_EVALUATION:
		thread[0] = read_builtin(scope, SpvBuiltInPrimitiveId, b->u32);
		break;
	case GPF_STAGE_FRAGMENT:
		read_pixel(scope, thread);
		break;
	case GPF_STAGE_COMPUTE:
	case GPF_STAGE_TASK:
	case GPF_STAGE_MESH:
		read_xyz(scope, SpvBuiltInWorkgroupId, axes);
		read_xyz(scope, SpvBuiltInLocalInvocationId, thread);
		bits[0] = bits[1] = spv_u32(b, 16);
		break;
	default:
		/* Any one side of a launch may be long, but the three together fit. */
		read_xyz(scope, SpvBuiltInLaunchIdKHR, thread);
		read_xyz(scope, SpvBuiltInLaunchSizeKHR, size);
		bits[0] = width_of(b, size[0]);
		bits[1] = width_of(b, size[1]);
	}
}

static spv_id pack_place(struct spv_builder *b, const spv_id *thread, const spv_id *bits)
{
	spv_id place = spv_resize(b, b->u64, thread[2]);

	for (int i = 1; i >= 0; i--) {
		place = spv_op(b, SpvOpShiftLeftLogical, place, bits[i]);
		place = spv_op(b, SpvOpBitwiseOr, place, spv_resize(b, b->u64, thread[i]));
	}
	return place;
}

struct gpf_spv_prologue gpf_spv_prologue(struct gpf_spv_job *job, const struct gpf_spv_entry *entry,
					 uint32_t first_gate)
{
	struct spv_builder *b = &job->b;
	struct scope scope = { job,
			       b->module->code + entry->at,
			       { .function = spv_function(b, b->none, SpvFunctionControlMaskNone,
							  NULL, 0) } };
	const spv_id *privates = job->privates;
	spv_id axes[GPF_AXES], bits[2], dim;

	for (uint32_t i = 0; i < GPF_AXES; i++)
		axes[i] = spv_u32(b, 0);
	locate(&scope, entry->stage, axes, bits);
	spv_set(b, privates[GPF_SPV_PLACE], pack_place(b, axes + 3, bits));
	dim = spv_op(b, SpvOpBitwiseOr, bits[0], spv_op_n(b, SpvOpShiftLeftLogical, bits[1], 16));
	spv_set(b, privates[GPF_SPV_HEADER], spv_join(b, axes[0], axes[1]));
	spv_set(b, privates[GPF_SPV_HEADER + 1], spv_resize(b, b->u64, axes[2]));
	spv_set(b, privates[GPF_SPV_HEADER + 2], spv_resize(b, b->u64, dim));
	spv_set(b, privates[GPF_SPV_GATES], spv_u32(b, first_gate));
	spv_set(b, privates[GPF_SPV_SILENT],
		entry->stage == GPF_STAGE_FRAGMENT ?
			read_builtin(&scope, SpvBuiltInHelperInvocation, b->boolean) :
			spv_constant(b, b->boolean, false));
	gpf_spv_test_ranges(job, axes);
	spv_end_function(b, 0);
	return scope.made;
}
