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

tap_main
