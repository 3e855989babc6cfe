#!/bin/bash
# SPDX-License-Identifier: MIT
# Records from the vendors' own lowering, run on the CPU, reach the journal through the module.
. "$(dirname "$0")/../lib/guest.sh"

VENDOR=$GPF_BUILD/selftests/vendor

counted() {
	awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++) printf "item %d of grid: %.2f\n", i, i / 4 }'
}

journal_has() {
	[[ $(journal GPUPRINTF_API="$1" | grep '^item') == "$(counted "$2")" ]]
}

loss_is_reported() {
	journal | grep -w "$1 calls dropped" >/dev/null
}

test_amd_records_and_their_drop_count_arrive() {
	# There is room for 200 records of 20 bytes.
	as_user alice env GPUPRINTF_OUTPUT=journal "$VENDOR/launch" -n 230 -s 4016 "$VENDOR/count-amd"
	wait_for journal_has amdgpu 200
	wait_for loss_is_reported 30
}

test_intel_records_arrive() {
	as_user alice "$VENDOR/launch" -a -n 200 "$VENDOR/count-zebin" >out
	assert_eq "$(counted 200)" "$(<out)"
	wait_for journal_has intel 200
}

load_module
start_daemon
tap_main
