// SPDX-License-Identifier: MIT
#include <sanitizer/common_interface_defs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <gpuprintf/record.h>

#include "base/util.h"
#include "wave/arch.h"
#include "wave/sim.h"

#define RESIDENT_WAVES 6
#define STACK_SIZE (128ul << 10)
#define BIT(lane) (1ull << (lane))

#define for_each_lane(i, mask) \
	for (uint64_t rest = (mask), i; rest && ((i) = __builtin_ctzll(rest), 1); rest &= rest - 1)

struct context {
	void *jump[5];
	const void *stack;
	size_t stack_size;
};

struct lane {
	struct context context;
	bool started;
	/* The collective that it waits at. */
	enum wave_op op;
	int line;
	const void *caller;
	uint64_t mask, result;
	uint32_t value, source;
	/* The record that it has a part in, and what that held when it last ordered it. */
	uint64_t pos, slots, fenced;
};

struct wave {
	unsigned int block, first_thread, current;
	uint64_t alive, runnable, arriving; /* arriving: at gpf_active() */
	struct lane lanes[GPF_MAX_LANES];
};

struct sim {
	struct wave_launch launch;
	uint32_t id;
	unsigned int pauses;
	struct context scheduler;
	struct wave waves[RESIDENT_WAVES], *wave;
};

static __thread struct sim *sim;
static struct {
	uintptr_t start, size;
} host_memory[64];
static unsigned int host_areas;
unsigned long wave_sealed;

static struct lane *me(void)
{
	return &sim->wave->lanes[sim->wave->current];
}

static void require(bool condition, const char *fault)
{
	if (condition)
		return;
	fprintf(stderr, "wave: block %u lane %u, at or after line %d: %s\n", sim->wave->block,
		sim->wave->current, me()->line, fault);
	abort();
}

static unsigned int pick(unsigned int count)
{
	return (unsigned int)rand_r(&sim->launch.seed) % count;
}

static unsigned int pick_lane(uint64_t mask)
{
	for (unsigned int skip = pick(__builtin_popcountll(mask)); skip; skip--)
		mask &= mask - 1;
	return __builtin_ctzll(mask);
}

#ifndef __SANITIZE_ADDRESS__
#define __sanitizer_start_switch_fiber(fake, stack, size) ((void)(fake))
#define __sanitizer_finish_switch_fiber(fake, stack, size) ((void)0)
#endif

__attribute__((noinline, no_sanitize("address"))) static void jump(struct context *to)
{
	__builtin_longjmp(to->jump, 1);
}

/* Not swapcontext(), which makes a system call each time. @entry starts a new lane. */
__attribute__((noinline)) static void transfer(struct context *from, struct context *to,
					       const ucontext_t *entry)
{
	void *fake = NULL;

	if (!__builtin_setjmp(from->jump)) {
		__sanitizer_start_switch_fiber(&fake, to->stack, to->stack_size);
		if (entry)
			setcontext(entry);
		jump(to);
	}
	__sanitizer_finish_switch_fiber(fake, NULL, NULL);
}

static void yield(void)
{
	transfer(&me()->context, &sim->scheduler, NULL);
}

static void lane_main(void)
{
	__sanitizer_finish_switch_fiber(NULL, &sim->scheduler.stack, &sim->scheduler.stack_size);
	for (;;) {
		sim->launch.kernel(sim->launch.arg);
		sim->wave->alive &= ~BIT(sim->wave->current);
		sim->wave->runnable &= sim->wave->alive;
		yield();
	}
}

static const uint64_t *slot_at(uint64_t pos)
{
	const struct gpf_writer *w = sim->launch.writer;

	return (const uint64_t *)(w->ring + GPF_DATA_OFFSET(w->slots) +
				  pos % w->slots * GPF_SLOT_SIZE);
}

static uint64_t digest(const struct lane *lane)
{
	uint64_t sum = lane->pos + 1;

	for (uint64_t pos = lane->pos; pos < lane->pos + lane->slots; pos++) {
		const uint64_t *words = slot_at(pos);

		for (size_t i = 0; i < GPF_SLOT_SIZE / 8; i++)
			sum = sum * 31 + words[i];
	}
	return sum;
}

