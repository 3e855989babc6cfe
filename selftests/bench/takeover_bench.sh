#!/bin/bash
# SPDX-License-Identifier: MIT
# What the takeover adds to each line of HIP's own printf, and to a start of ROCr. No GPU is used.
set -euo pipefail
. "$(dirname "$0")/../lib/env.sh"

built=$GPF_BUILD/selftests/takeover
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# row LABEL COMMAND...: the median of what it writes to stderr.
row() {
	printf '%-48s' "$1"
	for _ in {1..9}; do
		rm -f ./*
		{ "${@:2}" >out; } 2>&1
	done | sort -n | sed -n 5p
}

lines() {
	GPUPRINTF_OUTPUT=$1 "$built/client" "$built/libamdhip64.so" load "${@:2}" time=200000
}

start() {
	HSA_TOOLS_LIB=$1 "$GPF_SRC/selftests/lib/with-amdgpu" gfx90a /usr/bin/python3 -c '
import ctypes, sys, time
hip = ctypes.CDLL("libamdhip64.so")
start = time.perf_counter()
assert hip.hsa_init() == 0
print(f"{(time.perf_counter() - start) * 1000:.2f} ms", file=sys.stderr)'
}

row "a line, natively, to stdout in a file" lines stdout
row "a line, captured, to stdout in a file" lines stdout start
row "a line, captured, to file:" lines file:text start
row "a line, captured, to stdout and json:" lines stdout,json:json start
row "ROCr's start, natively" start ""
row "ROCr's start, captured" start "$GPF_BUILD/lib/gpuprintf/libgpuprintf-hsa.so"
