#!/bin/bash
# SPDX-License-Identifier: MIT
# Host calls, the reader thread and the guardian, on the module's pages and doorbells.
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../core/lib.sh"

# A host call writes stdout itself, so it is the file that gets its lines through the ring.
export GPUPRINTF_OUTPUT=stdout,file:copy GPUPRINTF_RING_SIZE=64K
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
	assert_whole 40000 copy
}

guardian_of() {
	pgrep -xf "gpuprintf-guard $1"
}

has_no_guardian() {
	! guardian_of "$1" >/dev/null
}

test_lines_outlive_sigkill_fork_and_exec() {
	local file

	printer line=a child=b flood=400 die >out &
	assert_fails wait $! 2>/dev/null
	wait_for has_no_guardian $!
	for file in out copy; do
		assert_eq "a b" "$(head -n 2 $file | paste -sd' ')"
		tail -n +3 $file | assert_whole 400
	done
	rm copy
	printer flood=400 exec=true >out &
	wait $!
	wait_for has_no_guardian $!
	assert_whole 400 out
	assert_whole 400 copy
}

# Makes "pipe", which takes no line until assert_pipe_gets, so that the lines stay in the ring.
make_full_pipe() {
	mkfifo pipe
	exec 7<>pipe
	head -c 65536 /dev/zero >&7
}

# kill_program PID: once it has made the file "printed"
kill_program() {
	wait_for test -e printed
	uses_the_module "$1"
	kill -KILL "$1"
	assert_fails wait "$1" 2>/dev/null
}

# assert_pipe_gets COUNT
assert_pipe_gets() {
	exec 8<pipe 7<&-
	timeout 60 tr -d '\0' <&8 | assert_whole "$1"
}

test_the_guardian_delivers_a_files_lines_after_sigkill() {
	make_full_pipe
	GPUPRINTF_OUTPUT=file:pipe printer flood=400 touch=printed await=never 7<&- &
	kill_program $!
	assert_pipe_gets 400
}

test_the_guardian_delivers_stdouts_lines_after_sigkill() {
	make_full_pipe
	# Under "drop", host calls reach stdout as a kernel's do.
	GPUPRINTF_OUTPUT=stdout GPUPRINTF_FULL=drop \
		printer flood=400 touch=printed await=never >pipe 7<&- &
	kill_program $!
	assert_pipe_gets 400
}

test_a_killed_guardian_is_replaced() {
	local first

	make_full_pipe
	GPUPRINTF_OUTPUT=file:pipe printer flood=400 touch=printed await=never 7<&- &
	first=$(wait_for guardian_of $!)
	kill -KILL "$first"
	# It maps the ring when it has been given everything.
	wait_for has_new_guardian $! "$first"
	kill_program $!
	assert_pipe_gets 400
}

# has_new_guardian PID OLD
has_new_guardian() {
	local guardian

	guardian=$(guardian_of "$1") && [[ $guardian != "$2" ]] &&
		grep -qF "[gpuprintf-reader]" "/proc/$guardian/maps"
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

# recorded COUNT: what a flight recorder of 512 slots delivers of a flood
recorded() {
	echo "gpuprintf: $(($1 - 512)) calls overwritten by newer ones"
	seq -f 'thread 0 line %g' $(($1 - 512)) $(($1 - 1))
}

test_a_flight_recorder_reaches_the_journal_on_a_dump_and_after_sigkill() {
	local program

	start_daemon
	defer stop_daemon
	GPUPRINTF_OUTPUT=journal,file:copy GPUPRINTF_FULL=overwrite printer flood=3000 touch=ready \
		await=go flood=2000 touch=printed await=never &
	program=$!
	wait_for test -e ready
	assert_eq "" "$(journal "GPUPRINTF_PID=$program" && cat copy)"
	assert_eq "printer[$program]: delivered" "$(gpuprintf dump $program)"
	recorded 3000 >expected
	wait_for has_delivered $program expected
	touch go
	kill_program $program
	recorded 2000 >>expected
	wait_for has_delivered $program expected
}

# has_delivered PID FILE: to both of its outputs
has_delivered() {
	cmp -s copy "$2" && journal "GPUPRINTF_PID=$1" | cmp -s - "$2"
}

test_a_quota_names_its_limit_and_the_program_carries_on() {
	local parameter=/sys/module/gpuprintf/parameters/max_user_mb

	defer eval "echo $(<$parameter) >$parameter"
	echo 1 >$parameter
	chmod 777 .
	GPUPRINTF_RING_SIZE=4M as_user alice "$GPF_BUILD/selftests/core/printer" flood=400 >out 2>err
	assert_contains "$(<err)" "past max_user_mb"
	assert_whole 400 out
	assert_whole 400 copy
}

wake_ups() {
	grep ctxt_switches "/proc/$1"/task/*/status "/proc/$(guardian_of "$1")/status"
	cat /sys/kernel/debug/gpuprintf/rings
}

test_nothing_wakes_while_idle_and_the_next_line_still_comes() {
	mkfifo go
	printer flood=100 read=go line=next sleep=100000 >out &
	wait_for has_lines 100 copy
	uses_the_module $!
	wait_for is_steady 1 wake_ups $!
	: >go
	wait_for has_lines 101 copy
}

tap_main
