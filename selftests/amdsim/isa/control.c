// SPDX-License-Identifier: MIT
/* Branches, calls, barriers, clocks, messages and traps. */
#include <stdio.h>
#include <string.h>

#include "amdsim/isa/syntax.h"

/* Every instruction is complete when the next begins, and there are no caches. */
#define NO_EFFECT                                                                                  \
	"s_nop v_nop s_clause s_delay_alu s_setprio s_set_inst_prefetch_distance s_waitcnt "       \
	"s_waitcnt_vscnt s_waitcnt_depctr s_wait_alu s_wait_bvhcnt s_wait_dscnt s_wait_expcnt "    \
	"s_wait_kmcnt s_wait_loadcnt s_wait_loadcnt_dscnt s_wait_samplecnt s_wait_storecnt "       \
	"s_wait_storecnt_dscnt s_barrier_signal s_dcache_inv s_dcache_wb buffer_inv buffer_invl2 " \
	"buffer_gl0_inv buffer_gl1_inv buffer_wbinvl1_vol buffer_wbl2 global_inv global_wb"
#define BRANCHES 7
#define EVENT_ID_BITS 24
#define DEBUG_TRAP 3
/* The shader clock, against the constant one. */
#define CYCLES_PER_TICK 17

static const struct type ADDRESS = { 'b', 64 };

static void run_nothing(struct wave *wave, const struct instruction *self)
{
}

static void run_stop(struct wave *wave, const struct instruction *self)
{
	wave->state = self->variant;
}

static void run_branch(struct wave *wave, const struct instruction *self)
{
	bool no_vcc = !lane_mask(wave, VCC), no_exec = !active_lanes(wave);
	/* In the order of bind_branch(). */
	const bool taken[BRANCHES] = { true,	!wave->scc, wave->scc, no_vcc,
				       !no_vcc, no_exec,    !no_exec };

	if (taken[self->variant])
		wave->pc += 4 * extend_sign(self->sources[0].constant, 16);
}

/* Either operand may be absent. */
static void run_swap_pc(struct wave *wave, const struct instruction *self)
{
	uint64_t next = wave->pc;

	if (self->sources[0].kind != ABSENT)
		wave->pc = read_raw(wave, &self->sources[0], 0);
	write_raw(wave, &self->result, 0, next);
}

static void run_trap(struct wave *wave, const struct instruction *self)
{
	if (self->sources[0].constant == DEBUG_TRAP)
		return;
	wave->dispatch->trapped = true;
	wave->state = ENDED;
}

static void run_interrupt(struct wave *wave, const struct instruction *self)
{
	wave->dispatch->interrupts++;
	raise_event(low_bits(wave->s[M0], EVENT_ID_BITS));
}

static void run_set_indexed(struct wave *wave, const struct instruction *self)
{
	wave->indexed = self->variant;
	if (wave->indexed)
		wave->s[M0] = (uint8_t)read_raw(wave, &self->sources[0], 0);
}

/* Gives a field of a constant, plus the clock times the variant. */
static void run_read_state(struct wave *wave, const struct instruction *self)
{
	const struct operand *state = &self->sources[0];
	uint64_t value = state->constant + gpu_clock(wave->dispatch->gpu) * self->variant;

	write_raw(wave, &self->result, 0, low_bits(value >> state->shift, state->width ?: 64));
}

static bool bind_hardware_register(struct instruction *self, const char *text)
{
	struct operand *state = &self->sources[0];
	char name[32] = "";

	sscanf(text, "hwreg(HW_REG_%31[A-Z_0-9], %d, %d)", name, &state->shift, &state->width);
	self->variant = strstr(name, "SHADER_CYCLES") ? CYCLES_PER_TICK : 0;
	if (!strcmp(name, "SHADER_CYCLES_HI"))
		state->shift += 32;
	if (!strcmp(name, "SH_MEM_BASES"))
		state->constant = PRIVATE_APERTURE >> 48 | SHARED_APERTURE >> 32;
	/* All waves are on one compute unit, whose number is 0. */
	return self->variant || state->constant || strstr(name, "_ID");
}

static bool bind_read_state(struct instruction *self, struct syntax *syntax)
{
	if (!strcmp(syntax->name, "s_memtime"))
		self->variant = CYCLES_PER_TICK;
	else if (!strcmp(syntax->name, "s_memrealtime") || strstr(syntax->text, "GET_REALTIME"))
		self->variant = 1;
	else if (strcmp(syntax->stem, "getreg") ||
		 !bind_hardware_register(self, syntax->operands[1]))
		return false;
	self->run = run_read_state;
	self->result = parse_operand(syntax, 0, ADDRESS);
	return true;
}

static bool bind_branch(struct instruction *self, struct syntax *syntax)
{
	static const char *const stems[BRANCHES] = { "branch",	      "cbranch_scc0",
						     "cbranch_scc1",  "cbranch_vccz",
						     "cbranch_vccnz", "cbranch_execz",
						     "cbranch_execnz" };

	for (int i = 0; i < BRANCHES; i++) {
		if (!strcmp(syntax->stem, stems[i])) {
			self->run = run_branch;
			self->variant = i;
			self->sources[0] = parse_operand(syntax, 0, ADDRESS);
			return true;
		}
	}
	return false;
}

static void bind_set_indexed(struct instruction *self, const struct syntax *syntax)
{
	static const char *const operands[] = { "SRC0", "SRC1", "SRC2", "DST" };

	self->run = run_set_indexed;
	for (size_t i = 0; i < GPF_ARRAY_SIZE(operands); i++)
		self->variant |= !!strstr(syntax->text, operands[i]) << i;
	if (self->variant)
		self->sources[0] = parse_operand(syntax, 0, ADDRESS);
}

bool bind_control(struct instruction *self, struct syntax *syntax)
{
	const char *name = syntax->name;

	if (is_listed(name, NO_EFFECT) || strstr(syntax->text, "MSG_DEALLOC_VGPRS")) {
		memset(syntax->modifiers, 0, sizeof(syntax->modifiers));
		self->run = run_nothing;
	} else if (is_listed(name, "s_endpgm s_sleep s_barrier s_barrier_wait")) {
		self->run = run_stop;
		self->variant = strstr(name, "end")   ? ENDED :
				strstr(name, "sleep") ? SLEEPING :
							AT_BARRIER;
	} else if (is_listed(name, "s_getpc_b64 s_setpc_b64 s_swappc_b64")) {
		self->run = run_swap_pc;
		if (!strstr(name, "set"))
			self->result = parse_operand(syntax, 0, ADDRESS);
		if (!strstr(name, "get"))
			self->sources[0] = parse_operand(syntax, syntax->count - 1, ADDRESS);
	} else if (!strcmp(name, "s_trap")) {
		self->run = run_trap;
		self->sources[0] = parse_operand(syntax, 0, ADDRESS);
	} else if (is_listed(name, "s_set_gpr_idx_on s_set_gpr_idx_off")) {
		bind_set_indexed(self, syntax);
	} else if (strstr(syntax->text, "MSG_INTERRUPT")) {
		self->run = run_interrupt;
	} else {
		return bind_branch(self, syntax) || bind_read_state(self, syntax);
	}
	return true;
}
