#!/bin/bash
# SPDX-License-Identifier: MIT
# The guardian: what is still in a ring when the program dies arrives, and arrives once.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_lines_outlive_sigkill() {
	# Nothing reads the pipe before the death, so the reader is blocked in the middle of a batch.
	{ printer kernel=50000 ended gpu=end touch=dying die || true; } 2>/dev/null |
		{ wait_for test -e dying && sleep 0.2 && cat; } >out
	assert_eq end "$(tail -n 1 out)"
	head -n -1 out | assert_whole_but_a_write 50000
}

test_lines_go_to_the_stdout_of_the_last_launch() {
	printer launch gpu=$'a\n' wait redirect=out kernel=50000 ended die >first &
	wait $! 2>/dev/null || true
	wait_for guardian_has_ended $!
	assert_eq a "$(<first)"
	assert_whole 50000 out
}

# killed_in_mid_flood SIGNAL STEP...: sent to the program's whole process group, as a terminal does
killed_in_mid_flood() {
	rm -f out returned
	env --default-signal setsid printer tally=returned "${@:2}" >>out &
	wait_for has_lines 20000 out
	kill "-$1" -- -$!
	wait $! 2>/dev/null || true
	wait_for guardian_has_ended $!
	[[ ! ${GPUPRINTF_PREFIX:-} ]] || sed -Ei 's/^\[[0-9:.]{15} pid [^][]*\] //;t;s/^/no prefix: /' out
	result=$(audit out)
	# The last call may have been complete, but not yet counted.
	assert_match $(($(figure lines "$result") + $(figure reported "$result") - $(tallied returned))) '^[01]$'
}

test_every_call_that_returned_is_in_the_file_once_after_a_kill() {
	for _ in {1..5}; do
		killed_in_mid_flood KILL kernel=2000000000 wait
		assert_contains "$result" "skipped=0 repeated=0 reported=0 other=0"
		GPUPRINTF_OUTPUT=file:out killed_in_mid_flood INT flood=2000000000
		assert_contains "$result" "skipped=0 repeated=0 reported=0 other=0"
	done
}

test_json_is_whole_and_has_each_line_once_after_a_kill() {
	GPUPRINTF_OUTPUT=stdout,json:json killed_in_mid_flood KILL kernel=2000000000 wait
	jq -r .message json | assert_whole "$(figure lines "$result")"
}

test_prefixed_lines_are_whole_and_there_once_after_a_kill() {
	GPUPRINTF_PREFIX=1 killed_in_mid_flood KILL kernel=2000000000 wait
	assert_contains "$result" "skipped=0 repeated=0 reported=0 other=0"
}

test_drops_are_counted_exactly_even_after_sigkill() {
	export GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K
	killed_in_mid_flood KILL flood=2000000000
	# A report of a loss is no part of a batch's text, so a kill can repeat that one line.
	assert_match "$result" "repeated=0 reported=[1-9][0-9]* other=0"
}

test_a_killed_guardian_is_replaced() {
	local first

	mkfifo pipe
	printer subreaper kernel=50000 ended touch=ready await=go launch die >pipe 2>/dev/null &
	{
		wait_for test -e ready
		wait_for guardian_of $! >/dev/null
		first=$(guardian_of $!)
		kill -KILL "$first"
		wait_for eval "guardian_of $! | grep -qvx $first"
		touch go
		wait $! 2>/dev/null || true
		cat
	} <pipe >out
	assert_whole_but_a_write 50000 out
}

test_a_subreaper_s_last_lines_arrive_without_close_range() {
	{ printer forbid=close_range subreaper launch gpu=last die || true; } >out 2>/dev/null
	wait_for grep -qx last out
}

test_the_guardian_does_not_trust_later_changes_to_the_shared_page() {
	mkfifo pipe
	printer kernel=20000 ended await=go spoil-page=100000 die >pipe 2>/dev/null &
	{
		# It maps the ring after it has copied the page.
		wait_for eval "grep -qs gpuprintf-ring /proc/\$(guardian_of $!)/maps"
		touch go
		wait $! 2>/dev/null || true
		cat
	} <pipe >out
	assert_whole_but_a_write 20000 out
}

