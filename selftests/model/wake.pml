/* SPDX-License-Identifier: MIT */
/*
 * Parking and waking: the library's flags and monitor (ring.c, write.c,
 * monitor.c), the module's doorbell (doorbell.c), and the local reader with
 * its loan of stdout (drain.c, main.c). The writers are a host thread or a
 * GPU, and the module is there or not: all four pairs are explored.
 *
 * Polling is a guard that blocks, so a lost wake-up leaves a line unread once
 * nothing can move. The reader's periodic search is left out, so that it cannot
 * hide one. A missing barrier is modelled as the reordering that it forbids.
 */

/* $FAULT picks one. model_test.sh reads this list. */
#define FAULT_NO_READY_RECHECK 1
#define FAULT_NO_ACTIVITY_RECHECK 2
#define FAULT_NO_BARRIER_IN_PARK 3
#define FAULT_NO_KICK_ON_WAKE 4
#define FAULT_NO_KICK_ON_PARK 5
#define FAULT_KICK_BEFORE_BUSY 6
#define FAULT_LOAN_BEFORE_BUSY 7
#define FAULT_PARK_IN_MID_RECORD 8
#define FAULT_WAIT_WHILE_PARKED 9
#define FAULT_IN_FLIGHT_TOO_LATE 10

#define CALLS 2
/* The slots in a host ring. The GPU's never fills. */
#define N 1

byte fault;
bool with_module;

/* The library. */
bool lock, ready, busy, in_flight, hung;
byte head, launches, launched;
#define activity (head + launches)

/* The ring. */
bool ring_busy;
byte committed, read, tail;

/* The module. */
bool kicked, armed, watching;
byte armed_at;

/* The reader. */
bool bell, loan_sent, has_loan, polling;

inline kick()
{
	atomic { kicked = with_module; bell = bell || !with_module }
}

/* gpf_activate() */
inline activate()
{
	atomic {
		!lock -> lock = true; was_busy = busy; busy = true;
		if
		:: fault == FAULT_KICK_BEFORE_BUSY && !was_busy -> kick(); was_busy = true
		:: fault == FAULT_LOAN_BEFORE_BUSY && !ready -> loan_sent = true; ready = true
		:: else
		fi
	}
	ring_busy = true;
	atomic { loan_sent = loan_sent || !ready; ready = true }
	atomic {
		if
		:: !was_busy && fault != FAULT_NO_KICK_ON_WAKE -> kick()
		:: else
		fi;
		lock = false;
		was_busy = false
	}
}

inline ensure_ready()
{
	if
	:: !ready -> activate()
	:: else
	fi
}

proctype host_thread()
{
	bool was_busy, was_ready;

	do
	:: head < CALLS ->
		ensure_ready();
		/* gpf_pause() kicks once, and then sleeps and looks again. */
		if
		:: head == tail + N -> kick()
		:: else
		fi;
		do
		:: head < tail + N -> break
		:: head == tail + N && !ready && fault != FAULT_WAIT_WHILE_PARKED -> activate()
		od;
		head++;
		/* Only the reservation is a full barrier: this load may pass the commit. */
		was_ready = ready || fault == FAULT_NO_READY_RECHECK;
		committed++;
		if
		:: atomic { was_ready -> was_ready = false }
		:: else -> activate()
		fi
	:: else -> break
	od
}

proctype launcher()
{
	bool was_busy;

	do
	:: launched < CALLS && !in_flight ->
		in_flight = fault != FAULT_IN_FLIGHT_TOO_LATE;
		launches++;
		activate();
		atomic { in_flight = true; launched++ }
	:: launched == CALLS -> break
	od
}

/* Each kernel prints once. The last may never end. */
proctype gpu()
{
end:
	do
	:: committed < launched ->
		committed++;
		if
		:: in_flight = false
		:: committed == CALLS -> hung = true
		fi
	od
}

#define may_park (read >= head || fault == FAULT_PARK_IN_MID_RECORD)

/* settle() and gpf_deactivate(). A tick may come at any moment. */
proctype monitor()
{
	byte before;
	bool unchanged;

end:
	do
	:: atomic { busy && !in_flight && may_park -> before = activity }
		if
		:: atomic {
			!lock && !in_flight && may_park ->
			lock = true;
			unchanged = activity == before
		}
			ready = false;
			atomic {
				unchanged = fault == FAULT_NO_ACTIVITY_RECHECK ||
					    (fault == FAULT_NO_BARRIER_IN_PARK -> unchanged : activity == before);
				busy = !unchanged;
				before = 0
			}
			ring_busy = busy;
			atomic {
				if
				:: unchanged && fault != FAULT_NO_KICK_ON_PARK -> kick()
				:: else
				fi;
				lock = false;
				unchanged = false
			}
		:: atomic { in_flight || !may_park -> before = 0 }
		fi
	od
}

/* gpf_watch(), under the doorbell's lock. The ring is not: the commit word is read first. */
inline watch()
{
	atomic {
		if
		:: armed && committed > armed_at -> armed = false; armed_at = 0; bell = true
		:: else
		fi
	}
	watching = armed && ring_busy
}

proctype module()
{
end:
	do
	:: atomic { kicked -> kicked = false; bell = true }
		watch()
	:: watching && (!ring_busy || !armed || committed > armed_at) -> watch()
	od
}

inline take_loan()
{
	atomic { has_loan = has_loan || loan_sent; loan_sent = false }
}

proctype reader()
{
	bool saw_busy, parked;

end:
	do
	:: atomic { bell || (polling && (committed > read || tail < read)) -> bell = false }
		saw_busy = ring_busy;
		do
		:: committed > read -> has_loan || loan_sent; take_loan(); read++
		:: else -> break
		od;
		/* The journal may be behind, and tells nobody when it catches up. */
		atomic {
			if
			:: tail = read
			:: head && tail < read
			fi;
			/* next_look() */
			parked = !saw_busy;
			polling = saw_busy && (!with_module || tail < read);
			saw_busy = false
		}
		if
		:: !parked && !polling -> atomic { armed = true; armed_at = read }; watch()
		:: else
		fi
	:: loan_sent -> take_loan()
	/* gpf_loop_idle() */
	:: parked && has_loan && !ring_busy && committed == read -> has_loan = false
	od
}

init {
	atomic {
		c_code { now.fault = atoi(getenv("FAULT")); };
		if
		:: run launcher(); run gpu()
		:: run host_thread()
		fi;
		if
		:: with_module = true; run module()
		:: skip
		fi;
		run monitor();
		run reader()
	}
	timeout;
	assert(read == CALLS);
	/* With no work in flight nothing wakes, and the program's stdout is given back. */
	assert(hung || !(watching || polling || has_loan))
}
