#!/bin/bash
# SPDX-License-Identifier: MIT
# A journal that nobody named stops no program, and counts what it misses.
# The bounds here leave room for a busy machine: reader/patience has the exact ones.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

unset GPUPRINTF_OUTPUT GPUPRINTF_CAPTURE
export GPUPRINTF_RING_SIZE=64K
HOST=$GPF_BUILD/selftests/core/printer
FLOOD=50000

# uninvited STEP...: a program that is captured only because of "gpuprintf enable"
uninvited() {
	timeout 60 "$HOST" door "$@"
}

ms() {
	echo $((${EPOCHREALTIME/./} / 1000))
}

# assert_costs MIN_MS MAX_MS COMMAND...: beyond what it takes with no journal
assert_costs() {
	local start alone took

	start=$(ms)
	GPUPRINTF_MODE=private "${@:3}" >/dev/null
	alone=$(($(ms) - start)) start=$(ms)
	"${@:3}" >/dev/null 2>err
	took=$(($(ms) - start))
	echo "$took ms, and $alone ms with no journal"
	((took >= $1 && took < $2 + 4 * alone))
	assert_eq "" "$(<err)"
}

# assert_counted CALLS: some are missing, and with those that the journal counts they are all there
assert_counted() {
	wait_drained
	journal | awk '/^thread/ { n++ } /^gpuprintf: / { told += $2 } END { print n + told, !!told }' >sum
	assert_eq "$1 1" "$(<sum)"
}

test_a_stalled_journald_costs_an_uninvited_program_one_wait_in_all() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	# Both kinds of ring go round many times, with a wait, a flush and an exit.
	assert_costs 500 10000 uninvited flood=$FLOOD kernel=$FLOOD wait flush flood=$FLOOD
	kill -CONT "$GPF_JOURNALD_PID"
	assert_counted $((3 * FLOOD))
}

test_a_stopped_daemon_costs_it_no_more_with_a_ring_to_offer() {
	start_daemon
	kill -STOP "$GPF_DAEMON_PID"
	assert_costs 500 10000 uninvited flood=$FLOOD kernel=$FLOOD wait flush
	kill -CONT "$GPF_DAEMON_PID"
	assert_counted $((2 * FLOOD))
}

test_a_stopped_daemon_costs_another_program_its_five_seconds_once() {
	start_daemon
	kill -STOP "$GPF_DAEMON_PID"
	assert_costs 5000 9500 timeout 60 "$HOST" flood=$FLOOD kernel=$FLOOD wait flush
	kill -CONT "$GPF_DAEMON_PID"
	assert_counted $((2 * FLOOD))
}

test_a_new_ring_is_waited_for_though_the_one_that_was_given_up_is_closed() {
	start_daemon
	"$HOST" kernel=1 wait touch=open await=stopped kernel=$FLOOD wait reset touch=ready await=go \
		kernel=$FLOOD wait >/dev/null &
	wait_for test -e open
	kill -STOP "$GPF_DAEMON_PID"
	touch stopped
	wait_for -t 60 test -e ready
	kill -CONT "$GPF_DAEMON_PID"
	wait_for journal_has " missed "
	wait_drained
	journal | grep -c ^thread >before
	# The daemon is a little slow to take the new ring.
	kill -STOP "$GPF_DAEMON_PID"
	touch go
	sleep 0.15
	kill -CONT "$GPF_DAEMON_PID"
	wait $!
	wait_drained
	assert_eq $(($(<before) + FLOOD)) "$(journal | grep -c ^thread)"
}

test_status_shows_an_idle_ring_as_empty_once_the_journal_has_caught_up() {
	start_daemon
	kill -STOP "$GPF_DAEMON_PID"
	"$HOST" flood=300 touch=ready await=never >/dev/null &
	wait_for test -e ready
	# Long enough for the program to go idle
	sleep 0.5
	kill -CONT "$GPF_DAEMON_PID"
	wait_for eval "client status | grep ' lines=300 used=0 ' >/dev/null"
}

test_a_dead_daemon_s_socket_costs_nothing() {
	start_daemon
	stop_daemon
	assert_costs 0 4500 timeout 60 "$HOST" flood=$FLOOD
	start_daemon
	wait_for journal_has " missed "
	assert_counted $FLOOD
}

test_a_crawling_journald_costs_a_bounded_wait() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	while sleep 0.5; do
		kill -CONT "$GPF_JOURNALD_PID"
		kill -STOP "$GPF_JOURNALD_PID"
	done &
	assert_costs 500 10000 uninvited flood=$((20 * FLOOD))
	kill $!
	assert_fails wait $!
	kill -CONT "$GPF_JOURNALD_PID"
	assert_counted $((20 * FLOOD))
}

test_no_kind_of_stdout_makes_it_wait_for_good() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	uninvited flood=$FLOOD >&-
	uninvited flood=$FLOOD >/dev/full
	uninvited flood=1 redirect=/dev/null flood=$FLOOD >out
	uninvited kernel=$FLOOD wait >/dev/full 2>err
	kill -CONT "$GPF_JOURNALD_PID"
	assert_counted $((4 * FLOOD + 1))
}

test_threads_that_leave_gaps_are_counted_exactly() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	uninvited threads=8 flood=$FLOOD >/dev/null
	kill -CONT "$GPF_JOURNALD_PID"
	assert_counted $((8 * FLOOD))
}

test_a_spent_budget_slows_no_program_whatever_its_stdout() {
	# At this rate each would take minutes.
	start_daemon UserJournalBudget=1M UserJournalRate=16K
	timeout 20 "$HOST" flood=200000 >/dev/null
	timeout 20 "$HOST" flood=200000 >/dev/full
	timeout 20 "$HOST" flood=200000 >&-
	assert_counted 600000
	assert_eq suppressed "$(fields .GPUPRINTF_LOSS -p 4 | sort -u)"
}

test_a_unit_s_own_stream_keeps_every_line_through_a_stall() {
	local program=(systemd-cat -t own "$HOST" door flood=200000)

	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	"${program[@]}" &
	# It may block in stdout, as printf would.
	sleep 2
	kill -CONT "$GPF_JOURNALD_PID"
	wait $!
	assert_counted 200000
	wait_for eval "journalctl -qt own -n1 -o cat | grep -qx 'thread 0 line 199999'"
	diff -q <(seq -f 'thread 0 line %g' 0 199999) <(journalctl -qt own -o cat)
}

test_a_healthy_journal_gets_every_line_of_a_flood() {
	unset GPUPRINTF_RING_SIZE
	start_daemon
	printer healthy 1000000 >/dev/null
	wait_drained
	assert_eq "$WHOLE" "$(journal | tally healthy 1000000)"
}

test_a_journal_that_was_named_is_waited_for() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	GPUPRINTF_OUTPUT=stdout,journal uninvited flood=$FLOOD touch=ended >/dev/null &
	sleep 2
	[[ ! -e ended ]]
	kill -CONT "$GPF_JOURNALD_PID"
	wait $!
	wait_drained
	diff -q <(seq -f 'thread 0 line %g' 0 $((FLOOD - 1))) <(journal)
}

tap_main
