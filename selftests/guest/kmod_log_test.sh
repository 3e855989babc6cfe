#!/bin/bash
# SPDX-License-Identifier: MIT
# A driver's log, from the module in selftests/driver to its dumps and the journal.
# timeout: 900
# shellcheck source=selftests/lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"

DRIVER=/sys/kernel/debug/gpuprintf_test
DEVICE=$(grep -lx 0x11e8 /sys/bus/pci/devices/*/device | cut -d/ -f6)
# A log of 64 KiB holds this many lines of two slots, and half as many errors and warnings.
HELD=256

# Each test has a log with a name of its own, which is far quicker than an empty journal.
setup() {
	serial=$BASHPID
	name=test$serial
	log=/proc/driver/gpuprintf/$name-$DEVICE
	[[ -e $DRIVER ]] || modprobe gpuprintf_test
	driver create 64 "$serial"
}

driver() {
	echo "$*" >$DRIVER/do
}

# The lines in the log now, with no daemon.
live() {
	gpuprintf log --bare "$log/dump"
}

# fields FILTER: applies jq's FILTER to each of the log's lines as JSON.
fields() {
	gpuprintf log --json "$log/dump" | jq -r "select(.message) | $1"
}

delivered() {
	journal -t "$name"
}

has_delivered() {
	delivered | grep -x -- "$1" >/dev/null
}

# counted WORD: the calls that the journal says were "overwritten" or "dropped".
counted() {
	delivered | awk -v word="$1" '$1 == "gpuprintf:" && $4 ~ "^" word { sum += $2 } END { print sum + 0 }'
}

has_counted() {
	[[ $(counted "$1") == "$2" ]]
}

is_freed() {
	! grep -q " $name\$" /sys/kernel/debug/gpuprintf/rings
}

# lines LEVEL FIRST LAST: what the driver's "lines" command writes.
lines() {
	seq -f "level $1 has line %g" "$2" "$3"
}

kernel_lines() {
	dmesg | sed -n "s/.*$name $DEVICE: //p"
}

all_reached_the_kernel() {
	[[ $(kernel_lines | sort) == "$(live | sort)" ]]
}

test_newest_lines_win_and_outlive_their_driver() {
	local expected

	stop_daemon
	defer start_daemon
	driver lines 3 2
	driver lines 4 1000
	driver lines 6 5000
	driver lines 2 1
	expected=$(lines 3 1 2 && lines 4 $((1001 - HELD / 2)) 1000 && lines 6 $((5001 - HELD)) 5000 && lines 2 1 1)
	assert_eq "$expected" "$(live | grep ^level)"
	assert_eq $((6000 - HELD - HELD / 2)) "$(($(fields 'select(.loss == "overwritten").count' | paste -sd+)))"
	assert_fails rmmod gpuprintf
	rmmod gpuprintf_test

	# That is more than the daemon's ring takes at once.
	start_daemon
	wait_for has_delivered 'level 2 has line 1'
	assert_eq "$expected" "$(delivered | grep ^level)"
	assert_eq $((6000 - HELD - HELD / 2)) "$(counted overwritten)"
	wait_for is_freed
}

test_dump_still_has_what_the_daemon_has_read() {
	driver lines 6 200
	wait_for has_delivered 'level 6 has line 200'
	assert_eq "$(lines 6 1 200)" "$(live)"
	driver lines 5 200
	wait_for has_delivered 'level 5 has line 200'
	assert_eq "$(lines 6 1 200 && lines 5 1 200)" "$(delivered)"
	assert_eq 0 "$(counted overwritten)"
}

test_each_call_is_a_line_with_its_own_level() {
	driver macros
	assert_eq "0 emerg,1 alert,2 crit,3 err,4 warn,5 notice,6 info 10.0.0.1,7 dbg,7 and more" \
		"$(wait_for has_delivered 'and more' &&
			journal -t "$name" -o json | jq -r '.PRIORITY + " " + .MESSAGE' | paste -sd,)"
}

test_text_is_what_the_kernel_would_print() {
	driver formats
}

test_constant_text_is_treated_as_any_other() {
	local longest

	longest=$(printf '12345678%.0s' {1..256})
	driver constants
	assert_eq "100%,first,$longest" "$(live | sed -n 1,3p | paste -sd,)"
	assert_match "$(live | sed -n 4p)" "^${longest}[^t]"
}

test_pieces_and_a_drm_printer_make_whole_lines() {
	driver pieces
	assert_eq "between
one two
three
$(printf %0300d 0)
drm 1 puts
	left open" "$(live)"
	assert_eq "" "$(modinfo -F depends gpuprintf)"
}

test_once_and_the_rate_limit() {
	driver limits 25
	assert_eq "$(echo once 1 && seq -f 'limited %g' 10)" "$(live)"
	sleep 5.1
	driver limits 1
	assert_eq "15 lines left out by the rate limit,limited 1" "$(live | tail -n +12 | paste -sd,)"
}

test_call_that_is_off_evaluates_nothing() {
	assert_eq "debug off" "$(cat "$log/level" "$log/kernel_level" | xargs)"
	driver levels 4 -1
	assert_eq warn "$(<"$log/level")"
	driver evaluate 5 0
	driver records 6 1
	assert_eq "" "$(live)"
	printf ' Notice \r\n\n' >"$log/level"
	driver evaluate 5 4
	assert_eq "$(seq -f 'evaluated %g' 4)" "$(live)"
	echo off >"$log/level"
	driver evaluate 0 0
	echo 3 >"$log/level"
	assert_fails tee "$log/level" <<<loud
	assert_contains "$(dmesg)" '"loud" is no level'
	assert_eq err "$(<"$log/level")"
}

test_chosen_levels_reach_the_kernels_log() {
	local names='(._KERNEL_SUBSYSTEM // .KERNEL_SUBSYSTEM) + " " + (._KERNEL_DEVICE // .KERNEL_DEVICE)'

	driver lines 0 1
	echo warning >"$log/kernel_level"
	driver macros
	assert_eq "emerg alert crit err warn" "$(kernel_lines | xargs)"
	assert_contains "$(dmesg -l crit)" "$DEVICE: crit"
	# Both kinds of entry name the device in the same words.
	wait_for has_delivered crit
	assert_eq "pci +pci:$DEVICE" "$(journal -t "$name" -g '^crit' -o json | jq -r "$names")"
	assert_eq "pci +pci:$DEVICE" "$(journalctl -k -g ': crit$' -n 1 -o json | jq -r "$names")"
}

test_burst_with_interrupts_off_reaches_the_kernels_log_or_is_counted() {
	echo info >"$log/kernel_level"
	driver last_words 6 300
	assert_eq "$(lines 6 173 300)" "$(kernel_lines)"
	assert_contains "$(dmesg)" "172 lines of $name came too fast"
}

test_any_context_can_log() {
	local places=(
		'0 task under a raw lock' '0 softirq in a softirq' '0 hardirq in an interrupt' '1 nmi in an NMI'
	)

	echo err >"$log/kernel_level"
	driver contexts
	wait_for has_delivered 'in the scheduler'
	assert_eq "$(printf '%s\n' "${places[@]}")" \
		"$(fields '"\(.cpu) \(.task | sub("kworker.*"; "task")) \(.message)"' | head -n 4)"
	wait_for all_reached_the_kernel
}

# flood LINES BURST: each line is whole, in its writer's order, and delivered or counted.
flood() {
	local total

	driver flood "$1" "$2"
	wait_for -t 120 has_delivered 'total [0-9]*'
	total=$(delivered | sed -n 's/^total //p')
	delivered | grep -v '^total\|^gpuprintf: ' >flood
	awk '{
		letters = sprintf("%*s", $3 * 7 % 300, "")
		gsub(/ /, substr("abcdefghijklmnopqrstuvwxyz", ($2 + $3) % 26 + 1, 1), letters)
		if ($0 != "flood " $2 " " $3 " " letters " " $2 * 1000003 + $3 || $3 <= last[$2]) {
			print "torn or out of order: " $0
			exit 1
		}
		last[$2] = $3
	}' flood
	wait_for has_counted overwritten $((total - $(wc -l <flood)))
	echo "$total lines, of which $(wc -l <flood) were delivered"
}

test_flood_that_fits_loses_nothing() {
	driver create 2048 "$serial"
	flood 500 1
	assert_eq 0 "$(counted overwritten)"
}

test_flood_in_which_nmis_lap_the_writers() {
	flood 20000 400
}

test_held_slot_is_not_reused_and_stops_nothing() {
	driver hold
	driver records 6 2000
	driver lines 7 100
	assert_eq "$(seq -f 'device %g' 1689 2000 && lines 7 1 100)" "$(live | grep -v ^gpuprintf:)"
	wait_for has_delivered 'level 7 has line 100'
	driver land
	wait_for has_delivered 'device 0'
	# A device's error is kept as the driver's are.
	driver lines 6 1000
	assert_contains "$(live)" 'device 0'
}

test_claims_that_fail_are_counted() {
	driver exhaust
	driver hold
	driver destroy
	wait_for has_counted dropped 3
	assert_eq "all slots are held,device 32768" "$(delivered | grep -v ^gpuprintf: | paste -sd,)"
}

test_dump_inside_a_drivers_own_text() {
	driver lines 6 50
	cp $DRIVER/report report
	assert_eq "STATUS: 0xdead" "$(sed -n 2p report)"
	assert_eq "$(lines 6 1 50)" "$(gpuprintf log --bare report)"
}

test_only_root_reads_or_changes_a_log() {
	assert_fails as_user alice cat "$log/dump"
	assert_fails as_user alice tee "$log/level" <<<off
	assert_fails setpriv --bounding-set -syslog cat "$log/dump"
	assert_fails setpriv --bounding-set -syslog tee "$log/level" <<<off
	assert_eq debug "$(<"$log/level")"
}

test_logs_come_and_go() {
	local size held

	driver twin
	assert_eq twin "$(gpuprintf log --bare "$log.2/dump")"
	exec {held}<"$log/dump"
	driver destroy
	assert_eq "" "$(ls /proc/driver/gpuprintf)"
	assert_fails cat <&$held
	exec {held}<&-
	for size in 0 32 96 2097152; do
		assert_contains "$(driver create $size 2>&1)" 'Invalid argument'
	done
	assert_contains "$(driver create 1048576 2>&1)" 'quota exceeded'
}

modprobe gpuprintf_test && udevadm settle
start_daemon
tap_main
