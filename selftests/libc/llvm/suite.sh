# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # the script sets loader, suffix, blocks and divergent
# LLVM 19's own client against our server, through the example's loader.
# A block has $divergent threads where they do not all take the same way.

test_one_thread_prints_and_counts_as_glibc() {
	matches_glibc "$loader" "$dir/llvm/calls.$suffix" 1 1
}

test_many_waves_print_and_count_as_glibc() {
	GPUPRINTF_RING_SIZE=64K matches_glibc "$loader" "$dir/llvm/calls.$suffix" "$blocks" "$divergent"
}

test_whole_waves_print_and_count_as_glibc() {
	matches_glibc "$loader" "$dir/llvm/alike.$suffix" 100 100
}

test_writes_and_flushes_do_as_glibcs() {
	matches_glibc "$loader" "$dir/llvm/writes.$suffix" $((210 / divergent)) "$divergent"
}

test_lines_reach_the_other_outputs() {
	"$dir/calls" $((4 * divergent)) /dev/null >expected 2>&1
	GPUPRINTF_OUTPUT=json:json "$loader" "$dir/llvm/calls.$suffix" 4 "$divergent" log >out 2>&1
	assert_eq "" "$(<out)"
	assert_eq "$(wc -l <expected)" "$(grep -c '"message":' json)"
}

test_exit_and_abort_deliver_the_text_first() {
	local status=0

	"$loader" "$dir/llvm/quit.$suffix" 3 1 log >out || status=$?
	assert_eq "42 last words of 0" "$status $(<out)"
	ulimit -c 0
	"$loader" "$dir/llvm/quit.$suffix" 3 2 log >out || status=$?
	assert_eq "134 last words of 1" "$status $(<out)"
}
