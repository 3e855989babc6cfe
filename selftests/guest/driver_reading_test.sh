#!/bin/bash
# SPDX-License-Identifier: MIT
# A driver's lines in the journal, and gpuprintf log on its live log and its devcoredump.
# timeout: 600
# shellcheck source=selftests/lib/guest.sh disable=SC2016
. "$(dirname "$0")/../lib/guest.sh"

# The tests' driver borrows QEMU's edu device.
DEVICE=$(grep -lx 0x11e8 /sys/bus/pci/devices/*/device | cut -d/ -f6)

setup() {
	stop_daemon
	modprobe gpuprintf_test
	defer unload_module
	clear_journal
	driver create 1024
}

# driver COMMAND...: see selftests/driver/commands.c.
driver() {
	echo "$*" >/sys/kernel/debug/gpuprintf_test/do
}

has_line() {
	journal | grep -x -- "$1" >/dev/null
}

test_journal_names_the_device_as_it_does_for_the_kernel() {
	start_daemon
	echo err >/proc/driver/gpuprintf/"test0-$DEVICE"/kernel_level
	driver lines 3 1
	wait_for has_line 'level 3 has line 1'
	wait_for eval 'journalctl -k -g "level 3 has line 1" >/dev/null'
	assert_eq "pci +pci:$DEVICE $DEVICE" "$(journalctl -k -g 'level 3 has line 1' -n1 -o json |
		jq -r '[._KERNEL_SUBSYSTEM, ._KERNEL_DEVICE, ._UDEV_SYSNAME] | join(" ")')"
	assert_eq "pci +pci:$DEVICE $DEVICE" "$(journal -p err -o json |
		jq -r '[.KERNEL_SUBSYSTEM, .KERNEL_DEVICE, .GPUPRINTF_DEVICE] | join(" ")')"
}

test_each_entry_of_a_backlog_has_one_cpu_and_task_and_the_dump_agrees() {
	local cpu

	for cpu in 0 1 0 1; do
		taskset -c $cpu sh -c 'printf task$0 >/proc/self/comm; echo $$ >>tids
			echo lines 6 300 >/sys/kernel/debug/gpuprintf_test/do' $cpu
	done
	driver contexts
	start_daemon
	wait_for has_line 'in the scheduler'
	journal -o json -g ^level | jq -r '"\(.GPUPRINTF_LINES // 1) \(.GPUPRINTF_CPU) \(.GPUPRINTF_TASK) \(.GPUPRINTF_THREAD)"' >entries
	(($(wc -l <entries) < 1200)) || fail "no lines shared an entry"
	assert_eq "$(awk '{ print 300, (NR + 1) % 2, "task" (NR + 1) % 2, $1 ",0,0" }' tids | sort)" \
		"$(awk '{ lines[$2 " " $3 " " $4] += $1 } END { for (who in lines) print lines[who], who }' entries | sort)"
	assert_match "$(gpuprintf log --task nmi)" " test0 $DEVICE cpu [01] nmi contexts.c:[0-9]+[a-z ]*: in an NMI\$"
	diff <(gpuprintf log --device "$DEVICE" | sort) <(gpuprintf log --drivers | sort)
}

test_overwritten_calls_are_a_loss() {
	driver create 64
	driver lines 6 1000
	start_daemon
	wait_for has_line 'level 6 has line 1000'
	for source in --boot --drivers; do
		gpuprintf log $source --json >json
		assert_eq "null +pci:$DEVICE,overwritten +pci:$DEVICE" \
			"$(jq -r '"\(.loss) \(.kernel_device)"' json | LC_ALL=C sort -u | paste -sd,)"
		assert_eq 1000 "$(jq -s 'map(.count // 1) | add' json)" "calls shown or counted by $source"
	done
	assert_eq "$(gpuprintf log --json | jq -s 'map(.count) | add')" \
		"$(gpuprintf status --totals --json | jq 'select(.uid == 0).dropped')"
}

test_follower_shows_each_new_line_once_and_finds_new_logs() {
	driver lines 6 20
	gpuprintf log --drivers --follow --bare >out 2>err &
	wait_for grep -qx 'level 6 has line 20' out
	driver lines 3 2
	wait_for grep -qx 'level 3 has line 2' out
	driver twin
	wait_for grep -qx twin out
	driver create 64
	driver lines 4 1
	wait_for grep -qx 'level 4 has line 1' out
	assert_eq "$(seq -f 'level 6 has line %g' 11 20 && printf '%s\n' 'level 3 has line '{1,2} twin 'level 4 has line 1')" "$(cat out err)"
	# It does not keep the module from being unloaded.
	unload_module
	kill $!
}

test_folders_stand_for_their_dumps() {
	local folder

	modprobe gpuprintf_edu
	echo before >"/sys/bus/pci/devices/$DEVICE/say"
	echo 1 >"/sys/bus/pci/devices/$DEVICE/hang"
	for folder in /proc/driver/gpuprintf/edu-* /sys/class/devcoredump/devcd*; do
		assert_match "$(gpuprintf log --bare "$folder" | paste -sd,)" '^before,.*HANG: no interrupt came$'
	done
	# Such a file has no size for a follower to go by.
	assert_eq "HANG: no interrupt came" "$(gpuprintf log --bare --follow --tail 1 "$folder/data" | head -n 1)"
	echo 1 >"$folder/data"
}

test_says_why_there_is_no_live_log() {
	assert_fails as_user alice gpuprintf log --drivers 2>err
	assert_contains "$(<err)" "only root can read"
	driver destroy
	assert_fails gpuprintf log --drivers 2>err
	assert_eq "gpuprintf: no driver has a log" "$(<err)"
	unload_module
	assert_fails gpuprintf log --drivers 2>err
	assert_contains "$(<err)" "module is not loaded"
}

tap_main
