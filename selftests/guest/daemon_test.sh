#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintfd under real systemd, with the module and in socket mode at once.
# timeout: 900
# warm: examples/opencl/hello 100000
# warm: examples/opencl/hello 1000
# shellcheck source=selftests/lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source=selftests/daemon/flood.sh
. "$GPF_SRC/selftests/daemon/flood.sh"

PATH=$GPF_BUILD/selftests/daemon:$PATH
PRINTER=$GPF_BUILD/selftests/daemon/printer
# The most lines of a host thread in one of the reader's batches
BATCH=1024

main_pid() {
	systemctl show -P MainPID gpuprintfd
}

holds_no_ring() {
	[[ ! $(client status) ]]
}

store_is_empty() {
	[[ $(systemctl show -P NFileDescriptorStore gpuprintfd) == 0 ]]
}

# Tests leave these running, since starting them is slow here.
need_module_and_daemon() {
	[[ -e /dev/gpuprintf ]] || load_module
	client status >/dev/null 2>&1 || start_daemon
}

lines_of() {
	journalctl -qa -o cat "$@" | grep -c ' checks as ' || true
}

test_the_module_may_come_after_the_daemon() {
	start_daemon
	assert_eq gpuprintf "$(ps -o user:16= "$(main_pid)")"
	load_module
	(as_user alice printer -w late 10 >/dev/null) &
	wait_for eval "client status | grep -q '^uid=1000 .* mode=1 .* lines=10 '"
	pkill -u alice -x printer
	wait_for holds_no_ring
	assert_fails as_user alice cat /dev/gpuprintf-control 2>error
	assert_contains "$(<error)" "Permission denied"
}

test_two_users_run_a_kernel_at_once_and_each_sees_only_their_own() {
	local hello=$GPF_BUILD/examples/opencl/hello alice user

	need_module_and_daemon
	need_built "$hello" "needs OpenCL's headers"
	clear_journal
	as_user alice "$hello" 100000 >alice.out &
	alice=$!
	as_user bob "$hello" 1000 >bob.out
	wait $alice
	wait_for -t 120 holds_no_ring
	assert_eq 101000 "$(journal | wc -l)"
	for user in alice bob; do
		as_user $user journalctl -qa -u gpuprintfd -o cat >$user.journal
		# Each reader may pass a stalled work-item at another moment.
		sort $user.out >$user.sorted
		sort $user.journal | cmp $user.sorted -
	done
	assert_eq 100000 "$(awk '!seen[$4]++ && $4 + 0 < 100000' alice.journal | wc -l)"
	assert_match "$(journal -o short _UID="$(id -u bob)" | sed -n 1p)" ' hello/[0-9]+\[[0-9]+]: hello from '
	assert_eq "opencl hello.cl" "$(journal -n1 -o json |
		jq -r '[.GPUPRINTF_API, .GPUPRINTF_FILE] | join(" ")')"
}

test_the_unit_is_hardened_and_outlives_its_workers() {
	local report

	need_module_and_daemon
	report=$(systemd-analyze security --threshold=25 gpuprintfd.service) || fail "$report"
	tail -n1 <<<"$report"
	assert_eq continue "$(systemctl show -P OOMPolicy gpuprintfd)"
	# What journald reads; a zero would not be there.
	assert_eq 10000000 "$(readlink /run/systemd/units/log-rate-limit-burst:gpuprintfd.service)"
}

test_a_workers_oom_kill_does_not_stop_the_unit() {
	local main worker

	need_module_and_daemon
	main=$(main_pid)
	start_flood oom 100
	wait_flowing
	worker=$(pgrep -P "$main")
	echo 1000 >"/proc/$worker/oom_score_adj"
	echo f >/proc/sysrq-trigger
	wait_for test ! -e "/proc/$worker"
	wait_for eval "journalctl -qu gpuprintfd | grep 'killed by the OOM killer' >/dev/null"
	wait_flowing
	stop_floods
	wait_for holds_no_ring
	assert_eq "$main" "$(main_pid)"
	assert_tally "$(flood_tally oom)" $BATCH
}

start_floods() {
	need_module_and_daemon
	# Rings that outlast any outage here
	export GPUPRINTF_RING_SIZE=16M
	start_flood module 2000
	GPUPRINTF_MODE=socket start_flood socket 2000
	wait_flowing
}

# finish_floods MAX_REPEATED
finish_floods() {
	local tag

	stop_floods
	wait_for holds_no_ring
	for tag in module socket; do
		assert_stdout_whole $tag
		assert_tally "$(flood_tally $tag)" "$1"
	done
}

