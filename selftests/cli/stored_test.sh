#!/bin/bash
# SPDX-License-Identifier: MIT
# A journal that 0.1.0 stored reads as it did then. The folder 0.1.0 has:
#	entries.export.xz	what that release's daemon sent, as "journalctl -o export" gave it,
#				without the fields in which journald describes the machine
#	text.xz			what its "gpuprintf log" printed, for the options after each "$"
#	json.xz			and for --json
# None of them is ever made again.
. "$(dirname "$0")/../lib/tap.sh"

OLD=$GPF_SRC/selftests/cli/0.1.0
export TZ=UTC

setup() {
	[[ -x /lib/systemd/systemd-journal-remote ]] || skip "needs systemd-journal-remote"
	mkdir journal
	xz -dc "$OLD/entries.export.xz" | /lib/systemd/systemd-journal-remote -o "$PWD/journal/old.journal" -
}

test_the_journal_has_what_today_s_daemon_no_longer_writes() {
	journalctl -D journal --all -o json >entries
	assert_eq '[true,true,true,["dropped","suppressed"]]' "$(jq -sc '[
		any(.GPUPRINTF_LINES and (.MESSAGE | length) > 30000),
		any(.GPUPRINTF_ORIGINS // "" | test("v6.*v3"; "m")),
		any(.GPUPRINTF_PIECE == "2" and .GPUPRINTF_PIECES == null),
		(map(.GPUPRINTF_LOSS // empty) | unique)]' entries)"
}

test_text_is_the_same() {
	local options

	xz -dc "$OLD/text.xz" >expected
	sed -n 's/^\$ //p' expected | while read -r options; do
		echo "\$ $options"
		# shellcheck disable=SC2086
		gpuprintf log -D journal $options 2>err
		cat err
	done >printed
	cmp expected printed
}

test_json_is_the_same_but_for_the_order_of_keys() {
	gpuprintf log -D journal --json >printed
	# jq rounds times to 53 bits.
	as_strings() { sed -E 's/"time":([0-9]+)/"time":"\1"/' | jq -Sc .; }
	cmp <(xz -dc "$OLD/json.xz" | as_strings) <(as_strings <printed)
}

test_its_json_reads_as_its_journal_does() {
	local options

	for options in --json --bare "--sort thread --json" "--last --json" "--trace -"; do
		# shellcheck disable=SC2086
		cmp <(gpuprintf log -D journal $options 2>/dev/null) \
			<(xz -dc "$OLD/json.xz" | gpuprintf log - $options 2>/dev/null)
	done
}

# The sample in that release's docs/output.md.
test_a_line_of_its_json_output_reads_whole() {
	local line='{"message":"loss 0.25","pid":4242,"command":"train","api":"cuda","gpu":0,"device":"NVIDIA H100","time":1798718401000123000,"priority":6,"block":[7,0,0],"thread":[31,0,0],"launch":1,"position":96,"lane":31,"part":0,"file":"train.cu","line":40}'

	assert_eq "Dec 31 12:00:01.000123 train[4242] gpu 0 block 7,0,0 thread 31,0,0 train.cu:40: loss 0.25" \
		"$(gpuprintf log - <<<"$line")"
	assert_eq "$(tr , '\n' <<<"$line" | sort)" "$(gpuprintf log - --json <<<"$line" | tr , '\n' | sort)"
}

tap_main
