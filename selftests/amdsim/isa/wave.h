/* SPDX-License-Identifier: MIT */
/* A wave's registers, and an instruction as it is kept for running. */
#ifndef AMDSIM_WAVE_H
#define AMDSIM_WAVE_H

#include "amdsim/sim.h"

#define MAX_LANES 64
#define MAX_SOURCES 3

/* Places among the scalar registers, and that of the accumulators among the vector ones. */
enum {
	FLAT_SCRATCH = 102,
	VCC = 106,
	TTMP = 108,
	M0 = 124,
	EXEC = 126
};
enum {
	SCALAR_REGISTERS = 128,
	ACCUMULATORS = 256,
	VECTOR_REGISTERS = 512
};
/* In a buffer descriptor's last word. Only that of the lanes' private memory has it. */
#define BUFFER_PER_LANE (1u << 23)

/* Bit 1 and bit 2 are for the other sources. */
enum {
	INDEXED_FIRST_SOURCE = 1,
	INDEXED_RESULT = 8
};

struct memory {
	char *at;
	size_t size;
};

struct wave {
	struct dispatch *dispatch;
	enum {
		READY,
		SLEEPING,
		AT_BARRIER,
		ENDED
	} state;
	int lanes;
	uint64_t pc; /* while an instruction runs, that of the next */
	bool scc;
	unsigned int indexed; /* the vector operands to which M0 is added, as INDEXED_* */
	struct memory shared;
	struct memory private; /* the size is of each lane's part */
	uint32_t s[SCALAR_REGISTERS];
	uint32_t v[VECTOR_REGISTERS][MAX_LANES];
};

/* As mnemonics end: f32, i16, u24, b64. */
struct type {
	char kind;
	int bits;
};

/* An integer of any type, extended to 64 bits; or a float of any type. */
union value {
	uint64_t bits;
	double real;
};

struct operand {
	enum {
		ABSENT,
		CONSTANT,
		SCALAR,
		VECTOR,
		SCC,
		LANE_MASK
	} kind;
	int first, count; /* registers */
	uint64_t constant;
	struct type type;
	/* A part of the register, if the width is not 0. */
	int shift, width;
	bool extend_sign; /* of a source's part */
	bool keep_rest; /* around a destination's part */
	bool negate, absolute;
};

struct instruction;
typedef void run_fn(struct wave *wave, const struct instruction *self);

struct instruction {
	run_fn *run;
	char *text;
	struct operand result, carry, sources[MAX_SOURCES];
	struct operand data, expected; /* what a store or an atomic sends to memory */
	/* The other half of a dual or packed one. Both read before either writes. */
	struct instruction *pair;
	union {
		struct {
			const struct operation *operation;
			bool scalar, clamp;
			unsigned int indexed;
			double scale;
		} alu;
		struct {
			unsigned int outcomes;
			bool sets_exec;
		} compare;
		struct {
			int space, atomic;
			int64_t offset;
			int bytes;
		} access;
		int variant;
	};
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @lane */
#define for_each_lane(lane, mask)                                                  \
	for (uint64_t lane##_rest = (mask), lane;                                  \
	     lane##_rest && (lane = (uint64_t)__builtin_ctzll(lane##_rest), true); \
	     lane##_rest &= lane##_rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint64_t low_bits(uint64_t value, uint64_t count)
{
	return count >= 64 ? value : value & ((1ull << count) - 1);
}

static inline uint64_t extend_sign(uint64_t value, uint64_t count)
{
	return !count	   ? 0 :
	       count >= 64 ? value :
			     (uint64_t)((int64_t)(value << (64 - count)) >> (64 - count));
}

/* The scalar register, or pair of them, that has a bit for each lane. */
static inline uint64_t lane_mask(const struct wave *wave, int first)
{
	return wave->s[first] | (wave->lanes == 64 ? (uint64_t)wave->s[first + 1] << 32 : 0);
}

static inline uint64_t active_lanes(const struct wave *wave)
{
	return lane_mask(wave, EXEC);
}

static inline void set_active_lanes(struct wave *wave, uint64_t mask)
{
	wave->s[EXEC] = mask;
	if (wave->lanes == 64)
		wave->s[EXEC + 1] = mask >> 32;
}

/* registers.c. The raw calls ignore the operand's type, part and modifiers. */
uint64_t read_raw(const struct wave *wave, const struct operand *operand, uint64_t lane);
void write_raw(struct wave *wave, const struct operand *operand, uint64_t lane, uint64_t bits);
/* Gives the values of the first @count lanes, active or not. */
void read_values(const struct wave *wave, const struct operand *operand, int count,
		 union value *values);
void write_values(struct wave *wave, const struct operand *operand, uint64_t lanes,
		  const union value *values);
uint64_t float_bits(double real, int bits);
double float_value(uint64_t bits, int width);

/* code.c */
void code_refresh(struct code *code);
/* Runs the wave's next instruction. */
void step(struct wave *wave);

#endif
