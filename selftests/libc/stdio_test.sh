#!/bin/bash
# SPDX-License-Identifier: MIT
# The freestanding stdio.h, as clang compiles it for nvptx64, run by simulated waves.
. "$(dirname "$0")/common.sh"

test_nvptx64_prints_and_counts_as_glibc() {
	matches_glibc "$dir/simulate" "$dir/calls-nvptx64.code" 3 40
}

test_a_stream_that_cannot_be_written_gives_minus_one() {
	"$dir/simulate" "$dir/calls-nvptx64.code" 1 1 log >good 2>/dev/null
	"$dir/simulate" "$dir/calls-nvptx64.code" 1 1 /dev/full >bad 2>/dev/null
	assert_eq "0 wrote $(($(tail -n1 good | cut -d' ' -f3) - $(wc -c <log) - $(wc -l <log)))" \
		"$(tail -n1 bad)"
}

# The requests for a count that are left in a function with this body.
waits_in() {
	compile --target=nvptx64-nvidia-cuda -march=sm_75 -O1 -include stdio.h -S -emit-llvm -xc - -o - \
		<<<"int f(int i) { $1 }" | sed -n '/^define.* @f(/,/^}/p' >body
	grep -q gpf_libc_start body || fail "the call is gone"
	grep -c gpf_libc_ask body || true
}

test_only_a_call_whose_count_is_used_waits() {
	assert_eq 0 "$(waits_in 'printf("%d", i); fprintf(stderr, "x"); return 0;')"
	assert_eq 1 "$(waits_in 'printf("x"); return printf("%d", i);')"
}

tap_main
