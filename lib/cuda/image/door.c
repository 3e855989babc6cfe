// SPDX-License-Identifier: MIT
/*
 * The calling convention: R1 is the stack pointer, R4 to R15 hold the arguments and R4 the
 * result, and R20 and R21 the address to return to. R0, R3 and the predicates are free.
 *
 * A kernel may have no stack to spare below its own frames. The driver's functions use none: it
 * keeps a stack for them above the kernel's, and that is where the writer runs too. Should that
 * be too small, the writer runs below, if there is room; and else the call stays native.
 */
#include <stddef.h>

#include <gpuprintf/typed.h>

#include "cuda/image/door.h"

/* Where a thread's stacks end. */
#define STACKS_END 0xfffdc0u
/* The door's own frame ends with the return address and R1. An assert's arguments come first. */
#define FRAME(is_assert) ((is_assert) ? 48 : 16)
#define RETURN_ADDRESS (-16)
#define OLD_STACK (-4)

enum {
	R0,
	R1,
	R3 = 3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	R10,
	R12 = 12,
	R13,
	R14,
	R20 = 20
};
enum size {
	U16 = 2,
	U32 = 4,
	U64 = 5
};
enum comparison {
	ABOVE = 4,
	AT_LEAST = 6
};
#define P0 0
#define PT 7ull /* the predicate that is always true */

/*
 * The GPU does not track what an instruction waits for: the instruction says so itself. Here each
 * waits for all those before it, which is right on every architecture. See also overlap().
 */
#define CYCLES(cycles) ((uint64_t)((cycles) | ((cycles) < 12) << 4) << 41)
#define WAITS_FOR_ALL (0x3full << 52)
#define CONTROL(cycles, signals_result, signals_read)              \
	(CYCLES(cycles) | ((signals_result) ? 0ull : 7ull) << 46 | \
	 ((signals_read) ? 1ull : 7ull) << 49 | WAITS_FOR_ALL)
/* A predicate takes longer to be ready than a register does. */
#define COMPARE CONTROL(15, false, false)
#define COMPUTE CONTROL(7, false, false)
#define LOAD CONTROL(4, true, true)
#define STORE CONTROL(4, false, true)
#define JUMP CONTROL(5, false, false)

static void emit(struct gpf_door *door, unsigned int opcode, uint64_t result, uint64_t first,
		 uint64_t rest, uint64_t high)
{
	door->code[door->count++] =
		(struct gpf_sass){ opcode | PT << SASS_PREDICATE | result << SASS_RESULT |
					   first << SASS_FIRST | rest,
				   high };
}

/* Makes the last instruction depend on P0. */
static void only_if_p0(struct gpf_door *door)
{
	door->code[door->count - 1].low &= ~(PT << SASS_PREDICATE);
}

/* The last instruction touches no register that one still under way does, so it need not wait. */
static void overlap(struct gpf_door *door)
{
	door->code[door->count - 1].high &= ~WAITS_FOR_ALL;
}

static void move(struct gpf_door *door, unsigned int to, uint64_t from)
{
	emit(door, SASS_MOV, to, 0, from << SASS_SECOND, COMPUTE | 0xf00);
}

static void set(struct gpf_door *door, unsigned int to, uint64_t number)
{
	emit(door, SASS_MOV_NUMBER, to, 0, number << SASS_SECOND, COMPUTE | 0xf00);
}

/* No carry in or out, and RZ for the third term. */
#define TWO_TERMS 0x07ffe0ff

static void add(struct gpf_door *door, unsigned int to, unsigned int from, int32_t number)
{
	emit(door, SASS_IADD3_NUMBER, to, from, (uint64_t)(uint32_t)number << SASS_SECOND,
	     COMPUTE | TWO_TERMS);
}

static void keep_bits(struct gpf_door *door, unsigned int in, uint32_t bits)
{
	emit(door, SASS_LOP3_NUMBER, in, in, (uint64_t)bits << SASS_SECOND, COMPUTE | 0x078ec0ff);
}

static void subtract(struct gpf_door *door, unsigned int from, uint64_t other)
{
	emit(door, SASS_IADD3, from, from, other << SASS_SECOND | 1ull << 63, COMPUTE | TWO_TERMS);
}

/* P0 becomes the result of an unsigned comparison, and of the predicate @also. */
static void compare(struct gpf_door *door, unsigned int a, enum comparison how, uint64_t b,
		    uint64_t also)
{
	emit(door, SASS_ISETP, 0, a, b << SASS_SECOND,
	     COMPARE | 0x700070 | (uint64_t)how << 12 | also << 23);
}

static void constant(struct gpf_door *door, unsigned int to, enum size size, uint64_t bank,
		     uint64_t at)
{
	emit(door, SASS_LDC, to, SASS_RZ, at << SASS_CONSTANT_OFFSET | bank << SASS_BANK,
	     CONTROL(4, true, false) | (uint64_t)size << 9);
}

/* Adds R0 to the offset from which the last instruction loads a constant. */
static void plus_r0(struct gpf_door *door)
{
	door->code[door->count - 1].low &= ~((uint64_t)SASS_RZ << SASS_FIRST);
}

#define LOCAL_OFFSET(at) ((uint64_t)(uint32_t)(at) << SASS_LOCAL_OFFSET)
#define CACHED 0x100000

static void store(struct gpf_door *door, unsigned int base, int32_t at, enum size size,
		  uint64_t from)
{
	emit(door, SASS_STL, 0, base, from << SASS_SECOND | LOCAL_OFFSET(at),
	     STORE | CACHED | (uint64_t)size << 9);
}

