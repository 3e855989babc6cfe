#!/bin/bash
# SPDX-License-Identifier: MIT
# In socket mode, the lines of a program that ends while the daemon is stopped reach the next
# daemon, or journald is told that they have not.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

unset GPUPRINTF_OUTPUT GPUPRINTF_CAPTURE
HOST=$GPF_BUILD/selftests/core/printer

# Those of this test, which has a mount namespace of its own.
holders() {
	pgrep --ns $$ --nslist mnt -r R,S,D -x gpuprintf-hold || true
}

has_holders() {
	(($(holders | wc -l) == $1))
}

notices() {
	journalctl --sync
	journalctl -q -o cat -t gpuprintf -p 4 | sed '/^gpuprintf: /d'
}

has_notice() {
	notices | grep -E -- "$1" >/dev/null
}

end_holders() {
	holders | xargs -r kill
	wait_for has_holders 0
}

# outlive_daemon COMMAND...: it prints a line, and then goes on once the daemon has stopped
outlive_daemon() {
	start_daemon
	rm -f ready go
	"$@" >out 2>err &
	program=$!
	wait_for test -e ready
	wait_for journal_has first
	stop_daemon
	touch go
}
FIRST=(line=first touch=ready await=go)

# The next daemon gets that many lines of a flood.
assert_delivered() {
	start_daemon
	wait_for has_holders 0
	wait_for journal_has " line $(($1 - 1))"
	wait_drained
	diff <(seq 0 $(($1 - 1))) <(journal | awk '$1 != "first" { print $4 }')
}

test_the_next_daemon_gets_the_lines_and_the_program_shows_nothing() {
	outlive_daemon "$HOST" door "${FIRST[@]}" flood=300
	wait $program
	assert_eq "" "$(<err)"
	wait_for has_notice "^printer\[$program]: calls .* not taken: 300; process [0-9]+ holds them"
	assert_delivered 300
	assert_eq "printer $EUID" "$(fields '.GPUPRINTF_COMM + " " + .GPUPRINTF_UID' | uniq)"
}

test_also_after_sigkill() {
	outlive_daemon "$HOST" "${FIRST[@]}" kernel=300 ended die
	assert_fails wait $program
	wait_for has_notice "not taken: 300;"
	assert_delivered 300
}

test_also_from_a_device_that_was_closed_meanwhile() {
	outlive_daemon "$HOST" "${FIRST[@]}" kernel=300 reset await=never
	wait_for has_notice "not taken: 300;"
	assert_delivered 300
}

test_also_from_a_program_that_started_meanwhile() {
	start_daemon
	stop_daemon
	"$HOST" flood=300 >out 2>err
	assert_eq "" "$(<err)"
	wait_for has_notice "not taken: 300;"
	assert_delivered 300
}

test_a_ring_that_overflowed_meanwhile_is_counted_exactly() {
	GPUPRINTF_RING_SIZE=64K outlive_daemon "$HOST" door "${FIRST[@]}" flood=20000
	wait $program
	wait_for has_notice "not taken: 20000;"
	start_daemon
	wait_for journal_has " missed "
	wait_drained
	assert_eq 20000 "$(journal | awk '/^thread/ { n++ } /^gpuprintf: / { n += $2 } END { print n }')"
}

test_a_program_that_named_the_journal_is_told() {
	GPUPRINTF_OUTPUT=journal outlive_daemon "$HOST" "${FIRST[@]}" flood=300
	wait $program
	assert_match "$(<err)" "^gpuprintf: gpuprintfd is not running; the last lines wait up to 60 s"
	wait_for has_notice "not taken: 300;"
	assert_delivered 300
}

run_in_pipe() {
	gpuprintf run -- "$HOST" "${FIRST[@]}" kernel=300 wait 2>&1 | cat
}

