#!/bin/bash
# SPDX-License-Identifier: MIT
# Nothing is lost when the daemon, a worker or journald fails. What needs systemd or the module
# is in guest/daemon_test.sh.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

# The most lines of a host thread in one of the reader's batches
BATCH=1024
ROOMY=(UserJournalBudget=4G MachineJournalBudget=8G)
# The ring outlasts any outage here, however loaded the machine.
export GPUPRINTF_OUTPUT=stdout,journal GPUPRINTF_RING_SIZE=128M

# One flood also goes to stdout; the other has only the journal.
start_both() {
	start_daemon "${ROOMY[@]}"
	start_flood both 100000
	GPUPRINTF_OUTPUT=journal start_flood only 100000
	wait_flowing
}

# finish_both MAX_REPEATED
finish_both() {
	wait_flowing
	stop_floods
	wait_drained
	assert_stdout_whole both
	assert_tally "$(flood_tally both)" "$1"
	assert_tally "$(flood_tally only)" "$1"
}

test_stop_and_start_in_mid_flood_loses_and_repeats_nothing() {
	start_both
	for _ in 1 2 3; do
		stop_daemon
		start_daemon "${ROOMY[@]}"
		wait_flowing
	done
	finish_both 0
}

test_a_killed_daemon_repeats_at_most_a_batch() {
	start_both
	kill -KILL "$GPF_DAEMON_PID"
	start_daemon "${ROOMY[@]}"
	finish_both $BATCH
}

test_a_killed_worker_repeats_at_most_a_batch_with_the_same_positions() {
	start_daemon "${ROOMY[@]}" LinesPerEntry=1
	# With journald stopped the worker is caught in mid-batch, part of which has been sent.
	kill -STOP "$GPF_JOURNALD_PID"
	hold client print-and-hold 2048
	wait_for eval "client status | grep -q ' lines=[1-9]'"
	kill -KILL "$(worker_pid)"
	kill -CONT "$GPF_JOURNALD_PID"
	kill $!
	wait_drained
	assert_match "$(journal | tally raw 2048)" '^missing=0 reported=0 repeated=[1-9].* wrong=0$'
	assert_contains "$(<"$GPF_DAEMON_LOG")" "worker died: Killed"
	fields '.GPUPRINTF_POSITION + " " + (.MESSAGE | split("\n")[0])' | sort -u >firsts
	assert_eq "" "$(cut -d' ' -f3 firsts | sort | uniq -d)" "lines with two positions"
}

test_a_worker_killed_in_mid_flood_loses_nothing() {
	start_both
	kill -KILL "$(worker_pid)"
	finish_both $BATCH
}

test_a_guardian_killed_in_mid_flood_costs_no_output_anything() {
	# So that the guardian has a local output to look after too.
	GPUPRINTF_OUTPUT+=,file:copy
	start_both
	kill -KILL "$(pgrep -xf "gpuprintf-guard ${flooders[both]}")"
	wait_flowing
	stop_floods
	wait_drained
	assert_tally "$(flood_tally both)" 0
	assert_stdout_whole both
	cmp both.out copy
}

test_random_faults_one_after_another_lose_nothing() {
	local kills=0 rounds=${GPF_SOAK:+200} round

	RANDOM=1
	start_both
	for ((round = 0; round < ${rounds:-8}; round++)); do
		case $((RANDOM % 4)) in
		0) stop_daemon ;;&
		1) kill -KILL "$GPF_DAEMON_PID" && wait_for has_no_worker && ((++kills)) ;;&
		0 | 1) start_daemon "${ROOMY[@]}" ;;
		2) kill -KILL "$(worker_pid)" && ((++kills)) ;;
		3) kill -STOP "$GPF_JOURNALD_PID" && sleep 0.2 && kill -CONT "$GPF_JOURNALD_PID" ;;
		esac
		wait_flowing
	done
	finish_both $((kills * BATCH))
}

test_a_10_s_stall_of_journald_loses_nothing() {
	export GPUPRINTF_RING_SIZE=1M
	start_both
	kill -STOP "$GPF_JOURNALD_PID"
	sleep 1
	# This one finds its user's worker already blocked.
	GPUPRINTF_OUTPUT=journal start_flood late 100000
	sleep 9
	kill -CONT "$GPF_JOURNALD_PID"
	finish_both 0
	assert_tally "$(flood_tally late)" 0
}

test_a_stop_first_drains_the_rings_of_programs_that_have_ended() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	hold client print-and-hold 100000
	kill $!
	assert_fails wait $!
	kill "$GPF_DAEMON_PID"
	kill -CONT "$GPF_JOURNALD_PID"
	wait "$GPF_DAEMON_PID"
	assert_eq "$WHOLE" "$(journal | tally raw 100000)"
	assert_eq "" "$(<"$GPF_DAEMON_LOG")"
}

