#!/bin/bash
# SPDX-License-Identifier: MIT
# Unchanged Python programs under "gpuprintf run", beside the same programs without it.
. "$(dirname "$0")/../lib/env.sh"
set -eu -o pipefail

if ! have_gpu || ! python3 -c 'import cupy, torch, triton' 2>/dev/null; then
	echo "skipped: needs an NVIDIA GPU, CuPy, PyTorch and Triton"
	exit 0
fi
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# measure NAME [PREFIX...]: prints the time, and leaves the lines in the file "out".
measure() {
	"${@:2}" python3 "$GPF_SRC/selftests/bench/frameworks.py" "$1" >out 2>err || (cat err >&2 && false)
	sed '$d' err >&2
	tail -1 err
}

check_cupy() {
	"$GPF_BUILD/selftests/bench/cuda-lines" 1048576 1 1 <out
}

check_triton() {
	cmp <(awk '{ print $NF }' out | sort -n) <(seq 0 1048575)
}

for name in cupy triton; do
	native=$(measure $name)
	check_$name
	captured=$(measure $name gpuprintf run --)
	check_$name
	echo "A million lines from $name, on the GPU: $captured ms against $native ms natively"
done

python3 "$GPF_SRC/selftests/bench/torch_cost.py"
