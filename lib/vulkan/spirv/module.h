/* SPDX-License-Identifier: MIT */
/* What read.c learns of a module, for the files that rewrite it. Offsets are in words. */
#ifndef GPF_VULKAN_SPIRV_MODULE_H
#define GPF_VULKAN_SPIRV_MODULE_H

#include <string.h>

#include <spirv/unified1/spirv.h>

#include "base/text.h"
#include "vulkan/spirv/rewrite.h"

#define GPF_SPV_HEADER_WORDS 5u
#define GPF_SPV_VERSION(minor) (0x10000u | (minor) << 8)
/* SPIR-V's limit on ids. */
#define GPF_SPV_MAX_BOUND 0x3fffffu
#define GPF_SPV_MAX_PARAMS 255u
/* A writer needs the rest of its parameters for the call's origin. */
#define GPF_SPV_MAX_PIECES (GPF_SPV_MAX_PARAMS - 6)
/* In an OpExtInst of debug printf, these words are the format and the first argument. */
#define GPF_SPV_FORMAT 5u
#define GPF_SPV_ARGS 6u

/* Arrays that grow are kept in a struct gpf_text. */
#define GPF_ITEMS(type, text) ((type *)(text).data)
#define GPF_COUNT(type, text) ((uint32_t)((text).length / sizeof(type)))

struct gpf_spv_id {
	uint32_t at; /* of the instruction that defines it; 0 if that is of no interest */
	uint32_t note; /* a function's index, an import's kind, or 1 + the built-in that it is */
};

struct gpf_spv_call {
	uint32_t at;
	uint32_t function;
	const char *file; /* NULL if unknown */
	uint32_t line;
	uint8_t nargs; /* those that fit */
	uint8_t types[GPF_MAX_ARGS];
};

struct gpf_spv_function {
	uint32_t start; /* of what follows its variables */
	uint32_t first_callee; /* in callees; the next function's ends the list */
	uint32_t entry; /* 1 + its index in entries, or 0 */
	uint32_t visit; /* the last search that reached it */
};

/* An entry point that reaches a call. */
struct gpf_spv_entry {
	uint32_t at;
	uint32_t stage; /* GPF_STAGE_* */
};

struct gpf_spv_module {
	const uint32_t *code;
	uint32_t length, bound;
	struct gpf_spv_id *ids;

	/* Where the instructions of each kind end. */
	uint32_t capabilities_end, decorations_end, globals_end;
	uint32_t memory_model; /* its instruction */
	bool has_other_hints; /* it imports another non-semantic set */

	struct gpf_text calls, functions, entries;
	struct gpf_text callees; /* ids */
	struct gpf_text members; /* offsets of the decorations that make a member a built-in */
	struct gpf_text reached; /* a bool for each gate: entry by entry, and then call by call */
};

/* gpf_spv_id.note of an import */
enum gpf_spv_set {
	GPF_SPV_OTHER_SET,
	GPF_SPV_PRINTF_SET,
	GPF_SPV_DEBUG_INFO_SET,
};

static inline uint32_t gpf_spv_op(const uint32_t *inst)
{
	return *inst & SpvOpCodeMask;
}

static inline uint32_t gpf_spv_length(const uint32_t *inst)
{
	return *inst >> SpvWordCountShift;
}

/* The string that starts at word @i, or NULL if it does not end within the instruction. */
static inline const char *gpf_spv_string(const uint32_t *inst, uint32_t i)
{
	uint32_t length = gpf_spv_length(inst);

	return i < length && memchr(inst + i, 0, (size_t)(length - i) * 4) ?
		       (const char *)(inst + i) :
		       NULL;
}

/* The instruction that defines @id, or NULL. */
static inline const uint32_t *gpf_spv_find(const struct gpf_spv_module *module, uint32_t id)
{
	return id < module->bound && module->ids[id].at ? module->code + module->ids[id].at : NULL;
}

/* The same, if it is an @op of at least @length words. */
static inline const uint32_t *gpf_spv_find_op(const struct gpf_spv_module *module, uint32_t id,
					      uint32_t op, uint32_t length)
{
	const uint32_t *inst = gpf_spv_find(module, id);

	return inst && gpf_spv_op(inst) == op && gpf_spv_length(inst) >= length ? inst : NULL;
}

static inline enum gpf_spv_set gpf_spv_set_of(const struct gpf_spv_module *module, uint32_t id)
{
	return gpf_spv_find_op(module, id, SpvOpExtInstImport, 3) ? module->ids[id].note :
								    GPF_SPV_OTHER_SET;
}

/* Where an OpEntryPoint's list of variables starts. */
static inline uint32_t gpf_spv_interface(const uint32_t *entry)
{
	return 3 + (uint32_t)strlen((const char *)(entry + 3)) / 4 + 1;
}

/* A cell is stored in pieces of this many bytes. */
static inline uint32_t gpf_spv_piece_size(uint8_t type)
{
	return GPF_CELL_SIZE(type) % 8 ? 4 : 8;
}

static inline uint32_t gpf_spv_pieces(uint8_t type)
{
	return GPF_CELL_SIZE(type) / gpf_spv_piece_size(type);
}

/* calls.c. These return NULL, or why the module cannot be rewritten. */

/* Fills in the types of @call. */
const char *gpf_spv_read_args(const struct gpf_spv_module *module, struct gpf_spv_call *call);
/* Fills in entries and reached. */
const char *gpf_spv_read_entries(struct gpf_spv_module *module,
				 const struct gpf_spv_target *target);

#define GPF_SPV_MALFORMED "its SPIR-V is malformed"
#define GPF_SPV_NO_MEMORY "memory ran out"

#endif
