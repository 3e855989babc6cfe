/* SPDX-License-Identifier: MIT */
/*
 * A flight recorder. Two writers go round a ring without waiting (gpf_overwrite()), and their stores
 * land in any order. A reader takes a snapshot (snapshot.c) at any moment, and another once they have
 * ended. A slot holds the number of the call that stored it last. A checksum is taken to be perfect:
 * it holds only for the very words that were summed. model_test.sh runs it.
 */

/* $FAULT picks one. model_test.sh reads this list. */
#define FAULT_NO_SEAL_CHECK 1
#define FAULT_SEAL_CHECKED_IN_THE_RING 2
#define FAULT_SEAL_WITHOUT_POSITION 3
#define FAULT_SEAL_OF_THE_HEADER_ALONE 4
#define FAULT_SEAL_SUMMED_FROM_THE_RING 5
#define FAULT_NO_DONE_MARKS 6
#define FAULT_EARLY_CALLS_FORGOTTEN 7
#define FAULT_EVERY_HOLE_IS_LOST 8
#define FAULT_NO_FINAL_COUNT 9
#define FAULT_NEW_RECORDS_BEHIND_A_HOLE 10

#define N 3
#define CALLS 4
/* Calls are numbered from 1. Two of them take two slots. */
#define size(call) (1 + (call) % 2)
#define SLOTS 6
#define BODY 8

byte fault;

/* The writers' state. */
byte head, used, ended;

/* The ring. A tag is 0, or 1 + its position; the size is that of the call that committed it. */
byte data[N], tag[N], tag_size[N], done[N];

/* What each call's header says, under its seal. */
byte sealed_at[CALLS + 1], sealed_body[CALLS + 1], before[CALLS + 1];

/* The reader. whole[] has the call at each position of the snapshot, or 0. */
byte copy[N], copy_tag[N], copy_size[N], whole[SLOTS], cursor, calls, overwritten;
byte old_tag[N];
bool checked[N];

/* What has reached the outputs. */
bool delivered[CALLS + 1];
byte lines;
/* The first count covers the calls below this, and so many of them came afterwards all the same. */
byte counted, late;

#define seal_holds(words, p, n) (words[(p) % N] != 0 && words[(p) % N] < BODY && \
	size(words[(p) % N]) == n && \
	(sealed_at[words[(p) % N]] == (p) || fault == FAULT_SEAL_WITHOUT_POSITION) && \
	(n == 1 || words[((p) + 1) % N] == sealed_body[words[(p) % N]] || \
	 fault == FAULT_SEAL_OF_THE_HEADER_ALONE))
#define is_done(p) (done[(p) % N] == 1 + (p))

proctype writer(byte call)
{
	bool has_header, has_body, has_tag;
	byte pos;

	do
	:: d_step { before[call] = used; used++ }
		d_step { pos = head; head = head + size(call); has_body = size(call) == 1 }
		do
		:: d_step { !has_body -> data[(pos + 1) % N] = BODY + call; has_body = true }
		:: d_step {
			!has_header && (has_body || fault != FAULT_SEAL_SUMMED_FROM_THE_RING) ->
			sealed_at[call] = pos;
			sealed_body[call] = (fault == FAULT_SEAL_SUMMED_FROM_THE_RING ->
					     data[(pos + 1) % N] : BODY + call);
			data[pos % N] = call;
			has_header = true
		}
		:: d_step {
			!has_tag -> tag[pos % N] = 1 + pos; tag_size[pos % N] = size(call);
			has_tag = true
		}
		:: has_header && has_body && has_tag -> break
		od;
		atomic { has_header = false; has_body = false; has_tag = false; pos = 0 }
		if
		:: call % 2 -> call++
		:: else -> break
		fi
	od;
	ended++
}

inline deliver(p)
{
	/* It is the call that was made there, with its own body, and it comes once and in order. */
	assert(whole[p] < BODY && sealed_at[whole[p]] == p && !delivered[whole[p]]);
	assert(size(whole[p]) == 1 || copy[(p + 1) % N] == BODY + whole[p]);
	assert(whole[p] % 2 == 0 || !delivered[whole[p] + 1]);
	delivered[whole[p]] = true;
	late = late + (before[whole[p]] < counted);
	lines++
}

