/* SPDX-License-Identifier: MIT */
/*
 * The ring: two writers, and both readers with pass-over. It follows
 * reserve.h, and drain.c and space.c of the reader core.
 *
 * Any process may stall at any step, and the journal's reader may stop for
 * good. Polling is a guard that blocks, so a hang shows as a deadlock. Memory
 * is sequentially consistent: a missing barrier is modelled as the reordering
 * that it forbids. Timeouts, drops, lanes and killed readers are left out.
 *
 * With one reader, the first writer is that of lib/cuda/device/record.h. It debits
 * without looking, may read the tail early, and its stores arrive in any order, even after its next call's. A
 * checksum is taken never to pass a record that has not all arrived.
 *
 * To take seconds, it is explored in two halves. With one reader every step is
 * apart. With two, a reservation is one step, and only the journal's searches.
 */

/* $FAULT picks one. model_test.sh reads this list. */
#define FAULT_NO_COMMIT_FENCE 1
#define FAULT_NO_CREDIT_RECHECK 2
#define FAULT_NO_PASSED_RECHECK 3
#define FAULT_TAIL_BEFORE_PASSED 4
#define FAULT_SEARCH_UPWARDS 5
#define FAULT_NO_DONE_WORDS 6
#define FAULT_NO_PASS_OVER 7
#define FAULT_JOURNAL_IGNORED 8
#define FAULT_EARLY_CALLS_MISSED 9
#define FAULT_NO_SEAL_CHECK 10
#define FAULT_NO_SETTLING 11

#define N 4
#define CALLS 4
#define LOCAL 0
#define JOURNAL 1

/* Writer w makes calls 2w + 1 and 2w + 2: of one and two slots, and of two and one. */
#define size_of(call) ((call == 1 || call == 4) -> 1 : 2)
#define is_first(call) (call % 2 == 1)
#define is_sealed(call) (!with_journal && call <= 2)
#define announced(p) (tag_size[(p) % N] && tag_pos[(p) % N] == (p))
#define seal_holds(p) (data[(p) % N] == call_at[p] && data[((p) + tag_size[(p) % N] - 1) % N] == call_at[p])
#define committed(p) (announced(p) && (!is_sealed(call_at[p]) || seal_holds(p) || fault == FAULT_NO_SEAL_CHECK))
#define is_done(p) (done[me * N + (p) % N] == (p) + 1)
#define is_new(p) (committed(p) && !is_done(p))
#define has_seen(reader, call) (seen[reader] & (1 << (call)))
#define count(bits) ((bits >> 1 & 1) + (bits >> 2 & 1) + (bits >> 3 & 1) + (bits >> 4 & 1))

byte fault;
bool with_journal;

/* The writers' own memory. */
byte used, head, cached_tail;

/* The ring. */
byte data[N], tag_pos[N], tag_size[N], done[2 * N];
byte tail, wanted, journal_pos, passed_pos, passed_calls;

/* By sealed call: a bit for each of its stores that is crossing the bus, and its position. */
byte crossing[3], crossing_to[3];

/* For the checks alone. */
byte call_at[2 * N], seen[2], missed, returned;

inline take()
{
	atomic {
		pos = head;
		head = head + size_of(call);
		call_at[pos] = call;
		limit = 0
	}
}

proctype writer(byte call)
{
	byte limit, pos;
	bool has_tried;

reserve:
	if
	:: with_journal ->
		do
		:: atomic { head + size_of(call) <= tail + N -> take(); goto store }
		:: atomic { head + size_of(call) > tail + N && wanted <= tail -> wanted = tail + 1 }
		od
	:: else -> limit = cached_tail + N
	fi;
	if
	:: used + size_of(call) <= limit || is_sealed(call) && !has_tried ->
		has_tried = true;
		atomic { used = used + size_of(call); pos = used }
		if
		:: pos <= limit || fault == FAULT_NO_CREDIT_RECHECK -> goto write
		:: else -> used = used - size_of(call)
		fi
	:: else
	fi;
	atomic { limit = 0; pos = 0; wanted = cached_tail + 1 }
	atomic {
		tail > cached_tail || wanted <= tail || used + size_of(call) <= cached_tail + N ->
		pos = tail
	}
	atomic { cached_tail = (pos > cached_tail -> pos : cached_tail); pos = 0; goto reserve }

write:
	if
	:: atomic { is_sealed(call) && tail > cached_tail -> cached_tail = tail }
	:: skip
	fi;
	take();
store:
	if
	:: atomic { is_sealed(call) -> crossing[call] = (size_of(call) == 1 -> 5 : 7); crossing_to[call] = pos; goto next }
	:: !is_sealed(call) && fault == FAULT_NO_COMMIT_FENCE ->
		atomic { tag_pos[pos % N] = pos; tag_size[pos % N] = size_of(call) }
	:: else
	fi;
	data[pos % N] = call;
	data[(pos + size_of(call) - 1) % N] = call;
	atomic { tag_pos[pos % N] = pos; tag_size[pos % N] = size_of(call) }
next:
	atomic {
		returned++;
		has_tried = false;
		pos = 0;
		if
		:: is_first(call) -> call++; goto reserve
		:: else
		fi
	}
}

