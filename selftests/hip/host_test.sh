#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs that are built from HIP sources, on the real runtime. program.hip has the scenarios.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/hip/lib.sh
. "$GPF_SRC/selftests/hip/lib.sh"

need_hip
PROGRAM=$HIP/program
TWO=gfx942,gfx942
export GPUPRINTF_OUTPUT=stdout GPUPRINTF_RING_SIZE=64K

# held SCENARIO: its kernel's line arrives while that runs, and the readers park once it has ended.
held() {
	SHIM=1 on_hip "$PROGRAM" "$1" go >out &
	wait_for grep -q holding out
	touch go
	wait $!
}

# assert_timed: the line "timed" in ./json is dated between the two times in ./span.
assert_timed() {
	local before after time slack=100000

	read -r before after <span
	time=$(grep '"timed' json | jq '.time / 1000 | floor')
	((before - slack < time && time < after + slack)) || fail "$time is not from $before to $after"
}

test_every_source_file_prints_with_no_setup() {
	hip_prints "before,hello 0 0,other 2,-" "$PROGRAM" hello
}

test_it_needs_no_pcie_atomics() {
	RIG="--no-atomics gfx942" hip_prints "before,hello 0 0,other 2,-" "$PROGRAM" hello
}

test_lines_name_their_kernel() {
	GPUPRINTF_OUTPUT=json:json on_hip "$PROGRAM" hello
	GPUPRINTF_OUTPUT=json:json on_hip "$PROGRAM" graph
	assert_eq "say(word, long);void space::shared<long>(long);say(word, long);say(word, long)" \
		"$(jq -r .kernel json | paste -sd';')"
}

test_a_line_that_is_read_late_has_the_gpus_time() {
	mkfifo pipe
	{ wait_for test -s span && sleep 1 && cat; } <pipe >json &
	GPUPRINTF_RING_SIZE=1M GPUPRINTF_OUTPUT=json:pipe on_hip "$PROGRAM" late 2>span
	wait $!
	assert_timed
}

# Here the GPU's clock seems to run at half speed.
test_the_clock_is_measured_again_as_it_drifts() {
	SHIM=1 SHIM_KHZ=200000 GPUPRINTF_OUTPUT=json:json on_hip "$PROGRAM" drifted 2>span
	assert_timed
}

test_the_clocks_rate_is_measured_if_hip_does_not_say() {
	SHIM=1 SHIM_FAIL=hipDeviceGetAttribute GPUPRINTF_RING_SIZE=1M GPUPRINTF_OUTPUT=json:json \
		on_hip "$PROGRAM" late 2>span
	assert_timed
}

test_each_device_has_its_ring() {
	RIG=$TWO GPUPRINTF_OUTPUT=json:json on_hip "$PROGRAM" devices
	assert_eq "4000 sim0 0 hip 4000 sim1 1 hip" "$(sort -u json | jq -r '
		select((.message | split(" ")[0]) == .device and .kernel == "say(word, long)") |
		"\(.device) \(.gpu) \(.api)"' | sort | uniq -c | xargs)"
}

test_output_is_complete_when_a_wait_returns() {
	hip_prints "stream 0 0,-,query 0 0,-,event 0 0,-,own 0 0,-" "$PROGRAM" waits
}

test_a_blocking_copy_is_a_wait() {
	hip_prints "begun-,begun-,begun-,begun-,begun-" "$PROGRAM" copies
}

test_a_blocking_launch_is_a_wait() {
	local text="launch 0 0,-,launch 0 0,-,launch 0 0,-"

	HIP_LAUNCH_BLOCKING=1 hip_prints "$text" "$PROGRAM" launches
	AMD_SERIALIZE_KERNEL=3 hip_prints "$text" "$PROGRAM" launches
}

test_readers_follow_a_running_kernel_and_then_park() {
	held live
	assert_eq 4 "$(grep -c woken out)"
}

