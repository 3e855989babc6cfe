// SPDX-License-Identifier: MIT
/* Loads, stores and atomics. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "amdsim/isa/address.h"
#include "amdsim/isa/syntax.h"

#define MAX_DWORDS 16

enum atomic {
	SWAP,
	CMPSWAP,
	ADD,
	SUB,
	AND,
	OR,
	XOR,
	MIN,
	MAX,
	INC,
	DEC,
	ATOMICS
};

static const char *const atomic_names[ATOMICS] = {
	[SWAP] = "swap wrxchg storexchg",
	[CMPSWAP] = "cmpswap cmpst cmpstore",
	[ADD] = "add",
	[SUB] = "sub",
	[AND] = "and",
	[OR] = "or",
	[XOR] = "xor",
	[MIN] = "min umin smin",
	[MAX] = "max umax smax",
	[INC] = "inc",
	[DEC] = "dec",
};

static const struct type ADDRESS = { 'b', 64 };

/* The host may be using the memory, so no word is torn. */
static void copy(void *to, const void *from, int bytes)
{
	for (int size; bytes; bytes -= size) {
		size = bytes >= 8 ? 8 : bytes;
		if (size == 8)
			memcpy(to, from, 8);
		else if (size == 4)
			memcpy(to, from, 4);
		else
			memcpy(to, from, size);
		to = (char *)to + size;
		from = (const char *)from + size;
	}
}

static void load(struct wave *wave, const struct operand *result, uint64_t lane, const char *from,
		 int bytes)
{
	uint32_t words[MAX_DWORDS] = {};
	uint32_t part = result->width ? 0xffffu << result->shift : ~0u;

	if (from)
		copy(words, from, bytes);
	if (result->type.kind == 'i')
		words[0] = extend_sign(words[0], 8 * bytes);
	if (result->kind == SCALAR)
		memcpy(&wave->s[result->first], words, 4 * result->count);
	for (int i = 0; i < result->count && result->kind == VECTOR; i++) {
		uint32_t *word = &wave->v[result->first + i][lane];

		*word = (words[i] << result->shift & part) | (*word & ~part);
	}
}

static void run_scalar_load(struct wave *wave, const struct instruction *self)
{
	/* It ignores the address's lowest bits. */
	uintptr_t unaligned = self->access.bytes < 4 ? self->access.bytes - 1 : 3;

	load(wave, &self->result, 0, (char *)((uintptr_t)locate(wave, self, 0).at & ~unaligned),
	     self->access.bytes);
}

static void run_load(struct wave *wave, const struct instruction *self)
{
	const struct instruction *pair = self->pair;

	for_each_lane(lane, active_lanes(wave)) {
		const char *second = pair ? locate(wave, pair, lane).at : NULL;

		load(wave, &self->result, lane, locate(wave, self, lane).at, self->access.bytes);
		if (pair)
			load(wave, &pair->result, lane, second, pair->access.bytes);
	}
}

static void run_store(struct wave *wave, const struct instruction *self)
{
	for (; self; self = self->pair) {
		for_each_lane(lane, active_lanes(wave)) {
			char *to = locate(wave, self, lane).at;
			uint32_t words[MAX_DWORDS];

			for (int i = 0; i < self->data.count; i++)
				words[i] = wave->v[self->data.first + i][lane] >> self->data.shift;
			if (to)
				copy(to, words, self->access.bytes);
		}
	}
}

static uint64_t updated(const struct instruction *self, uint64_t old, uint64_t value,
			uint64_t expected)
{
	int bits = 8 * self->access.bytes;
	bool less = self->data.type.kind == 'i' ?
			    (int64_t)extend_sign(old, bits) < (int64_t)extend_sign(value, bits) :
			    old < value;
	const uint64_t results[ATOMICS] = {
		[SWAP] = value,
		[CMPSWAP] = old == expected ? value : old,
		[ADD] = old + value,
		[SUB] = old - value,
		[AND] = old & value,
		[OR] = old | value,
		[XOR] = old ^ value,
		[MIN] = less ? old : value,
		[MAX] = less ? value : old,
		[INC] = less ? old + 1 : 0,
		[DEC] = old && old <= value ? old - 1 : value,
	};

	if (self->data.type.kind == 'f')
		return float_bits(float_value(old, bits) + float_value(value, bits), bits);
	return results[self->access.atomic];
}

