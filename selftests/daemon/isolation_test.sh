#!/bin/bash
# SPDX-License-Identifier: MIT
# A client that misbehaves costs only itself. Users 1001 and 1002 need not exist.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

HOST=$GPF_BUILD/selftests/core/printer

assert_still_serves() {
	client warps 32 after &
	wait $!
	assert_eq "$WHOLE" "$(journal GPUPRINTF_PID=$! | tally after 32)"
	assert_lacks "$(<"$GPF_DAEMON_LOG")" worker
}

test_entries_go_to_their_owner_s_journal() {
	local uid

	need_root
	start_daemon
	for uid in 1001 1002 7; do
		(as $uid client warps 64 "user$uid")
	done
	journalctl --sync
	for uid in 1001 1002; do
		journalctl -q -o cat --file "$GPF_JOURNAL"/*/"user-$uid.journal" >lines
		assert_eq "$WHOLE" "$(tally "user$uid" 64 <lines)"
		assert_eq 64 "$(wc -l <lines)"
	done
	assert_eq $'1001 1001\n1002 1002\n0 7' "$(fields '._UID + " " + .GPUPRINTF_UID' | uniq)"
}

test_namespaces_do_not_change_who_a_client_is() {
	need_root
	(as 1001 unshare -rpf true) || skip "users cannot make namespaces here"
	start_daemon
	(as 1001 unshare -rpf client warps 32)
	assert_eq "1001 1001 1" "$(fields '._UID + " " + .GPUPRINTF_UID + " " + .GPUPRINTF_INNER_PID' | uniq)"
	(($(fields .GPUPRINTF_PID | uniq) > 1))
}

test_users_see_the_status_of_their_own_rings() {
	need_root
	start_daemon
	hold as 1001 client rings 2
	hold as 1002 client rings 1
	assert_eq $'uid=1001\nuid=1001' "$(as 1001 client status | cut -d' ' -f1)"
	assert_eq "" "$(as 1003 client status)"
	assert_eq 3 "$(client status | wc -l)"
}

test_a_user_has_one_listing_at_a_time() {
	start_daemon
	# More than a socket holds, so that a listing which is not read cannot end.
	hold client rings 200
	client two-listings >out
	[[ $(<out) != *"has ended"* ]] || skip "this machine's sockets hold a whole listing"
	assert_eq $'1 at once\nthen 200 rings' "$(<out)"
}

test_no_process_is_root_and_workers_have_no_privileges() {
	local uid pid task

	need_root
	start_daemon
	# It listens before it leaves root, and answers only afterwards.
	client status
	assert_match "$(<"/proc/$GPF_DAEMON_PID/status")" $'Uid:(\t[1-9][0-9]*){4}.*CapPrm:\t0*e0\n'
	for uid in 0 1001 1002; do
		hold as $uid client print-and-hold 32 "user$uid"
		wait_for journal_has "user$uid 31"
	done
	assert_eq 3 "$(worker_pid | xargs ps -o uid= | sort -u | grep -cvx ' *0')"
	for pid in $(worker_pid); do
		for task in "/proc/$pid"/task/*; do
			assert_match "$(<"$task/status")" \
				$'CapInh:\t0+\nCapPrm:\t0+\nCapEff:\t0+\n.*CapAmb:\t0+\nNoNewPrivs:\t1\nSeccomp:\t2\n'
		done
		# Its own ring, and no other
		assert_eq 1 "$(grep -c memfd "/proc/$pid/maps")"
		assert_eq "" "$(find "/proc/$pid/fd" -type l -printf '%l\n' |
			sed -E '\,^(/dev/null|socket:|anon_inode:|/memfd:),d')"
	done
	pid=$(worker_pid -u 1001)
	assert_fails eval "(as 1001 cat /proc/$pid/maps)"
	assert_fails eval "(as 1002 kill -0 $pid)"
	assert_fails eval "(as 1001 kill -0 $GPF_DAEMON_PID)"
}

test_bad_offers_are_refused_with_the_reason() {
	start_daemon
	assert_eq "version EPROTONOSUPPORT: gpuprintfd speaks version 1, not 9
op EOPNOTSUPP: request 9 is unknown
reserved EINVAL: the request is malformed
slots EINVAL: 513 slots is not a power of two from 512 to 8388608
size EINVAL: the ring's size is not that of 2048 slots
unsealed EINVAL: the ring is not sealed against resizing
read-only EINVAL: the ring is not writable
file WRONG-KIND
huge EINVAL: the ring is not a memfd of ordinary pages
doorbell EINVAL: a doorbell is not an eventfd
many EINVAL: the request takes 3 descriptors, not 4 or more
short EINVAL: the request is malformed" \
		"$(client bad-offers | sed -E 's/^file EINVAL: the ring is not (a memfd|sealed).*/file WRONG-KIND/')"
	wait_drained
	assert_still_serves
}

test_a_scribbled_or_punched_ring_kills_no_worker() {
	start_daemon
	client scribble 1
	client punch 2
	wait_drained
	assert_still_serves
	journal_has corrupt
	assert_lacks "$(journalctl | tr -d '\0')" "blob data"
}

