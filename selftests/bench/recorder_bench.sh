#!/bin/bash
# SPDX-License-Identifier: MIT
# The flight recorder beside the default mode: on the host, on PoCL, and on an NVIDIA GPU if there is one.
. "$(dirname "$0")/../lib/env.sh"
set -eu -o pipefail

BENCH=$GPF_BUILD/selftests/bench
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
export GPUPRINTF_OUTPUT=file:/dev/null

# versus WHAT UNIT COMMAND...: the modes take turns. The command's figure is the first on its stderr.
versus() {
	rm -f ./*.figures
	for _ in {1..5}; do
		for mode in wait overwrite; do
			{ GPUPRINTF_FULL=$mode "${@:3}" >/dev/null; } 2>&1 | grep -o "[0-9.]\+" | sed -n 1p >>$mode.figures
		done
	done
	printf '%-52s %9s %-3s against %9s in the default mode\n' "$1" "$(sort -n overwrite.figures | sed -n 3p)" "$2" \
		"$(sort -n wait.figures | sed -n 3p)"
}

for kind in three string; do
	versus "5,000,000 \"$kind\" host calls" ms "$GPF_BUILD/selftests/core/calls" gpuprintf $kind 5000000
done
launch=run=count:2400000:240
OCL_ICD_VENDORS=pocl.icd versus "2,400,000 calls on PoCL" us gpuprintf run -- \
	"$GPF_BUILD/selftests/opencl/clrun" build="$GPF_SRC/selftests/opencl/kernels.cl" $launch finish time \
	$launch finish time=us || echo "skipped: needs PoCL"

if ! have_gpu || [[ ! -e $BENCH/cuda-ring ]]; then
	echo "skipped: the rest needs an NVIDIA GPU and nvcc"
	exit 0
fi
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
for kind in ring run; do
	command=("$BENCH/cuda-ring")
	[[ $kind == ring ]] || command=(gpuprintf run -- "$BENCH/cuda-native")
	versus "One warp's call, $kind" us "${command[@]}" one_warp 5
	versus "A million lines, which fit the ring, $kind" ms "${command[@]}" million 9
done
versus "One warp's call with strings" us "$BENCH/cuda-calls-ring" strings 0
for mode in wait overwrite; do
	GPUPRINTF_FULL=$mode "$BENCH/cuda-ring" steady 6 2>&1 |
		awk -v mode=$mode '{ printf "A steady flood, %s: %s million lines/s, with %s%% of a host core\n", mode, $1, $2 }'
done
"$BENCH/cuda-native" steady 6 2>&1 | awk '{ printf "A kernel that only spins, with no gpuprintf: %s%% of a host core\n", $2 }'