/* Completes this lane's collective if it is the last to arrive. */
static void try_complete(struct wave *wave, const struct lane *last)
{
	uint64_t votes = 0;
	uint32_t sum = 0;

	if (last->mask & wave->runnable)
		return;
	for_each_lane(i, last->mask) {
		if (!wave->lanes[i].op || wave->lanes[i].mask != last->mask)
			return;
		votes |= wave->lanes[i].value ? BIT(i) : 0;
		sum += wave->lanes[i].value;
	}
	for_each_lane(i, last->mask) {
		struct lane *lane = &wave->lanes[i], *source = &wave->lanes[last->source];

		require(lane->op == last->op && lane->line == last->line,
			"the lanes of a mask are at different collectives");
		require(lane->source == last->source, "lanes shuffle from different sources");
		lane->result = last->op == WAVE_SHUFFLE ? source->value :
			       last->op == WAVE_SUM	? sum :
							  votes;
		if (last->op == WAVE_SHUFFLE) {
			lane->pos = source->pos;
			lane->slots = source->slots;
		}
		if (last->op == WAVE_CONVERGE && last->value)
			lane->fenced = digest(lane);
	}
	for_each_lane(i, last->mask)
		wave->lanes[i].op = 0;
	wave->runnable |= last->mask;
}

__u64 wave_meet(enum wave_op op, int line, __u64 mask, __u32 value, __u32 source)
{
	struct wave *wave = sim->wave;
	struct lane *lane = me();

	lane->op = op;
	lane->line = line;
	lane->caller = __builtin_return_address(0);
	lane->mask = mask;
	lane->value = value;
	lane->source = source;
	wave->runnable &= ~BIT(wave->current);
	if (op == WAVE_ACTIVE) {
		wave->arriving |= BIT(wave->current);
	} else {
		require(mask & BIT(wave->current), "a lane is not in its own mask");
		require(op != WAVE_SHUFFLE || (source < GPF_MAX_LANES && mask & BIT(source)),
			"a shuffle's source is not in its mask");
		try_complete(wave, lane);
	}
	yield();
	return lane->result;
}

/* Lets some lanes that are at one copy of gpf_active() go on together. */
static void admit(struct wave *wave)
{
	unsigned int first = pick_lane(wave->arriving);
	bool split = !sim->launch.lockstep && !pick(4);
	uint64_t mask = BIT(first);

	for_each_lane(i, wave->arriving)
		if (wave->lanes[i].caller == wave->lanes[first].caller && (!split || pick(2)))
			mask |= BIT(i);
	for_each_lane(i, mask) {
		wave->lanes[i].op = 0;
		wave->lanes[i].result = mask;
	}
	wave->arriving &= ~mask;
	wave->runnable |= mask;
}

static void step(struct wave *wave)
{
	struct lane *lane;
	ucontext_t entry;

	sim->wave = wave;
	if (wave->arriving && (!wave->runnable || (!sim->launch.lockstep && !pick(256))))
		admit(wave);
	require(wave->runnable, "deadlock: a mask names lanes that never come");
	if (!sim->launch.lockstep || !(wave->runnable & BIT(wave->current)))
		wave->current = pick_lane(wave->runnable);
	lane = me();
	if (lane->started) {
		transfer(&sim->scheduler, &lane->context, NULL);
		return;
	}
	lane->started = true;
	getcontext(&entry);
	entry.uc_stack = (stack_t){ .ss_sp = (void *)lane->context.stack, .ss_size = STACK_SIZE };
	entry.uc_link = NULL;
	makecontext(&entry, lane_main, 0);
	transfer(&sim->scheduler, &lane->context, &entry);
}

void wave_run(const struct wave_launch *launch)
{
	unsigned int threads = launch->block[0] * launch->block[1] * launch->block[2];
	unsigned int blocks = launch->grid[0] * launch->grid[1] * launch->grid[2];
	unsigned int block = 0, thread = 0, resident = 0;
	size_t size = STACK_SIZE * RESIDENT_WAVES * GPF_MAX_LANES;
	static __thread char *stacks;
	static uint32_t launches;

	if (!stacks)
		stacks = mmap(NULL, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	sim = calloc(1, sizeof(*sim));
	if (!sim || stacks == MAP_FAILED)
		abort();
	sim->launch = *launch;
	sim->id = __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED);
	for (size_t i = 0; i < size / STACK_SIZE; i++)
		sim->waves[i / GPF_MAX_LANES].lanes[i % GPF_MAX_LANES].context =
			(struct context){ .stack = stacks + i * STACK_SIZE,
					  .stack_size = STACK_SIZE };

	while (block < blocks || resident) {
		struct wave *wave = &sim->waves[pick(RESIDENT_WAVES)];

		if (wave->alive) {
			step(wave);
			resident -= !wave->alive;
		} else if (block < blocks) {
			unsigned int lanes = gpf_clamp(threads - thread, 0, launch->width);

			wave->block = block;
			wave->first_thread = thread;
			wave->alive = wave->runnable = ~0ull >> (64 - lanes);
			resident++;
			thread = (thread + lanes) % threads;
			block += !thread;
		}
	}
	free(sim);
}

