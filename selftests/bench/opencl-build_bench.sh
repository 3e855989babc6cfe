#!/bin/bash
# SPDX-License-Identifier: MIT
# The CPU time of a program that builds a kernel and launches it once: captured, beside native, with
# the driver's cache empty and then full. OPENCL_ON=nvidia measures NVIDIA's driver, not PoCL.
# ROWS picks among the rows below, and RUNS says of how many the least is taken.
set -euo pipefail
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"

# NVIDIA's driver takes seconds over 500 calls of its own printf.
if [[ ${OPENCL_ON:-} ]]; then
	RUNS=${RUNS:-1}
	ROWS=${ROWS:-plain:1 plain:50 plain:500 mixed:500 typed:50 silent:500}
fi
RUNS=${RUNS:-3}
ROWS=${ROWS:-plain:1 plain:50 plain:500 plain:5000 mixed:500 typed:500 silent:500}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export POCL_CACHE_DIR=$work/cache CUDA_CACHE_PATH=$work/cache

# write_row KIND COUNT. A silent kernel never names printf, and includes a header by a macro.
write_row() {
	if [[ $1 == silent ]]; then
		calls source "$2" plain | sed 's/printf([^;]*;/p[i % 16] += i * i;/' >silent.h
		printf '#define HEADER "silent.h"\n#include HEADER\n' | tee native.cl >with_warnings.cl
		: >expected
	else
		calls source "$2" "$1" | tee with_warnings.cl | sed s/gpuprintf/printf/ >native.cl
		calls lines "$2" "$1" >expected
	fi
}

# measure HOW WHEN: appends the time to the file HOW.WHEN.
measure() {
	local TIMEFORMAT='%3U %3S'

	{ time "$1" options="-I $work" build="$1.cl" run=k:64:64 finish >out 2>errors; } 2>>"$1.$2"
	assert_lacks "$(<errors)" gpuprintf:
	sort -k2n out | diff expected - >wrong || [[ $1 == native ]] || fail "$(head wrong)"
	[[ ! -s wrong ]] || note=" (native lines are wrong)"
}

least() {
	awk '{ print ($1 + $2) * 1000 }' "$1" | sort -n | sed -n 1p
}

echo "OpenCL, CPU ms to build a kernel and launch it, least of $RUNS runs (one above 500 calls)"
printf '  %-12s %-26s %s\n' "" "first run" "second run"
printf '  %-12s %9s %7s %6s   %9s %7s %6s\n' calls gpuprintf native ratio gpuprintf native ratio
for row in $ROWS; do
	kind=${row%:*} count=${row#*:} note=
	write_row "$kind" "$count"
	rm -f ./*.first ./*.second
	for ((run = 0; run < (count > 500 ? 1 : RUNS); run++)); do
		for how in native with_warnings; do
			rm -rf cache
			measure $how first
			measure $how second
		done
	done
	printf '  %5d %-6s' "$count" "$kind"
	for when in first second; do
		awk -v ours="$(least with_warnings.$when)" -v native="$(least native.$when)" \
			'BEGIN { printf " %9d %7d %5.2fx  ", ours, native, ours / native }'
	done
	echo "$note"
done
echo "  targets: 2.5x for 500 calls; a silent kernel is built once; a second run compiles nothing"
