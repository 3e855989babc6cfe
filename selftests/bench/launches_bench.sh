#!/bin/bash
# SPDX-License-Identifier: MIT
# Many small CUDA launches that each print one line, beside CUDA's printf.
. "$(dirname "$0")/../lib/env.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$GPF_SRC/selftests/cuda/lib.sh"
set -eu -o pipefail

if ! have_gpu || ! command -v nvcc >/dev/null; then
	echo "skipped: needs an NVIDIA GPU and nvcc"
	exit 0
fi
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
nvcc -O2 -arch=native "$GPF_SRC/selftests/bench/cuda-launches.cu" -o ring "${CUDA_FLAGS[@]}" &
nvcc -O2 -arch=native "$GPF_SRC/selftests/bench/cuda-launches.cu" -o native -DNATIVE
wait $!

# measure SCENARIO COUNT COMMAND...: us a launch, if the lines of its five runs came in order.
measure() {
	timeout 60 "${@:3}" "$1" "$2" >out 2>said || { cat said >&2 && exit 1; }
	for _ in 1 2 3 4 5; do
		seq -f 'thread 0 step %g value 0.000000' 0 $(($2 - 1))
	done | cmp - out >&2 || exit
	cat said
}

for scenario in each last; do
	for count in 200 2000; do
		peer=$(measure $scenario $count ./native)
		ring=$(measure $scenario $count ./ring)
		run=$(measure $scenario $count gpuprintf run -- ./native)
		printf '%s\n' "ring $ring" "run $run" | awk -v peer="$peer" \
			-v what="$count launches of a line, a wait after ${scenario/last/the last}" '{
			printf "%-56s %8s us against %8s: %.2fx\n", what ", " $1, $2, peer, peer / $2
		}'
	done
done