test_the_holder_delays_no_pipe_and_no_run_and_a_signal_ends_it() {
	defer end_holders
	# As under nohup, or in a shell's background job
	trap '' HUP
	outlive_daemon run_in_pipe
	wait $program
	assert_eq 301 "$(wc -l <out)"
	wait_for has_notice "not taken: 300;"
	wait_for has_holders 1
	assert_eq "" "$(find "/proc/$(holders)/fd" -type l -printf '%l\n' |
		sed -E '\,^(/memfd:gpuprintf-ring|anon_inode:|socket:),d')"
	kill -HUP "$(holders)"
	wait_for has_holders 0
}

test_a_series_of_programs_leaves_a_bounded_number_of_holders() {
	defer end_holders
	start_daemon
	stop_daemon
	printer -n 4 short 40 >out
	wait_for eval 'notices | grep -c "not taken" | grep -qx 40'
	assert_eq 8 "$(notices | grep -c 'not taken: 1; they are given up')"
	wait_for has_holders 32
}

test_a_holder_gives_up_after_a_minute() {
	[[ ${GPF_SOAK:-} ]] || skip "is for make check-soak"
	outlive_daemon "$HOST" "${FIRST[@]}" flood=300
	wait_for -t 70 has_notice "not taken: 300; they are given up"
	wait_for has_holders 0
}

test_a_container_s_first_process_says_what_nothing_can_hold() {
	outlive_daemon unshare -pf --mount-proc "$HOST" "${FIRST[@]}" flood=300
	wait $program
	assert_eq "" "$(<err)"
	has_notice '^printer\[1]: .* the journal is missing the last lines$'

	# With no way to journald, there is only stderr.
	unshare -pf --mount-proc \
		sh -c "mount -t tmpfs none /run/systemd && exec '$HOST' line=a" >out 2>err
	assert_contains "$(<err)" "the journal is missing the last lines"
}

test_so_does_a_later_process_whose_holder_may_die_with_the_container() {
	start_daemon
	stop_daemon
	unshare -pf --mount-proc sh -c "'$HOST' flood=3; true" >out 2>err
	assert_eq "" "$(<err)"
	has_notice "lost if their container or job ends"
	unshare -pf --mount-proc sh -c "mount -t tmpfs none /run/systemd
		'$HOST' door line=a 2>uninvited; '$HOST' line=a; true" >out 2>err
	assert_contains "$(<err)" "lost if their container or job ends"
	assert_eq "" "$(<uninvited)"
}

test_a_job_that_is_told_to_end_leaves_no_holder() {
	outlive_daemon "$HOST" "${FIRST[@]}" flood=300 touch=flooded await=never
	wait_for test -e flooded
	kill "$(pgrep -xf "gpuprintf-guard $program")" $program
	wait_for has_notice "not taken: 300; they are given up"
	wait_for has_holders 0
}

test_a_refusal_is_kept_off_an_uninvited_program_s_stderr() {
	start_daemon UserRings=1
	"$HOST" line=first touch=ready await=never >/dev/null &
	wait_for journal_has first
	assert_eq second "$("$HOST" door line=second 2>&1)"
	wait_for has_notice "refused a ring"
}

test_a_running_program_says_once_that_its_lines_wait() {
	outlive_daemon "$HOST" "${FIRST[@]}" flood=300 await=never
	wait_for has_notice "^printer\[$program]: .* lines wait for it"
	# Long enough for more offers to fail
	sleep 0.6
	assert_eq 1 "$(notices | wc -l)"
	start_daemon
	wait_for journal_has " line 299"
	kill $program
	assert_fails wait $program
	wait_drained
}

test_nothing_is_held_or_said_where_nothing_is_missing() {
	outlive_daemon gpuprintf run -- "$HOST" "${FIRST[@]}"
	wait $program
	start_daemon
	gpuprintf run -- "$HOST" flood=300 kernel=300 reset >out 2>>err
	stop_daemon
	# No daemon at all
	rm /run/gpuprintf/socket
	gpuprintf run -- "$HOST" flood=300 kernel=300 wait >out 2>>err
	wait_for has_holders 0
	assert_eq "" "$(notices)$(<err)"
}

tap_main
