#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf status --totals, against what the programs printed and what the journal has.

# Fetched first, since the private journald comes with no network.
PROMTOOL=${PROMTOOL:-$("$(dirname "$0")/../../scripts/log-tools" promtool)/promtool} || exit
export PROMTOOL
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

# totals FILTER [UID]: what jq makes of that user's totals, or root's.
totals() {
	gpuprintf status --totals --json | jq -c "select(.uid == ${2:-0}) | $1"
}

totals_are() {
	[[ $(totals "$@") == true ]]
}

# reported KIND: the sum of the journal's loss entries of that kind.
reported() {
	journal -o json GPUPRINTF_LOSS="$1" | jq -s 'map(.GPUPRINTF_COUNT | tonumber) | add'
}

test_totals_add_up_over_rings_that_are_gone() {
	local tag

	start_daemon
	for tag in a b c; do
		GPUPRINTF_OUTPUT=stdout,journal printer $tag 5000
	done >out
	wait_drained
	assert_eq "[0,15000,$(tr -d '\n' <out | wc -c),$(fields .PRIORITY | wc -l),0,0,0,$((256 << 20))]" \
		"$(totals '[.rings, .lines, .bytes, .entries, .dropped, .missed, .suppressed, .budget]')"
	assert_match "$(gpuprintf status --totals | tr -s ' ')" \
		"^USER RINGS LINES BYTES ENTRIES DROPPED MISSED SUPPRESSED WAITED BUDGET LEFT
root 0 15000 363.0K [0-9]+ 0 0 0 [0-9.]+s 256.0M 25[0-9].[0-9]M\$"
	assert_lacks "$(gpuprintf status --json)" budget_left
	assert_lacks "$(gpuprintf status)" BUDGET
}

test_totals_outlast_the_daemon_s_record_of_an_idle_user() {
	need_root
	start_daemon UserJournalRate=1G
	(as 1001 printer a 100)
	wait_drained
	wait_for has_no_worker
	# A new user makes it free the idle ones.
	(as 1002 printer b 7)
	assert_eq "[100,true]" "$(totals '[.lines, .budget_left == .budget]' 1001)"
	(as 1001 printer a 100)
	wait_for totals_are '.lines == 200' 1001
}

test_users_see_their_own_totals_and_root_all() {
	local form

	need_root
	start_daemon
	(as 1002 printer b 20)
	(as 1001 printer a 10)
	wait_drained
	assert_eq "[0,0] [1001,10] [1002,20]" "$(gpuprintf status --totals --json | jq -c '[.uid, .lines]' | xargs)"
	assert_eq "[1001,10]" "$(as 1001 /run/build/bin/gpuprintf status --totals --json | jq -c '[.uid, .lines]')"
	assert_eq "[1003,0]" "$(as 1003 /run/build/bin/gpuprintf status --totals --json | jq -c '[.uid, .lines]')"
	form=$(as 1002 /run/build/bin/gpuprintf status --prometheus)
	assert_eq 'uid="1002"' "$(grep -o 'uid="[0-9]*"' <<<"$form" | uniq)"
}

test_drops_are_those_that_the_journal_reports() {
	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K printer a 200000
	kill -CONT "$GPF_JOURNALD_PID"
	wait_drained
	totals_are ".dropped == $(reported dropped) and .dropped + .lines == 200000"
}

test_lines_past_the_budget_are_counted_and_the_budget_is_spent() {
	start_daemon UserJournalBudget=1M UserJournalRate=16K
	GPUPRINTF_OUTPUT=stdout,journal printer a 200000 >out
	wait_drained
	totals_are ".suppressed == $(reported suppressed) and .suppressed + .lines == 200000"
	totals_are ".budget == 1048576 and .budget_left < .budget"
}

test_misses_are_those_that_the_journal_reports() {
	start_daemon
	hold client rings 1
	wait_for worker_pid >/dev/null
	pkill -STOP -P "$GPF_DAEMON_PID"
	kill $!
	GPUPRINTF_OUTPUT=stdout,journal GPUPRINTF_RING_SIZE=64K printer a 5000 >out
	pkill -CONT -P "$GPF_DAEMON_PID"
	wait_drained
	totals_are ".missed == $(reported missed) and .missed + .lines == 5000"
}

test_waits_show_while_they_last_and_stay_afterwards() {
	local during

	start_daemon
	kill -STOP "$GPF_JOURNALD_PID"
	GPUPRINTF_RING_SIZE=64K printer a 200000 &
	wait_for totals_are '.waited > 5e8 and .rings == 1'
	during=$(totals .waited)
	kill -CONT "$GPF_JOURNALD_PID"
	wait $!
	wait_drained
	totals_are ".waited >= $during and .rings == 0"
	assert_eq "$(totals .waited)" "$(totals .waited)"
	assert_eq "$(totals .waited)" "$(gpuprintf status --prometheus |
		sed -n 's/^gpuprintf_wait_seconds_total{uid="0".* //p' | tr -d . | sed 's/^0*//')"
}

test_promtool_accepts_the_metrics_whatever_a_user_is_called() {
	need_root
	{ cat /etc/passwd && printf 'a"\\\tb\xff\xc3\xa9} 1:x:4242:4242::/:/bin/false\n'; } >passwd
	mount --bind passwd /etc/passwd
	defer umount /etc/passwd
	start_daemon
	(as 4242 printer a 10)
	wait_drained
	gpuprintf status --prometheus >printed
	"$PROMTOOL" check metrics <printed
	assert_contains "$(<printed)" $'\ngpuprintf_lines_total{uid="4242",user="a\\"\\\\\tb\\\\xffé} 1"} 10\n'
	assert_contains "$(<printed)" $'\ngpuprintf_up 1\n'
	assert_eq $'a"\\\tb\\xffé} 1' "$(totals .user 4242 | jq -r .)"
	# It does look.
	sed 's/lines_total/lines/' printed | assert_fails "$PROMTOOL" check metrics 2>/dev/null
}

test_the_guide_names_every_metric() {
	local metric

	start_daemon
	gpuprintf status --prometheus | sed -n 's/^# TYPE gpuprintf_\([a-z_]*\) .*/\1/p' >names
	assert_eq 11 "$(wc -l <names)"
	while read -r metric; do
		assert_contains "$(<"$GPF_SRC/docs/clusters.md")" "\`$metric\`"
	done <names
}

test_with_no_daemon_there_are_no_totals() {
	export GPUPRINTF_SOCKET=$PWD/nothing
	assert_fails gpuprintf status --totals >out 2>err
	assert_eq "" "$(<out)"
	assert_contains "$(<err)" "did not answer at $PWD/nothing"
	gpuprintf status --prometheus >printed 2>err
	"$PROMTOOL" check metrics <printed
	assert_eq "gpuprintf_up 0" "$(grep -v '^#' printed)"
	assert_fails gpuprintf status --json --prometheus 2>err
	assert_contains "$(<err)" "cannot be used together"
}

tap_main