#define update(type, at, ...)                                                               \
	({                                                                                  \
		type seen = gpf_acquire((type *)(at));                                      \
		while (!__atomic_compare_exchange_n((type *)(at), &seen,                    \
						    updated(self, seen, __VA_ARGS__), true, \
						    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))    \
			;                                                                   \
		seen;                                                                       \
	})

static void run_atomic(struct wave *wave, const struct instruction *self)
{
	for_each_lane(lane, active_lanes(wave)) {
		uint64_t value = read_raw(wave, &self->data, lane);
		uint64_t other = read_raw(wave, &self->expected, lane);
		struct place place = locate(wave, self, lane);

		if (place.on_host && machine.no_atomics)
			halt("an atomic on host memory needs PCIe atomics: %s", self->text);
		wave->dispatch->host_atomics += place.on_host;
		write_raw(wave, &self->result, lane,
			  self->access.bytes == 4 ? update(uint32_t, place.at, value, other) :
						    update(uint64_t, place.at, value, other));
	}
}

/* Reads the words of a name after the unit: its verb, the size, and which half of a register. */
static bool parse_name(struct instruction *self, const struct syntax *syntax, struct operand *form)
{
	char name[sizeof(syntax->name)], *cursor = name, *word;
	int bytes = 4, dwords;

	strcpy(name, syntax->name + strlen(syntax->unit) + 1);
	while ((word = strsep(&cursor, "_"))) {
		int atomic = 0;

		while (atomic < ATOMICS && !is_listed(word, atomic_names[atomic]))
			atomic++;
		if (is_listed(word, "i8 i16 i32 i64 sbyte sshort smin smax"))
			form->type.kind = 'i';
		if (is_listed(word, "f32 f64"))
			form->type.kind = 'f';
		if (atomic < ATOMICS) {
			self->run = run_atomic;
			self->access.atomic = atomic;
		} else if (is_listed(word, "load read read2 read2st64")) {
			self->run = run_load;
		} else if (is_listed(word, "store write write2 write2st64")) {
			self->run = run_store;
		} else if (is_listed(word, "byte ubyte sbyte")) {
			bytes = 1;
		} else if (is_listed(word, "short ushort sshort")) {
			bytes = 2;
		} else if (sscanf(word, "dwordx%d", &dwords) == 1 ||
			   sscanf(word, "x%d", &dwords) == 1) {
			bytes = 4 * dwords;
		} else if (strchr("biuf", *word) && atoi(word + 1)) {
			bytes = atoi(word + 1) / 8;
		} else if (!strcmp(word, "d16")) {
			form->width = 16;
		} else if (!strcmp(word, "hi")) {
			form->shift = 16;
		} else if (!is_listed(word, "dword atomic rtn 2addr stride64")) {
			return false;
		}
	}
	self->access.bytes = bytes;
	return self->run && (form->type.kind != 'f' || self->access.atomic == ADD);
}

/* The name says which half is meant, even where the operand says it too. */
static struct operand register_of(const struct syntax *syntax, int index,
				  const struct operand *form)
{
	struct operand operand = parse_operand(syntax, index, form->type);

	operand.shift = form->shift;
	operand.width = form->width;
	return operand;
}

static int64_t take_number(struct syntax *syntax, const char *name)
{
	return strtoll(take_modifier(syntax, name) ?: "0", NULL, 0);
}

