// SPDX-License-Identifier: MIT
/* Splits the disassembler's text into a mnemonic, operands and modifiers. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "amdsim/isa/syntax.h"

/* There are no caches for these to steer. */
#define CACHE_HINTS "glc slc dlc scc sc0 sc1 nt scope th"

void unknown_instruction(const struct syntax *syntax)
{
	halt("unknown instruction on %s: %s", syntax->gpu->isa, syntax->text);
}

bool is_listed(const char *word, const char *list)
{
	size_t length = strlen(word);

	for (const char *at = list; length && (at = strstr(at, word)); at++)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

/* Cuts a type off the end of @stem, if it has one. */
static bool cut_type(char *stem, struct type *type)
{
	char *last = strrchr(stem, '_'), *end;
	long bits;

	if (!last || !last[1] || !strchr("biuf", last[1]))
		return false;
	bits = strtol(last + 2, &end, 10);
	if (*end || !bits)
		return false;
	*type = (struct type){ last[1], (int)bits };
	*last = '\0';
	return true;
}

static void parse_mnemonic(struct syntax *syntax, char *word)
{
	char *encoding = strrchr(word, '_'), *rest = strchr(word, '_');

	if (!rest)
		unknown_instruction(syntax);
	if (is_listed(encoding + 1, "e32 e64 sdwa"))
		*encoding = '\0';
	*rest++ = '\0';
	if (!strncmp(rest, "dual_", 5))
		rest += 5;
	snprintf(syntax->unit, sizeof(syntax->unit), "%s", word);
	snprintf(syntax->stem, sizeof(syntax->stem), "%s", rest);
	snprintf(syntax->name, sizeof(syntax->name), "%s_%s", word, rest);
	if (cut_type(syntax->stem, &syntax->from) && !cut_type(syntax->stem, &syntax->to))
		syntax->to = syntax->from;
}

/* Ends the word at *@cursor, and moves on. Spaces within brackets belong to the word. */
static char *next_word(char **cursor)
{
	char *word = *cursor + strspn(*cursor, " \t"), *end = word;

	for (int depth = 0; *end && (depth || *end != ' '); end++)
		depth += (*end == '(') - (*end == ')');
	*cursor = end + !!*end;
	*end = '\0';
	return *word ? word : NULL;
}

/* LLVM remarks so on operands that its older versions emit, and that it no longer would. */
static void remove_comments(char *text)
{
	char *start, *end;

	while ((start = strstr(text, "/*")) && (end = strstr(start, "*/")))
		memmove(start, end + 2, strlen(end + 2) + 1);
}

void parse_instruction(struct syntax *syntax, const struct gpu *gpu, const char *text)
{
	char *cursor = syntax->words, *word;
	bool is_operand = true;
	int modifiers = 0;

	*syntax = (struct syntax){ .gpu = gpu, .text = text };
	snprintf(syntax->words, sizeof(syntax->words), "%s", text);
	remove_comments(syntax->words);
	parse_mnemonic(syntax, next_word(&cursor));
	while ((word = next_word(&cursor)) && syntax->count + modifiers < MAX_WORDS) {
		char *last = word + strlen(word) - 1;

		if (!is_operand) {
			syntax->modifiers[modifiers++] = word;
			continue;
		}
		syntax->operands[syntax->count++] = word;
		is_operand = *last == ',';
		if (is_operand)
			*last = '\0';
	}
}

static bool parse_named(struct operand *operand, const char *text)
{
	static const struct {
		const char *name;
		struct operand operand;
	} names[] = {
		{ "off", { .kind = ABSENT } },
		{ "null", { .kind = CONSTANT } },
		{ "src_scc", { .kind = SCC } },
		{ "src_shared_base", { CONSTANT, .constant = SHARED_APERTURE } },
		{ "src_private_base", { CONSTANT, .constant = PRIVATE_APERTURE } },
		{ "m0", { SCALAR, .first = M0, .count = 1 } },
		{ "vcc", { SCALAR, .first = VCC, .count = 2 } },
		{ "vcc_lo", { SCALAR, .first = VCC, .count = 1 } },
		{ "vcc_hi", { SCALAR, .first = VCC + 1, .count = 1 } },
		{ "exec", { SCALAR, .first = EXEC, .count = 2 } },
		{ "exec_lo", { SCALAR, .first = EXEC, .count = 1 } },
		{ "exec_hi", { SCALAR, .first = EXEC + 1, .count = 1 } },
		{ "flat_scratch_lo", { SCALAR, .first = FLAT_SCRATCH, .count = 1 } },
		{ "flat_scratch_hi", { SCALAR, .first = FLAT_SCRATCH + 1, .count = 1 } },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(names); i++) {
		if (!strcmp(text, names[i].name)) {
			*operand = names[i].operand;
			return true;
		}
	}
	return false;
}

/* s4, v[2:3], a7, ttmp9, or v1.h for a register's high half. */
static bool parse_register(struct operand *operand, const char *text)
{
	int base = *text == 'a' ? ACCUMULATORS : *text == 't' ? TTMP : 0, first, last;
	const char *number = text + (*text == 't' ? strlen("ttmp") : 1), *half = strchr(text, '.');

	if (!strchr("svat", *text))
		return false;
	if (sscanf(number, "[%d:%d]", &first, &last) != 2) {
		if (sscanf(number, "%d", &first) != 1)
			return false;
		last = first;
	}
	*operand = (struct operand){ .kind = strchr("va", *text) ? VECTOR : SCALAR,
				     .first = base + first,
				     .count = last - first + 1,
				     .shift = half && half[1] == 'h' ? 16 : 0,
				     .width = half ? 16 : 0,
				     .keep_rest = true };
	return true;
}

static bool parse_constant(struct operand *operand, const char *text, struct type type)
{
	char *end;

	*operand = (struct operand){ .kind = CONSTANT };
	if (strchr(text, '.'))
		operand->constant =
			float_bits(strtod(text, &end), type.bits == 24 ? 32 : type.bits);
	else
		operand->constant = strtoull(text, &end, 0);
	/* A literal has 32 bits, which are the high ones of a double. */
	if (type.kind == 'f' && type.bits == 64 && text[1] == 'x' && !(operand->constant >> 32))
		operand->constant <<= 32;
	return !*end;
}

/* Strips @before from the start of *@text, and one closing character if @closed. */
static bool unwrap(char **text, const char *before, bool closed)
{
	if (strncmp(*text, before, strlen(before)))
		return false;
	*text += strlen(before);
	if (closed)
		(*text)[strlen(*text) - 1] = '\0';
	return true;
}

struct operand parse_operand(const struct syntax *syntax, int index, struct type type)
{
	bool negate, absolute, extend;
	char copy[64], *text = copy;
	struct operand operand;

	if (index < 0 || index >= syntax->count)
		unknown_instruction(syntax);
	snprintf(copy, sizeof(copy), "%s", syntax->operands[index]);
	negate = unwrap(&text, "neg(", true) || (!isdigit(text[1]) && unwrap(&text, "-", false));
	absolute = unwrap(&text, "|", true);
	extend = unwrap(&text, "sext(", true);
	unwrap(&text, "lit(", true);
	if (!parse_named(&operand, text) && !parse_register(&operand, text) &&
	    !parse_constant(&operand, text, type))
		unknown_instruction(syntax);
	operand.type = type;
	operand.negate = negate;
	operand.absolute = absolute;
	operand.extend_sign = extend;
	return operand;
}

const char *take_modifier(struct syntax *syntax, const char *name)
{
	size_t length = strlen(name);

	for (int i = 0; i < MAX_WORDS; i++) {
		const char *word = syntax->modifiers[i];

		if (word && strcspn(word, ":") == length && !strncmp(word, name, length)) {
			syntax->modifiers[i] = NULL;
			return word + length + !!word[length];
		}
	}
	return NULL;
}

unsigned int take_flags(struct syntax *syntax, const char *name, unsigned int otherwise)
{
	const char *list = take_modifier(syntax, name);
	unsigned int flags = 0;

	if (!list)
		return otherwise;
	for (int bit = 0; *list != ']'; bit++, list += 2)
		flags |= (unsigned int)(list[1] == '1') << bit;
	return flags;
}

void refuse_other_modifiers(const struct syntax *syntax)
{
	for (int i = 0; i < MAX_WORDS; i++) {
		char name[32] = "";

		if (syntax->modifiers[i] && sscanf(syntax->modifiers[i], "%31[^:]", name) &&
		    !is_listed(name, CACHE_HINTS))
			unknown_instruction(syntax);
	}
}
