#!/bin/bash
# SPDX-License-Identifier: MIT
# 300,000 lines from an unchanged OpenCL kernel to a file, from launch until clFinish() returns:
# captured, beside the driver's own printf. OPENCL_ON=nvidia measures NVIDIA's driver, not PoCL.
set -euo pipefail
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"
unset POCL_MAX_PTHREAD_COUNT

LINES_EACH=300000
RUNS=${RUNS:-9}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A first launch has the driver compile for this size. Appends the second's time to the file $1.
measure() {
	local launch=run=count:$LINES_EACH:240

	"$1" build="$KERNELS" "$launch" finish stdout="$work/out" time "$launch" finish time=us \
		2>&1 >/dev/null | sed -n 's/^us //p' >>"$work/$1"
}

median() {
	sort -n "$work/$1" | sed -n "$((RUNS / 2 + 1))p"
}

whole=0
for ((run = 0; run < RUNS; run++)); do
	measure native
	if check_lines "$LINES_EACH" <"$work/out" 2>/dev/null; then
		whole=$((whole + 1))
	fi
	measure with_warnings
	check_lines "$LINES_EACH" <"$work/out"
done
awk -v native="$(median native)" -v ours="$(median with_warnings)" -v runs="$RUNS" -v whole="$whole" 'BEGIN {
	printf "OpenCL, 300,000 lines to a file, median of %d runs\n", runs
	printf "  native printf  %7.1f ms, every line right in %d\n", native / 1000, whole
	printf "  gpuprintf      %7.1f ms, every line right in %d\n", ours / 1000, runs
	printf "  %.1fx (target 2x)\n", native / ours
}'
