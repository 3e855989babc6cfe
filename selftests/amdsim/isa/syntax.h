/* SPDX-License-Identifier: MIT */
/*
 * An instruction as LLVM's disassembler spells it. Going by that text, and not by encodings, lets
 * one interpreter serve every generation.
 */
#ifndef AMDSIM_SYNTAX_H
#define AMDSIM_SYNTAX_H

#include "amdsim/isa/wave.h"

#define MAX_WORDS 12

/* Of "v_cvt_f32_u32_e32", the name is v_cvt_f32_u32, the unit v and the stem cvt. */
struct syntax {
	const struct gpu *gpu;
	const char *text;
	char name[64], unit[16], stem[64];
	struct type to, from; /* the same if the name has only one */
	const char *operands[MAX_WORDS], *modifiers[MAX_WORDS];
	int count;
	char words[256];
};

/* syntax.c */
void parse_instruction(struct syntax *syntax, const struct gpu *gpu, const char *text);
__attribute__((noreturn)) void unknown_instruction(const struct syntax *syntax);
/* Is @word one of the space-separated @list? */
bool is_listed(const char *word, const char *list);
struct operand parse_operand(const struct syntax *syntax, int index, struct type type);
/* The text after "@name:", "" if it stands alone, or NULL if it is not there. */
const char *take_modifier(struct syntax *syntax, const char *name);
/* "@name:[1,0,1]" as bits, or @otherwise. */
unsigned int take_flags(struct syntax *syntax, const char *name, unsigned int otherwise);
/* A modifier that nothing took would change the meaning unnoticed. */
void refuse_other_modifiers(const struct syntax *syntax);

/* Each fills in @self, if the instruction is one of its kind. */
bool bind_access(struct instruction *self, struct syntax *syntax);
bool bind_alu(struct instruction *self, struct syntax *syntax);
bool bind_compare(struct instruction *self, struct syntax *syntax);
bool bind_control(struct instruction *self, struct syntax *syntax);
bool bind_lanes(struct instruction *self, struct syntax *syntax);

/* alu.c: applies SDWA's and op_sel's choice of parts to the first @count sources, and the result. */
void select_parts(struct instruction *self, struct syntax *syntax, int count);

#endif
