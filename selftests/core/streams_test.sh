#!/bin/bash
# SPDX-License-Identifier: MIT
# Lines beside the program's own stdio: order, whole lines, the lock, and errors.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_a_host_call_is_on_stdout_when_it_returns() {
	local settings

	for settings in GPUPRINTF_OUTPUT=stdout GPUPRINTF_OUTPUT=stdout,json:json GPUPRINTF_LINES=1; do
		assert_eq "1 2 34 5" \
			"$(env $settings printer native=1 line=2 piece=3 line=4 native=5 fflush exec=true | xargs)"
	done
}

test_a_kernel_s_line_never_lands_inside_a_host_line() {
	printer kernel=300000 native-rows=30000 wait >out
	assert_whole 330000 out
	printer kernel=300000 native-rows=30000 wait | assert_whole 330000
}

test_another_thread_s_wait_does_not_tear_a_host_line() {
	# A thread that the machine stalls for 20 ms in mid-line rightly has it cut.
	for _ in {1..20}; do
		printer launcher=100 native-rows=5000 wait >out
		[[ $(audit out) != *" other=0" ]] || break
	done
	assert_whole 5100 out
}

test_a_kernel_s_lines_follow_what_was_printed_before_the_launch() {
	assert_eq $'a\nb: c\nd' "$(printer native=a native-piece='b: ' launch gpu=$'c\n' wait native=d)"
}

test_a_host_line_begun_after_the_launch_stays_whole() {
	assert_eq $'k\nab' "$(printer launch native-piece=a gpu=$'k\n' wait native=b)"
}

test_an_unfinished_host_line_does_not_hide_a_hung_kernel_s() {
	printer native-piece='running: ' launch gpu=$'stuck\n' await=never >out &
	wait_for grep -qsx "running: stuck" out
}

test_a_host_line_does_not_land_inside_a_kernel_s_row() {
	local start

	# A machine that stalls for 0.5 s rightly has the row cut: such a run says nothing.
	for _ in 1 2 3; do
		start=${EPOCHREALTIME/./}
		printer launch gpu=a sleep=30 line=host gpu=$'b\n' wait >out
		((${EPOCHREALTIME/./} - start > 500000)) || break
	done
	assert_eq "host ab" "$(xargs <out)"
}

test_a_program_may_hold_stdout_s_lock_while_it_waits() {
	assert_eq "a b c" "$(timeout 60 printer flockfile native=a launch gpu=$'b\n' wait native=c | xargs)"
	# Here it waits outside the library, for a kernel that has filled the ring.
	GPUPRINTF_RING_SIZE=64K timeout 60 printer flockfile kernel=20000 wait | assert_whole 20000
}

test_a_launch_does_not_wait_for_another_thread_s_lock_on_stdout() {
	assert_eq "a b" "$(timeout 60 printer flockfile native=a launch-elsewhere gpu=$'b\n' wait | xargs)"
}

test_a_stdout_in_memory_gets_the_lines_and_no_descriptor_does() {
	no_sanitizer "the monitor reads the variable stdout, which this assigns"
	printer memstream=host 0>in >out 2>err
	assert_eq "host kernel" "$(xargs <err)"
	assert_eq "" "$(cat in out)"
}

test_lines_go_to_the_position_of_a_stdout_that_has_been_read() {
	seq 3 >out
	printer read-back=out line=a
	assert_eq "a 2 3" "$(xargs <out)"
	printer read-back=out launch gpu=$'b\n' wait
	assert_eq "b 2 3" "$(xargs <out)"
}

test_a_non_blocking_stdout_loses_nothing() {
	printer nonblocking kernel=20000 flood=20000 wait | { sleep 0.3 && cat; } | assert_whole 40000
}

test_ftell_counts_every_line() {
	printer rewind line=a ftell rewind launch gpu=$'bcd\n' wait ftell 2>err >out
	assert_eq "at 2 at 4" "$(xargs <err)"
}

test_a_closed_stdout_s_number_is_left_to_the_program() {
	printer line=a fclose read=/dev/null redirect=own errors=b launch gpu=$'c\n' wait >out 2>err
	assert_eq a "$(cat out own)"
	assert_contains "$(<err)" "call EBADF"
}

test_write_errors_show_in_the_call_the_flush_and_ferror() {
	assert_eq "call ok, flush ok, ferror 0" "$(printer errors=a 2>&1 >/dev/null)"
	assert_eq "call ENOSPC, flush ENOSPC, ferror 1" "$(printer errors=a 2>&1 >/dev/full)"
	assert_eq "call ENOSPC, flush ENOSPC, ferror 1" "$(printer native=a errors=b 2>&1 >/dev/full)"
	assert_eq "call ok, flush ENOSPC, ferror 1" \
		"$(printer launch gpu=$'a\n' wait errors 2>&1 >/dev/full | tail -n 1)"
	assert_eq "call ENOSPC, flush ENOSPC, ferror 0" \
		"$(GPUPRINTF_OUTPUT=file:/dev/full printer line=a flush errors=b 2>&1 | tail -n 1)"
	env --ignore-signal=PIPE printer await=closed errors=a 2>err | { exec <&- && touch closed; }
	assert_eq "call EPIPE, flush EPIPE, ferror 1" "$(<err)"
}

test_a_signal_breaks_off_a_blocked_host_call() {
	printer until-interrupted=a 2>err touch=over | { wait_for test -e over && cat >/dev/null; }
	assert_eq EINTR "$(<err)"
}

test_a_format_made_at_run_time_may_change() {
	GPUPRINTF_OUTPUT=stdout,file:text printer format=%d format=%x,%s format=%d format=none >out
	assert_eq "255 ff,text 255 none" "$(xargs <out)"
	cmp out text
}

test_an_error_is_over_once_stdout_works_again() {
	printer errors=a redirect=out errors=b 2>err >/dev/full
	assert_contains "$(tail -n 1 err)" "call ok, flush ok"
	assert_eq b "$(<out)"
}

test_host_calls_follow_the_rounding_mode_and_the_locale() {
	localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
	for locale in C de_DE.UTF-8; do
		rm -f text
		LOCPATH=$PWD GPUPRINTF_OUTPUT=stdout,file:text env LC_ALL=$locale printer numbers >out 2>expected
		cmp expected out
		cmp expected text
	done
	assert_contains "$(<out)" "3,0 -4,7e+00"
	assert_contains "$(<out)" 1.234.567
}

test_host_calls_raise_no_floating_point_flag_or_trap() {
	printer traps >out
	assert_eq "0.100000 nan 1.00e+308" "$(xargs <out)"
}

tap_main
