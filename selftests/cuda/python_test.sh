#!/bin/bash
# SPDX-License-Identifier: MIT
# Python's GPU frameworks under "gpuprintf run", on a real GPU.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_capture
	export NUMBA_CACHE_DIR=$PWD/numba NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS=0 XLA_PYTHON_CLIENT_PREALLOCATE=false
	script=(python3 "$GPF_SRC/selftests/cuda/frameworks.py")
}

need_python() {
	python3 -c "import importlib.util as u; exit(not u.find_spec('$1'))" || skip "needs $1"
}

# check_framework PACKAGE NAME: native, captured from what that run cached, and a million lines.
check_framework() {
	need_python "$1"
	"${script[@]}" "$2" 32 | sort >native
	assert_ids 32 native
	captured "${script[@]}" "$2" 32 | sort | diff native -
	assert_eq 32 "$(fields kernel | grep -c show)"
	timeout 120 gpuprintf run -- "${script[@]}" "$2" 1048576 >out
	assert_ids 1048576 out
}

test_triton() {
	TRITON_STORE_BINARY_ONLY=1 check_framework triton triton
}

test_cupy() {
	check_framework cupy cupy
}

# The first run compiles, with no gpuprintf to print for it. The others load what CuPy cached.
test_cupy_kernels_get_levels_and_types() {
	local typed=("${script[@]}" cupy_typed 1 -I"$GPF_SRC/uapi" -I"$GPF_SRC/lib/include")

	need_python cupy
	"${typed[@]}" >native
	assert_eq $'raw 0\nmodule text\nelement 0.5' "$(<native)"
	GPUPRINTF_FILTER=level=debug captured "${typed[@]}" | diff native -
	assert_eq "4|3 3|2" "$(fields priority line | head -2 | xargs)"
	assert_eq "7|element 0.5" "$(fields priority message | tail -1)"
	assert_eq "module text" "$(GPUPRINTF_FILTER=level=error captured "${typed[@]}")"
}

test_numba() {
	check_framework numba numba
}

test_pallas() {
	check_framework jax pallas
}

test_an_extension_with_no_ptx() {
	check_framework torch extension
}

test_pytorch_that_prints_nothing_is_silent() {
	need_python torch
	captured "${script[@]}" torch_index 7 >out 2>&1
	assert_eq 64.0 "$(cat out ring.json)"
}

test_pytorchs_own_assert() {
	need_python torch
	assert_fails captured "${script[@]}" torch_index 8 2>err
	assert_contains "$(<err)" "device-side assert triggered"
	assert_match "$(fields event kernel message | sort -u)" '^assert\|void at::native::.*out of bounds'
	(($(grep -c 'Assertion .* failed' err) > 0))
	(($(wc -l <ring.json) >= $(grep -c 'Assertion .* failed' err)))
}

test_pytorchs_own_printf() {
	need_python torch
	assert_fails "${script[@]}" torch_repeat 4 >native 2>/dev/null
	assert_fails captured "${script[@]}" torch_repeat 4 >out 2>/dev/null
	assert_contains "$(<native)" output_size
	diff <(sort native) <(sort out)
	assert_match "$(fields event kernel message | grep -m1 '^|')" 'compute_cuda_kernel.*output_size'
}

test_the_torch_profiler_and_graphs_keep_working() {
	need_python torch
	captured "${script[@]}" torch_tools 3 >out
	assert_eq "value 4 profiled 3" "$(tail -1 out)"
	assert_eq 128 "$(wc -l <ring.json)"
}

test_the_python_guide_is_right() {
	need_python cupy
	need_python torch
	PYTHONPATH=$GPF_BUILD/python check_guide python.md
}

tap_main
