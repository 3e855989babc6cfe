#!/bin/bash
# SPDX-License-Identifier: MIT
# CUDA programs' own printf under "gpuprintf run", on a real GPU.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_cuda
	export HOME=$PWD XDG_CACHE_HOME=$PWD/cache NUMBA_CACHE_DIR=$PWD/numba NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS=0
}

# Runs a command under capture, with its lines on stdout; JSON shows that they went through the ring.
captured() {
	rm -f ring.json
	timeout 120 gpuprintf run --output stdout,json:ring.json -- "$@"
}

test_a_program_with_ptx_loses_nothing() {
	timeout 60 gpuprintf run -- "$CUDA/native" flood 1048576 >out 2>err
	assert_eq "" "$(<err)"
	assert_flood 1048576 out
}

test_captured_text_equals_the_native_text() {
	for scenario in text registers; do
		"$CUDA/native" $scenario >native
		captured "$CUDA/native" $scenario >out
		diff native out
		assert_eq "$(grep -cvE 'the host|^managed' out)" "$(wc -l <ring.json)"
	done
}

test_machine_code_stays_native_and_the_user_is_told_once() {
	arch=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -1 | tr -d .)
	nvcc -gencode "arch=compute_$arch,code=sm_$arch" "$GPF_SRC/selftests/cuda/native.cu" -o machine
	captured ./machine text >out 2>err || fail "$(<err)"
	diff <(./machine text) out
	assert_eq 1 "$(grep -c 'keeps its native printf.*rebuild' err)"

	nvcc "-arch=sm_$arch" -rdc=true "$GPF_SRC/selftests/cuda/native.cu" -o linked
	captured ./linked text >out 2>err || fail "$(<err)"
	diff <(./linked text) out
	assert_eq 1 "$(grep -c 'keeps its native printf.*rebuild' err)"

	nvcc "-arch=sm_$arch" "$GPF_SRC/selftests/cuda/native.cu" -o both
	CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 captured ./both text >out 2>err || fail "$(<err)"
	diff <(./both text) out
	assert_contains "$(<err)" "keeps its native printf"
}

test_a_rebuild_alone_captures_and_marks_mismatches() {
	nvcc -include gpuprintf/printf.h "$GPF_SRC/selftests/cuda/native.cu" -o rebuilt "${CUDA_FLAGS[@]}"
	./rebuilt flood 1048576 >out
	assert_flood 1048576 out
	GPUPRINTF_OUTPUT=stdout,json:ring.json ./rebuilt text >out
	diff <("$CUDA/native" text) out
	assert_match "$(grep 'no arguments' ring.json)" 'native.cu","line":[0-9]+'
	assert_fails grep 'the host' ring.json
	assert_match "$(./rebuilt mismatch)" '^<gpuprintf: .*>$'
	# Registers are the compiler's to give here. If they run out, the user is told what to do.
	assert_match "$(./rebuilt registers 2>&1 | xargs)" '^step 0 step 1$|__launch_bounds__'
}

need_python() {
	python3 -c "import importlib.util as u; exit(not u.find_spec('$1'))" || skip "needs $1"
}

# Native, captured, captured from its cache, and native again from its own.
check_framework() {
	local script=(python3 "$GPF_SRC/selftests/cuda/frameworks.py" "$1")

	need_python "$1"
	"${script[@]}" 32 | sort >native
	assert_ids 32 native
	for _ in 1 2; do
		captured "${script[@]}" 32 | sort | diff native -
		assert_eq 32 "$(wc -l <ring.json)"
	done
	"${script[@]}" 32 | sort | diff native -
	timeout 120 gpuprintf run -- "${script[@]}" 1048576 >out
	assert_ids 1048576 out
}

test_triton() {
	check_framework triton
}

test_cupy() {
	check_framework cupy
}

test_numba() {
	check_framework numba
}

test_the_torch_profiler_and_graphs_keep_working() {
	need_python torch
	captured python3 "$GPF_SRC/selftests/cuda/frameworks.py" torch_tools 3 >out
	assert_eq "value 4 profiled 3" "$(tail -1 out)"
	assert_eq 128 "$(wc -l <ring.json)"
}

test_the_cuda_guide_is_right() {
	check_guide cuda.md
}

test_the_python_guide_is_right() {
	need_python cupy
	check_guide python.md
}

tap_main
