#!/bin/bash
# SPDX-License-Identifier: MIT
# A flood does not push other logs out of the journal. With GPF_SOAK set this floods for a minute
# with default settings at journald's 4 GiB cap; otherwise all sizes are a 128th of that.
if [[ ${GPF_SOAK:-} ]]; then
	export GPF_JOURNALD_CONF=$'SystemMaxUse=4G\nSystemKeepFree=0'
	seconds=60 settings=()
else
	export GPF_JOURNALD_CONF=$'SystemMaxUse=32M\nSystemKeepFree=0'
	seconds=3 settings=(UserJournalBudget=2M UserJournalRate=160K)
fi
# As if the lines were noise
GPF_JOURNALD_CONF+=$'\nCompress=no'
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

write_witness() {
	printf 'SYSLOG_IDENTIFIER=witness\nMESSAGE=here\n' | logger --journald
	journalctl --sync
	assert_fails witness_is_gone
}

witness_is_gone() {
	[[ ! $(journalctl -q -t witness) ]]
}

test_a_flood_within_the_budget_evicts_nothing() {
	write_witness
	start_daemon "${settings[@]}"
	assert_fails timeout "$seconds" client warps 4000000000
	wait_for journal_has "raw 30000 "
	kill -KILL "$GPF_DAEMON_PID"
	journalctl --disk-usage
	assert_fails witness_is_gone
}

test_the_same_flood_with_no_budget_does() {
	write_witness
	start_daemon {User,Machine}JournalBudget=1T
	client warps 4000000000 &
	wait_for -t 200 witness_is_gone
}

tap_main
