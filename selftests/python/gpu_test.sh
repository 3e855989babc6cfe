#!/bin/bash
# SPDX-License-Identifier: MIT
# The Python package with Triton, CuPy, Numba and PyTorch, on a real GPU.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"

setup() {
	need_gpu
	export HOME=$PWD XDG_CACHE_HOME=$PWD NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS=0
	export PYTHONPATH=$GPF_BUILD/python${PYTHONPATH:+:$PYTHONPATH}
	script=(timeout 200 python3 "$GPF_SRC/selftests/python/frameworks.py")
}

need_python() {
	python3 -c "import importlib.util as u; exit(not u.find_spec('$1'))" || skip "needs $1"
}

# check PACKAGE NAME LINES: LINES are printed outside the block.
check() {
	local when

	need_python "$1"
	for when in first import count; do
		echo "enable() at: $when"
		"${script[@]}" "$2" $when >out
		assert_eq "$3" "$(wc -l <out)"
	done
	assert_fails "${script[@]}" "$2" late 2>err
	assert_contains "$(<err)" "TooLateError: gpuprintf.enable() came too late: this process has already used CUDA"
}

test_triton() {
	check triton triton 64
}

test_cupy() {
	check cupy cupy 2
}

test_numba() {
	check numba numba 1
}

test_a_pytorch_extension() {
	check torch extension 2
}

test_pytorchs_own_assert_is_captured_and_still_raised() {
	need_python torch
	assert_contains "$("${script[@]}" assert import)" "device-side assert triggered"
}

test_it_is_never_too_late_under_run() {
	need_python triton
	assert_eq 64 "$(gpuprintf run -- "${script[@]}" triton late | wc -l)"
}

test_a_child_process_is_captured_too() {
	need_python cupy
	GPUPRINTF_OUTPUT=json:%p.json python3 -c 'import gpuprintf, subprocess, sys
gpuprintf.enable()
subprocess.run([sys.executable, sys.argv[1], "cupy", "32"], check=True)' "$GPF_SRC/selftests/cuda/frameworks.py"
	assert_eq 32 "$(cat ./*.json | wc -l)"
}

tap_main
