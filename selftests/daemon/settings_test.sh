#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

shipped=$GPF_SRC/daemon/gpuprintfd/gpuprintfd.conf

# check TEXT: the settings that a file holding TEXT gives, and any complaints.
check() {
	printf %b "$1" >a.conf
	gpuprintfd --check --config a.conf 2>&1
}

test_the_shipped_file_and_the_manual_state_the_defaults() {
	local defaults setting

	defaults=$(check '')
	assert_eq "$(sort <<<"$defaults")" "$(sed -nE 's/^#?(\[.*|\w+=.*)/\1/p' "$shipped" | sort)"
	assert_eq "$defaults" "$(gpuprintfd --check --config "$shipped")"
	for setting in ${defaults#*]}; do
		grep -qF "$setting" "$GPF_SRC/docs/man/gpuprintfd.conf.5" || fail "no $setting"
	done
}

test_a_file_as_people_type_it_means_the_same() {
	local clean

	clean=$(check '[Daemon]\nUserRings=7\nUserJournalBudget=64M\n')
	assert_contains "$clean" UserRings=7
	assert_contains "$clean" UserJournalBudget=64M
	assert_eq "$clean" "$(check '\xef\xbb\xbf[Daemon]\r\nUserRings=7\r\n\r\nUserJournalBudget=64M')"
	assert_eq "$clean" "$(check ' [ daemon ] \n\tUSERRINGS = 7 # few\nuserjournalbudget= 64 mib\n')"
	assert_eq "$clean" "$(check '; no section\nUserRings=07\nUserJournalBudget="65536KB"\n')"
}

test_each_fault_is_named_with_its_file_and_line_and_the_rest_applies() {
	local out

	assert_fails check 'UserRigns=1\nUserRings=lots\nUserRings=-1\nUserRings=1K\nUserRings=9999
UserRingBytes=1.5G\nUserRingBytes=99999999999T\nUserRings\nMachineRings=5\n[Deamon]\nMachineRings=6' >out
	out=$(<out)
	assert_contains "$out" "a.conf:1: unknown setting 'UserRigns'"
	assert_contains "$out" "a.conf:2: UserRings=lots is not a whole number"
	assert_contains "$out" "a.conf:3: UserRings=-1 is not a whole number"
	assert_contains "$out" "a.conf:4: UserRings=1K is not a whole number"
	assert_contains "$out" "a.conf:5: UserRings=9999 is not between 0 and 8192"
	assert_contains "$out" "a.conf:6: UserRingBytes=1.5G is not a size"
	assert_contains "$out" "a.conf:7: UserRingBytes=99999999999T is not between"
	assert_contains "$out" "a.conf:8: 'UserRings' is not of the form"
	assert_contains "$out" "a.conf:10: unknown section [Deamon]"
	assert_contains "$out" $'\nUserRings=1024\n'
	assert_contains "$out" $'\nMachineRings=5\n'
}

test_lines_per_entry_is_from_1_to_256() {
	local value

	assert_contains "$(check LinesPerEntry=1)" $'\nLinesPerEntry=1\n'
	for value in 0 257; do
		assert_fails check LinesPerEntry=$value >out
		assert_contains "$(<out)" "a.conf:1: LinesPerEntry=$value is not between 1 and 256"
		assert_contains "$(<out)" $'\nLinesPerEntry=256\n'
	done
	assert_contains "$(check LinesPerEntry=one || true)" "LinesPerEntry=one is not a whole number"
}

test_a_file_that_cannot_be_read_as_text_is_a_fault() {
	assert_contains "$(check '\xff\xfeU\0s\0' || true)" "a.conf:1: the rest of the file is not UTF-8"
	assert_contains "$(check '# old\rUserRings=7\r' || true)" "a.conf:1: a line ends in CR alone"
	assert_fails gpuprintfd --check --config missing.conf >out
	assert_fails gpuprintfd --check --config . >out
}

test_drop_ins_apply_in_order_and_an_empty_value_resets() {
	mkdir a.conf.d
	echo UserRings=2 >a.conf.d/20-b.conf
	printf 'UserRings=3\nMachineRings=\n' >a.conf.d/10-a.conf
	echo UserRings=4 >a.conf.d/30-c.conf.bak
	assert_eq "$(check 'UserRings=1\nMachineRings=1' | grep Rings=)" $'UserRings=2\nMachineRings=4096'
}

tap_main