test_restarts_of_the_daemon_and_of_journald_lose_and_repeat_nothing() {
	start_floods
	systemctl restart gpuprintfd
	wait_flowing
	stop_daemon
	start_daemon
	wait_flowing
	systemctl restart systemd-journald
	wait_flowing
	finish_floods 0
}

test_sigkill_of_a_worker_or_the_daemon_loses_nothing() {
	local main

	start_floods
	systemctl reset-failed gpuprintfd
	main=$(main_pid)
	pkill -KILL -P "$main"
	wait_flowing
	assert_eq "$main" "$(main_pid)"
	kill -KILL "$main"
	wait_flowing
	finish_floods $((2 * BATCH))
}

# assert_delivered_for UNIT: 100 lines, under the identity of the process that UNIT ran.
assert_delivered_for() {
	assert_eq "$WHOLE" "$(journal GPUPRINTF_UNIT="$1.service" | tally "$1" 100)"
	assert_eq "$(<"$1.pid") printer 1000" "$(journal -o json GPUPRINTF_UNIT="$1.service" |
		jq -r '[.GPUPRINTF_PID, .GPUPRINTF_COMM, ._UID] | join(" ")' | uniq)"
}

# print_and_die UNIT MODE
print_and_die() {
	# shellcheck disable=SC2016 # the inner shell's own
	assert_fails systemd-run -qP --wait -u "$1" --uid alice -E GPUPRINTF_OUTPUT=journal \
		-E GPUPRINTF_MODE="$2" sh -c 'echo $$$$; exec "$$0" -k "$$1" 100' "$PRINTER" "$1" >"$1.pid"
}

test_the_module_keeps_the_lines_of_a_program_that_died_with_no_daemon() {
	need_module_and_daemon
	stop_daemon
	print_and_die orphan module
	start_daemon
	wait_for eval 'journal | grep -q "^orphan 99 "'
	assert_delivered_for orphan
}

test_the_store_keeps_a_dead_program_s_ring_across_a_crash() {
	need_module_and_daemon
	as_user alice client rings 1 >ready &
	wait_for grep -q ready ready
	wait_for pkill -STOP -u alice -P "$(main_pid)"
	print_and_die stored socket
	assert_eq "" "$(journal GPUPRINTF_UNIT=stored.service)"
	kill -KILL "$(main_pid)"
	wait_for eval 'journal | grep -q "^stored 99 "'
	assert_delivered_for stored
	pkill -u alice -x client
	wait_for store_is_empty
}

test_the_count_of_lines_past_the_budget_outlasts_sigkill() {
	local mode

	need_module_and_daemon
	mkdir -p /run/gpuprintf/gpuprintfd.conf.d
	printf 'UserJournalBudget=1M\nUserJournalRate=16K\n' >/run/gpuprintf/gpuprintfd.conf.d/small.conf
	defer clear_journal
	defer stop_daemon
	defer rm -r /run/gpuprintf/gpuprintfd.conf.d
	systemctl reset-failed gpuprintfd
	systemctl restart gpuprintfd
	for mode in module socket; do
		GPUPRINTF_MODE=$mode printer -w $mode 40000 >out 3>$mode.count &
		wait_for -t 120 test -s $mode.count
		wait_for eval "client status | grep -q ' pid=$! .* used=0 '"
		kill -KILL "$(main_pid)"
		wait_for eval "journal GPUPRINTF_PID=$! GPUPRINTF_LOSS=suppressed | grep -q ."
		kill $!
		wait_for holds_no_ring
		assert_loss_reported "$(journal GPUPRINTF_PID=$! | tally $mode 40000)"
	done
}

test_a_service_s_lines_show_once_under_its_unit() {
	local unit

	need_module_and_daemon
	systemd-run -q --wait -u both "$PRINTER" both 5
	systemd-run -q --wait -u alone -E GPUPRINTF_OUTPUT=journal "$PRINTER" alone 5
	systemd-run -q --wait -u system -p User=daemon -p StandardOutput=null "$PRINTER" system 5
	systemd-run -q --wait -u regular -p User=alice "$PRINTER" regular 5
	wait_for holds_no_ring
	journalctl --sync
	for unit in both alone system regular; do
		assert_eq 5 "$(lines_of -u $unit)" "journalctl -u $unit"
		assert_eq "$WHOLE" "$(journal | tally $unit 5)"
	done
}

test_the_socket_starts_the_daemon() {
	need_module_and_daemon
	systemctl reset-failed gpuprintfd
	systemctl stop gpuprintfd.service 2>/dev/null
	GPUPRINTF_MODE=socket printer woken 5 >/dev/null
	wait_for eval 'journal | grep -q "^woken 4 "'
}

tap_main