test_a_stopping_daemon_waits_for_journald() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	client warps 32
	kill "$GPF_DAEMON_PID"
	sleep 0.5
	assert_lacks "$(ps -o stat= "$GPF_DAEMON_PID")" Z
	kill -CONT "$GPF_JOURNALD_PID"
	wait "$GPF_DAEMON_PID"
	assert_eq gpuprintfd "$(fields ._COMM | uniq)"
}

test_lines_wait_for_a_journald_that_is_not_there_yet() {
	local socket=/run/systemd/journal/socket

	mv $socket $socket.away
	defer eval "[[ -e $socket ]] || mv $socket.away $socket"
	start_daemon
	printer early 1000 >out
	wait_for grep -q "cannot reach journald" "$GPF_DAEMON_LOG"
	mv $socket.away $socket
	wait_drained
	assert_eq "$WHOLE" "$(journal | tally early 1000)"
}

has_grown() {
	(($(stat -c %s both.out) > $1 + 500000))
}

has_dropped() {
	[[ $(gpuprintf status --json | jq "select(.pid == $1).dropped > 0") == true ]]
}

test_a_dead_daemon_hangs_no_job_and_its_successor_says_what_was_lost() {
	export GPUPRINTF_RING_SIZE=64K
	start_both
	stop_daemon
	wait_for has_grown "$(stat -c %s both.out)"
	wait_for has_dropped "${flooders[only]}"
	start_daemon "${ROOMY[@]}"
	wait_flowing
	stop_floods
	wait_drained
	assert_stdout_whole both
	assert_loss_reported "$(flood_tally both)"
	assert_loss_reported "$(flood_tally only)"
	assert_eq missed "$(fields .GPUPRINTF_LOSS -p 4 GPUPRINTF_PID="${flooders[both]}" | sort -u)"
	assert_eq dropped "$(fields .GPUPRINTF_LOSS -p 4 GPUPRINTF_PID="${flooders[only]}" | sort -u)"
}

test_dropped_and_delivered_add_up_after_sigkill() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	GPUPRINTF_OUTPUT=journal GPUPRINTF_RING_SIZE=64K GPUPRINTF_FULL=drop \
		printer -k drop 500000 &
	assert_fails wait $! 2>/dev/null
	kill -CONT "$GPF_JOURNALD_PID"
	wait_drained
	assert_loss_reported "$(journal | tally drop 500000)"
}

test_200_processes_print_at_once() {
	local i pids=()

	unset GPUPRINTF_RING_SIZE
	start_daemon
	for ((i = 0; i < 200; i++)); do
		GPUPRINTF_OUTPUT=journal printer -w "p$i" 500 &
		pids+=($!)
	done
	wait_for -t 120 eval "client status | grep -c ' lines=500 ' | grep -qx 200"
	kill "${pids[@]}"
	wait_drained
	journal >lines
	for ((i = 0; i < 200; i++)); do
		assert_eq "$WHOLE" "$(grep "^p$i " lines | tally "p$i" 500)"
	done
}

test_10000_short_processes_leave_nothing_behind() {
	local files memory count=10000

	# The crowd is for the measure of memory below, which a sanitizer rules out.
	[[ ! ${GPF_SANITIZER:-} ]] || count=1000
	holdings() {
		find "/proc/$GPF_DAEMON_PID/fd" "/proc/$GPF_DAEMON_PID/task" -maxdepth 1 | wc -l
	}
	anonymous_kb() {
		awk '/^RssAnon/ { print $2 }' "/proc/$GPF_DAEMON_PID/status"
	}
	export GPUPRINTF_OUTPUT=journal GPUPRINTF_RING_SIZE=64K
	start_daemon
	printer -n 50 warm 100
	wait_drained
	wait_for has_no_worker
	files=$(holdings) memory=$(anonymous_kb)

	printer -n 50 short $count >out 2>&1
	assert_eq "" "$(head -n3 out)"
	wait_drained
	wait_for has_no_worker
	assert_match "$(journal | tally short $count)" '^missing=0 reported=0 repeated=0 .* wrong=0$'
	assert_eq "$files" "$(holdings)" "descriptors and threads"
	assert_lacks "$(<"/proc/$GPF_DAEMON_PID/maps")" memfd
	# A ring's record in the daemon is over 1 KiB. AddressSanitizer holds on to what is freed.
	grep -q __asan_init "$GPF_BUILD/bin/gpuprintfd" || (($(anonymous_kb) - memory < 2000))
}

test_respawns_slow_down_and_rings_that_keep_crashing_are_given_up() {
	local start last_start

	ulimit -c 0
	start_daemon
	hold client rings 1
	for _ in 1 2 3 4 5 6 7 8; do
		wait_for worker_pid >pid
		last_start=${start:-} start=${EPOCHREALTIME/./}
		kill -ILL "$(<pid)"
		wait_for test ! -e "/proc/$(<pid)"
	done
	((start - last_start > 700000))
	wait_for grep -q "keeps crashing" "$GPF_DAEMON_LOG"
	assert_eq "" "$(client status)"
	client warps 32
	assert_eq "$WHOLE" "$(journal | tally raw 32)"
}

tap_main
