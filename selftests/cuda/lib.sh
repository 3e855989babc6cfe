# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the CUDA tests share.

# shellcheck source=selftests/lib/guide.sh
. "$GPF_SRC/selftests/lib/guide.sh"

CUDA=$GPF_BUILD/selftests/cuda

need_cuda() {
	need_gpu
	need_built "$CUDA/kernels" "needs nvcc"
	# For the programs that use the shared runtime.
	LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$(dirname "$(command -v nvcc)")/../lib64
	export LD_LIBRARY_PATH
}

need_capture() {
	need_cuda
	export HOME=$PWD XDG_CACHE_HOME=$PWD
}

# Such as 90.
gpu_arch() {
	nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed -n '1s/\.//p'
}

# Runs a command under capture, with its lines on stdout; JSON shows that they went through the ring.
captured() {
	: >ring.json
	timeout 120 gpuprintf run --output stdout,json:ring.json -- "$@"
}

# fields KEY...: their values in each line of that JSON, with bars between.
fields() {
	python3 -c 'import json, sys
for line in map(json.loads, sys.stdin):
    print(*(line.get(key, "") for key in sys.argv[1:]), sep="|")' "$@" <ring.json
}

# assert_flood COUNT FILE: every thread's line is there once, exactly formatted.
assert_flood() {
	cmp <(LC_ALL=C sort "$2") \
		<(awk -v n="$1" 'BEGIN { for (i = 0; i < n; i++)
			printf "thread %d step 0 value %f\n", i, i / 2 }' | LC_ALL=C sort)
}

# assert_ids COUNT FILE: the lines' last words are the numbers below COUNT, once each.
assert_ids() {
	cmp <(awk '{ print $NF }' "$2" | sort -n) <(seq 0 $(($1 - 1)))
}

# These go to nvcc with the flags of gpuprintf.pc.
# shellcheck disable=SC2034
read -ra CUDA_FLAGS <<<"-I$GPF_SRC/uapi -I$GPF_SRC/lib/include -L$GPF_BUILD/lib -lgpuprintf -Xlinker -rpath=$GPF_BUILD/lib"