static void load(struct gpf_door *door, unsigned int to, enum size size, int32_t at)
{
	emit(door, SASS_LDL, to, R1, LOCAL_OFFSET(at), LOAD | CACHED | (uint64_t)size << 9);
}

/* A call does no more than jump: the caller sets R20. */
static void jump(struct gpf_door *door, unsigned int to)
{
	emit(door, SASS_CALL, 0, to, 0, JUMP | 0x03c00000);
}

static void leave(struct gpf_door *door)
{
	emit(door, SASS_RET, 0, R20, 0, JUMP | 0x03e00000);
}

#define DOORS(plan, member) ((plan)->doors + offsetof(struct gpf_doors, member))

/* Leaves the top of the writer's stack in R3, or else goes to the driver's function. */
static void choose_stack(struct gpf_door *door, const struct gpf_door_plan *plan)
{
	/* The top of the kernel's stack, which is where every kernel gets R1 from. */
	constant(door, R0, U32, GPF_DRIVER_BANK, plan->arch < 100 ? 0x28 : 0x37c);
	constant(door, R14, U64, GPF_USER_BANK, DOORS(plan, stack[plan->is_assert]));
	overlap(door);
	set(door, R3, STACKS_END);
	overlap(door);
	compare(door, R0, ABOVE, R14, PT);
	move(door, R3, R1);
	only_if_p0(door);
	subtract(door, R0, R1);
	compare(door, R0, AT_LEAST, R14 + 1, P0);
	constant(door, R14, U64, GPF_ADDRESS_BANK, plan->native);
	only_if_p0(door);
	/* The driver knows nothing of a typed call's mark. */
	if (!plan->is_assert) {
		keep_bits(door, R5, ~(0xffu << (GPF_TYPED_SHIFT - 32)));
		only_if_p0(door);
	}
	jump(door, R14);
	only_if_p0(door);
}

/*
 * Calls the entry of device/writer.c whose address is in R14, to return to the door's second half.
 * That address may still be loading.
 */
static void call_writer(struct gpf_door *door, const struct gpf_door_plan *plan)
{
	if (plan->number < 0)
		set(door, R8, 0);
	else
		constant(door, R8, U16, GPF_KERNEL_BANK, (uint32_t)plan->number);
	overlap(door);
	constant(door, R10, U64, GPF_USER_BANK, DOORS(plan, names));
	overlap(door);
	constant(door, R12, U64, GPF_USER_BANK, DOORS(plan, state));
	overlap(door);
	constant(door, R20, U64, GPF_ADDRESS_BANK, plan->resume);
	overlap(door);
	set(door, R9, plan->is_assert ? GPF_SITE_ASSERT : 0);
	overlap(door);
	jump(door, R14);
}

/* A struct outcome is in R4 to R8. */
static void finish_printf(struct gpf_door *door, const struct gpf_door_plan *plan)
{
	load(door, R20, U64, FRAME(false) + RETURN_ADDRESS);
	load(door, R3, U32, FRAME(false) + OLD_STACK);
	overlap(door);
	compare(door, SASS_RZ, AT_LEAST, R8, PT);
	overlap(door);
	move(door, R1, R3);
	only_if_p0(door);
	leave(door);
	only_if_p0(door);
	/* Beside an index, the load's own offset has a sign, and so reaches only half of the bank. */
	add(door, R0, R8, (int32_t)DOORS(plan, first));
	constant(door, R14, U64, GPF_USER_BANK, 0);
	plus_r0(door);
	call_writer(door, plan);
}

/* The driver sees the call as it was made. Its last argument is the size of a char. */
static void finish_assert(struct gpf_door *door, const struct gpf_door_plan *plan)
{
	for (int i = 0; i < 8; i += 2)
		load(door, R4 + i, U64, 4 * i);
	load(door, R20, U64, FRAME(true) + RETURN_ADDRESS);
	load(door, R1, U32, FRAME(true) + OLD_STACK);
	set(door, R12, 1);
	set(door, R13, 0);
	constant(door, R14, U64, GPF_ADDRESS_BANK, plan->native);
	jump(door, R14);
}

void gpf_door_build(struct gpf_door *door, const struct gpf_door_plan *plan)
{
	*door = (struct gpf_door){ 0 };
	choose_stack(door, plan);
	store(door, R3, OLD_STACK, U32, R1);
	store(door, R3, RETURN_ADDRESS, U64, R20);
	overlap(door);
	add(door, R1, R3, -FRAME(plan->is_assert));
	if (plan->is_assert) {
		for (int i = 0; i < 8; i += 2)
			store(door, R1, 4 * i, U64, R4 + i);
		move(door, R6, R1);
		set(door, R7, 0);
	}
	constant(door, R14, U64, GPF_USER_BANK,
		 plan->is_assert ? DOORS(plan, entries[GPF_ENTRY_ANY]) : DOORS(plan, first));
	call_writer(door, plan);
	door->resume = door->count;
	(plan->is_assert ? finish_assert : finish_printf)(door, plan);
}

void gpf_doors_set_stack(struct gpf_doors *doors, uint32_t need, uint32_t limit)
{
	for (int is_assert = 0; is_assert < 2; is_assert++) {
		uint32_t all = need + FRAME(is_assert);

		doors->stack[is_assert].highest_top = STACKS_END - all;
		doors->stack[is_assert].depth = limit > all ? limit - all : 0;
	}
}
