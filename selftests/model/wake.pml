/* SPDX-License-Identifier: MIT */
/*
 * Parking and waking a ring's reader. The writers (write.c, ring.c) and the
 * monitor (monitor.c) change the ring's busy flag with no lock. The writers are
 * a host thread or a GPU. The reader (drain.c) is the program's own thread on
 * a futex (local.c), or the daemon, with or without the module's doorbell
 * (doorbell.c). All six pairs are explored. model_test.sh runs it.
 *
 * Polling is a guard that blocks, so a lost wake-up leaves a line unread once
 * nothing can move. The reader's periodic search is left out, so that it cannot
 * hide one. A missing barrier is modelled as the reordering that it forbids.
 */

/* $FAULT picks one. model_test.sh reads this list. */
#define FAULT_NO_BUSY_RECHECK 1
#define FAULT_NO_ACTIVITY_RECHECK 2
#define FAULT_NO_BARRIER_IN_PARK 3
#define FAULT_NO_KICK_ON_WAKE 4
#define FAULT_NO_KICK_ON_PARK 5
#define FAULT_KICK_BEFORE_BUSY 6
#define FAULT_PARK_IN_MID_RECORD 7
#define FAULT_WAIT_WHILE_PARKED 8
#define FAULT_IN_FLIGHT_TOO_LATE 9
#define FAULT_MONITOR_NOT_WOKEN 10
#define FAULT_MONITOR_READS_FUTEX_LATE 11
#define FAULT_READER_READS_FUTEX_LATE 12
#define FAULT_FUTEX_BEFORE_FLAG 13
#define FAULT_WRITERS_COPY_OF_BUSY 14

#define CALLS 2
/* The slots in a host ring. The GPU's never fills. */
#define N 1

byte fault;
bool is_local, with_module;

/* The library. */
bool in_flight, hung, kick_local, kick_journal, busy_copy;
byte head, launches, launched;
#define activity (head + launches)
/* A futex is a counter. All that matters is whether it has changed since its sleeper read it. */
bool reader_futex, monitor_futex;

/* The ring. */
bool busy;
byte committed, read, tail;

/* The module. */
bool kicked, armed, watching;
byte armed_at;

/* The reader. bell is the daemon's eventfd. */
bool bell, polling;

#define is_busy (fault == FAULT_WRITERS_COPY_OF_BUSY -> busy_copy : busy)

inline set_busy(value)
{
	if
	:: atomic { fault == FAULT_WRITERS_COPY_OF_BUSY -> busy = value }; busy_copy = value
	:: atomic { fault != FAULT_WRITERS_COPY_OF_BUSY -> busy = value }
	fi
}

/* gpf_local_kick(). It cannot be chosen unless is_local. */
inline kick_reader_thread()
{
	if
	:: atomic { is_local && fault == FAULT_FUTEX_BEFORE_FLAG -> reader_futex = true }
		kick_local = true
	:: atomic { is_local && fault != FAULT_FUTEX_BEFORE_FLAG -> kick_local = true }
		reader_futex = true
	fi
}

/* gpf_call_daemon() */
inline kick_daemon()
{
	atomic { kicked = with_module; bell = bell || !with_module }
}

inline kick_all()
{
	if
	:: kick_reader_thread()
	:: atomic { !is_local -> kick_journal = true }
	fi;
	monitor_futex = monitor_futex || fault != FAULT_MONITOR_NOT_WOKEN
}

/* gpf_activate() */
inline activate()
{
	if
	:: !is_busy ->
		if
		:: fault == FAULT_KICK_BEFORE_BUSY -> kick_all(); set_busy(true)
		:: fault == FAULT_NO_KICK_ON_WAKE -> set_busy(true); monitor_futex = true
		:: else -> set_busy(true); kick_all()
		fi
	:: else
	fi
}

