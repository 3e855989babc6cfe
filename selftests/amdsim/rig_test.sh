#!/bin/bash
# SPDX-License-Identifier: MIT
# Proves with-amdgpu on code that has nothing of gpuprintf: AMD's own printf and assert, and
# arithmetic that the host can check.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/lib/guide.sh
. "$GPF_SRC/selftests/lib/guide.sh"

GPUS=(gfx90a gfx942 gfx1100 gfx1201)
PROGRAM=$GPF_BUILD/selftests/amdsim/program
RIG=$GPF_SRC/selftests/lib/with-amdgpu

setup() {
	no_sanitizer "nothing here is built with one"
	ulimit -c 0
}

# ends STATUS TEXT ARGUMENT...
ends() {
	local status=0

	"$RIG" "${@:3}" >out 2>&1 || status=$?
	assert_eq "$1" $status "$(<out)"
	assert_contains "$(<out)" "$2"
}

test_amds_own_printf_gives_the_hosts_text() {
	"$RIG" gfx90a "$PROGRAM" host | sort >expected
	assert_eq 699 "$(wc -l <expected)"
	for gpu in "${GPUS[@]}"; do
		"$RIG" "$gpu" "$PROGRAM" print | sort | diff expected -
	done
}

test_arithmetic_shared_memory_and_atomics_agree_with_the_host() {
	for gpu in "${GPUS[@]}"; do
		ends 0 "2304 items agree" "$gpu" "${PROGRAM%/*}/arithmetic"
	done
}

test_a_failed_assert_aborts_through_the_runtime() {
	ends 134 "Device-side assertion \`value' failed" gfx1100 "$PROGRAM" assert
	assert_contains "$(<out)" HSA_STATUS_ERROR_EXCEPTION
}

test_an_unknown_instruction_is_named() {
	ends 99 "unknown instruction on gfx942: s_ttracedata" gfx942 "$PROGRAM" unknown
}

test_memory_that_was_not_registered_is_out_of_reach() {
	ends 99 "sim0 has no memory at 0x" gfx1201 "$PROGRAM" fault
}

test_two_gpus_of_different_kinds_share_memory() {
	ends 0 $'sim0 10\nsim1 11' gfx942,gfx1100 "$PROGRAM" peers
}

test_hip_refuses_its_own_printf_without_pcie_atomics() {
	ends 1 "failed: hipGetLastError" --no-atomics gfx942 "$PROGRAM" print
	ends 0 "sim0 10" --no-atomics gfx942 "$PROGRAM" peers
}

test_counts_show_what_each_kernel_cost() {
	"$RIG" --counts counts gfx942 "$PROGRAM" print >/dev/null
	"$RIG" --counts counts gfx942 "$PROGRAM" peers >/dev/null
	assert_match "$(grep _Z5printv counts)" '^[0-9]{5,} [1-9][0-9]* [1-9][0-9]* _Z5printv$'
	assert_match "$(grep _Z5store counts)" '^[1-9][0-9]? 0 0 _Z5storePii$'
}

test_wrong_arguments_are_refused() {
	ends 2 "gfx803 is not one or two of" gfx803 true
	ends 2 "--no-atomics must come before the GPU" gfx942 --no-atomics true
}

test_the_guides_example_prints() {
	ln -s "$GPF_SRC/selftests" .
	mkdir build
	assert_eq 699 "$(blocks sh testing.md | grep -E 'hip-cc|with-amdgpu' | bash -e | wc -l)"
}

tap_main