inline snapshot(final)
{
	/* Taking these one by one would change nothing, as it only matters that they come first. */
	d_step {
		for (i : 0 .. N - 1) {
			old_tag[i] = tag[i]
		}
		i = 0
	}

	/* copy_unread() */
	do
	:: i < N ->
		d_step {
			copy_tag[i] = tag[i];
			copy_size[i] = tag_size[i];
			checked[i] = fault == FAULT_SEAL_CHECKED_IN_THE_RING && tag[i] &&
				     seal_holds(data, tag[i] - 1, tag_size[i])
		}
		d_step { copy[i] = data[i]; i++ }
	:: else -> break
	od;
	i = 0;

	/* The rest touches nothing that a writer does. */
	d_step {
		/* find_whole() */
		for (i : 0 .. N - 1) {
			if
			:: copy_tag[i] > cursor &&
			   (fault == FAULT_NO_SEAL_CHECK ||
			    (fault == FAULT_SEAL_CHECKED_IN_THE_RING -> checked[i] :
			     seal_holds(copy, copy_tag[i] - 1, copy_size[i]))) ->
				p = copy_tag[i] - 1;
				assert(copy[i] && copy[i] < BODY);
				whole[p] = copy[i];
				last_old = (old_tag[i] == copy_tag[i] && p > last_old -> p : last_old);
				end = (p + copy_size[i] > end -> p + copy_size[i] : end)
			:: else
			fi
		}

		/* find_settled(), and the producer's count once nothing runs */
		settled = cursor;
		for (i : 0 .. SLOTS - 1) {
			p = SLOTS - 1 - i;
			if
			:: whole[p] && final ->
				settled = end;
				count = (before[whole[p]] >= count -> before[whole[p]] + 1 : count)
			:: whole[p] && !final && p + N >= end &&
			   (end > cursor + N || fault == FAULT_EVERY_HOLE_IS_LOST) ->
				count = (settled == cursor || before[whole[p]] < count ->
					 before[whole[p]] : count);
				settled = p
			:: else
			fi
		}
		if
		:: final && fault != FAULT_NO_FINAL_COUNT -> settled = head; count = used
		:: else
		fi;
		/* Nothing is given up before the ring has gone round. */
		assert(final || settled == cursor || head > cursor + N);

		/* count_overwritten() and read_snapshot() */
		for (p : cursor .. SLOTS - 1) {
			if
			:: p < settled && is_done(p) ->
				done[p % N] = 0;
				calls = calls + (fault != FAULT_EARLY_CALLS_FORGOTTEN)
			:: p < settled && whole[p] && !is_done(p) -> deliver(p); calls++
			:: else
			fi
		}
		if
		:: count > calls -> overwritten = overwritten + count - calls; calls = count
		:: else
		fi;
		cursor = settled;
		for (p : settled .. SLOTS - 1) {
			if
			:: whole[p] && p == cursor ->
				if
				:: is_done(p) -> done[p % N] = 0
				:: else -> deliver(p)
				fi;
				cursor = p + size(whole[p]);
				calls++
			:: whole[p] && p > cursor && !is_done(p) &&
			   (p <= last_old || fault == FAULT_NEW_RECORDS_BEHIND_A_HOLE) ->
				deliver(p);
				done[p % N] = (fault == FAULT_NO_DONE_MARKS -> 0 : 1 + p)
			:: else
			fi
		}

		for (i : 0 .. N - 1) {
			copy[i] = 0; copy_tag[i] = 0; copy_size[i] = 0; old_tag[i] = 0; checked[i] = false
		}
		for (p : 0 .. SLOTS - 1) {
			whole[p] = 0
		}
		counted = count;
		i = 0; p = 0; end = 0; settled = 0; count = 0; last_old = 0
	}
}

init {
	byte i, p, end, settled, count, last_old;

	atomic {
		c_code { now.fault = atoi(getenv("FAULT")); };
		run writer(1);
		if
		:: run writer(3)
		:: ended++ /* so that the ring does not go round */
		fi
	}
	snapshot(false);
	ended == 2;
	snapshot(true);
	/* A count that is made while writers run may include a call that is under way. */
	assert(lines + overwritten >= used && lines + overwritten <= used + late)
}