test_a_descriptor_that_is_slow_to_close_holds_nobody_up() {
	local before

	sockets() {
		find "/proc/$GPF_DAEMON_PID/fd" -lname 'socket:*' | wc -l
	}
	start_daemon
	before=$(sockets)
	# So that the daemon's references are the last ones
	kill -STOP "$GPF_DAEMON_PID"
	hold client linger
	kill -CONT "$GPF_DAEMON_PID"
	timeout 20 client warps 32
	assert_contains "$(<"$GPF_DAEMON_LOG")" "malformed"
	# One that stayed would be closed by the next worker too, while the daemon waits for it.
	wait_for -t 20 eval "((\$(sockets) <= $before + 1))"
}

test_quotas_refuse_with_the_limit_s_name() {
	need_root
	start_daemon UserRings=3 UserRingBytes=8M MachineRings=5
	assert_contains "$(as 1001 client warps 32)" "EDQUOT: over the limit UserRingBytes=8388608"
	hold as 1001 client rings 3
	assert_contains "$(as 1001 client rings 1)" "EDQUOT: over the limit UserRings=3"
	assert_contains "$(as 1002 client rings 3)" "EDQUOT: over the limit MachineRings=5"

	(GPUPRINTF_OUTPUT=stdout,journal as 1001 printer private 100) >out 2>err
	assert_eq "$WHOLE" "$(tally private 100 <out)"
	assert_contains "$(<err)" UserRings=3

	kill $!
	wait_drained
	hold as 1001 client rings 3
	stop_daemon
	start_daemon MachineRingBytes=1M
	assert_contains "$(client warps 32 || true)" "over the limit MachineRingBytes=1048576"
}

test_a_late_refusal_sends_the_lines_to_stdout() {
	start_daemon UserRingBytes=1M
	kill -STOP "$GPF_DAEMON_PID"
	"$HOST" line=a touch=ready flood=50000 >out 2>err &
	wait_for test -e ready
	kill -CONT "$GPF_DAEMON_PID"
	wait $!
	assert_contains "$(<err)" UserRingBytes=1048576
	diff <(echo a && seq -f 'thread 0 line %g' 0 49999) out
}

test_a_huge_batch_is_cut_off_at_a_stop() {
	start_daemon UserJournalBudget=1M UserJournalRate=16K
	kill -STOP "$GPF_DAEMON_PID"
	"$HOST" wide=2000 touch=ready await=never &
	wait_for test -e ready
	kill -CONT "$GPF_DAEMON_PID"
	wait_for journal_has " 5"
	stop_daemon
	(($(journal | wc -c) < 40 << 20))
}

test_a_pipe_that_is_never_read_costs_only_its_program() {
	start_daemon
	mkfifo pipe
	exec 4<>pipe
	GPUPRINTF_OUTPUT=stdout,journal printer stuck 100000000 >pipe &
	wait_for journal_has "stuck 100 "
	assert_still_serves
}

test_a_failed_output_does_not_stand_in_for_the_journal() {
	start_daemon UserJournalBudget=256K UserJournalRate=1M
	# After the flush the output has failed, however late its reader started.
	GPUPRINTF_OUTPUT=file:/dev/full,journal "$HOST" line=a flush flood=50000 2>err
	wait_drained
	assert_contains "$(<err)" "No space left"
	diff <(echo a && seq -f 'thread 0 line %g' 0 49999) <(journal)
}

test_subordinate_uids_share_one_quota_and_keep_their_own_names() {
	need_root
	[[ -e /etc/subuid ]] || skip "needs /etc/subuid to mount over"
	printf '# ranges\nann:100000:65536\nben:165536:65536\n' >subuid
	mount --bind subuid /etc/subuid
	defer umount /etc/subuid
	start_daemon UserRings=2
	hold as 100007 client rings 1
	hold as 165535 client print-and-hold 32
	assert_contains "$(as 100008 client rings 1)" UserRings=2
	(as 165536 client warps 32 next)
	wait_for journal_has "raw 31 "
	assert_eq "$WHOLE" "$(journal _UID=165535 GPUPRINTF_UID=165535 | tally raw 32)"
	assert_eq uid=100007 "$(as 100007 client status | cut -d' ' -f1)"
}

test_idle_connections_cost_only_their_user() {
	need_root
	start_daemon UserConnections=10 MachineConnections=15
	hold as 1001 client connections 100
	assert_contains "$(as 1001 client status)" "EDQUOT: over the limit UserConnections=10"
	assert_still_serves
	hold as 1002 client connections 100
	assert_contains "$(as 1003 client status)" "EDQUOT: over the limit MachineConnections=15"
}

test_a_user_past_the_budget_or_with_a_stopped_worker_delays_nobody() {
	need_root
	start_daemon UserJournalBudget=1M UserJournalRate=16K
	as 1001 client warps 100000000 flood &
	hold as 1002 client rings 1
	wait_for worker_pid -u 1002 >pid
	kill -STOP "$(<pid)"
	wait_for journal_has "flood 10000 "
	assert_still_serves
	stop_daemon
}

test_users_are_served_in_turn() {
	need_root
	start_daemon
	# The flood has megabytes waiting before the other user's lines exist.
	kill -STOP "$GPF_JOURNALD_PID"
	hold as 1001 client print-and-hold 1048576 flood
	wait_for eval "client status | grep -q ' lines=[1-9]'"
	hold as 1002 client print-and-hold 32 quiet
	sleep 1
	(($(client status | sed -n 's/^uid=1001 .* lines=\([0-9]*\).*/\1/p') * 30 < 1048576))
	kill -CONT "$GPF_JOURNALD_PID"
	wait_for -t 120 journal_has "flood 1048575 "
	(($(journal | grep -n '^quiet 31 ' | cut -d: -f1) < 200000))
}

tap_main
