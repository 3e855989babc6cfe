// SPDX-License-Identifier: MIT
/*
 * Tells whether "##" could make the name printf, without expanding the program. A token can be
 * pasted only if it is in a statement or a macro that leads to "##", or in a macro that those name.
 * The answer is yes if the name can be put together from such tokens.
 */
#include <string.h>

#include "opencl/macros.h"
#include "opencl/text.h"

#define NAME "printf"
#define NAME_LENGTH (sizeof(NAME) - 1)
#define MAX_DEPTH 200
#define MAX_ROUNDS 8

static void reach_macro(struct gpf_cl_macros *macros, struct gpf_cl_macro *macro)
{
	if (!macro || macro->reached)
		return;
	macro->reached = true;
	macro->next_pending = macros->pending;
	macros->pending = macro;
}

static bool leads_to_paste(const struct gpf_cl_macros *macros, const char *at)
{
	const struct gpf_cl_macro *macro = gpf_cl_macros_find(macros, at);

	return macro ? macro->pastes : !strncmp(at, "##", 2);
}

/* Marks @macro if it pastes, having first seen to those that it names. Returns whether any is new. */
static bool mark(struct gpf_cl_macros *macros, struct gpf_cl_macro *macro, unsigned int round,
		 int depth)
{
	bool news = false;

	if (!macro || macro->pastes || macro->round == round || depth == MAX_DEPTH)
		return false;
	macro->round = round;
	for (const struct gpf_cl_definition *each = macro->definitions; each; each = each->next)
		for (const char *at = each->body; *at; at += gpf_cl_token_length(at)) {
			news |= mark(macros, gpf_cl_macros_find(macros, at), round, depth + 1);
			/* After too many rounds, any macro is taken to paste. */
			if (round == MAX_ROUNDS || leads_to_paste(macros, at)) {
				reach_macro(macros, macro);
				return macro->pastes = true;
			}
		}
	return news;
}

/* Only a cycle or a very long chain needs more than one round. */
bool gpf_cl_paste_begin(struct gpf_cl_macros *macros)
{
	unsigned int round = 0;

	for (bool news = true; news;) {
		news = false;
		round++;
		for (struct gpf_cl_macro *macro = macros->list; macro; macro = macro->next)
			news |= mark(macros, macro, round, 0);
	}
	return round > 1;
}

/* A token is pasted only on a side where an argument, a line or a macro ends, or "##" stands. */
static void reach(struct gpf_cl_macros *macros, const char *at, const char *end,
		  const struct gpf_cl_definition *definition)
{
	for (char before = '\n'; at < end; at += gpf_cl_token_length(at)) {
		size_t length = gpf_cl_name_length(at);
		bool left = strchr("(,#\n", before), right;

		if (*at != ' ')
			before = *at;
		if (!length || (definition && gpf_cl_parameter(definition, at) >= 0))
			continue;
		right = strchr("),#\n", at[length + (at[length] == ' ')]);
		for (size_t i = 0; i + length <= NAME_LENGTH; i++)
			if (!memcmp(&NAME[i], at, length) && (left || !i) &&
			    (right || i + length == NAME_LENGTH))
				macros->parts[i] |= 1u << (i + length);
		reach_macro(macros, gpf_cl_macros_find(macros, at));
	}
}

void gpf_cl_paste_read(struct gpf_cl_macros *macros, const char *text)
{
	const char *start = NULL, *at = text;
	bool wanted = false;
	int depth = 0;

	for (; *at; at += *at == '#' ? strcspn(at, "\n") : gpf_cl_token_length(at)) {
		if (!start && !strchr("# \n", *at))
			start = at;
		wanted |= *at != '#' && leads_to_paste(macros, at);
		depth += (*at == '(') - (*at == ')' && depth);
		if (depth || !strchr(";{}", *at))
			continue;
		if (wanted)
			reach(macros, start, at, NULL);
		start = NULL;
		wanted = false;
	}
	if (wanted)
		reach(macros, start, at, NULL);
}

bool gpf_cl_paste_makes_printf(struct gpf_cl_macros *macros)
{
	unsigned int ends = 1;

	while (macros->pending) {
		const struct gpf_cl_definition *each = macros->pending->definitions;

		macros->pending = macros->pending->next_pending;
		for (; each; each = each->next)
			reach(macros, each->body, strchr(each->body, 0), each);
	}
	for (size_t i = 0; i < NAME_LENGTH; i++)
		if (ends >> i & 1)
			ends |= macros->parts[i];
	return ends >> NAME_LENGTH;
}
