#!/bin/bash
# SPDX-License-Identifier: MIT
# HIP programs, compiled by clang as ever, on a fake runtime whose GPUs are simulated waves.
. "$(dirname "$0")/../lib/tap.sh"

dir=$GPF_BUILD/selftests/hip
export GPUPRINTF_OUTPUT=stdout GPUPRINTF_RING_SIZE=64K

fake() {
	LD_LIBRARY_PATH=$dir/fake${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$dir/$1" "${@:2}"
}

# prints TEXT PROGRAM ARGUMENT...: its lines, joined by commas, and nothing on stderr.
prints() {
	fake "${@:2}" >out 2>&1 || fail "status $?: $(<out)"
	assert_eq "$1" "$(paste -sd, out)"
}

test_every_source_file_prints_with_no_setup() {
	prints "before,hello 0 0,other 2 file 2.0,after" program hello
}

test_each_device_has_its_ring() {
	local start=$EPOCHSECONDS

	GPUPRINTF_OUTPUT=json:json fake program devices
	assert_eq "4000 fake0 0 hip 4000 fake1 1 hip" "$(sort -u json | jq -r --argjson start "$start" '
		select((.message | split(" ")[0]) == .device and .time / 1e9 >= $start and
		       .time / 1e9 < $start + 300) | "\(.device) \(.gpu) \(.api)"' | sort | uniq -c | xargs)"
}

test_output_is_complete_when_a_wait_returns() {
	prints "stream 0 0,-,query 0 0,-,event 0 0,-,copy 0 0,-,own 0 0,-" program waits
}

test_readers_follow_a_running_kernel_and_then_park() {
	fake program live go >out &
	wait_for grep -q holding out
	touch go
	wait $!
	assert_eq 4 "$(grep -c woken out)"
}

test_a_failed_launch_keeps_its_error() {
	prints "error 9" program refused
	FAKE_HIP_STICKY=1 prints "error 9" program refused
}

test_graphs_print_and_captures_survive_setup() {
	prints "graph 0 0,graph 0 0" program graph
	prints "beside 0 0,graph 0 0,graph 0 0" program graph beside
}

test_a_graph_prints_on_every_device_that_it_spans() {
	fake program joined >out
	assert_eq "1 fake0 4000 fake1 1 done" "$({ head -n -1 out | sort -u && tail -n 1 out; } |
		cut -d' ' -f1 | uniq -c | xargs)"
}

test_readers_follow_a_graph_onto_another_device_and_then_park() {
	fake program added go >out &
	wait_for grep -q holding out
	touch go
	wait $!
}

test_a_blocking_launch_is_a_wait() {
	local text="launch 0 0,-,launch 0 0,-,launch 0 0,-"

	export FAKE_HIP_BLOCKING=1
	HIP_LAUNCH_BLOCKING=1 prints "$text" program launches
	AMD_SERIALIZE_KERNEL=3 prints "$text" program launches
}

test_a_plugin_may_be_loaded_and_unloaded() {
	prints "main 0 0,other 1 file 1.0,main 0 0" program plugin "$dir/plugin.so"
}

test_modules_print_and_one_that_cannot_leaves_no_error() {
	clang-19 -shared -x c /dev/null -o silent.code
	FAKE_HIP_STICKY=1 prints "done 1,other 2 module 2.0,done 2" modules silent.code "$dir/other.code"
}

test_a_failed_setup_is_reported_and_the_program_runs() {
	local step

	for step in StreamCreateWithPriority Malloc HostMalloc HostRegister HostGetDevicePointer \
		MemcpyHtoDAsync; do
		FAKE_HIP_STICKY=1 FAKE_HIP_FAIL=hip$step fake program hello >out 2>errors
		assert_eq "after before" "$(sort out | xargs)" "$step"
		assert_match "$(<errors)" "^gpuprintf: cannot (set up|make a ring for) fake0[^
]*$"
	done
}

test_optional_calls_may_fail() {
	for step in DeviceGetAttribute StreamWriteValue64; do
		FAKE_HIP_FAIL=hip$step prints "graph 0 0,graph 0 0" program graph
	done
}

# A function that it lacked would be reported on stderr.
test_the_real_runtime_has_what_is_used() {
	[[ ! -e /dev/kfd ]] || skip "the code objects are not for a real GPU"
	no_sanitizer "it leaks"
	assert_match "$("$dir/program" refused 2>&1)" '^error 10[01]$'
}

tap_main
