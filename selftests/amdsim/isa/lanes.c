// SPDX-License-Identifier: MIT
/* Moves between lanes. */
#include <stdlib.h>
#include <string.h>

#include "amdsim/isa/syntax.h"

static uint64_t chosen_lane(const struct wave *wave, const struct instruction *self)
{
	return read_raw(wave, &self->sources[1], 0) % wave->lanes;
}

static void run_read_first_lane(struct wave *wave, const struct instruction *self)
{
	uint64_t lanes = active_lanes(wave);

	write_raw(wave, &self->result, 0,
		  read_raw(wave, &self->sources[0], lanes ? __builtin_ctzll(lanes) : 0));
}

static void run_read_lane(struct wave *wave, const struct instruction *self)
{
	write_raw(wave, &self->result, 0,
		  read_raw(wave, &self->sources[0], chosen_lane(wave, self)));
}

static void run_write_lane(struct wave *wave, const struct instruction *self)
{
	write_raw(wave, &self->result, chosen_lane(wave, self),
		  read_raw(wave, &self->sources[0], 0));
}

static void run_swap(struct wave *wave, const struct instruction *self)
{
	union value a[MAX_LANES], b[MAX_LANES];

	read_values(wave, &self->result, wave->lanes, a);
	read_values(wave, &self->sources[0], wave->lanes, b);
	write_values(wave, &self->result, active_lanes(wave), b);
	write_values(wave, &self->sources[0], active_lanes(wave), a);
}

/* From gfx10 on, it stays within each half of a wide wave. */
static void run_permute(struct wave *wave, const struct instruction *self)
{
	uint64_t lanes = active_lanes(wave), reach = wave->dispatch->gpu->generation > 9 ? 32 : 64;
	union value values[MAX_LANES];

	for_each_lane(lane, lanes) {
		uint64_t from =
			(read_raw(wave, &self->sources[0], lane) + self->variant) / 4 % reach +
			lane / reach * reach;

		values[lane].bits = lanes >> from & 1 ? read_raw(wave, &self->sources[1], from) : 0;
	}
	write_values(wave, &self->result, lanes, values);
}

bool bind_lanes(struct instruction *self, struct syntax *syntax)
{
	static const struct {
		const char *names;
		run_fn *run;
	} moves[] = {
		{ "v_readfirstlane_b32", run_read_first_lane },
		{ "v_readlane_b32", run_read_lane },
		{ "v_writelane_b32", run_write_lane },
		{ "v_swap_b32 v_swap_b16", run_swap },
		{ "ds_bpermute_b32", run_permute },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(moves) && !self->run; i++)
		if (is_listed(syntax->name, moves[i].names))
			self->run = moves[i].run;
	if (!self->run)
		return false;
	self->result = parse_operand(syntax, 0, syntax->to);
	for (int i = 1; i < syntax->count; i++)
		self->sources[i - 1] = parse_operand(syntax, i, syntax->from);
	self->variant = atoi(take_modifier(syntax, "offset") ?: "0");
	return true;
}