test_a_launch_by_pointer_is_followed_on_its_own_stream() {
	held by_pointer
	assert_eq "holding,inner 0 0" "$(sort out | paste -sd,)"
}

test_a_launch_on_many_devices_prints_on_each() {
	RIG=$TWO on_hip "$PROGRAM" many >out
	assert_eq "sim0 0 0,sim1 0 0,-" "$({ head -n 2 out | sort && tail -n +3 out; } | paste -sd,)"
}

test_only_a_function_that_may_print_pays_for_a_marker() {
	RIG="--counts counts gfx942" hip_prints "alias 0 0,-" "$PROGRAM" functions "$HIP/silent.code"
	assert_eq "5 1" "$(grep -c ' other' counts) $(grep -c streamOpsWrite counts)"
}

test_graphs_print_and_captures_survive_setup() {
	hip_prints "graph 0 0,graph 0 0" "$PROGRAM" graph
	hip_prints "beside 0 0,graph 0 0,graph 0 0" "$PROGRAM" graph beside
}

# HIP 6.3 runs every node on the device that launches the graph. The library cannot count on that.
test_a_graph_that_was_captured_on_two_devices_prints() {
	RIG=$TWO on_hip "$PROGRAM" joined >out
	assert_eq "1 sim0 4000 sim1 1 done" "$({ head -n -1 out | sort -u && tail -n 1 out; } |
		cut -d' ' -f1 | uniq -c | xargs)"
}

test_readers_follow_a_graph_onto_another_device_and_then_park() {
	RIG=$TWO held added
}

test_a_plugin_may_be_loaded_and_unloaded() {
	hip_prints "main 0 0,other 1,main 0 0" "$PROGRAM" plugin "$HIP/plugin.so"
}

# twin.so is searched first, so the stub is its own. plugin.so starts first, so HIP runs its code.
test_a_template_that_two_libraries_contain_prints() {
	hip_prints "other 1,-" "$PROGRAM" library "$HIP/twin.so"
}

test_a_library_that_is_built_with_rdc_prints() {
	hip_prints "other 1,-" "$PROGRAM" library "$HIP/rdc.so"
}

test_a_failed_launch_keeps_its_error() {
	hip_prints hipErrorInvalidValue "$PROGRAM" refused
	SHIM=1 hip_prints hipErrorInvalidValue "$PROGRAM" refused
}

test_a_pending_error_outlasts_a_library_with_no_code_for_the_gpu() {
	SHIM=1 hip_prints "pending 0 0,hipErrorInvalidDevice,hipErrorInvalidDevice,hipSuccess" \
		"$PROGRAM" pending "$HIP/foreign.so"
}

test_a_failed_setup_is_reported_and_the_program_runs() {
	local step

	for step in StreamCreateWithPriority EventCreateWithFlags Malloc HostMalloc HostRegister \
		HostGetDevicePointer MemcpyHtoDAsync; do
		SHIM=1 SHIM_FAIL=hip$step on_hip "$PROGRAM" hello >out 2>errors
		assert_eq "- before" "$(LC_ALL=C sort out | xargs)" "$step"
		assert_match "$(<errors)" "^gpuprintf: cannot (set up|make a ring for) sim0[^
]*$"
	done
}

test_a_marker_may_fail_unnoticed() {
	SHIM=1 SHIM_FAIL=hipStreamWriteValue64 hip_prints "before,hello 0 0,other 2,-" "$PROGRAM" hello
}

sanitize_only the_clock_is_measured_again_as_it_drifts \
	a_launch_by_pointer_is_followed_on_its_own_stream \
	a_launch_on_many_devices_prints_on_each \
	only_a_function_that_may_print_pays_for_a_marker \
	graphs_print_and_captures_survive_setup \
	readers_follow_a_graph_onto_another_device_and_then_park \
	a_plugin_may_be_loaded_and_unloaded \
	a_pending_error_outlasts_a_library_with_no_code_for_the_gpu \
	a_failed_setup_is_reported_and_the_program_runs
tap_main
