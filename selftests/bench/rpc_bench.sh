#!/bin/bash
# SPDX-License-Identifier: MIT
# The server of LLVM libc's printf beside LLVM 19's own. A spinning thread stands in for the GPU,
# so the figures mean something only with two idle CPUs.
. "$(dirname "$0")/../lib/env.sh"
. "$GPF_SRC/selftests/bench/scale.sh"

export GPUPRINTF_OUTPUT=stdout
flood=$GPF_BUILD/selftests/libc/flood

# measure LANES FORMATS LINES
measure() {
	"$flood" printf "$@" >expected
	RUNS=1 timed peer "$flood" llvm "$@"
	timed ours "$flood" ours "$@"
	timed tenth "$flood" ours "$1" "$2" $(($3 / 10))
	cmp expected peer.out
	cmp expected ours.out
	head -n $(($3 / 10)) expected | cmp - tenth.out
	row "$1, $2" "LLVM, $3"
}

heading "Lanes, formats           Peer, lines"
measure 32 1 320000
measure 64 500 640000
measure 1 1 100000