/* ds_read2 and ds_write2 become a pair, each with an offset that counts elements. */
static void split(struct instruction *self, struct syntax *syntax, const struct operand *form)
{
	int step = self->access.bytes * (strstr(syntax->name, "64_") ? 64 : 1);
	struct instruction *pair = must_allocate(sizeof(*pair));

	self->result.count /= 2;
	*pair = *self;
	self->pair = pair;
	self->access.offset = take_number(syntax, "offset0") * step;
	pair->access.offset = take_number(syntax, "offset1") * step;
	pair->result.first += pair->result.count;
	if (self->run == run_store)
		pair->data = register_of(syntax, 2, form);
}

/* DATA, ADDRESS, DESCRIPTOR, OFFSET, whichever way the data goes. */
static void bind_buffer(struct instruction *self, struct syntax *syntax, const struct operand *form)
{
	if (self->run == run_atomic)
		unknown_instruction(syntax);
	take_modifier(syntax, "offen");
	self->result = self->data = register_of(syntax, 0, form);
	self->sources[ADDRESS_PART] = parse_operand(syntax, 1, ADDRESS);
	self->sources[DESCRIPTOR] = parse_operand(syntax, 2, ADDRESS);
	self->sources[OTHER_ADDRESS_PART] = parse_operand(syntax, 3, ADDRESS);
}

/* The expected value follows the new one, in the same operand but for shared memory. */
static void bind_expected(struct instruction *self, const struct syntax *syntax)
{
	struct operand last = parse_operand(syntax, syntax->count - 1, ADDRESS);

	if (strcmp(syntax->unit, "ds")) {
		self->data.count /= 2;
		self->expected = self->data;
		self->expected.first += self->data.count;
	} else if (strstr(syntax->name, "cmpstore")) {
		self->expected = last;
	} else {
		/* gfx9 has them the other way round. */
		self->expected = self->data;
		self->data = last;
	}
}

/* [RESULT,] ADDRESS, [DATA,] [BASE] */
static void bind_plain(struct instruction *self, struct syntax *syntax, const struct operand *form)
{
	bool has_base = !is_listed(syntax->unit, "flat ds");
	bool returns = !strcmp(syntax->unit, "ds") ? !!strstr(syntax->name, "_rtn") :
						     syntax->count == 3 + has_base;
	int next = 0;

	if (self->run == run_load || (self->run == run_atomic && returns))
		self->result = register_of(syntax, next++, form);
	self->sources[ADDRESS_PART] = parse_operand(syntax, next++, ADDRESS);
	if (self->run != run_load)
		self->data = register_of(syntax, next++, form);
	if (has_base)
		self->sources[OTHER_ADDRESS_PART] = parse_operand(syntax, next, ADDRESS);
}

bool bind_access(struct instruction *self, struct syntax *syntax)
{
	static const char *const units[] = {
		[SPACE_GLOBAL] = "global s", [SPACE_FLAT] = "flat",	[SPACE_SHARED] = "ds",
		[SPACE_PRIVATE] = "scratch", [SPACE_BUFFER] = "buffer",
	};
	bool scalar = !strcmp(syntax->unit, "s");
	struct operand form = { .type = { 'u', 32 } };
	size_t space = 0;

	while (space < GPF_ARRAY_SIZE(units) && !is_listed(syntax->unit, units[space]))
		space++;
	if (space == GPF_ARRAY_SIZE(units) || (scalar && strncmp(syntax->stem, "load", 4)))
		return false;
	if (!parse_name(self, syntax, &form))
		unknown_instruction(syntax);
	self->access.space = (int)space;
	self->access.offset = take_number(syntax, "offset");
	if (space == SPACE_BUFFER)
		bind_buffer(self, syntax, &form);
	else
		bind_plain(self, syntax, &form);
	if (strstr(syntax->name, "read2") || strstr(syntax->name, "write2") ||
	    strstr(syntax->name, "2addr"))
		split(self, syntax, &form);
	if (self->access.atomic == CMPSWAP)
		bind_expected(self, syntax);
	if (scalar)
		self->run = run_scalar_load;
	return true;
}
