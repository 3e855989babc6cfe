#!/bin/bash
# SPDX-License-Identifier: MIT
# Host calls and the local reader, on the module's pages and doorbells.
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../core/lib.sh"

export GPUPRINTF_OUTPUT=stdout GPUPRINTF_RING_SIZE=64K
load_module

# Without this, the library could have fallen back to private mode unseen.
uses_the_module() {
	grep -q /dev/gpuprintf "/proc/$1/maps"
}

test_a_flood_from_many_threads_arrives_whole() {
	printer threads=4 flood=10000 flush touch=done await=go >out &
	wait_for test -e "done"
	uses_the_module $!
	touch go
	wait $!
	assert_whole 40000 out
}

test_lines_outlive_sigkill_fork_and_exec() {
	{ printer line=a child=b flood=400 die || true; } 2>/dev/null | cat >out
	assert_eq "a b" "$(head -n 2 out | paste -sd' ')"
	tail -n +3 out | assert_whole 400
	printer flood=400 exec=true | assert_whole 400
}

test_a_killed_reader_is_replaced() {
	printer line=a flush touch=ready await=go flood=5000 >out &
	wait_for test -e ready
	uses_the_module $!
	kill -KILL "$(reader_of $!)"
	touch go
	wait $!
	tail -n +2 out | assert_whole 5000
}

test_a_journal_that_is_down_holds_stdout_up_only_once() {
	GPUPRINTF_OUTPUT=stdout,journal printer flood=5000 report >out 2>err
	assert_eq "dropped 0" "$(<err)"
	assert_whole 5000 out
	# The module has kept the ring.
	start_daemon
	defer stop_daemon
	wait_for has_accounted_for 5000
}

has_accounted_for() {
	journal | awk -v total="$1" '/^thread/ { n++ } / calls missed / { match($0, /[0-9]+/); n += substr($0, RSTART) } END { exit n != total }'
}

test_a_quota_names_its_limit_and_the_program_carries_on() {
	local parameter=/sys/module/gpuprintf/parameters/max_user_mb

	defer eval "echo $(<$parameter) >$parameter"
	echo 1 >$parameter
	GPUPRINTF_RING_SIZE=4M as_user alice "$GPF_BUILD/selftests/core/printer" flood=400 >out 2>err
	assert_contains "$(<err)" "past max_user_mb"
	assert_whole 400 out
}

wake_ups() {
	context_switches "$1"
	cat /sys/kernel/debug/gpuprintf/rings
}

test_nothing_wakes_while_idle_and_the_next_line_still_comes() {
	mkfifo go
	printer flood=100 read=go line=next sleep=100000 >out &
	wait_for has_lines 100 out
	uses_the_module $!
	wait_for is_steady 1 wake_ups $!
	: >go
	wait_for has_lines 101 out
}

tap_main