proctype host_thread()
{
	bool was_busy;

	do
	:: head < CALLS ->
		activate();
		/* gpf_pause() kicks once, and then sleeps and looks again. */
		if
		:: head == tail + N && is_local -> kick_reader_thread()
		:: head == tail + N && !is_local -> kick_daemon()
		:: else
		fi;
		do
		:: head < tail + N -> break
		:: head == tail + N && !is_busy && fault != FAULT_WAIT_WHILE_PARKED -> activate()
		od;
		head++;
		/* Only the reservation is a full barrier: this load may pass the commit. */
		was_busy = is_busy || fault == FAULT_NO_BUSY_RECHECK;
		committed++;
		if
		:: atomic { was_busy -> was_busy = false }
		:: else -> activate()
		fi
	:: else -> break
	od
}

/* gpf_device_begin() and gpf_ring_begin() */
proctype launcher()
{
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

#define may_park (!in_flight && (read >= head || fault == FAULT_PARK_IN_MID_RECORD))

/* gpf_deactivate() */
inline deactivate()
{
	unchanged = fault == FAULT_NO_BARRIER_IN_PARK && activity == before;
	set_busy(false);
	atomic {
		unchanged = unchanged || activity == before || fault == FAULT_NO_ACTIVITY_RECHECK;
		before = 0
	}
	if
	:: atomic { unchanged && fault == FAULT_NO_KICK_ON_PARK -> unchanged = false; goto done }
	:: atomic { unchanged && fault != FAULT_NO_KICK_ON_PARK -> unchanged = false }
	:: !unchanged -> set_busy(true)
	fi;
	kick_all()
}

/* monitor() and tend_busy_ring(). A tick may come at any moment. */
proctype monitor()
{
	byte before;
	bool unchanged, ticking;

end:
	do
	:: atomic { monitor_futex || (ticking && may_park) -> monitor_futex = false; ticking = false }
		if
		:: atomic { is_busy -> before = activity }
			if
			:: may_park -> deactivate()
			:: before = 0
			fi
		:: !is_busy
		fi;
done:
		ticking = is_busy;
		if
		:: atomic { kick_journal -> kick_journal = false }; kick_daemon()
		:: else
		fi;
		monitor_futex = monitor_futex && fault != FAULT_MONITOR_READS_FUTEX_LATE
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
	watching = armed && busy
}

proctype module()
{
end:
	do
	:: atomic { kicked -> kicked = false; bell = true }
		watch()
	:: watching && (!busy || !armed || committed > armed_at) -> watch()
	od
}

/* gpf_reader_serve() */
inline serve()
{
	saw_busy = busy;
	do
	:: committed > read -> read++
	:: else -> break
	od;
	/* The other reader may be behind, and tells nobody when it catches up. */
	atomic {
		if
		:: tail = read
		:: head && tail < read
		fi;
		/* next_look() */
		polling = saw_busy && (!with_module || tail < read)
	}
	if
	:: saw_busy && !polling -> atomic { armed = true; armed_at = read }; watch()
	:: else
	fi;
	saw_busy = false
}

#define poll_finds_news (polling && (committed > read || tail < read))

/* read_rings() */
proctype reader_thread()
{
	bool saw_busy;

end:
	do
	:: atomic { reader_futex || poll_finds_news -> reader_futex = false }
		if
		:: atomic { kick_local || poll_finds_news -> kick_local = false }; serve()
		:: else
		fi;
		reader_futex = reader_futex && fault != FAULT_READER_READS_FUTEX_LATE
	od
}

proctype daemon()
{
	bool saw_busy;

end:
	do
	:: atomic { bell || poll_finds_news -> bell = false }; serve()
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
		:: is_local = true; run reader_thread()
		:: with_module = true; run module(); run daemon()
		:: run daemon()
		fi;
		run monitor()
	}
	timeout;
	assert(read == CALLS);
	/* With no work in flight, nothing wakes. */
	assert(hung || !(watching || polling))
}
