#!/bin/bash
# SPDX-License-Identifier: MIT
# An output that is blocked for longer than writers wait for a silent reader.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_RING_SIZE=64K

# These mostly sleep, so they all run at once, each in a folder of its name.
stopped_program() {
	printer kernel=200000 touch=ready wait report >out 2>err &
	wait_for test -e ready
	kill -STOP $!
	sleep 7
	kill -CONT $!
	wait
}

stalled_pipe() {
	printer kernel=50000 flood=50000 wait report 2>err | { sleep 8 && cat; } >out
}

stalled_exit() {
	{ GPUPRINTF_RING_SIZE=1M printer kernel=6000 ended && touch exited; } | { sleep 8 && ls >early && cat; } >out
}

# The host's ring is opened, and filled, while the reader is blocked in the GPU's.
ring_opened_during_a_stall() {
	mkfifo pipe
	{ sleep 9 && cat; } <pipe >out &
	GPUPRINTF_OUTPUT=file:pipe printer kernel=6000 sleep=1000 threads=50 flood=1000 wait report 2>err
	wait
}

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
for scenario in stopped_program stalled_pipe stalled_exit ring_opened_during_a_stall; do
	mkdir "$results/$scenario"
	(cd "$results/$scenario" && $scenario) &
done
wait

test_a_stopped_program_loses_nothing() {
	assert_eq "dropped 0" "$(<"$results/stopped_program/err")"
	assert_whole 200000 "$results/stopped_program/out"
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
