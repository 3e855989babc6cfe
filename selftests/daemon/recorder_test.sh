#!/bin/bash
# SPDX-License-Identifier: MIT
# A flight recorder's lines reach the journal on a dump and at the end, and not before.
. "$(dirname "$0")/../lib/tap.sh"
need_journald
. "$(dirname "$0")/../lib/daemon.sh"

PATH=$GPF_BUILD/selftests/core:$PATH
export GPUPRINTF_FULL=overwrite GPUPRINTF_MODE=socket GPUPRINTF_RING_SIZE=64K

setup() {
	start_daemon
}

newest() {
	echo "gpuprintf: $(($1 - 512)) calls overwritten by newer ones"
	seq -f 'thread 0 line %g' $(($1 - 512)) $(($1 - 1))
}

has() {
	[[ $(journal "GPUPRINTF_PID=$1") == "$2" ]]
}

test_a_dump_reaches_both_outputs() {
	printer flood=3000 touch=ready await=go >out &
	wait_for test -e ready
	has $! ""
	assert_eq 65536 "$(gpuprintf status --json | jq "select(.pid == $!) | .used")"
	assert_eq "printer[$!]: delivered" "$(gpuprintf dump $!)"
	newest 3000 | diff out -
	wait_for has $! "$(newest 3000)"
	touch go
	wait $!
	wait_drained
	has $! "$(newest 3000)"
}

test_the_daemon_delivers_after_a_kill_of_the_guardian_too() {
	GPUPRINTF_OUTPUT=journal printer flood=3000 touch=ready await=go &
	wait_for test -e ready
	kill -STOP $!
	kill -KILL "$(pgrep -xf "gpuprintf-guard $!")" $!
	wait_for has $! "$(newest 3000)"
}

test_a_restarted_daemon_gets_the_ring_again() {
	local program

	GPUPRINTF_OUTPUT=journal printer flood=3000 touch=ready await=go &
	program=$!
	wait_for test -e ready
	stop_daemon
	start_daemon
	gpuprintf dump $program
	wait_for has $program "$(newest 3000)"
}

test_a_stalled_journal_does_not_hold_up_the_next_dump() {
	local program first

	GPUPRINTF_RING_SIZE=8M printer flood=60000 touch=ready await=go line=second touch=again \
		await=never >out &
	program=$!
	wait_for test -e ready
	kill -STOP "$GPF_JOURNALD_PID"
	gpuprintf dump $program &
	first=$!
	wait_for grep -q 'line 59999$' out
	touch go
	wait_for test -e again
	gpuprintf dump $program &
	wait_for grep -qx second out
	kill -CONT "$GPF_JOURNALD_PID"
	wait $first
	wait $!
}

tap_main
