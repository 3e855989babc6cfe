#!/bin/bash
# SPDX-License-Identifier: MIT
# The nvptx64 build, through the example's loader.
. "$(dirname "$0")/common.sh"

loader=$GPF_BUILD/examples/libc-loader
need_gpu
need_built "$loader" "needs the CUDA toolkit"

test_the_example_runs() {
	timeout 20 "$loader" "$GPF_BUILD/examples/libc-hello.ptx" 1 2 log >out 2>err
	assert_eq "thread 0 has 0.000000,thread 1 has 0.500000" "$(sort out | paste -sd,)"
	assert_eq "thread 0 is even,thread 1 is odd" "$(sort err | paste -sd,)"
	assert_eq "17 16" "$(sort log | cut -d' ' -f4 | xargs)"
}

test_one_thread_prints_and_counts_as_glibc() {
	matches_glibc timeout_loader "$dir/calls.ptx" 1 1
}

test_more_warps_than_ports_print_and_count_as_glibc() {
	GPUPRINTF_RING_SIZE=64K matches_glibc timeout_loader "$dir/calls.ptx" 100 100
}

timeout_loader() {
	timeout 20 "$loader" "$@"
}

tap_main