test_the_guardian_lets_go_of_a_closed_stderr_while_kernels_run() {
	mkfifo pipe
	printer launch close=2 launch-until=ended 2>pipe >out &
	timeout 60 cat pipe
	touch ended
	wait $!
}

test_the_guardian_stays_out_of_wait() {
	local before

	for before in sleep=0 subreaper; do
		assert_eq "a wait -1 b" \
			"$(timeout 20 printer $before launch gpu=$'a\n' wait reap line=b 2>&1 | xargs)"
	done
}

test_the_guardian_stays_out_of_the_wait_of_pid_1() {
	no_sanitizer "it needs a /proc of its own"
	unshare -rpf true 2>/dev/null || skip "cannot make a pid namespace"
	assert_eq "a wait -1 b" "$(timeout -s KILL 20 unshare -rpf --kill-child \
		printer launch gpu=$'a\n' wait reap line=b 2>&1 | xargs)"
}

test_a_container_s_pid_1_loses_no_line_that_was_due() {
	no_sanitizer "it needs a /proc of its own"
	unshare -rpf true 2>/dev/null || skip "cannot make a pid namespace"
	unshare -rpf printer kernel=1000 wait flood=1000 exec=true | assert_whole 2000
}

test_host_lines_for_stdout_start_no_process() {
	printer line=a touch=ready await=go >out &
	wait_for test -e ready
	guardian_has_ended $!
}

test_short_programs_leave_no_guardian() {
	local pids=() pid

	for _ in {1..200}; do
		printer launch gpu=$'a\n' >>out &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
		wait_for guardian_has_ended "$pid"
	done
	assert_eq 200 "$(grep -cx a out)"
}

# on_terminal PRESSES STEP...: the text of a terminal, which nobody reads until Ctrl-C is pressed
on_terminal() {
	python3 "$GPF_SRC/selftests/core/terminal.py" "$1" printer "${@:2}" | tr -d '\r' >out
}

test_ctrl_c_stops_a_flood_on_a_terminal() {
	on_terminal 1 kernel=100000 ended touch=ready await=never
	assert_contains "$(tail -n 1 out)" "Ctrl-C: the remaining lines are not shown"
	(($(wc -l <out) < 10000)) || fail "$(wc -l <out) lines"
}

test_ctrl_c_at_the_prompt_stops_a_dead_program_s_flood() {
	BACKGROUND=1 on_terminal 1 kernel=100000 ended touch=ready die
	assert_contains "$(tail -n 1 out)" "Ctrl-C: the remaining lines are not shown"
}

test_ctrl_c_spares_the_files_and_a_hung_kernel_s_last_words() {
	GPUPRINTF_OUTPUT=stdout,file:text on_terminal 1 kernel=100000 ended touch=ready await=never
	assert_whole 100000 text
	rm ready
	on_terminal 1 launch gpu="last words" touch=ready await=never
	assert_eq "last words" "$(<out)"
}

test_a_program_that_survives_ctrl_c_keeps_its_lines_until_a_second() {
	on_terminal 1 survive-sigint kernel=100000 ended touch=ready await=pressed wait
	assert_whole 100000 out
	rm ready pressed
	on_terminal 2 survive-sigint kernel=100000 ended touch=ready await=pressed wait launch \
		gpu=$'more\n' wait
	(($(wc -l <out) < 10000)) || fail "$(wc -l <out) lines"
	assert_eq more "$(tail -n 1 out)"
}

test_a_terminal_gets_every_line_after_sigkill() {
	on_terminal 0 kernel=100000 ended touch=ready die
	# The write that was cut off is repeated.
	assert_match "$(audit out)" "^lines=100000 skipped=0 repeated=[0-9]{1,2} reported=0 other=[01]$"
}

tap_main
