# SPDX-License-Identifier: MIT
# shellcheck shell=bash
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

# shellcheck disable=SC2034 # for the scripts
dir=$GPF_BUILD/selftests/libc
export GPUPRINTF_OUTPUT=stdout LC_ALL=C

# Compares out, err and log with expected.*. A stable sort by thread keeps each thread's order.
streams_match() {
	local stream

	[[ -s expected.out ]] || fail "nothing was expected"
	for stream in out err log; do
		diff -a <(sort -snk1,1 "expected.$stream") <(sort -snk1,1 "$stream") | cut -c-200 | head
	done
}

# matches_glibc LOADER CODE BLOCKS THREADS
matches_glibc() {
	"$dir/calls" $(($3 * $4)) expected.log >expected.out 2>expected.err
	"$@" log >out 2>err || fail "status $?: $(tail err)"
	streams_match
}
