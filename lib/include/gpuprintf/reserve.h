/* SPDX-License-Identifier: MIT */
/*
 * The writer's side of the ring protocol, for one thread: a warp's leader, a
 * work-item or a host thread. docs/architecture.md explains it.
 *
 * Include one of arch/ first. It supplies, for 64-bit words:
 *
 *	GPF_FN, GPF_SLOW_FN	qualifiers of inlined and of out-of-line functions
 *	GPF_UNROLL, GPF_NO_UNROLL	hints before a loop
 *	GPF_GLOBAL		the address space of the state and the ring
 *	gpf_load, gpf_add, gpf_max, gpf_xchg, gpf_cas
 *				relaxed atomics on the state; they return the old value
 *	gpf_host_load		an acquire load from the ring, at system scope
 *	gpf_host_store		a store to the ring, at system scope: relaxed, or a
 *				release if GPF_STORE_RELEASES is defined
 *	gpf_fence		a release fence at system scope
 *	gpf_clock		a clock that does not go back
 *	gpf_pause(w, full)	a short sleep; full says that only the reader can help
 */
#ifndef GPUPRINTF_RESERVE_H
#define GPUPRINTF_RESERVE_H

#include <gpuprintf/record.h>
#include <gpuprintf/state.h>

/* The state or the ring, by its address. An arch may want to say what memory that is. */
#ifndef GPF_POINTER
#define GPF_POINTER(type, address) ((GPF_GLOBAL type *)(address))
#endif

/* The state, for reading a field that never changes. */
#ifndef GPF_FIXED
#define GPF_FIXED(w) (w)
#endif

#define GPF_NO_ROOM (~(__u64)0)
#define GPF_CELL_BUSY (~(__u64)0)
/* A longer gap between two polls was spent running, not waiting for the reader. */
#define GPF_MAX_POLL_GAP 4000000u

GPF_FN GPF_GLOBAL __u8 *gpf_ring_at(GPF_GLOBAL const struct gpf_writer *w, __u64 offset)
{
	return GPF_POINTER(__u8, GPF_FIXED(w)->ring + offset);
}

/* Looks before it debits: otherwise passing debits can shut everyone out of a ring with room. */
GPF_FN int gpf_has_room(GPF_GLOBAL struct gpf_writer *w, __u32 n)
{
	return gpf_load(&w->used) + n <= gpf_load(&w->tail) + w->slots;
}

/* Credits come first because an add to head cannot be undone. */
GPF_FN __u64 gpf_try_reserve(GPF_GLOBAL struct gpf_writer *w, __u32 n)
{
	__u64 limit = gpf_load(&w->tail) + w->slots;

	if (gpf_load(&w->used) + n > limit)
		return GPF_NO_ROOM;
	if (gpf_add(&w->used, n) + n <= limit)
		return gpf_add(&w->head, n);
	gpf_add(&w->used, -(__u64)n);
	return GPF_NO_ROOM;
}

/* Reads the host's tail for everyone. @gap is the ticks since that was last done. */
GPF_FN void gpf_poll(GPF_GLOBAL struct gpf_writer *w, __u32 n, __u64 gap)
{
	GPF_GLOBAL struct gpf_ring *ring = (GPF_GLOBAL struct gpf_ring *)gpf_ring_at(w, 0);
	/* Pairs with the leading reader's release: it has copied the slots before tail. */
	__u64 tail = gpf_host_load(&ring->tail);
	__u64 beat = w->flags & GPF_WRITER_WATCHDOG ? tail : gpf_host_load(&ring->beat);
	__u64 ns = gap < GPF_MAX_POLL_GAP ? gap * w->tick_ns : GPF_MAX_POLL_GAP;

	if (ns > GPF_MAX_POLL_GAP)
		ns = GPF_MAX_POLL_GAP;

	/* A maximum, since a slow poller must not move the tail back. */
	gpf_max(&w->tail, tail);
	/* Silence is counted in polls: by the clock, an idle reader would look dead. */
	if (gpf_xchg(&w->beat, beat) != beat)
		gpf_xchg(&w->silent, 0);
	else
		gpf_add(&w->silent, ns);
	if (!gpf_has_room(w, n)) {
		gpf_host_store(&ring->wanted, tail + 1);
		gpf_host_store(&ring->waited, gpf_add(&w->waited, ns) + ns);
	}
}

