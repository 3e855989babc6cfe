#!/bin/bash
# SPDX-License-Identifier: MIT
# A device must write to the ring itself, and not to a bounce buffer that nobody copies back.
# selftests/run also boots a kernel for this with swiotlb=force, which bounces all that no IOMMU maps.
. "$(dirname "$0")/../lib/guest.sh"

REFUSAL='cannot share a ring'

setup() {
	edu=$(dirname "$(grep -lx 0x11e8 /sys/bus/pci/devices/*/device)")
	refusals=$(count_refusals)
	clear_journal
	start_daemon
}

count_refusals() {
	dmesg | grep -c "${edu##*/}: .*$REFUSAL" || true
}

# bind_with TYPE: of the IOMMU's domain, which can change only while the device has no driver.
bind_with() {
	defer eval "rmmod gpuprintf_edu; echo $(<"$edu/iommu_group/type") >$edu/iommu_group/type"
	echo "$1" >"$edu/iommu_group/type"
	modprobe gpuprintf_edu
}

assert_device_writes() {
	echo 10 >"$edu/factorial"
	wait_for eval 'journal | grep -x "10! = 3628800" >/dev/null'
	assert_eq "$refusals" "$(count_refusals)" "refusals in the kernel's log"
}

test_a_mapping_through_the_iommu_is_accepted() {
	bind_with DMA
	assert_device_writes
}

test_a_direct_mapping_is_refused_only_if_bounced() {
	bind_with identity
	if grep -qw swiotlb=force /proc/cmdline; then
		assert_fails eval "echo 10 2>/dev/null >$edu/factorial"
		assert_eq $((refusals + 1)) "$(count_refusals)" "refusals in the kernel's log"
	else
		assert_device_writes
	fi
}

tap_main
