#!/bin/bash
# SPDX-License-Identifier: MIT
# The nvptx64 build, through the example's loader.
. "$(dirname "$0")/common.sh"

need_gpu
need_built "$GPF_BUILD/examples/libc-loader-cuda" "needs the CUDA toolkit"

test_the_example_runs() {
	on_nvptx "$GPF_BUILD/examples/libc-hello.ptx" 1 2 log >out 2>err
	hello_has_printed
}

test_one_thread_prints_and_counts_as_glibc() {
	matches_glibc on_nvptx "$dir/calls.ptx" 1 1
}

test_more_warps_than_ports_print_and_count_as_glibc() {
	GPUPRINTF_RING_SIZE=64K matches_glibc on_nvptx "$dir/calls.ptx" 100 100
}

tap_main
