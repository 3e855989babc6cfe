#!/bin/bash
# SPDX-License-Identifier: MIT
# What the other tests assume of the guest.
. "$(dirname "$0")/../lib/guest.sh"

test_users_read_only_their_own_journal() {
	as_user alice logger -t probe "from alice"
	journalctl --sync
	assert_eq "from alice" "$(as_user alice journalctl -qt probe -o cat)"
	assert_eq "" "$(as_user bob journalctl -qt probe -o cat 2>/dev/null || true)"
	clear_journal
	assert_eq "" "$(journalctl -qt probe -o cat)"
}

test_edu_is_behind_the_iommu() {
	local vendor

	vendor=$(grep -l 0x1234 /sys/bus/pci/devices/*/vendor)
	[[ -e ${vendor%/*}/iommu_group ]]
}

test_allocator_checks_are_on() {
	assert_eq 1 "$(</sys/kernel/slab/kmalloc-64/red_zone)"
}

tap_main
