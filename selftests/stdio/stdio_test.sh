#!/bin/bash
# SPDX-License-Identifier: MIT
# stdout under gpuprintf against stdout under printf. For more sequences: SEED=1000 SEEDS=500.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"

HERE=$GPF_SRC/selftests/stdio
export GPUPRINTF_MODE=private PYTHONDONTWRITEBYTECODE=1

test_host_calls_leave_the_same_bytes_as_printf() {
	python3 "$HERE/compare.py" host "${SEED:-0}" "${SEEDS:-100}"
}

test_kernels_leave_the_same_bytes_as_their_native_printf() {
	# PoCL's own printf would pass too, so see that it is not in use.
	gpuprintf run -o file:captured -- "$GPF_BUILD/selftests/stdio/player" launch=1 wait
	assert_eq "kernel 1 line 0" "$(<captured)"
	python3 "$HERE/compare.py" kernels "${SEED:-0}" "${SEEDS:-12}"
}

test_a_write_error_shows_on_a_line_buffered_stream() {
	python3 "$HERE/compare.py" steps setvbuf=line dup2=/dev/full printf-part=0 gpuprintf=0
}

test_pytest_captures_each_tests_own_lines() {
	no_sanitizer "Python has none"
	gpuprintf run -- /usr/bin/python3 -m pytest -q -p no:cacheprovider "$HERE/capfd.py" >out ||
		fail "$(<out)"
	assert_contains "$(<out)" "41 passed"
	assert_eq $'host 100\nkernel 100' "$(grep -Eo '(host|kernel) -?[0-9]+' out)"
}

tap_main
