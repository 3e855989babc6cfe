#!/bin/bash
# SPDX-License-Identifier: MIT
# The journal's reader frees a small ring for a shader, or has stopped.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
need_journald "$@"
# shellcheck source=selftests/lib/daemon.sh
. "$GPF_SRC/selftests/lib/daemon.sh"
# shellcheck source=selftests/vulkan/ring.sh
. "$GPF_SRC/selftests/vulkan/ring.sh"

export GPUPRINTF_OUTPUT=journal GPUPRINTF_RING_SIZE=64K

setup() {
	numbers_shader
	start_daemon
	defer stop_daemon
}

# run_alone STEP...: and writes what the journal got from that process to "out".
run_alone() {
	(layered "$VKRUN" "$NUMBERS" "$@") &
	wait $!
	kill -CONT "$GPF_DAEMON_PID"
	wait_drained
	journal GPUPRINTF_PID=$! >out
}

test_a_shader_waits_for_the_daemon() {
	run_alone run=256 wait
	assert_numbers 16384 out
}

test_a_stopped_daemon_holds_up_neither_a_shader_nor_a_submission_for_ever() {
	local dropped

	kill -STOP "$GPF_DAEMON_PID"
	run_alone run=256 wait submit wait
	dropped=$(awk '/ calls dropped/ { n += $2 } END { print n + 0 }' out)
		((dropped)) || fail "nothing was dropped"
	assert_eq 32768 $(($(grep -cx '[0-9]*' out) + dropped))
}

sanitize_only a_shader_waits_for_the_daemon
tap_main
