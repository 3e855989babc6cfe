#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on the real HIP runtime, with a simulated GPU.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"
# shellcheck source=selftests/hip/lib.sh
. "$GPF_SRC/selftests/hip/lib.sh"

need_hip
# shellcheck disable=SC2016
SILENCE='shell=gpuprintf filter $PPID level=error >/dev/null; sleep 0.1'

become() {
	become_hip "$HIP/backend" "$@"
}

test_a_filter_reaches_a_running_kernel() {
	shows "0-2 a" hold=3 "$SILENCE" queue=1 run=1 wait release queue=0 wait write=a
}

test_a_mute_reaches_a_running_kernel_and_can_be_lifted() {
	shows "0-2 a" hold=3 "$FILTER !format=item; sleep 0.1" queue=1 run=1 wait release queue=0 wait write=a
	GPUPRINTF_FILTER='!format=item' shows "6 3-5" hold=3 "$FILTER !format=other; sleep 0.1" queue=1 \
		run=1 wait release queue=0 wait
}

test_a_launch_does_not_overtake_a_filter() {
	SHIM=1 SHIM_SLOW=1 shows "0 a" run=1 wait "$SILENCE" run=1 wait write=a
}

# In these two the copy cannot start, since the simulated GPU has no DMA engine.
test_a_launch_does_not_wait_for_a_filter_that_a_full_gpu_holds_up() {
	(RIG="--one-kernel gfx942" become hold=1 "$SILENCE" queue=1 run=3 write=queued release wait) >out
	assert_eq "queued" "$(grep -v '^item [01]$' out)"
}

test_exit_does_not_wait_for_a_filter_that_a_full_gpu_holds_up() {
	RIG="--one-kernel gfx942" shows "0-2" hold=3 "$SILENCE"
}

sanitize_only a_launch_does_not_overtake_a_filter \
	a_child_of_any_fork_exits_and_prints_nothing \
	a_reset_delivers_and_printing_goes_on
tap_main