static uint32_t coordinate(unsigned int index, const unsigned int *sizes, int axis)
{
	for (int i = 0; i < axis; i++)
		index /= sizes[i];
	return index % sizes[axis];
}

__u32 wave_where(enum wave_place what, int axis)
{
	const struct wave *wave = sim->wave;

	switch (what) {
	case WAVE_BLOCK:
		return coordinate(wave->block, sim->launch.grid, axis);
	case WAVE_THREAD:
		return coordinate(wave->first_thread + wave->current, sim->launch.block, axis);
	case WAVE_BLOCK_SIZE:
		return sim->launch.block[axis];
	case WAVE_LANE:
		return wave->current;
	default:
		return sim->id;
	}
}

void wave_host_memory(const void *start, unsigned long size)
{
	unsigned int i = __atomic_fetch_add(&host_areas, 1, __ATOMIC_RELAXED);

	if (i >= GPF_ARRAY_SIZE(host_memory))
		abort();
	host_memory[i].start = (uintptr_t)start;
	host_memory[i].size = size;
}

static bool on_host(const void *word)
{
	for (unsigned int i = 0; i < gpf_acquire(&host_areas); i++)
		if ((uintptr_t)word - host_memory[i].start < host_memory[i].size)
			return true;
	return false;
}

__u64 wave_atomic(enum wave_atomic op, const __u64 *word, __u64 value, __u64 expected)
{
	__u64 old, new;

	require(!on_host(word), "a device-scope atomic on host memory");
	yield();
	old = gpf_acquire(word);
	do {
		if (op == WAVE_LOAD || (op == WAVE_MAX && old >= value) ||
		    (op == WAVE_CAS && old != expected))
			return old;
		new = op == WAVE_ADD ? old + value : value;
	} while (!__atomic_compare_exchange_n((__u64 *)word, &old, new, false, __ATOMIC_SEQ_CST,
					      __ATOMIC_SEQ_CST));
	if (sim->launch.writer && word == &sim->launch.writer->head) {
		me()->pos = old;
		me()->slots = value;
	}
	return old;
}

void wave_fence(void)
{
	me()->fenced = digest(me());
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

static void check_commit(uint64_t tag)
{
	const struct gpf_record *record = (const struct gpf_record *)slot_at(me()->pos);
	const struct gpf_writer *w = sim->launch.writer;
	const struct gpf_ring *ring = (const struct gpf_ring *)w->ring;
	uint64_t now = digest(me());

	require((tag & ~(uint64_t)GPF_TAG_SEALED) == GPF_TAG(me()->pos, me()->slots),
		"a commit differs from its reservation");
	if (tag & GPF_TAG_SEALED)
		__atomic_add_fetch(&wave_sealed, 1, __ATOMIC_RELAXED);
	require(me()->slots <= GPF_MAX_RECORD_SLOTS(w->slots), "a record is too large");
	require(w->flags & GPF_WRITER_RECORDER ||
			me()->pos + me()->slots <= gpf_acquire(&ring->tail) + w->slots,
		"a record lies on slots that are not free");
	/* The reader waits for the rest of a sealed one. */
	for_each_lane(i, tag & GPF_TAG_SEALED ? 0 : record->lanes)
		require(sim->wave->lanes[i].fenced == now,
			"a lane's stores are not ordered before the commit");
}

__u64 wave_host_load(const __u64 *word)
{
	require(on_host(word), "a system-scope load from device memory");
	yield();
	return gpf_acquire(word);
}

void wave_host_store(__u64 *word, __u64 value)
{
	const struct gpf_writer *w = sim->launch.writer;

	require(on_host(word), "a system-scope store to device memory");
	if (w && (uintptr_t)word - w->ring - GPF_TAGS_OFFSET < w->slots * 8ull)
		check_commit(value);
	gpf_release(word, value);
	yield();
}

__u64 wave_clock(void)
{
	return gpf_now(CLOCK_MONOTONIC);
}

int wave_is_global(const void *address)
{
	return (uintptr_t)address - (uintptr_t)me()->context.stack >= STACK_SIZE;
}

void wave_pause(void)
{
	/* Whoever is awaited may need this processor. */
	if (++sim->pauses % 64 == 0)
		usleep(20);
	yield();
}
