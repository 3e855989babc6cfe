// SPDX-License-Identifier: MIT
/* Emits the code that turns a call's argument into the pieces of its cell. */
#include "vulkan/spirv/writer.h"

/* The same number of @scalar as @type has elements. */
static spv_id shaped(struct spv_builder *b, uint8_t type, spv_id scalar)
{
	uint32_t width = GPF_ARG_WIDTH(type);

	return width > 1 ? spv_type(b, SpvOpTypeVector, scalar, width) : scalar;
}

/* A module may be allowed to do nothing with a narrow value but convert it, so that comes first. */
static spv_id widen(struct spv_builder *b, uint8_t type, spv_id value, spv_id *scalar)
{
	SpvOp op = GPF_ARG_KIND(type) == GPF_ARG_F32 ? SpvOpFConvert :
		   GPF_ARG_KIND(type) == GPF_ARG_U32 ? SpvOpUConvert :
						       SpvOpSConvert;

	if (*scalar == b->boolean || gpf_spv_find(b->module, *scalar)[2] >= 32)
		return value;
	*scalar = op == SpvOpFConvert ? spv_type(b, SpvOpTypeFloat, 32) : b->u32;
	return spv_value(b, op, shaped(b, type, *scalar), value);
}

/* A scalar's bits, as the unsigned type @word. */
static spv_id bits_of(struct spv_builder *b, spv_id word, spv_id value)
{
	if (spv_type_of(b, value) == b->boolean)
		return spv_select(b, value, spv_u32(b, 1), spv_u32(b, 0));
	return spv_type_of(b, value) == word ? value : spv_value(b, SpvOpBitcast, word, value);
}

void gpf_spv_split(struct spv_builder *b, uint8_t type, spv_id value, spv_id *pieces)
{
	uint32_t width = GPF_ARG_WIDTH(type);
	spv_id word = GPF_CELL_SIZE(GPF_ARG_KIND(type)) == 8 ? b->u64 : b->u32, scalar,
	       words[4] = { 0 };

	if (type == GPF_ARG_OTHER || type == GPF_ARG_PTR) {
		*pieces = type == GPF_ARG_PTR ? spv_value(b, SpvOpConvertPtrToU, b->u64, value) :
						spv_u32(b, 0);
		return;
	}
	scalar = spv_type_of(b, value);
	if (width > 1)
		scalar = gpf_spv_find(b->module, scalar)[2];
	value = widen(b, type, value, &scalar);
	for (uint32_t i = 0; i < width; i++)
		words[i] = bits_of(
			b, word,
			width > 1 ? spv_value(b, SpvOpCompositeExtract, scalar, value, i) : value);
	for (size_t i = 0; i < gpf_spv_pieces(type); i++)
		pieces[i] = gpf_spv_pieces(type) == width ?
				    words[i] :
				    spv_join(b, words[2 * i], words[2 * i + 1]);
}
