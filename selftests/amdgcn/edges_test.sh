#!/bin/bash
# SPDX-License-Identifier: MIT
# The HIP writer at its limits, and under filters. Each kernel runs twice: in steps, then in place.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/amdgcn/lib.sh
. "$(dirname "$0")/lib.sh"

no_sanitizer "clang links without the sanitizer's runtime"

export GPUPRINTF_RING_SIZE=64K

edges() {
	on gfx942 "$GPF_BUILD/selftests/amdgcn/edges" "$1"
}

prints_as_libc() {
	edges "$1" >out
	has_lines 800 expected
	diff <(sort -snk1,1 expected) <(sort -snk1,1 out) | cut -c-200 | head
}

test_strings_are_read_no_further_than_their_precision() {
	prints_as_libc strings
}

test_large_records_are_split_by_lanes() {
	prints_as_libc large
}

test_limits_are_marked() {
	edges limits >out
	assert_eq 2 "$(grep -c '^[a-w]*<gpuprintf: string cut>$' out)"
	assert_eq 2 "$(grep -c '7 <gpuprintf: more than 64 arguments>$' out)"
}

# Nothing reads the pipe until the kernels have ended.
test_every_dropped_call_is_counted() {
	local drops

	# shellcheck disable=SC2094
	GPUPRINTF_FULL=drop edges flood 2>errors | {
		wait_for grep -qs drops= errors
		cat >out
	}
	drops=$(sed -n s/^drops=//p errors)
	((drops > 0)) || fail "nothing was dropped"
	assert_eq "$drops" "$(awk '/^gpuprintf: .*dropped/ { n += $2 } END { print n }' out)"
	assert_eq $((16000 - drops)) "$(grep -cx 'step [0-9]* of a long enough flood' out)"
}

# keeps FILTER COUNTS: of 400 threads' calls.
keeps() {
	assert_eq "$2" "$(GPUPRINTF_FILTER=$1 edges levels | sort | uniq -c | xargs)"
}

test_filters_keep_what_they_name() {
	keeps level=warn "400 error 200 warn"
	keeps "file=edges.hip:$(grep -n '"error' "$HERE/edges.hip" | cut -d: -f1) every=7" "58 error"
	keeps "first=70 thread.y=0" "70 debug 70 error 70 info"
	keeps "block=1 thread.x=4 thread.y=1" "2 debug 2 error 2 warn"
}

test_filters_mute_what_they_name() {
	keeps '!format=de*g !format=%s' "400 error"
	keeps 'kernel=levels format=error !first=70' "330 error"
	keeps '!kernel=levels' ""
	keeps "level=warn !file=edges.hip:$(grep -n '"error' "$HERE/edges.hip" | cut -d: -f1)" "200 warn"
	keeps 'level=error !thread.y=0 !block=0' "100 error"
}

tap_main
