#!/bin/bash
# SPDX-License-Identifier: MIT
# What the program's signals, children and death do to its lines.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_lines_outlive_sigkill() {
	# The pipe ends only when the reader does.
	{ printer flood=50000 piece=end die || true; } 2>/dev/null | cat >out
	assert_eq end "$(tail -n 1 out)"
	head -n -1 out | assert_whole 50000
}

# killed_in_mid_flood SIGNAL: sent to the program's whole process group, as a terminal does
killed_in_mid_flood() {
	env --default-signal setsid printer tally=returned flood=2000000000 >out &
	wait_for has_lines 20000 out
	kill "-$1" -- -$!
	wait $! 2>/dev/null || true
	wait_for reader_has_ended $!
	result=$(audit out)
	# The last call may have been complete, but not yet counted.
	assert_match $(($(figure lines "$result") + $(figure reported "$result") - $(tallied returned))) '^[01]$'
}

test_every_call_that_returned_outlives_ctrl_c() {
	killed_in_mid_flood INT
	assert_contains "$result" "skipped=0 repeated=0 reported=0 other=0"
}

test_drops_are_counted_exactly_even_after_sigkill() {
	export GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K
	killed_in_mid_flood KILL
	assert_match "$result" "repeated=0 reported=[1-9][0-9]* other=0"
}

test_drop_does_not_wait_and_every_output_counts_what_it_dropped() {
	local result

	export GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K GPUPRINTF_OUTPUT=stdout,json:json
	printer threads=4 flood=50000 report touch=over 2>err | { wait_for test -e over && cat; } >out
	result=$(audit out)
	assert_match "$(<err)" "^dropped [1-9]"
	assert_eq "$(<err)" "dropped $(figure reported "$result")"
	assert_eq 200000 $(($(figure lines "$result") + $(figure reported "$result")))
	assert_eq "$(<err)" "dropped $(jq -s 'map(select(.loss == "dropped").count) | add' json)"
}

test_a_killed_reader_loses_nothing_and_repeats_at_most_a_batch() {
	local program result

	mkfifo pipe
	printer threads=2 flood=100000 >pipe &
	program=$!
	{
		for _ in 1 2 3; do
			dd bs=500000 count=1 iflag=fullblock status=none
			kill -KILL "$(reader_of $program)"
		done
		cat
	} <pipe >out
	wait $program
	result=$(audit out)
	assert_match "$result" "^lines=200000 skipped=0 repeated=[0-9]+ reported=0 other=0$"
	(($(figure repeated "$result") <= 3 * 1024)) || fail "$result"
}

test_the_reader_stays_out_of_wait() {
	assert_eq "a wait -1" "$(timeout 20 printer line=a flush reap 2>&1 | paste -sd' ')"
}

test_the_reader_stays_out_of_a_subreapers_wait() {
	assert_eq "a wait -1 b" \
		"$(timeout 20 printer subreaper line=a flush reap line=b 2>&1 | paste -sd' ')"
}

test_the_reader_stays_out_of_the_wait_of_pid_1() {
	no_sanitizer "it needs a /proc of its own"
	unshare -rpf true 2>/dev/null || skip "cannot make a pid namespace"
	assert_eq "a wait -1 b" \
		"$(timeout -s KILL 20 unshare -rpf --kill-child printer line=a flush reap line=b 2>&1 | paste -sd' ')"
}

test_a_subreapers_reader_is_replaced_too() {
	printer subreaper line=a flush touch=ready await=go line=b >out &
	wait_for test -e ready
	kill -KILL "$(reader_of $!)"
	touch go
	wait $!
	assert_eq "a b" "$(paste -sd' ' out)"
}

test_a_forked_child_prints_its_own_lines_once() {
	GPUPRINTF_OUTPUT=stdout,json:json printer line=a child=b line=c child=d >out
	assert_eq "a b c d" "$(paste -sd' ' out)"
	assert_eq 3 "$(jq .pid json | sort -u | wc -l)" "processes"
}

test_a_child_that_closes_every_descriptor_still_prints_to_the_file() {
	GPUPRINTF_OUTPUT=file:out printer line=a tidy-child=b line=c
	assert_eq "a b c" "$(paste -sd' ' out)"
	assert_eq "" "$(<own)"
}

test_a_program_ends_with_its_own_last_thread() {
	no_sanitizer "it has threads and rules of its own"
	assert_eq "a goodbye" "$(timeout -s KILL 20 printer line=a leave-thread | xargs)"
	GPUPRINTF_OUTPUT=file:out timeout -s KILL 60 printer line=a leave-thread=late &
	wait_for has_lines 1 out
	wait_for grep -q '^State:.Z' "/proc/$(pgrep -P $!)/status"
	sleep 0.3
	prlimit --pid "$(pgrep -P $!)" --nofile=3:
	touch late
	wait $!
	assert_eq "a late goodbye" "$(xargs <out)"
}

test_a_passing_want_of_descriptors_costs_only_the_calls_made_meanwhile() {
	printer files=3 line=a line=b files=1024 sleep=1100 line=c >out 2>err
	assert_contains "$(<err)" "Too many open files"
	assert_eq $'c\ngpuprintf: 2 calls dropped: the buffer was full' "$(sort out)"
}

test_a_reader_that_cannot_be_replaced_at_once_is_replaced_later() {
	printer line=a flush touch=ready await=go flood=20000 >out &
	wait_for test -e ready
	prlimit --pid $! --nofile=3:
	kill -KILL "$(reader_of $!)"
	wait_for reader_has_ended $!
	sleep 0.5
	reader_has_ended $!
	prlimit --pid $! --nofile=1024:
	touch go
	wait $!
	tail -n +2 out | assert_whole 20000
}

test_a_reader_out_of_memory_leaves_its_records_to_the_next() {
	no_sanitizer "it maps its memory in advance"
	printer line=a flush touch=ready await=go wide=100 >out &
	wait_for test -e ready
	prlimit --pid "$(reader_of $!)" --data=4096
	touch go
	wait $!
	assert_eq "a $(seq -s' ' 0 99)" "$(tr -d ' ' <out | paste -sd' ')"
}

test_short_programs_leave_no_reader() {
	local pids=() pid

	for _ in {1..200}; do
		printer line=a >>out &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
		wait_for reader_has_ended "$pid"
	done
	assert_eq 200 "$(grep -cx a out)"
}

test_exec_loses_nothing_and_inherits_nothing() {
	printf '#!/bin/sh\nexec ls /proc/self/fd >fds\n' >list
	chmod +x list
	./list
	mv fds expected
	GPUPRINTF_OUTPUT=stdout,file:text printer flood=20000 exec=./list | assert_whole 20000
	cmp expected fds
}

test_exit_from_a_signal_handler_during_a_flush_does_not_hang() {
	local status=0

	printer exit-on-sigterm line=a flush touch=ready await=go line=b touch=flushing flush >out &
	wait_for test -e ready
	kill -STOP "$(reader_of $!)"
	touch go
	wait_for test -e flushing
	sleep 0.1
	kill -TERM $!
	kill -CONT "$(reader_of $!)"
	wait $! || status=$?
	assert_eq "15 a b" "$status $(paste -sd' ' out)"
}

test_the_reader_ends_with_the_program() {
	printer line=a >out &
	wait $!
	wait_for reader_has_ended $!
}

test_nothing_wakes_while_idle() {
	no_sanitizer "its runtime has a thread that polls"
	printer flood=1000 sleep=100000 >out &
	wait_for has_lines 1000 out
	wait_for is_steady 0.5 context_switches $!
}

tap_main
