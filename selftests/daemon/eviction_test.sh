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

# floods_and_evicts_nothing LINE [SETTING]...: the flood gets at least as far as that line.
floods_and_evicts_nothing() {
	write_witness
	start_daemon "${settings[@]}" "${@:2}"
	assert_fails timeout "$seconds" client warps 4000000000
	wait_for journal_has "raw $1 "
	kill -KILL "$GPF_DAEMON_PID"
	journalctl --disk-usage
	assert_fails witness_is_gone
}

test_a_flood_within_the_budget_evicts_nothing() {
	floods_and_evicts_nothing 30000
}

test_nor_does_it_with_an_entry_for_each_line() {
	floods_and_evicts_nothing 1000 LinesPerEntry=1
}

# stays_within_its_budget [SETTING]...
stays_within_its_budget() {
	local before used

	before=$(stored)
	start_daemon UserJournalBudget=8M UserJournalRate=16K "$@"
	GPUPRINTF_OUTPUT=stdout,journal printer line 1000000 >out
	wait_drained
	journal_has "past the journal budget"
	used=$(($(stored) - before))
	echo "journald stored $used bytes"
	((used > 2 << 20 && used < 8 << 20))
}

# Files grow in large steps, so this adds up where their last objects are, as their headers say.
stored() {
	local file sum=0

	journalctl --sync
	for file in "$GPF_JOURNAL"/*/*.journal; do
		((sum += $(od -An -tu8 -j136 -N8 "$file")))
	done
	echo $sum
}

test_journald_stores_less_than_the_budget_is_charged() {
	stays_within_its_budget
}

test_likewise_with_an_entry_for_each_line() {
	stays_within_its_budget LinesPerEntry=1
}

test_the_same_flood_with_no_budget_does() {
	write_witness
	start_daemon {User,Machine}JournalBudget=1T
	client warps 4000000000 &
	wait_for -t 200 witness_is_gone
}

tap_main
