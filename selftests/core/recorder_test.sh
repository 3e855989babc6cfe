#!/bin/bash
# SPDX-License-Identifier: MIT
# The flight recorder with host calls, and gpuprintf dump. selftests/device has it on each back end.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/core/lib.sh
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_FULL=overwrite GPUPRINTF_OUTPUT=stdout GPUPRINTF_RING_SIZE=64K

no_race_checks() {
	[[ ${GPF_SANITIZER:-} != tsan ]] || skip "writers and readers race by design"
}

# accounted <OUTPUT: the calls that were delivered or counted. Each thread's lines must be in order.
accounted() {
	awk '/^gpuprintf: [0-9]+ calls? overwritten by newer ones$/ { calls += $2; next }
		!/^thread [0-9]+ line [0-9]+$/ || $4 < next_line[$2] { print "wrong: " $0; exit }
		{ calls++; next_line[$2] = $4 + 1 }
		END { print calls }'
}

held() {
	gpuprintf status --json | jq "select(.pid == $1) | .used"
}

start() {
	"$@" touch=ready await=go >out &
	wait_for test -e ready
}

test_exit_delivers_the_newest_lines_after_a_count() {
	printer flood=10000 >out
	diff out <(echo "gpuprintf: 9488 calls overwritten by newer ones" && seq -f 'thread 0 line %g' 9488 9999)
}

test_nothing_comes_before_a_flush() {
	assert_eq "a one two b three" "$(printer line=one native=a fflush line=two flush native=b fflush line=three | xargs)"
}

test_a_kill_delivers_and_so_does_exec() {
	assert_eq 10000 "$({ printer flood=10000 sleep=100 die || true; } | accounted)"
	assert_eq "last" "$(printer line=last exec=true | cat)"
}

test_strings_and_long_records_are_as_in_the_default_mode() {
	local long steps

	long=$(seq -s, 3000)
	steps=("line=$long" piece=a piece=b line=c 'format=%x %s' levels wide numbers)
	diff <(GPUPRINTF_FULL="wait" printer "${steps[@]}") <(printer "${steps[@]}")
}

test_threads_that_lap_each_other_tear_nothing() {
	no_race_checks
	start printer threads=8 flood=300000
	gpuprintf dump $!
	touch go
	wait $!
	wait_for guardian_has_ended $!
	# A writer that was held up for a lap may have destroyed the very last count.
	assert_match "$(accounted <out)" '^(2400000|239999[0-9])$'
}

test_dumps_amid_a_flood_tear_and_repeat_nothing() {
	no_race_checks
	printer threads=3 flood=2000000000 >out &
	wait_for gpuprintf dump $! 2>/dev/null
	for _ in {1..20}; do
		gpuprintf dump $!
	done
	kill -KILL $!
	wait_for guardian_has_ended $!
	assert_match "$(accounted <out)" '^[0-9]+$'
	grep -q ^thread out
}

test_a_dump_leaves_the_program_running_and_repeats_nothing() {
	start printer line=one
	assert_eq "" "$(<out)"
	assert_eq '"record"' "$(gpuprintf status --json | jq "select(.pid == $!) | .state")"
	assert_eq "printer[$!]: delivered" "$(gpuprintf dump $!)"
	assert_eq one "$(<out)"
	gpuprintf dump $!
	touch go
	wait $!
	assert_eq one "$(<out)"
}

test_a_dump_does_not_wait_for_a_stuck_driver() {
	start printer stuck-gpu launch gpu=$'last\n'
	timeout 30 gpuprintf dump $!
	assert_eq last "$(<out)"
}

# blocked_dump STEP...: takes the steps while a dump waits for the pipe on descriptor 3 to be read.
blocked_dump() {
	mkfifo pipe
	printer flood=20000 touch=ready await=go "$@" >pipe &
	program=$!
	exec 3<pipe
	wait_for test -e ready
	gpuprintf dump $program &
	read -r <&3
	read -r <&3
	touch go
}

test_a_kill_amid_a_dump_cuts_nothing_from_newer_lines() {
	no_race_checks
	GPUPRINTF_RING_SIZE=1M blocked_dump flood=10000 die
	wait $program || true
	diff <(tail -n 8192 <&3) <(seq -f 'thread 0 line %g' 1808 9999)
}

has_forked() {
	[[ -e reaped ]] || pgrep -xP "$program" printer
}

test_a_child_that_is_forked_amid_a_large_dump_delivers() {
	no_race_checks
	GPUPRINTF_RING_SIZE=256M blocked_dump child=child touch=reaped
	wait_for has_forked
	timeout 60 cat <&3 >out
	grep -q 'child$' out
}

test_a_program_with_no_memory_for_a_copy_leaves_it_to_the_guardian() {
	no_sanitizer "it needs address space of its own"
	GPUPRINTF_RING_SIZE=64M timeout 60 printer line=last memory=32 >out
	wait_for grep -qx last out
}

test_a_launcher_passes_a_dump_on() {
	start gpuprintf run --full " Overwrite" -- printer line=one
	gpuprintf dump $!
	assert_eq one "$(<out)"
}

test_a_child_has_a_recorder_of_its_own() {
	GPUPRINTF_OUTPUT=json:lines printer line=parent child=child
	assert_eq "child parent" "$(jq -r .message lines | xargs)"
}

test_json_names_the_loss() {
	GPUPRINTF_OUTPUT=json:lines printer flood=600
	assert_eq "overwritten 88" "$(jq -r 'select(.loss) | "\(.loss) \(.count)"' lines)"
}

# refused PART ARGUMENT...
refused() {
	assert_fails gpuprintf dump "${@:2}" 2>said
	assert_contains "$(<said)" "$1"
}

test_dump_says_why_it_cannot() {
	refused "no process is named"
	refused "not a process id" twelve
	refused "one argument too many" 1 2
	refused "No such process" 2147483647
	GPUPRINTF_FULL="wait" start printer line=one
	refused "has no flight recorder" $!
}

test_a_stopped_process_dumps_when_it_goes_on() {
	start printer line=one
	kill -STOP $!
	wait_for grep -q 'T (stopped)' "/proc/$!/status"
	refused "is stopped" $!
	kill -CONT $!
	wait_for grep -q one out
}

test_dump_reports_an_output_that_fails() {
	GPUPRINTF_OUTPUT=file:/dev/full start printer line=one
	refused "No space left" $!
}

test_a_pipe_that_the_program_closes_ends() {
	mkfifo pipe
	printer line=one sleep=100 close=1 await=go >pipe &
	timeout 30 cat pipe
}

test_lines_that_find_stdout_closed_are_missed_aloud() {
	printer line=one fclose 2>said
	assert_contains "$(<said)" "cannot write to stdout"
}

test_status_shows_how_much_is_held() {
	start printer flood=10000
	assert_eq 65536 "$(held $!)"
	gpuprintf dump $!
	assert_eq 0 "$(held $!)"
}

test_ctrl_c_still_shows_the_last_line() {
	GPUPRINTF_RING_SIZE=1M python3 "$GPF_SRC/selftests/core/terminal.py" 1 printer flood=8000 \
		touch=ready await=never | tr -d '\r' >out
	assert_contains "$(tail -n 1 out)" "thread 0 line 7999"
}

tap_main