proctype bus(byte call)
{
end:
	do
	:: d_step { crossing[call] & 1 -> crossing[call]--; data[crossing_to[call] % N] = call }
	:: d_step {
		crossing[call] & 2 -> crossing[call] = crossing[call] - 2;
		data[(crossing_to[call] + size_of(call) - 1) % N] = call
	}
	:: d_step {
		crossing[call] & 4 -> crossing[call] = crossing[call] - 4;
		tag_pos[crossing_to[call] % N] = crossing_to[call];
		tag_size[crossing_to[call] % N] = size_of(call)
	}
	od
}

/* gpf_catch_up(): leaves the reader's loop body if records were freed under it. */
inline catch_up()
{
	atomic {
		if
		:: me == JOURNAL && passed_pos > read ->
			for (i : 0 .. N - 1) {
				if
				:: read + i < passed_pos && is_done(read + i) &&
				   fault != FAULT_EARLY_CALLS_MISSED ->
					done[me * N + (read + i) % N] = 0;
					calls++
				:: else
				fi
			}
			missed = missed + passed_calls - calls;
			read = passed_pos;
			calls = passed_calls;
			goto save
		:: else
		fi
	}
}

/* Copies the record of n slots at pos, and hands it to the sinks. */
inline deliver()
{
	first = data[pos % N];
	last = data[(pos + n - 1) % N];
	if
	:: fault != FAULT_NO_PASSED_RECHECK -> catch_up()
	:: else
	fi;
	atomic {
		/* Neither torn nor overwritten, not repeated, and in its thread's order. */
		assert(first == call_at[pos] && last == first);
		assert(!has_seen(me, first));
		assert(!is_first(first) || !has_seen(me, first + 1));
		seen[me] = seen[me] | 1 << first;
		first = 0;
		last = 0
	}
}

/* Sets n if it finds the second sealed call, which alone has one before it. */
inline search_down()
{
	for (i : 0 .. N - 1) {
		atomic {
			pos = read + (fault == FAULT_SEARCH_UPWARDS -> i : N - 1 - i);
			if
			:: is_new(pos) && !(found & 1 << (pos - read)) ->
				found = found | 1 << (pos - read);
				n = n || is_sealed(call_at[pos]) && !is_first(call_at[pos])
			:: else
			fi
		}
	}
}

inline search_behind_gap()
{
	do
	:: search_down();
		if
		/* The pause outlasts the stores that were made before it. */
		:: n && fault != FAULT_NO_SETTLING -> atomic { !crossing[1] -> n = 0 }
		:: else -> break
		fi
	od;
	for (i : 0 .. N - 1) {
		if
		:: atomic {
			found & 1 << i && committed(read + i) ->
			pos = read + i;
			n = tag_size[pos % N]
		}
			deliver();
			done[me * N + pos % N] = (fault == FAULT_NO_DONE_WORDS -> 0 : pos + 1)
		:: else
		fi
	}
}

#define slower (!with_journal || fault == FAULT_JOURNAL_IGNORED || read < journal_pos -> read : journal_pos)

proctype reader(byte me)
{
	byte read, calls, pos, n, first, last, i, found;

end:
	if
	:: atomic { committed(read) -> pos = read; n = tag_size[read % N] }
		if
		:: is_done(pos) -> catch_up(); done[me * N + pos % N] = 0
		:: else -> deliver()
		fi;
		atomic { read = read + n; calls++ }
	:: (me == JOURNAL || !with_journal) && !committed(read) &&
	   (is_new(read + 1) || is_new(read + 2) || is_new(read + 3)) ->
		search_behind_gap()
	:: me == JOURNAL && passed_pos > read -> catch_up()
	:: atomic { me == JOURNAL -> read = 0; calls = 0; goto stopped }

	/* gpf_free_space(). The journal may count as overdue at any moment. */
	:: atomic { me == LOCAL && slower > tail -> pos = slower }
		tail = pos
	:: me == LOCAL && with_journal && wanted > tail && read > tail && journal_pos < read &&
	   fault != FAULT_NO_PASS_OVER ->
		if
		:: fault == FAULT_TAIL_BEFORE_PASSED -> tail = read
		:: else
		fi;
		atomic { passed_pos = read; passed_calls = calls }
		tail = read
	fi;
save:
	atomic {
		if
		:: me == JOURNAL ->
			journal_pos = read;
			assert(count(seen[me]) + missed ==
			       calls + is_done(read) + is_done(read + 1) + is_done(read + 2) +
			       is_done(read + 3))
		:: else
		fi;
		pos = 0; n = 0; first = 0; last = 0; i = 0; found = 0;
		goto end
	}
stopped:
	skip
}

init {
	atomic {
		c_code { now.fault = atoi(getenv("FAULT")); };
		run writer(1);
		run writer(3);
		run reader(LOCAL);
		if
		:: run bus(1); run bus(2)
		:: with_journal = true; run reader(JOURNAL)
		fi
	}
	timeout;
	assert(returned == CALLS && count(seen[LOCAL]) == CALLS)
}
