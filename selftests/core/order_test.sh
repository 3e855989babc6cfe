#!/bin/bash
# SPDX-License-Identifier: MIT
# Lines arrive whole and in order, from many threads and processes.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_each_threads_order_holds_through_a_small_ring() {
	GPUPRINTF_OUTPUT=stdout,file:text GPUPRINTF_RING_SIZE=64K printer threads=8 flood=25000 >out
	assert_whole 200000 out
	assert_whole 200000 text
}

test_a_flood_through_the_default_ring_loses_nothing() {
	printer kernel=300000 wait | assert_whole 300000
}

test_calls_keep_their_order_with_buffered_printf() {
	assert_eq "1 2 3 4 5 6" \
		"$(printer native=1 line=2 native=3 line=4 line=5 native=6 | paste -sd' ')"
}

test_calls_keep_their_order_with_unbuffered_printf() {
	local steps=()

	for i in {1..200}; do
		steps+=("line=$((2 * i - 1))" "native=$((2 * i))")
	done
	assert_eq "$(seq 400)" "$(printer unbuffer "${steps[@]}")"
	assert_eq "$(seq 400)" "$(script -qec "printer ${steps[*]}" /dev/null | tr -d '\r')" "terminal"
}

test_processes_that_share_a_pipe_or_a_file_tear_no_lines() {
	flood_together() {
		for _ in 1 2 3 4; do
			printer kernel=15000 flood=15000 wait &
		done
		wait
	}
	flood_together | dd bs=1000 status=none >piped
	flood_together >redirected
	GPUPRINTF_OUTPUT=file:appended flood_together
	for file in piped redirected appended; do
		assert_eq "lines=30000 skipped=0 repeated=90000 reported=0 other=0" "$(audit $file)" $file
	done
}

test_pieces_are_joined_though_other_threads_fill_the_ring() {
	local start

	# A thread that the machine stalls for 0.5 s rightly has its line cut: such a run says nothing.
	for _ in 1 2 3; do
		start=${EPOCHREALTIME/./}
		GPUPRINTF_LINES=1 GPUPRINTF_RING_SIZE=64K printer threads=6 pieces=10000 >out
		[[ $(audit out) != *" other=0" ]] || break
		((${EPOCHREALTIME/./} - start > 500000)) || break
	done
	assert_whole 60000 out
}

# has_threads COUNT PID
has_threads() {
	(($(awk '/^Threads/ { print $2 }' "/proc/$2/status") >= $1))
}

# switches PID
switches() {
	cat "/proc/$1"/task/*/status | awk '/^voluntary_ctxt/ { sum += $2 } END { print sum }'
}

test_threads_that_wait_for_room_sleep() {
	local before

	no_sanitizer "its threads are slow to start"
	mkfifo pipe
	GPUPRINTF_OUTPUT=file:pipe printer threads=500 flood=200 &
	{
		wait_for has_threads 300 $!
		sleep 0.5
		before=$(switches $!)
		sleep 1
		# One thread polls, 500 times a second. If all did, there would be 200,000.
		(($(switches $!) - before < 20000)) || fail "$(($(switches $!) - before)) context switches"
		cat
	} <pipe | assert_whole 100000
}

test_cancelled_threads_leave_no_gap_and_hold_no_lock() {
	GPUPRINTF_OUTPUT=stdout,file:text GPUPRINTF_RING_SIZE=64K printer cancel=12 line=last flush >out 2>err
	assert_eq last "$(tail -n 1 out)"
	assert_match "$(audit out)" "^lines=[1-9][0-9]* skipped=0 repeated=0 reported=0 other=1$"
	assert_eq "" "$(<err)"
}

tap_main
