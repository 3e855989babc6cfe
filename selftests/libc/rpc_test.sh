#!/bin/bash
# SPDX-License-Identifier: MIT
# LLVM libc's exchanges. The client is proved against LLVM 19's own server, and then tests ours.
. "$(dirname "$0")/common.sh"

# serves SERVER SCENARIO
serves() {
	local lanes

	for lanes in 1 32 64; do
		"$dir/client" "$1" "$lanes" "$2" >out 2>err || fail "$lanes lanes: status $?: $(tail err)"
		streams_match
	done
}

exits() {
	local status=0

	"$dir/client" "$1" 32 quit >out || status=$?
	assert_eq "42 0 last words" "$status $(<out)"
}

test_the_client_agrees_with_llvms_server() {
	# It frees with delete what it got from new[].
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:alloc_dealloc_mismatch=0:detect_leaks=0
	serves llvm printfs
	serves llvm writes
	exits llvm
}

test_printf_of_llvm_19_and_22() {
	serves 19 printfs
	serves 22 printfs
}

test_raw_writes_and_fflush_of_llvm_19_and_22() {
	serves 19 writes
	serves 22 writes
}

test_exit_delivers_the_output_and_the_status() {
	exits 19
	exits 22
}

test_a_null_string_keeps_its_place() {
	serves 22 null_string
}

test_a_write_larger_than_the_ring_arrives_whole() {
	GPUPRINTF_RING_SIZE=64K "$dir/client" 22 1 long_write >out
	cmp expected.out out
}

test_lines_go_through_the_ring_to_its_sinks() {
	GPUPRINTF_OUTPUT=json:json "$dir/client" 19 32 null_string >out
	assert_eq "" "$(<out)"
	assert_eq "$(sort expected.out)" "$(jq -r .message json | sort)"
}

test_a_filter_goes_by_the_format_and_the_rank() {
	GPUPRINTF_FILTER='format=[%s]' serves 22 null_string
	assert_eq "" "$(GPUPRINTF_FILTER='!format=%s' "$dir/client" 22 1 null_string)"
	# A plain write has no format, and one to stderr may be a failed assert.
	GPUPRINTF_FILTER='!format=*' serves 22 writes
	RANK=1 GPUPRINTF_FILTER=rank=0 "$dir/client" 22 1 writes >out 2>err
	assert_eq "" "$(<out)"
	[[ -s err ]]
	cmp <(sort expected.err) <(sort err)
}

tap_main
