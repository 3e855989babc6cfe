#!/bin/bash
# SPDX-License-Identifier: MIT
# A reader that is stopped or blocked for longer than writers are patient.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_RING_SIZE=64K

# These mostly sleep, so they all run at once, each in a folder of its name.
stopped_reader() {
	local start

	printer line=first flush touch=ready await=go flood=20000 report flush touch=over \
		await=back flush flood=20000 report >out 2>err &
	wait_for test -e ready
	kill -STOP "$(reader_of $!)"
	start=$SECONDS
	touch go
	wait_for test -e over
	echo $((SECONDS - start)) >seconds
	kill -CONT "$(reader_of $!)"
	wait_for grep -q dropped out
	touch back
	wait
}

stalled_pipe() {
	printer threads=2 flood=50000 report 2>err | { sleep 8 && cat; } >out
}

stalled_exit() {
	{ GPUPRINTF_RING_SIZE=1M printer flood=6000 && touch exited; } | { sleep 8 && ls >early && cat; } >out
}

# The first ring's lines are more than the pipe holds, but the rest fit that ring.
ring_opened_during_a_stall() {
	GPUPRINTF_RING_SIZE=1M printer flood=6000 sleep=1000 second-ring=50000 report 2>err |
		{ sleep 9 && cat; } >out
}

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
for scenario in stopped_reader stalled_pipe stalled_exit ring_opened_during_a_stall; do
	mkdir "$results/$scenario"
	(cd "$results/$scenario" && $scenario) &
done
wait

test_a_stopped_reader_is_given_up_on_after_five_seconds() {
	cd "$results/stopped_reader"
	(($(<seconds) >= 5)) || fail "it gave up after $(<seconds) s"
	assert_eq "dropped 19488,flush failed" "$(head -n 2 err | paste -sd,)"
	assert_eq "lines=512 skipped=0 repeated=0 reported=19488 other=1" "$(head -n -20000 out | audit)"
}

test_a_reader_that_is_back_is_waited_for_again() {
	cd "$results/stopped_reader"
	assert_eq "dropped 19488" "$(tail -n +3 err)"
	tail -n 20000 out | assert_whole 20000
}

test_a_stalled_pipe_loses_nothing() {
	assert_eq "dropped 0" "$(<"$results/stalled_pipe/err")"
	assert_whole 100000 "$results/stalled_pipe/out"
}

test_exit_waits_for_a_stalled_pipe() {
	assert_lacks "$(<"$results/stalled_exit/early")" exited
	assert_whole 6000 "$results/stalled_exit/out"
}

test_a_ring_opened_during_a_stall_loses_nothing() {
	assert_eq "dropped 0" "$(<"$results/ring_opened_during_a_stall/err")"
	assert_whole 56000 "$results/ring_opened_during_a_stall/out"
}

tap_main
