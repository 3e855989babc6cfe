#!/bin/bash
# SPDX-License-Identifier: MIT
# What reaches a real journald, and in what form.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

test_each_line_has_its_own_entry_with_its_origin() {
	local pid before=$EPOCHSECONDS start time

	# A journald that the machine stalls for 250 ms rightly gets shared entries.
	for _ in 1 2 3; do
		setup
		start_daemon
		start=${EPOCHREALTIME/./}
		client warps 320 &
		pid=$!
		wait $pid
		((${EPOCHREALTIME/./} - start > 250000)) || break
		[[ $(fields '.GPUPRINTF_LINES // empty') ]] || break
		stop_daemon
	done
	assert_eq "$WHOLE" "$(journal | tally raw 320)"
	assert_eq 320 "$(fields .GPUPRINTF_POSITION | sort -u | wc -l)"
	journal -o export GPUPRINTF_BLOCK=1,0,0 GPUPRINTF_THREAD=33,0,0 >entry
	assert_eq "GPUPRINTF_API=cuda
GPUPRINTF_BLOCK=1,0,0
GPUPRINTF_COMM=client
GPUPRINTF_DEVICE=Card\\x0aFORGED=1
GPUPRINTF_FILE=warp.cu
GPUPRINTF_FORMAT=1
GPUPRINTF_GPU=3
GPUPRINTF_JOB=job\\x1b[2J
GPUPRINTF_LINE=12
GPUPRINTF_PID=$pid
GPUPRINTF_POSITION=27.1.0
GPUPRINTF_RANK=5
GPUPRINTF_THREAD=33,0,0
GPUPRINTF_UID=0
MESSAGE=raw 289 checks as 9ca060d1
PRIORITY=6
SYSLOG_IDENTIFIER=client/$pid" "$(grep -vE '^(_|$|GPUPRINTF_(RING|TIME|(USER_)?UNIT)=|OBJECT_)' entry | LC_ALL=C sort)"
	time=$(($(sed -n 's/^GPUPRINTF_TIME=//p' entry) / 1000000000))
	((time >= before && time <= EPOCHSECONDS))
	assert_contains "$(journal -o short -n1)" " client/${pid}["
	assert_eq "" "$(<"$GPF_DAEMON_LOG")"
}

test_three_bursts_of_a_million_lines_arrive_whole_with_default_settings() {
	local tag

	start_daemon
	for tag in a b c; do
		client warps 1048576 $tag
	done
	journal >lines
	for tag in a b c; do
		assert_eq "$WHOLE" "$(tally $tag 1048576 <lines)"
	done
	# As many as fit in 4 KiB
	assert_match "$(journalctl -F GPUPRINTF_LINES | sort -n | tail -n1)" '^1[5-9][0-9]$'
}

test_a_steady_stream_shares_entries_and_stays_within_its_budget() {
	# At an entry each, these lines would cost twice the budget.
	start_daemon UserJournalBudget=4M UserJournalRate=256K
	GPUPRINTF_OUTPUT=stdout,journal printer -r 2000 steady 5000 >out
	wait_drained
	assert_eq "$WHOLE" "$(journal | tally steady 5000)"
}

test_text_stays_text() {
	start_daemon
	printf 'a\nPRIORITY=0\n\n_UID=7\nnul\0 cr\r esc\033[2J \xc2\x9b bad\xff é\ttab\nend' >in
	printer -c <in
	wait_drained
	assert_eq 'a
PRIORITY=0

_UID=7
nul\x00 cr\x0d esc\x1b[2J \xc2\x9b bad\xff é'$'\t''tab
end' "$(journal)"
	assert_eq "6 0" "$(fields '.PRIORITY + " " + ._UID' | sort -u)"
	assert_eq end "$(journal GPUPRINTF_UNFINISHED=1 | tail -n1)"
	assert_lacks "$(journalctl)" "blob data"
}

test_a_long_line_of_control_bytes_arrives_in_pieces() {
	start_daemon
	head -c 60000 /dev/zero | tr '\0' '\1' >in
	printer -s <in
	wait_drained
	assert_eq "$(seq -f %g/59 59)" "$(fields '.GPUPRINTF_PIECE + "/" + .GPUPRINTF_PIECES')"
	assert_eq "$(sed 's/./\\x01/g' in)" "$(journal | tr -d '\n')"
}

test_a_line_that_the_budget_ends_in_is_sent_whole() {
	start_daemon UserJournalBudget=1M UserJournalRate=16K
	head -c 60000 /dev/zero | tr '\0' '\1' >in
	# Each costs about a third of the budget.
	for _ in 1 2 3 4 5; do
		GPUPRINTF_OUTPUT=stdout,journal printer -s <in >out
	done
	wait_drained
	assert_eq 240000 "$(gpuprintf log --json | jq 'select(.loss | not).message | length' | uniq)"
	assert_eq 5 "$(gpuprintf log --json | jq -s 'map(.count // 1) | add')"
	journal_has "past the journal budget"
}

test_past_the_budget_a_line_that_stdout_has_is_counted() {
	start_daemon UserJournalBudget=1M UserJournalRate=16K
	GPUPRINTF_OUTPUT=stdout,journal printer big 200000 >out
	wait_drained
	assert_eq "$WHOLE" "$(tally big 200000 <out)"
	assert_loss_reported "$(journal | tally big 200000)"
	assert_eq "suppressed 4" "$(fields '.GPUPRINTF_LOSS + " " + .PRIORITY' -p 4 | uniq)"
}

test_the_count_of_lines_past_the_budget_outlasts_a_killed_daemon() {
	local printed=200000 step

	start_daemon UserJournalBudget=1M UserJournalRate=16K
	GPUPRINTF_OUTPUT=stdout,journal "$GPF_BUILD/selftests/core/printer" flood=$printed touch=flooded \
		await=one line=one await=two line=two await=never >out &
	wait_for test -e flooded
	wait_for eval "client status | grep -q ' used=0 '"
	kill -KILL "$GPF_DAEMON_PID"
	wait "$GPF_DAEMON_PID" || true
	# With no systemd to keep it, the ring comes back with its next line. The count comes once.
	for step in one two; do
		start_daemon
		touch $step
		wait_for journal_has $step
		stop_daemon
		assert_eq $((++printed)) "$(gpuprintf log --json | jq -s 'map(.count // 1) | add')"
	done
	assert_eq "host null" "$(fields '"\(.GPUPRINTF_API) \(.GPUPRINTF_GPU)"' GPUPRINTF_LOSS=suppressed | uniq)"
}

test_past_the_budget_a_program_with_no_other_output_is_slowed() {
	local start=${EPOCHREALTIME/./}

	start_daemon UserJournalBudget=1M UserJournalRate=2M
	# 3 MB of text and more, so over a second of refill.
	GPUPRINTF_OUTPUT=stdout,journal printer slowed 110000 >/dev/null
	wait_drained
	assert_eq "$WHOLE" "$(journal | tally slowed 110000)"
	((${EPOCHREALTIME/./} - start > 1000000))
}

test_a_ring_offered_twice_is_read_once() {
	start_daemon
	client twice 6400
	wait_drained
	assert_eq "$WHOLE" "$(journal | tally raw 6400)"
}

test_status_shows_how_full_a_ring_is() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	hold client rings 1
	# The daemon starts the worker after its answer, and before the next one.
	client status >/dev/null
	pkill -STOP -P "$GPF_DAEMON_PID"
	hold client print-and-hold 32000
	assert_match "$(client status)" " pid=$! comm=client mode=2 gpu=3 lines=0 used=3000 "
	kill -CONT "$GPF_JOURNALD_PID"
	pkill -CONT -P "$GPF_DAEMON_PID"
	wait_for eval "client status | grep -q ' lines=32000 used=0 '"
}

stays_asleep() {
	local before

	before=$(wakeups)
	sleep 1.5
	[[ $before == "$(wakeups)" ]]
}

test_idle_rings_wake_nobody() {
	start_daemon
	hold client rings 99
	hold client print-and-hold 32
	wait_for journal_has "raw 31 "
	wait_for -t 10 stays_asleep
}

test_a_second_daemon_leaves_the_first_its_socket() {
	start_daemon
	assert_fails gpuprintfd 2>err
	assert_contains "$(<err)" "cannot listen at /run/gpuprintf/socket: Address already in use"
	client warps 32
}

test_an_unprivileged_daemon_serves_its_own_user_alone() {
	need_root
	chown 1001 .
	export GPUPRINTF_SOCKET=$PWD/socket
	as 1001 /run/build/bin/gpuprintfd &
	wait_for client status 2>/dev/null
	(as 1001 client warps 32)
	assert_eq "$WHOLE" "$(journal _UID=1001 | tally raw 32)"
	assert_contains "$(as 1002 client warps 32)" "serves only user 1001"
}

tap_main
