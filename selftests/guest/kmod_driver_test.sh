#!/bin/bash
# SPDX-License-Identifier: MIT
# Devices and their drivers, as far as the journal. edu's DMA goes through the IOMMU.
# timeout: 900
# shellcheck source=selftests/lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source=selftests/lib/guide.sh
. "$GPF_SRC/selftests/lib/guide.sh"

setup() {
	modprobe gpuprintf_edu
	udevadm settle
	edu=$(echo /sys/bus/pci/drivers/gpuprintf_edu/0000:*)
	clear_journal
	defer rmmod gpuprintf_edu
}

logged() {
	journal | grep -E -- "$1" >/dev/null
}

test_device_writes_a_record_through_the_iommu() {
	start_daemon
	assert_match "$(<"$edu/iommu_group/type")" '^DMA'
	echo 10 >"$edu/factorial"
	wait_for logged '^10! = 3628800$'
	assert_eq "interrupt, status 0x1" "$(journal -p debug..debug)"
	assert_match "$(journal -o json -g 3628800 | jq -r .SYSLOG_IDENTIFIER)" '^edu'
}

test_the_guide_is_right() {
	rmmod gpuprintf_edu
	start_daemon
	follow_guide guides/driver.md
	# While the device has this dump, Linux would discard the next test's.
	echo >"$edu/devcoredump/data"
	wait_for test ! -e "$edu/devcoredump"
}

test_device_writes_a_record_into_a_dma_buf() {
	local hold

	start_daemon
	exec {hold}> >("$GPF_BUILD/selftests/kmod/edu_copy" "$edu/copy")
	wait_for logged '^written by DMA into a dma-buf$'
	exec {hold}>&-
	wait $!
}

test_record_that_never_lands_is_counted_and_blocks_nothing() {
	start_daemon
	# With bus mastering off in its command register, the device's writes go nowhere.
	printf '\3' | dd of="$edu/config" bs=1 seek=4 conv=notrunc status=none
	echo 5 >"$edu/factorial"
	echo after >"$edu/say"
	wait_for logged '^after$'
	wait_for logged '^gpuprintf: 1 call dropped'
	assert_lacks "$(journal)" '5!'
}

say() {
	printf '%s\n' "$1" >"$edu/say"
}

test_long_lines_lap_the_ring_and_longer_ones_are_cut() {
	local line count=0

	start_daemon
	for line in $(seq -f %0900g 100); do
		say "$line"
		# The log holds 56 of these, and would overwrite the rest.
		((++count % 50)) || wait_for logged "^$line\$"
	done
	say "$(printf '%03000d' 0 | tr 0 x)"
	wait_for logged '^x{2048}[^x]'
	assert_eq "$(seq -f %0900g 100)" "$(journal | grep '^0')"
}

test_hang_leaves_a_devcoredump_that_outlives_the_modules() {
	local dump folder

	echo 10 >"$edu/factorial"
	seq -f 'chatter %g' 1000 | while read -r line; do say "$line"; done
	echo 1 >"$edu/hang"
	folder=$(realpath "$edu/devcoredump")
	defer sh -c "echo >$folder/data"
	stop_daemon
	unload_module
	modprobe gpuprintf_edu
	dump=$(gpuprintf log --bare "$folder/data")
	assert_eq "chatter 1000
registers: 08=78 20=0 24=0
HANG: no interrupt came" "$(tail -n 3 <<<"$dump")"
	assert_contains "$(dmesg)" "edu ${edu##*/}: HANG: no interrupt came"
}

test_tracepoints_follow_a_ring() {
	local tracing=$PWD/tracing

	grep -qw tracefs /proc/filesystems || skip "this kernel has no tracing"
	mkdir "$tracing"
	mount -t tracefs tracefs "$tracing"
	defer umount "$tracing"
	start_daemon
	rmmod gpuprintf_edu
	: >"$tracing/trace"
	echo 1 >"$tracing/events/gpuprintf/enable"
	defer sh -c "echo 0 >$tracing/events/gpuprintf/enable"

	modprobe gpuprintf_edu
	id=$(awk '$5 == "alive" && $10 == "edu" { print $1 }' /sys/kernel/debug/gpuprintf/rings)
	echo traced >"$edu/say"
	wait_for logged '^traced$'
	rmmod gpuprintf_edu
	modprobe gpuprintf_edu
	wait_for grep -q "gpuprintf_free: ring=$id " "$tracing/trace"
	for event in create claim tick leave retire; do
		assert_contains "$(<"$tracing/trace")" "gpuprintf_$event: ring=$id "
	done
}

test_amdgpu_self_check_reaches_the_journal() {
	local node=/dev/dri/renderD191 output

	output=$(gpuprintf doctor --amdgpu) && fail "it passed with no AMD GPU"
	assert_contains "$output" "no AMD GPU"

	start_daemon
	install -Dm666 /dev/null "$node"
	defer rm "$node"
	output=$(FAKE_AMDGPU_NODE=$node LD_PRELOAD=$GPF_BUILD/selftests/amdgpu/fake.so \
		gpuprintf doctor --amdgpu)
	assert_contains "$output" "$node: ok"
	logged '^amdgpu self-check [0-9a-f]{32}$'

	output=$(FAKE_AMDGPU_NO_QUEUES=1 FAKE_AMDGPU_NODE=$node LD_PRELOAD=$GPF_BUILD/selftests/amdgpu/fake.so \
		gpuprintf doctor --amdgpu) && fail "it passed with no queue"
	assert_contains "$output" "$node: not tested: a ring can be mapped"
}

tap_main