/* Has the wait that began in tick @start been lost? @polled is the last poll's tick. */
GPF_FN int gpf_must_drop(GPF_GLOBAL struct gpf_writer *w, __u32 n, __u64 start, __u64 polled)
{
	if (gpf_load(&w->silent) >= w->patience)
		return 1;
	/* Only head says "full": used may hold a debit that is about to be refunded. */
	return w->flags & GPF_WRITER_DROP &&
	       (gpf_load(&w->head) + n > gpf_load(&w->tail) + w->slots || polled >= start + 64);
}

GPF_FN __u64 gpf_reserve_slowly(GPF_GLOBAL struct gpf_writer *w, __u32 n)
{
	__u64 start = gpf_clock() >> w->tick_shift;

	for (;;) {
		__u64 pos = gpf_try_reserve(w, n);
		__u64 tick, last;
		int full;

		if (pos != GPF_NO_ROOM)
			return pos;
		tick = gpf_clock() >> w->tick_shift;
		last = gpf_load(&w->polling);
		/* One poller a tick, since a read across the bus stalls every writer. */
		if (last < tick && gpf_max(&w->polling, tick) < tick) {
			gpf_poll(w, n, tick - last);
			gpf_max(&w->polled, tick);
		}
		last = gpf_load(&w->polled);
		if (gpf_has_room(w, n))
			continue;
		/* Judge only by a tail that was read after this call began. */
		full = last >= start;
		if (full && gpf_must_drop(w, n, start, last))
			return GPF_NO_ROOM;
		gpf_pause(w, full && !(w->flags & GPF_WRITER_DROP));
	}
}

/* Returns the position of @n slots, or GPF_NO_ROOM. Nothing may wait between this and commit. */
GPF_FN __u64 gpf_reserve(GPF_GLOBAL struct gpf_writer *w, __u32 n)
{
	__u64 pos = gpf_try_reserve(w, n);

	return pos != GPF_NO_ROOM ? pos : gpf_reserve_slowly(w, n);
}

/* 1 or 0. Where that is known when compiling, a macro leaves out the code for the other. */
#ifndef gpf_is_recorder
GPF_FN __u32 gpf_is_recorder(GPF_GLOBAL const struct gpf_writer *w)
{
	return GPF_FIXED(w)->flags & GPF_WRITER_RECORDER ? 1 : 0;
}
#endif

/* What the word that is @at bytes into a record adds to its seal. */
GPF_FN __u32 gpf_mixed(__u32 word, __u32 at)
{
	GPF_SEAL_MIX(word, at);
	return word;
}

GPF_FN __u32 gpf_mixed_wide(__u64 word, __u32 at)
{
	return gpf_mixed((__u32)word, at) + gpf_mixed((__u32)(word >> 32), at + 4);
}

GPF_FN GPF_GLOBAL __u64 *gpf_tag_of(GPF_GLOBAL const struct gpf_writer *w, __u64 pos)
{
	return (GPF_GLOBAL __u64 *)gpf_ring_at(w, GPF_TAGS_OFFSET) +
	       (pos & (GPF_FIXED(w)->slots - 1));
}

/* Every thread that stored part of the record has called gpf_fence(), or has GPF_STORE_RELEASES. */
GPF_FN void gpf_commit(GPF_GLOBAL struct gpf_writer *w, __u64 pos, __u32 n)
{
	/* With the fence, pairs with the reader's acquire load of the tag. */
	gpf_host_store(gpf_tag_of(w, pos), GPF_TAG(pos, n));
}

/*
 * Counts @calls as dropped. With one word on the host, an older total could
 * land last; so each cell is locked while its total travels. @hint spreads writers.
 */
GPF_FN void gpf_drop(GPF_GLOBAL struct gpf_writer *w, __u64 calls, __u32 hint)
{
	GPF_GLOBAL __u64 *drops = (GPF_GLOBAL __u64 *)gpf_ring_at(w, GPF_DROPS_OFFSET);

	for (;; hint++) {
		__u32 i = hint % GPF_DROP_CELLS;
		__u64 total = gpf_xchg(&w->drops[i], GPF_CELL_BUSY);

		if (total == GPF_CELL_BUSY)
			continue;
		/* Pairs with the last holder's fence below: its store lands before ours. */
		gpf_fence();
		gpf_host_store(&drops[i], total + calls);
		gpf_fence();
		gpf_xchg(&w->drops[i], total + calls);
		return;
	}
}

#endif
